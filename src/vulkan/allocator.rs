//! Sub-allocation. Small allocations share blocks, and large ones get a block each. A block of buffers has one
//! `VkBuffer` over all of it, so making an OpenCL buffer usually makes no Vulkan call.
//!
//! Emptied blocks are kept for a while, since programs tend to ask for the same sizes again.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;

use super::{Checked, Device, Residence};
use crate::error::Result;

/// The largest offset alignment that Vulkan may ask of any buffer descriptor.
const UNIT: u64 = 256;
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

#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub memory: vk::DeviceMemory,
    pub buffer: vk::Buffer,
    /// Zero where the device has no addresses.
    pub address: u64,
    /// Zero where the block is not mapped.
    pub mapped: usize,
    pub is_across_the_bus: bool,
    size: u64,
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
    purpose: Purpose,
    slot: Option<offset_allocator::Allocation>,
}

impl Device {
    pub(super) fn allocate(
        self: &Arc<Self>,
        purpose: Purpose,
        size: u64,
        alignment: u64,
    ) -> Result<Allocation> {
        let (block, slot) = if size > LARGEST_SHARED {
            let rounded = size.next_multiple_of(2 << 20).min(self.adapter.max_buffer_bytes()).max(size);
            (self.whole_block(purpose, rounded)?, None)
        } else {
            let units = (size.max(1) + alignment.saturating_sub(UNIT)).div_ceil(UNIT) as u32;
            let (block, slot) = self.slot(purpose, units)?;
            (block, Some(slot))
        };
        let offset = slot.map_or(0, |slot| (u64::from(slot.offset) * UNIT).next_multiple_of(alignment));
        Ok(Allocation { device: self.clone(), block, offset, purpose, slot })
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
        let least = (u64::from(units) * UNIT).next_power_of_two();
        let roomy = in_use.max(2 * least).next_power_of_two().clamp(SMALLEST_BLOCK, LARGEST_BLOCK);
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

    fn new_block(&self, purpose: Purpose, size: u64) -> Result<Block> {
        let mut block = Block { size, ..Block::default() };
        match purpose {
            Purpose::Buffers(residence) => self.build_buffer_block(&mut block, residence),
            Purpose::Images { allowed_types } => self
                .allocate_memory(self.adapter.memory.device_local(allowed_types), size, false)
                .map(|memory| block.memory = memory),
        }
        .inspect_err(|_| self.free_block(block))
        .map(|()| block)
    }

    fn build_buffer_block(&self, block: &mut Block, residence: Residence) -> Result<()> {
        use vk::BufferUsageFlags as Use;
        let adapter = self.adapter;
        let addressed = adapter.has_addresses();
        let mut usage = Use::TRANSFER_SRC | Use::TRANSFER_DST | Use::STORAGE_BUFFER | Use::UNIFORM_BUFFER;
        usage |= Use::UNIFORM_TEXEL_BUFFER | Use::STORAGE_TEXEL_BUFFER | Use::INDIRECT_BUFFER;
        if addressed {
            usage |= Use::SHADER_DEVICE_ADDRESS;
        }
        let families = [adapter.compute_family, adapter.transfer_family.unwrap_or_default()];
        let mut create = vk::BufferCreateInfo::default().size(block.size).usage(usage);
        if adapter.transfer_family.is_some() {
            create = create.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&families);
        }
        let is_hosts = residence == Residence::Host || adapter.is_unified();
        // Mapping takes time in proportion to size, and only small writes use it.
        let wants_window = !is_hosts && block.size <= LARGEST_BLOCK / 4 && !settings::get().staging;
        // SAFETY: each call gets the objects that the calls before it made on this device. The memory is of a
        // type and size that the buffer asks for, and is host-visible where it is mapped.
        unsafe {
            block.buffer = self.raw.create_buffer(&create, None).checked("vkCreateBuffer")?;
            let needs = self.raw.get_buffer_memory_requirements(block.buffer);
            let (types, allowed) = (&adapter.memory, needs.memory_type_bits);
            let window = types.device_window(allowed).filter(|_| wants_window);
            let memory_type =
                if is_hosts { types.host(allowed) } else { window.or(types.device_local(allowed)) };
            block.is_across_the_bus = window.is_some();
            block.memory = self.allocate_memory(memory_type, needs.size, addressed)?;
            self.raw.bind_buffer_memory(block.buffer, block.memory, 0).checked("vkBindBufferMemory")?;
            if is_hosts || block.is_across_the_bus {
                let start = self.raw.map_memory(block.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
                block.mapped = start.checked("vkMapMemory")? as usize;
            }
            if addressed {
                let query = vk::BufferDeviceAddressInfo::default().buffer(block.buffer);
                block.address = (self.addresses.get_buffer_device_address_khr)(self.raw.handle(), &query);
            }
        }
        Ok(())
    }

    fn allocate_memory(
        &self,
        memory_type: Option<u32>,
        size: u64,
        addressed: bool,
    ) -> Result<vk::DeviceMemory> {
        let Some(memory_type) = memory_type else {
            bail!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device has no suitable memory type");
        };
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let mut allocate =
            vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(memory_type);
        if addressed {
            allocate = allocate.push_next(&mut flags);
        }
        // SAFETY: the type is one of this device's, and the address feature is enabled where it is asked for.
        unsafe { self.raw.allocate_memory(&allocate, None) }.map_err(|result| {
            error!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "vkAllocateMemory of {size} bytes failed with VK_{result:?}"
            )
        })
    }

    fn free_block(&self, block: Block) {
        // SAFETY: no allocation is left in the block, and either handle may be null.
        self.destroy(|raw| unsafe {
            raw.destroy_buffer(block.buffer, None);
            raw.free_memory(block.memory, None);
        });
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
        let empty = |shared: &&SharedBlock| shared.purpose == allocation.purpose && shared.live == 0;
        let surplus = self.shared[index].live == 0 && self.shared.iter().filter(empty).count() > 1;
        if surplus {
            self.shared.remove(index);
        }
        surplus
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut pools = self.device.pools.lock();
        if !pools.take_back(self) {
            return;
        }
        pools.spare.push_back((self.purpose, self.block));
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
