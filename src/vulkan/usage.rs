//! When a buffer or an image was last given to the device.

use std::sync::atomic::{AtomicU64, Ordering};

/// The number of the newest batch on the compute queue that touches a resource. Its address also names the
/// resource in hazard checks.
#[derive(Default)]
pub struct Usage(AtomicU64);

impl Usage {
    pub fn newest_batch(&self) -> u64 {
        self.0.load(Ordering::Acquire)
    }

    pub fn mark(&self, batch: u64) {
        self.0.store(batch, Ordering::Release);
    }

    pub fn identity(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }
}
