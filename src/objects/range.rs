//! The shape of a launch: its local size, and the regions that Vulkan dispatches.

use kernel_interface::RangeValue;

use super::Capabilities;

/// The group size for a program that leaves the choice open.
const PREFERRED_GROUP_SIZE: u64 = 256;
/// With this many work-items for each compute unit, the rate at which a GPU starts groups is what limits a light
/// kernel, and twice the size is faster.
const LONG_SHARE: u64 = 64 << 10;

/// See `RangeValue::IsPlain`.
pub(super) const LARGEST_PLAIN_SIZE: u64 = 1 << 31;

/// Unused axes have size 1 and offset 0.
#[derive(Clone, Copy)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
}

impl NdRange {
    pub(super) const ONE_ITEM: Self = Self { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] };
}

/// Equal groups, next to each other along one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stretch {
    first_group: u64,
    pub groups: u32,
    local: u64,
}

impl NdRange {
    pub fn is_uniform(&self) -> bool {
        (0..3).all(|axis| self.global[axis].is_multiple_of(self.local[axis]))
    }

    /// Whole groups, `most` at a time, and then the partial one.
    fn stretches(&self, axis: usize, most: u32) -> impl Iterator<Item = Stretch> + Clone {
        let (local, most) = (self.local[axis], u64::from(most));
        let (whole, rest) = (self.global[axis] / local, self.global[axis] % local);
        let stretch = move |first_group: u64| Stretch {
            first_group,
            groups: most.min(whole - first_group) as u32,
            local,
        };
        let starts = std::iter::successors(Some(0), move |start| Some(start + most))
            .take_while(move |&start| start < whole);
        starts.map(stretch).chain((rest > 0).then_some(Stretch {
            first_group: whole,
            groups: 1,
            local: rest,
        }))
    }

    /// The common case of `stretches`, without the cost of its iterators.
    fn only_stretch(&self, axis: usize, most: u32) -> Option<Stretch> {
        let (global, local) = (self.global[axis], self.local[axis]);
        let groups = u32::try_from(global / local).ok().filter(|groups| (1..=most).contains(groups))?;
        global.is_multiple_of(local).then_some(Stretch { first_group: 0, groups, local })
    }

    pub(super) fn each_region<E>(
        &self,
        most: [u32; 3],
        mut visit: impl FnMut(&[Stretch; 3]) -> Result<(), E>,
    ) -> Result<(), E> {
        if let [Some(x), Some(y), Some(z)] = [0, 1, 2].map(|axis| self.only_stretch(axis, most[axis])) {
            return visit(&[x, y, z]);
        }
        for z in self.stretches(2, most[2]) {
            for y in self.stretches(1, most[1]) {
                self.stretches(0, most[0]).try_for_each(|x| visit(&[x, y, z]))?;
            }
        }
        Ok(())
    }

    pub(super) fn value(&self, region: &[Stretch; 3], value: RangeValue) -> u64 {
        let is_plain = |axis: usize| {
            let Stretch { groups, local, .. } = region[axis];
            self.offset[axis] == 0
                && local == self.local[axis]
                && u64::from(groups) * local == self.global[axis]
                && self.global[axis] <= LARGEST_PLAIN_SIZE
        };
        match value {
            RangeValue::WorkDim => self.dimensions.into(),
            RangeValue::IsPlain => (0..3).all(is_plain).into(),
            RangeValue::GlobalOffset(axis) => self.offset[axis as usize],
            RangeValue::GlobalSize(axis) => self.global[axis as usize],
            RangeValue::GroupCount(axis) => self.global[axis as usize].div_ceil(self.local[axis as usize]),
            RangeValue::EnqueuedLocalSize(axis) => self.local[axis as usize],
            RangeValue::LocalSize(axis) => region[axis as usize].local,
            RangeValue::RegionOffset(axis) => {
                self.offset[axis as usize] + region[axis as usize].first_group * self.local[axis as usize]
            }
            RangeValue::RegionGroupOffset(axis) => region[axis as usize].first_group,
        }
    }

    /// Large groups keep a GPU's memory busy, but a small range needs enough groups for every compute unit.
    /// Sizes that divide the range come first, since a partial group costs a pipeline and a dispatch.
    pub fn choose_local_size(global: [u64; 3], capabilities: &Capabilities, uniform_only: bool) -> [u64; 3] {
        let simd = u64::from(capabilities.simd_width);
        let items = global.iter().fold(1, |items: u64, &size| items.saturating_mul(size));
        let share = items / u64::from(capabilities.hardware.compute_units);
        let largest = if share >= LONG_SHARE { 2 * PREFERRED_GROUP_SIZE } else { PREFERRED_GROUP_SIZE }
            .min(capabilities.max_group_size.into());
        let budget = (1 << share.max(1).ilog2()).max(2 * simd).min(largest);
        let fit = |axis: usize, room: u64| {
            largest_divisor(global[axis], room.clamp(1, capabilities.max_local_size[axis].into()))
        };
        // A row of 32 keeps neighbouring work-items on neighbouring memory; the other axes take what is left.
        let y = fit(1, budget / 32);
        let z = fit(2, budget / (32 * y));
        let mut x = fit(0, budget / (y * z));
        if !uniform_only && x < simd && global[0] > budget {
            x = (budget / (y * z)).min(capabilities.max_local_size[0].into());
        }
        let y = fit(1, budget / (x * z));
        [x, y, fit(2, budget / (x * y))]
    }
}

fn largest_divisor(size: u64, most: u64) -> u64 {
    let power_of_two = 1 << size.trailing_zeros().min(most.ilog2());
    if size <= most {
        size.max(1)
    } else if power_of_two >= 64 {
        power_of_two
    } else {
        (1..=most).rev().find(|&divisor| size.is_multiple_of(divisor)).unwrap_or(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_split_at_the_limit_and_end_with_the_partial_group() {
        let range = NdRange { dimensions: 1, offset: [0; 3], global: [23, 1, 1], local: [4, 1, 1] };
        let stretch = |first_group, groups, local| Stretch { first_group, groups, local };
        assert_eq!(
            range.stretches(0, 3).collect::<Vec<_>>(),
            [stretch(0, 3, 4), stretch(3, 2, 4), stretch(5, 1, 3)]
        );
    }

    #[test]
    fn divisors_prefer_large_powers_of_two() {
        assert_eq!(
            [1 << 20, 1000, 64 * 3 * 101, 10_007, 7].map(|size| largest_divisor(size, 256)),
            [256, 250, 64, 1, 7]
        );
    }
}
