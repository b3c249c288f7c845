//! When a buffer or an image was last given to the device.

use std::sync::atomic::{AtomicU64, Ordering};

use super::MOST_QUEUES;

/// For each queue that runs kernels, the numbers of the newest batches that touch and that write a resource. Its
/// address also names the resource in hazard checks.
#[derive(Default)]
pub struct Usage([Batches; MOST_QUEUES]);

#[derive(Default)]
struct Batches {
    touched: AtomicU64,
    written: AtomicU64,
}

impl Usage {
    /// The newest batch that must end before the resource is read, or written, from elsewhere.
    pub fn last_hazard(&self, queue: usize, writes: bool) -> u64 {
        let Batches { touched, written } = &self.0[queue];
        if writes { touched } else { written }.load(Ordering::Acquire)
    }

    pub fn mark(&self, queue: usize, batch: u64, writes: bool) {
        self.0[queue].touched.store(batch, Ordering::Release);
        if writes {
            self.0[queue].written.store(batch, Ordering::Release);
        }
    }

    pub fn identity(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }
}
