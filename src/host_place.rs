//! Host memory that a command reads or writes after the call that named it.

use std::alloc::Layout;

use crate::geometry::{Extent, Pitched, runs};

/// The corner of a box in the host's memory. It remembers the bytes that it was made for, and reaches no others.
#[derive(Clone, Copy, PartialEq)]
pub struct HostPlace {
    /// The offset is an address.
    layout: Pitched,
    start: u64,
    end: u64,
}

impl HostPlace {
    /// # Safety
    /// The box stays valid for as long as this place, or one made from it, is used.
    pub unsafe fn new(layout: Pitched, extent: Extent) -> Self {
        let end = if extent.contains(&0) { layout.offset } else { layout.span(extent).end };
        Self { layout, start: layout.offset, end }
    }

    /// # Safety
    /// As for [`HostPlace::new`].
    pub unsafe fn of_bytes(address: u64, length: u64) -> Self {
        let extent = [length, 1, 1];
        // SAFETY: the caller's promise.
        unsafe { Self::new(Pitched::packed(address, extent), extent) }
    }

    pub fn layout(self) -> Pitched {
        self.layout
    }

    pub fn at(self, origin: [u64; 3]) -> Self {
        Self { layout: self.layout.at(origin), ..self }
    }

    /// A box of other pitches, whose offset counts from here.
    pub fn within(self, layout: Pitched) -> Self {
        Self { layout: Pitched { offset: self.layout.offset + layout.offset, ..layout }, ..self }
    }

    fn checked(self, address: u64, length: u64) -> *mut u8 {
        let is_inside =
            address >= self.start && address.checked_add(length).is_some_and(|end| end <= self.end);
        assert!(is_inside, "a transfer reaches past the host memory that it was given");
        address as *mut u8
    }

    pub fn copy_to(self, to: Self, extent: Extent) {
        for (source, target, length) in runs(self.layout, to.layout, extent) {
            // SAFETY: each run lies within the bytes for which its place was made.
            unsafe {
                std::ptr::copy(self.checked(source, length), to.checked(target, length), length as usize)
            };
        }
    }

    pub fn with_bytes<T>(self, length: u64, read: impl FnOnce(&[u8]) -> T) -> T {
        // SAFETY: as in `copy_to`.
        read(unsafe { std::slice::from_raw_parts(self.checked(self.layout.offset, length), length as usize) })
    }

    /// For staging memory that nothing else uses yet.
    pub fn with_bytes_mut(self, length: u64, write: impl FnOnce(&mut [u8])) {
        // SAFETY: as in `copy_to`.
        write(unsafe {
            std::slice::from_raw_parts_mut(self.checked(self.layout.offset, length), length as usize)
        });
    }
}

/// Memory that is aligned for any type, and not yet written.
pub struct HostMemory {
    start: usize,
    layout: Layout,
}

impl HostMemory {
    pub fn new(bytes: u64) -> Option<Self> {
        let layout = Layout::from_size_align(usize::try_from(bytes.max(1)).ok()?, 256).ok()?;
        // SAFETY: the size is not zero.
        let start = unsafe { std::alloc::alloc(layout) } as usize;
        (start != 0).then(|| Self { start, layout })
    }

    /// # Safety
    /// The place must not be used once the memory is dropped.
    pub unsafe fn place(&self) -> HostPlace {
        // SAFETY: the bytes are this object's, for as long as the caller promises.
        unsafe { HostPlace::of_bytes(self.start as u64, self.layout.size() as u64) }
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { std::alloc::dealloc(self.start as *mut u8, self.layout) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic = "reaches past"]
    fn a_copy_cannot_leave_its_box() {
        let mut bytes = [0u8; 16];
        // SAFETY: the array outlives the place.
        let first_half = unsafe { HostPlace::of_bytes(bytes.as_mut_ptr() as u64, 8) };
        first_half.copy_to(first_half.at([4, 0, 0]), [5, 1, 1]);
    }
}
