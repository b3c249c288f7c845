//! Decides where barriers go, from what has been read and written since the last one.
//!
//! Every barrier orders all before it against all after it, so only the accesses since then matter. No two of
//! those overlap with a write among them, unless they are one step's. Too many barriers only cost time.

use std::ops::Range;

use super::{Access, Resource};
use crate::geometry::overlap;

/// Past this many distinct accesses a barrier is cheaper than the search, and so many commands hide its cost.
const MOST_TRACKED: usize = 192;

#[derive(PartialEq)]
struct Touch {
    resource: usize,
    bytes: Range<u64>,
    writes: bool,
}

#[derive(Default)]
pub(super) struct Hazards {
    touches: Vec<Touch>,
    /// Something since the last barrier may have touched anything.
    unbounded: bool,
    any_command: bool,
}

impl Hazards {
    /// Notes a step's accesses, and says whether a barrier must come before it.
    pub fn admit(&mut self, accesses: &[Access], unbounded: bool) -> bool {
        if accesses.len() > MOST_TRACKED {
            return self.admit(&[], true);
        }
        let touch = |Access { resource, bytes, writes }: &Access| Touch {
            resource: Resource::usage(resource).identity(),
            // A kernel is bound to whole words, also where a sub-buffer ends inside one.
            bytes: bytes.start..bytes.end.checked_next_multiple_of(4).unwrap_or(u64::MAX),
            writes: *writes,
        };
        self.admit_touches(accesses.iter().map(touch), unbounded)
    }

    fn admit_touches(&mut self, touches: impl Iterator<Item = Touch> + Clone, unbounded: bool) -> bool {
        let clashes = |new: Touch| {
            let clash = |old: &Touch| {
                old.resource == new.resource && (old.writes || new.writes) && overlap(&old.bytes, &new.bytes)
            };
            self.touches.iter().any(clash)
        };
        let barrier = self.any_command
            && (unbounded
                || self.unbounded
                || self.touches.len() >= MOST_TRACKED
                || touches.clone().any(clashes));
        if barrier {
            self.clear();
        }
        for touch in touches {
            if touch.writes || !self.touches.contains(&touch) {
                self.touches.push(touch);
            }
        }
        (self.unbounded, self.any_command) = (unbounded, true);
        barrier
    }

    /// Makes the next step wait for all before it.
    pub fn assume_anything(&mut self) {
        self.unbounded = self.any_command;
    }

    pub fn clear(&mut self) {
        self.touches.clear();
        (self.unbounded, self.any_command) = (false, false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_overlaps_with_a_write_need_a_barrier() {
        let mut hazards = Hazards::default();
        let mut admit = |resource, bytes: Range<u64>, writes| {
            hazards.admit_touches(
                std::iter::once(()).map(|()| Touch { resource, bytes: bytes.clone(), writes }),
                false,
            )
        };
        assert!(!admit(1, 0..8, false));
        assert!(!admit(1, 0..8, false), "two reads");
        assert!(!admit(1, 8..16, true), "neighbouring ranges");
        assert!(!admit(2, 0..16, true), "another buffer");
        assert!(admit(1, 7..8, true), "a write after a read");
        assert!(!admit(2, 0..16, false), "the barrier covered this write too");
        assert!(admit(1, 0..8, false), "a read after a write");
    }
}
