//! Boxes of bytes. A plain range is a box of one row.

use std::ops::Range;

/// Bytes in a row, rows in a slice, and slices. None is zero.
pub type Extent = [u64; 3];

pub fn volume(extent: Extent) -> u64 {
    extent.iter().product()
}

/// Where a box starts, and how far apart its rows and its slices are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pitched {
    pub offset: u64,
    pub row: u64,
    pub slice: u64,
}

impl Pitched {
    pub fn packed(offset: u64, extent: Extent) -> Self {
        Self { offset, row: extent[0], slice: extent[0] * extent[1] }
    }

    pub fn at(self, [x, y, z]: [u64; 3]) -> Self {
        Self { offset: self.offset + x + y * self.row + z * self.slice, ..self }
    }

    /// From the box's first byte to its last.
    pub fn span(self, [width, rows, slices]: Extent) -> Range<u64> {
        self.offset..self.at([width, rows - 1, slices - 1]).offset
    }

    /// Whether two boxes of one extent share a byte.
    pub fn overlaps(self, other: Self, extent: Extent) -> bool {
        let rows =
            |layout| runs(layout, layout, extent).map(|(start, _, length)| start..start + length).peekable();
        let (mut ours, mut theirs) = (rows(self), rows(other));
        while let (Some(a), Some(b)) = (ours.peek(), theirs.peek()) {
            if overlap(a, b) {
                return true;
            }
            if a.start < b.start {
                ours.next()
            } else {
                theirs.next()
            };
        }
        false
    }
}

pub fn overlap<T: Ord>(a: &Range<T>, b: &Range<T>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The source offset, destination offset and length of each stretch that is unbroken on both sides.
pub fn runs(from: Pitched, to: Pitched, extent: Extent) -> impl Iterator<Item = (u64, u64, u64)> {
    let [mut length, mut rows, mut slices] = extent;
    if rows == 1 || (from.row == length && to.row == length) {
        (length, rows) = (length * rows, 1);
        if from.slice == length && to.slice == length {
            (length, slices) = (length * slices, 1);
        }
    }
    let run = move |start| (from.at(start).offset, to.at(start).offset, length);
    (0..slices).flat_map(move |z| (0..rows).map(move |y| run([0, y, z])))
}

/// Cuts a box into boxes of at most `most` bytes, each with its origin. `most` is a power of two, so a row
/// that has to be cut is cut between texels.
pub fn pieces(extent: Extent, most: u64) -> impl Iterator<Item = ([u64; 3], Extent)> {
    let width = extent[0].min(most);
    let rows = extent[1].min(most / width);
    let size = [width, rows, extent[2].min(most / (width * rows))];
    let starts = move |axis: usize| (0..extent[axis]).step_by(size[axis] as usize);
    let piece = move |origin: [u64; 3]| {
        (origin, std::array::from_fn(|axis| size[axis].min(extent[axis] - origin[axis])))
    };
    starts(2).flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| piece([x, y, z]))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_boxes_are_one_run_and_padded_rows_are_not() {
        let extent = [4, 2, 2];
        let packed = Pitched::packed(0, extent);
        assert_eq!(runs(packed, Pitched::packed(100, extent), extent).collect::<Vec<_>>(), [(0, 100, 16)]);
        let padded = Pitched { offset: 1, row: 5, slice: 20 };
        assert_eq!(
            runs(packed, padded, extent).collect::<Vec<_>>(),
            [(0, 1, 4), (4, 6, 4), (8, 21, 4), (12, 26, 4)]
        );
    }

    #[test]
    fn pieces_cover_each_byte_once() {
        for extent in [[100, 1, 1], [5, 7, 3], [40, 3, 2], [2, 2, 19]] {
            let mut seen = vec![0; volume(extent) as usize];
            let whole = Pitched::packed(0, extent);
            for (origin, piece) in pieces(extent, 16) {
                assert!(volume(piece) <= 16);
                for (start, _, length) in runs(whole.at(origin), whole, piece) {
                    seen[start as usize..][..length as usize].iter_mut().for_each(|count| *count += 1);
                }
            }
            assert!(seen.iter().all(|&count| count == 1), "{extent:?}");
        }
    }
}
