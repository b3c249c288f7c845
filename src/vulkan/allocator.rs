//! Sub-allocation. Small allocations share blocks, and large ones get a block each. A block of buffers has one
//! `VkBuffer` over all of it, so making an OpenCL buffer usually makes no Vulkan call.
//!
//! Emptied blocks are kept for a while, since programs tend to ask for the same sizes again.

use std::collections::VecDeque;
use std::sync::Arc;

use super::block::Block;
use super::{Device, Residence};
use crate::error::Result;

/// The largest offset alignment that Vulkan may ask of any buffer descriptor.
const UNIT: u64 = 256;
/// A block that is mapped at a chosen address must be whole pages.
const LARGEST_PAGE: u64 = 64 << 10;
const SMALLEST_BLOCK: u64 = 8 << 20;
const LARGEST_BLOCK: u64 = 256 << 20;
const LARGEST_SHARED: u64 = 32 << 20;
const SLOTS_IN_A_BLOCK: u32 = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Buffers(Residence),
    /// Apart from buffers, so that `bufferImageGranularity` never matters.
    Images {
        allowed_types: u32,
    },
}

struct SharedBlock {
    purpose: Purpose,
    block: Block,
    slots: offset_allocator::Allocator,
    live: usize,
}

#[derive(Default)]
pub(super) struct Pools {
    shared: Vec<SharedBlock>,
    /// Unused whole blocks, oldest first.
    spare: VecDeque<(Purpose, Block)>,
}

pub(super) struct Allocation {
    pub device: Arc<Device>,
    pub block: Block,
    pub offset: u64,
    /// None for borrowed memory, which is in no pool.
    purpose: Option<Purpose>,
    slot: Option<offset_allocator::Allocation>,
}

impl Allocation {
    pub fn of_borrowed(device: &Arc<Device>, block: Block, offset: u64) -> Self {
        Self { device: device.clone(), block, offset, purpose: None, slot: None }
    }
}

impl Device {
    pub(super) fn allocate(
        self: &Arc<Self>,
        purpose: Purpose,
        size: u64,
        alignment: u64,
    ) -> Result<Allocation> {
        let (block, slot) = if size > LARGEST_SHARED {
            let whole = self.adapter.max_allocation_bytes();
            let most = if size <= whole { whole } else { self.adapter.max_buffer_bytes() };
            let rounded = size.next_multiple_of(2 << 20).min(most).max(size);
            (self.whole_block(purpose, rounded)?, None)
        } else {
            let units = (size.max(1) + alignment.saturating_sub(UNIT)).div_ceil(UNIT) as u32;
            let (block, slot) = self.slot(purpose, units)?;
            (block, Some(slot))
        };
        let offset = slot.map_or(0, |slot| (u64::from(slot.offset) * UNIT).next_multiple_of(alignment));
        Ok(Allocation { device: self.clone(), block, offset, purpose: Some(purpose), slot })
    }

    fn slot(&self, purpose: Purpose, units: u32) -> Result<(Block, offset_allocator::Allocation)> {
        let mut in_use = 0;
        for shared in self.pools.lock().shared.iter_mut().filter(|shared| shared.purpose == purpose) {
            if let Some(slot) = shared.slots.allocate(units) {
                shared.live += 1;
                return Ok((shared.block, slot));
            }
            in_use += shared.block.size - u64::from(shared.slots.storage_report().total_free_space) * UNIT;
        }
        let least = (u64::from(units) * UNIT).next_power_of_two().max(LARGEST_PAGE);
        let roomy = in_use.max(2 * least).next_power_of_two().clamp(SMALLEST_BLOCK, LARGEST_BLOCK);
        let roomy = roomy.min(1 << self.adapter.max_allocation_bytes().ilog2());
        let block = self.whole_block(purpose, roomy).or_else(|_| self.whole_block(purpose, least))?;
        let mut slots =
            offset_allocator::Allocator::with_max_allocs((block.size / UNIT) as u32, SLOTS_IN_A_BLOCK);
        let slot = slots.allocate(units).expect("a new block is a power of two that holds the request");
        self.pools.lock().shared.push(SharedBlock { purpose, block, slots, live: 1 });
        Ok((block, slot))
    }

    fn whole_block(&self, purpose: Purpose, size: u64) -> Result<Block> {
        {
            let spare = &mut self.pools.lock().spare;
            let fits = |(kept, block): &(Purpose, Block)| {
                *kept == purpose && (size..=size + size / 8).contains(&block.size)
            };
            if let Some((_, block)) = spare.iter().rposition(fits).and_then(|index| spare.remove(index)) {
                return Ok(block);
            }
        }
        self.new_block(purpose, size).or_else(|error| {
            if self.release_spare_memory() { self.new_block(purpose, size) } else { Err(error) }
        })
    }

    /// Gives unused blocks back to Vulkan, and says whether there were any.
    pub fn release_spare_memory(&self) -> bool {
        let unused: Vec<_> = {
            let pools = &mut *self.pools.lock();
            let emptied = pools.shared.extract_if(.., |shared| shared.live == 0).map(|shared| shared.block);
            emptied.chain(pools.spare.drain(..).map(|(_, block)| block)).collect()
        };
        unused.iter().for_each(|&block| self.free_block(block));
        !unused.is_empty()
    }
}

impl Pools {
    /// Returns whether the allocation's whole block is now unused and out of the pool.
    fn take_back(&mut self, allocation: &Allocation) -> bool {
        let Some(slot) = allocation.slot else { return true };
        let Some(index) =
            self.shared.iter().position(|shared| shared.block.memory == allocation.block.memory)
        else {
            return false;
        };
        self.shared[index].slots.free(slot);
        self.shared[index].live -= 1;
        // One empty block stays in place, for a program that makes and releases a buffer in a loop.
        let empty = |shared: &&SharedBlock| Some(shared.purpose) == allocation.purpose && shared.live == 0;
        let surplus = self.shared[index].live == 0 && self.shared.iter().filter(empty).count() > 1;
        if surplus {
            self.shared.remove(index);
        }
        surplus
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let Some(purpose) = self.purpose else { return self.device.free_block(self.block) };
        let mut pools = self.device.pools.lock();
        if !pools.take_back(self) {
            return;
        }
        pools.spare.push_back((purpose, self.block));
        let budget = (self.device.adapter.heap_bytes() / 32).min(2 << 30);
        let mut kept: u64 = pools.spare.iter().map(|(_, block)| block.size).sum();
        while kept > budget
            && let Some((_, oldest)) = pools.spare.pop_front()
        {
            kept -= oldest.size;
            self.device.free_block(oldest);
        }
    }
}
