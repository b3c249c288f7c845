//! The shapes of launches and of rectangular transfers.

use crate::Mem;

/// The work-items of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Range<const N: usize> {
    pub global: [usize; N],
    pub local: Option<[usize; N]>,
    pub offset: Option<[usize; N]>,
}

impl<const N: usize> Range<N> {
    pub const fn new(global: [usize; N]) -> Self {
        Self { global, local: None, offset: None }
    }

    pub const fn local(self, local: [usize; N]) -> Self {
        Self { local: Some(local), ..self }
    }

    pub const fn offset(self, offset: [usize; N]) -> Self {
        Self { offset: Some(offset), ..self }
    }
}

impl From<usize> for Range<1> {
    fn from(global: usize) -> Self {
        Self::new([global])
    }
}

/// The groups of an indirect launch: their number on each axis is read from `counts` when the launch runs.
#[derive(Clone, Copy, Debug)]
pub struct Groups<'a, const N: usize> {
    pub counts: &'a Mem,
    /// In bytes.
    pub offset: usize,
    pub local: Option<[usize; N]>,
}

impl<'a, const N: usize> Groups<'a, N> {
    pub const fn at(counts: &'a Mem, offset: usize, local: [usize; N]) -> Self {
        Self { counts, offset, local: Some(local) }
    }
}

pub(crate) fn optional<const N: usize>(sizes: &Option<[usize; N]>) -> *const usize {
    sizes.as_ref().map_or(std::ptr::null(), |sizes| sizes.as_ptr())
}

/// One side of a rectangular transfer, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub origin: [usize; 3],
    pub row: usize,
    pub slice: usize,
}

impl Rect {
    /// The offset of a point of the region.
    pub fn at(&self, [x, y, z]: [usize; 3]) -> usize {
        self.origin[0] + x + (self.origin[1] + y) * self.row + (self.origin[2] + z) * self.slice
    }

    pub(crate) fn assert_inside(&self, region: [usize; 3], bytes: usize) {
        assert!(self.row > 0 && self.slice > 0, "host pitches are given in full");
        assert!(self.at(region.map(|size| size.saturating_sub(1))) < bytes, "the host memory is too small");
    }
}
