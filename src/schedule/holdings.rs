//! What a batch keeps alive until it has ended.
//!
//! A run of launches names the same few objects again and again. Holding each once spares the thread that ends
//! the batch a release for every launch, on counts that the enqueuing thread is busy with.

use std::any::Any;
use std::sync::Arc;

use super::{Command, Resource, Step};

pub(super) type Owner = Arc<dyn Any + Send + Sync>;

const RECENT_BITS: u32 = 7;

pub(super) struct Holdings {
    held: Vec<Owner>,
    /// Addresses of objects in `held`, by their hash. An object that was pushed out is merely held twice.
    recent: [usize; 1 << RECENT_BITS],
}

impl Default for Holdings {
    fn default() -> Self {
        Self { held: Vec::new(), recent: [0; _] }
    }
}

impl Holdings {
    /// Empties an encoded command. That ends nothing's life, so locks may be held.
    pub fn take_over(&mut self, command: &mut Command) {
        for step in &command.steps {
            step.with_accesses(|accesses| {
                for access in accesses {
                    match &access.resource {
                        Resource::Buffer(buffer) => self.hold(buffer),
                        Resource::Image(image) => self.hold(image),
                    }
                }
            });
            match step {
                Step::Launch(launch) => self.hold(&launch.kernel),
                Step::Guard(guard) => self.hold(&guard.kernel),
                Step::Replay(replay) => self.hold(replay),
                Step::Semaphore { semaphore, .. } => self.hold(semaphore),
                Step::Handover { .. }
                | Step::Copy { .. }
                | Step::Upload { .. }
                | Step::Download { .. }
                | Step::Fill { .. } => {}
            }
        }
        command.steps.clear();
        while let Some(owner) = command.owners.pop() {
            if self.is_new(Arc::as_ptr(&owner).addr()) {
                self.held.push(owner);
            }
        }
    }

    fn hold<T: Any + Send + Sync>(&mut self, object: &Arc<T>) {
        if self.is_new(Arc::as_ptr(object).addr()) {
            self.held.push(object.clone());
        }
    }

    fn is_new(&mut self, address: usize) -> bool {
        let slot = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_BITS);
        std::mem::replace(&mut self.recent[slot as usize], address) != address
    }

    pub fn release(&mut self) {
        self.recent.fill(0);
        self.held.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_owner_is_held_until_the_release_and_a_repeated_one_only_once() {
        let owners: Vec<_> = (0..1000).map(Arc::new).collect();
        let mut holdings = Holdings::default();
        for _batch in 0..2 {
            for owner in owners.iter().flat_map(|owner| [owner; 3]) {
                let mut command = Command::default();
                command.own(owner.clone());
                holdings.take_over(&mut command);
            }
            assert!(owners.iter().all(|owner| Arc::strong_count(owner) == 2));
            holdings.release();
            assert!(owners.iter().all(|owner| Arc::strong_count(owner) == 1));
        }
    }
}
