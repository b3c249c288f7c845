//! Keeps each submission well short of the time after which the system resets a GPU.
//!
//! Each kernel has a *pace*: the time that a work-item adds to a launch. It starts as a cautious guess, and is
//! corrected by the batches that it runs in. A batch takes launches until their predicted time reaches the budget,
//! and a launch that is over the budget by itself is cut into ranges of groups.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crate::vulkan::ComputeKernel;

/// A kernel may become this many times slower from one launch to the next, and still end in time.
const MARGIN: f32 = 8.0;
const MOST_PIECES: u64 = 256;
/// Fewer work-items than this leave a compute unit partly idle, and take no less time.
const ITEMS_A_UNIT: u64 = 512;
/// The guess for a launch that just fills the device.
const GUESSED_NANOSECONDS: f32 = 4e6;
/// How late the end of a batch may be noticed.
const SLACK_NANOSECONDS: f32 = 2e6;
/// The slowest devices copy a byte in about a nanosecond.
const NANOSECONDS_A_BYTE: f32 = 1.0;

#[derive(Clone, Copy)]
pub struct Watchdog {
    budget: f32,
    /// The work-items that fill the device.
    width: u64,
}

/// What a launch's time is predicted from, and booked to.
pub struct Metered {
    /// The general one, also for a launch of a special pipeline.
    pub kernel: Arc<ComputeKernel>,
    pub items_a_group: u64,
    pub watchdog: Watchdog,
}

/// The work in one batch.
#[derive(Default)]
pub(super) struct Load {
    /// Each with its work-items, and the pace that they were predicted at.
    kernels: Vec<(Arc<ComputeKernel>, u64, f32)>,
    predicted: f32,
}

impl Watchdog {
    pub fn new(limit: Duration, compute_units: u32) -> Self {
        Self { budget: limit.as_nanos() as f32 / MARGIN, width: u64::from(compute_units) * ITEMS_A_UNIT }
    }
}

impl Metered {
    fn pace(&self) -> f32 {
        match f32::from_bits(self.kernel.pace.load(Ordering::Relaxed)) {
            0.0 => GUESSED_NANOSECONDS / self.watchdog.width as f32,
            measured => measured,
        }
    }

    fn items(&self, groups: [u32; 3]) -> u64 {
        let items =
            groups.iter().fold(self.items_a_group, |items, &count| items.saturating_mul(count.into()));
        items.max(self.watchdog.width)
    }

    /// The most groups along each axis that one submission may have, for a launch that must be cut.
    pub fn piece(&self, groups: [u64; 3]) -> Option<[u64; 3]> {
        let all = groups.iter().fold(1, |all: u64, &count| all.saturating_mul(count));
        let items = ((self.watchdog.budget / self.pace()) as u64).max(self.watchdog.width);
        let mut room = items.div_ceil(self.items_a_group).max(all.div_ceil(MOST_PIECES));
        (room < all).then(|| {
            groups.map(|count| {
                let taken = count.min(room).max(1);
                room /= taken;
                taken
            })
        })
    }
}

impl Load {
    pub fn has_room_for(&self, launch: &Metered, groups: [u32; 3]) -> bool {
        self.predicted == 0.0
            || self.predicted + launch.items(groups) as f32 * launch.pace() <= launch.watchdog.budget
    }

    pub fn add(&mut self, launch: &Metered, groups: [u32; 3]) {
        let (items, pace) = (launch.items(groups), launch.pace());
        self.predicted += items as f32 * pace;
        match self.kernels.iter_mut().rfind(|(kernel, ..)| Arc::ptr_eq(kernel, &launch.kernel)) {
            Some((_, earlier, _)) => *earlier = earlier.saturating_add(items),
            None => self.kernels.push((launch.kernel.clone(), items, pace)),
        }
    }

    pub fn add_bytes(&mut self, bytes: u64) {
        self.predicted += bytes as f32 * NANOSECONDS_A_BYTE;
    }

    pub fn is_over(&self, limit: Duration) -> bool {
        self.predicted > limit.as_nanos() as f32 / MARGIN
    }

    /// The batch ran for at most `longest` nanoseconds, and the device had nothing older to do for `shortest`.
    pub fn learn(&self, shortest: u64, longest: u64) {
        let growth = ((shortest as f32 - SLACK_NANOSECONDS) / self.predicted).max(1.0);
        for (kernel, items, assumed) in &self.kernels {
            // No kernel can have taken longer than the whole batch.
            let bound = longest.max(1) as f32 / *items as f32;
            let pace = match f32::from_bits(kernel.pace.load(Ordering::Relaxed)) {
                known if known > 0.0 && growth == 1.0 => known,
                _ => assumed * growth,
            };
            kernel.pace.store(pace.min(bound).to_bits(), Ordering::Relaxed);
        }
    }

    pub fn clear(&mut self) {
        self.kernels.clear();
        self.predicted = 0.0;
    }
}
