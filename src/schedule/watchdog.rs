//! Keeps each submission well short of the time after which the system resets a GPU.
//!
//! Each kernel has a *pace*: the time that a work-item adds to a launch. It starts as a cautious guess, and is
//! corrected by the batches that it runs in. A batch takes launches until their predicted time reaches the budget,
//! and a launch that is over the budget by itself is cut into ranges of groups. Copies and fills count by their bytes.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::Step;
use crate::geometry::volume;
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
const LEAST_PIECE_BYTES: u64 = 1 << 20;

/// The predicted nanoseconds that one submission may have.
#[derive(Clone, Copy)]
pub(super) struct Budget(f32);

#[derive(Clone, Copy)]
pub struct Watchdog {
    budget: Budget,
    /// The work-items that fill the device.
    width: u64,
}

/// What a launch's time is predicted from, and booked to.
#[derive(Clone)]
pub struct Metered {
    /// The general one, also for a launch of a special pipeline.
    pub kernel: Arc<ComputeKernel>,
    pub items_a_group: u64,
    pub watchdog: Watchdog,
}

/// The work of a replay, summed by kernel, so that a prediction takes no time for each launch.
#[derive(Default)]
pub(super) struct Work {
    kernels: Vec<(Metered, u64)>,
    bytes: u64,
}

/// The work in one batch.
#[derive(Default)]
pub(super) struct Load {
    /// Each with its work-items, and the pace that they were predicted at.
    kernels: Vec<(Arc<ComputeKernel>, u64, f32)>,
    predicted: f32,
}

impl Budget {
    pub fn within(limit: Duration) -> Self {
        Self(limit.as_nanos() as f32 / MARGIN)
    }

    /// None if the work needs no cutting. Each submission holds memory, so very long work gets longer ones.
    pub fn for_parts_of(self, work: &Work) -> Option<Self> {
        let predicted = work.time();
        (predicted > self.0).then(|| Self(self.0.max(predicted / MOST_PIECES as f32)))
    }

    /// A power of two, which every pattern and texel divides.
    pub fn piece_bytes(self, all: u64) -> u64 {
        let most = ((self.0 / NANOSECONDS_A_BYTE) as u64).max(2 * all / MOST_PIECES);
        1 << most.max(LEAST_PIECE_BYTES).ilog2()
    }
}

pub(super) fn time_of_bytes(bytes: u64) -> f32 {
    bytes as f32 * NANOSECONDS_A_BYTE
}

impl Work {
    pub fn of(steps: &[&Step]) -> Self {
        let (mut kernels, mut bytes) = (HashMap::new(), 0);
        for step in steps {
            match step {
                Step::Launch(launch) => {
                    let Some(metered) = &launch.metered else { continue };
                    let (_, items) =
                        kernels.entry(Arc::as_ptr(&metered.kernel)).or_insert_with(|| (metered.clone(), 0));
                    let of_regions = launch.regions.iter().map(|region| metered.items(region.groups));
                    *items = of_regions.fold(*items, u64::saturating_add);
                }
                Step::Copy { extent, .. } | Step::Fill { extent, .. } => bytes += volume(*extent),
                _ => {}
            }
        }
        Self { kernels: kernels.into_values().collect(), bytes }
    }

    pub fn time(&self) -> f32 {
        self.kernels.iter().map(|(metered, items)| metered.time(*items)).sum::<f32>()
            + time_of_bytes(self.bytes)
    }
}

impl Watchdog {
    pub fn new(limit: Duration, compute_units: u32) -> Self {
        Self { budget: Budget::within(limit), width: u64::from(compute_units) * ITEMS_A_UNIT }
    }
}

impl Metered {
    fn pace(&self) -> f32 {
        match f32::from_bits(self.kernel.pace.load(Ordering::Relaxed)) {
            0.0 => GUESSED_NANOSECONDS / self.watchdog.width as f32,
            measured => measured,
        }
    }

    pub(super) fn time(&self, items: u64) -> f32 {
        items as f32 * self.pace()
    }

    pub(super) fn items(&self, groups: [u32; 3]) -> u64 {
        let items =
            groups.iter().fold(self.items_a_group, |items, &count| items.saturating_mul(count.into()));
        items.max(self.watchdog.width)
    }

    /// The most groups along each axis that one submission may have, for a launch that must be cut.
    pub fn piece(&self, groups: [u64; 3]) -> Option<[u64; 3]> {
        let all = groups.iter().fold(1, |all: u64, &count| all.saturating_mul(count));
        let items = ((self.watchdog.budget.0 / self.pace()) as u64).max(self.watchdog.width);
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
    pub fn has_room_for(&self, time: f32, budget: Budget) -> bool {
        self.predicted == 0.0 || self.predicted + time <= budget.0
    }

    pub fn add(&mut self, launch: &Metered, items: u64) {
        let pace = launch.pace();
        self.predicted += items as f32 * pace;
        match self.kernels.iter_mut().rfind(|(kernel, ..)| Arc::ptr_eq(kernel, &launch.kernel)) {
            Some((_, earlier, _)) => *earlier = earlier.saturating_add(items),
            None => self.kernels.push((launch.kernel.clone(), items, pace)),
        }
    }

    pub fn add_bytes(&mut self, bytes: u64) {
        self.predicted += time_of_bytes(bytes);
    }

    pub fn add_work(&mut self, work: &Work) {
        work.kernels.iter().for_each(|(metered, items)| self.add(metered, *items));
        self.add_bytes(work.bytes);
    }

    pub fn is_over(&self, budget: Budget) -> bool {
        self.predicted > budget.0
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
