//! Which of a device's queues are opened, and for what.

use ash::vk::{self, QueueFlags as Flags};

/// Each costs time and memory when the device is opened.
pub const MOST_QUEUES: usize = 5;

/// In the order in which a device with few queues gives them out.
const PRIORITIES: [Priority; MOST_QUEUES] =
    [Priority::Medium, Priority::Medium, Priority::High, Priority::Medium, Priority::Low];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Priority {
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slot {
    pub family: u32,
    pub index: u32,
    pub priority: Priority,
}

/// Queues are known by their place in `slots`.
#[derive(Default)]
pub(super) struct QueuePlan {
    /// Those that run kernels come first.
    pub slots: Vec<Slot>,
    pub compute: usize,
    /// A copy engine, which runs beside kernels.
    pub transfer: Option<usize>,
    pub sparse: Option<usize>,
}

impl Priority {
    pub(super) fn weight(self) -> f32 {
        match self {
            Self::Low => 0.0,
            Self::Medium => 0.5,
            Self::High => 1.0,
        }
    }
}

impl QueuePlan {
    /// A long kernel on the graphics family holds up the display, so that family serves only where it must, or
    /// with `starts_on_graphics`, which also makes do with two queues. None if the device cannot compute.
    pub fn new(families: &[vk::QueueFamilyProperties], starts_on_graphics: bool) -> Option<Self> {
        let find = |wanted: Flags, unwanted: Flags| {
            let fits = |flags: Flags| flags.contains(wanted) && !flags.intersects(unwanted);
            families.iter().position(|family| fits(family.queue_flags))
        };
        let general = find(Flags::COMPUTE, Flags::empty())?;
        let keeps_time =
            |&family: &usize| families[family].timestamp_valid_bits == families[general].timestamp_valid_bits;
        let compute = find(Flags::COMPUTE, Flags::GRAPHICS).filter(keeps_time).unwrap_or(general);

        let mut plan = Self::default();
        if starts_on_graphics {
            plan.add(families, general, PRIORITIES[0]);
        }
        for &priority in &PRIORITIES[if starts_on_graphics { 1..2 } else { 0..MOST_QUEUES }] {
            plan.add(families, compute, priority);
        }
        if plan.slots.len() == 1 {
            plan.add(families, general, PRIORITIES[1]);
        }
        plan.compute = plan.slots.len();
        let engines = !(Flags::TRANSFER | Flags::SPARSE_BINDING | Flags::PROTECTED);
        plan.transfer =
            find(Flags::TRANSFER, engines).and_then(|family| plan.add(families, family, Priority::Medium));
        // A binding waits behind the queue's work, and the last queues have the least.
        let binds = |slot: &Slot| families[slot.family as usize].queue_flags.contains(Flags::SPARSE_BINDING);
        plan.sparse =
            plan.slots.iter().rposition(binds).or_else(|| {
                plan.add(families, find(Flags::SPARSE_BINDING, Flags::empty())?, Priority::Medium)
            });
        Some(plan)
    }

    /// None if the family has no queue left.
    fn add(
        &mut self,
        families: &[vk::QueueFamilyProperties],
        family: usize,
        priority: Priority,
    ) -> Option<usize> {
        let index = self.slots.iter().filter(|slot| slot.family == family as u32).count() as u32;
        (index < families[family].queue_count).then(|| {
            self.slots.push(Slot { family: family as u32, index, priority });
            self.slots.len() - 1
        })
    }

    /// The distinct families of the first `count` queues.
    pub fn families(&self, count: usize) -> Vec<u32> {
        let mut families: Vec<_> = self.slots[..count].iter().map(|slot| slot.family).collect();
        families.sort_unstable();
        families.dedup();
        families
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: Flags = Flags::from_raw(0b111);
    const COMPUTE: Flags = Flags::from_raw(0b110);
    const SPARSE: Flags = Flags::SPARSE_BINDING;

    fn plan(
        families: &[(Flags, u32)],
        starts_on_graphics: bool,
    ) -> (Vec<u32>, usize, Option<usize>, Option<usize>) {
        let family = |&(queue_flags, queue_count): &(Flags, u32)| vk::QueueFamilyProperties {
            queue_flags,
            queue_count,
            ..Default::default()
        };
        let plan = QueuePlan::new(&Vec::from_iter(families.iter().map(family)), starts_on_graphics).unwrap();
        (plan.slots.iter().map(|slot| slot.family).collect(), plan.compute, plan.transfer, plan.sparse)
    }

    #[test]
    fn kernels_keep_off_the_graphics_family_where_they_can() {
        let radv = [(ALL, 1), (COMPUTE, 4), (SPARSE, 1)];
        assert_eq!(plan(&radv, false), (vec![1, 1, 1, 1, 2], 4, None, Some(4)));
        assert_eq!(plan(&[(ALL, 1), (COMPUTE, 1)], false), (vec![1, 0], 2, None, None));
        assert_eq!(plan(&[(ALL | SPARSE, 1)], false), (vec![0], 1, None, Some(0)));
    }

    #[test]
    fn only_the_first_queue_starts_on_graphics() {
        let nvidia = [(ALL | SPARSE, 16), (Flags::TRANSFER | SPARSE, 2), (COMPUTE | SPARSE, 8)];
        assert_eq!(plan(&nvidia, true), (vec![0, 2, 1], 2, Some(2), Some(2)));
    }
}
