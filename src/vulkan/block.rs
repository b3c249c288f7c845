//! One Vulkan memory allocation, with the `VkBuffer` that covers it.

use ash::vk::{self, BufferUsageFlags as Use};

use super::allocator::Purpose;
use super::{Checked, Device, Residence, shared};
use crate::error::Result;

/// Mapping takes time in proportion to size, and the copy engine is quicker for large writes.
const LARGEST_WINDOW: u64 = 64 << 20;

pub(super) const BUFFER_USES: Use = Use::from_raw(
    Use::TRANSFER_SRC.as_raw()
        | Use::TRANSFER_DST.as_raw()
        | Use::STORAGE_BUFFER.as_raw()
        | Use::UNIFORM_BUFFER.as_raw()
        | Use::UNIFORM_TEXEL_BUFFER.as_raw()
        | Use::STORAGE_TEXEL_BUFFER.as_raw()
        | Use::INDIRECT_BUFFER.as_raw(),
);

#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub memory: vk::DeviceMemory,
    pub buffer: vk::Buffer,
    /// Zero where the device has no addresses.
    pub address: u64,
    /// What `address` falls short of the device's own: see `host_window`.
    pub bias: u64,
    /// Zero where the block is not mapped.
    pub mapped: usize,
    /// Uncached, or across a bus.
    pub is_slow_to_read: bool,
    /// The host has ordinary memory of its own at `address`.
    pub has_shadow: bool,
    /// It has several allocations in place of `memory`.
    pub is_sparse: bool,
    pub size: u64,
}

impl Device {
    pub(super) fn new_block(&self, purpose: Purpose, size: u64) -> Result<Block> {
        match purpose {
            Purpose::Buffers(shared @ (Residence::CoarseGrained | Residence::FineGrained)) => {
                self.new_shared_block(shared, size)
            }
            _ => self.new_plain_block(purpose, size),
        }
    }

    pub(super) fn new_plain_block(&self, purpose: Purpose, size: u64) -> Result<Block> {
        let mut block = Block { size, ..Block::default() };
        match purpose {
            Purpose::Buffers(residence) if size > self.adapter.max_allocation_bytes() => {
                self.build_sparse_block(&mut block, residence)
            }
            Purpose::Buffers(residence) => self.build_buffer_block(&mut block, residence),
            Purpose::Images { allowed_types } => self
                .allocate_memory(self.adapter.memory.device_local(allowed_types), size, false, None)
                .map(|memory| block.memory = memory),
        }
        .inspect_err(|_| self.free_block(block))
        .map(|()| block)
    }

    fn build_buffer_block(&self, block: &mut Block, residence: Residence) -> Result<()> {
        let adapter = self.adapter;
        let needs = self.create_block_buffer(block, Default::default())?;
        let (types, allowed) = (&adapter.memory, needs.memory_type_bits);
        let is_hosts =
            !matches!(residence, Residence::Device | Residence::CoarseGrained) || adapter.maps_buffers();
        let wants_window = !is_hosts
            // A CPU's address is never free for a shadow: the memory itself is there.
            && ((residence == Residence::CoarseGrained && adapter.is_cpu())
                || (!settings::get().staging && block.size <= LARGEST_WINDOW));
        let window = types.device_window(allowed).filter(|_| wants_window);
        let memory_type = match residence {
            Residence::Readback => types.incoherent_cache(allowed),
            _ if is_hosts => types.host(allowed),
            _ => window.or(types.device_local(allowed)),
        };
        block.is_slow_to_read = window.is_some();
        block.memory = self.allocate_memory(memory_type, needs.size, adapter.has_addresses(), None)?;
        self.bind_block(block)?;
        self.enter_host_window(block, residence)?;
        let is_placed_later =
            residence == Residence::FineGrained && (!adapter.is_cpu() || adapter.has_high_addresses());
        if (is_hosts || block.is_slow_to_read) && !is_placed_later {
            // SAFETY: the memory is host-visible, and not yet mapped.
            let start = unsafe { self.raw.map_memory(block.memory, 0, vk::WHOLE_SIZE, Default::default()) };
            block.mapped = start.checked("vkMapMemory")? as usize;
        }
        Ok(())
    }

    /// `imports` is empty unless the memory will come from outside Vulkan, or go there.
    pub(super) fn create_block_buffer(
        &self,
        block: &mut Block,
        imports: vk::ExternalMemoryHandleTypeFlags,
    ) -> Result<vk::MemoryRequirements> {
        let (adapter, mut usage) = (self.adapter, BUFFER_USES);
        if adapter.has_addresses() {
            usage |= Use::SHADER_DEVICE_ADDRESS;
        }
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(imports);
        let mut create = vk::BufferCreateInfo::default().size(block.size).usage(usage);
        if let families @ [_, _, ..] = &self.buffer_families[..] {
            create = create.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(families);
        }
        if block.is_sparse {
            create = create.flags(vk::BufferCreateFlags::SPARSE_BINDING);
        }
        if !imports.is_empty() {
            create = create.push_next(&mut external);
        }
        // SAFETY: `create` asks only for what the device was opened with.
        unsafe {
            block.buffer = self.raw.create_buffer(&create, None).checked("vkCreateBuffer")?;
            Ok(self.raw.get_buffer_memory_requirements(block.buffer))
        }
    }

    pub(super) fn bind_block(&self, block: &mut Block) -> Result<()> {
        // SAFETY: the memory is of a type and size that the buffer asked for.
        unsafe { self.raw.bind_buffer_memory(block.buffer, block.memory, 0) }
            .checked("vkBindBufferMemory")?;
        self.find_address(block);
        Ok(())
    }

    pub(super) fn find_address(&self, block: &mut Block) {
        if self.adapter.has_addresses() {
            let query = vk::BufferDeviceAddressInfo::default().buffer(block.buffer);
            // SAFETY: the buffer has its memory, and was made for addresses.
            block.address =
                unsafe { (self.addresses.get_buffer_device_address_khr)(self.raw.handle(), &query) };
        }
    }

    pub(super) fn allocate_memory(
        &self,
        memory_type: Option<u32>,
        size: u64,
        addressed: bool,
        source: Option<&mut dyn vk::ExtendsMemoryAllocateInfo>,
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
        if let Some(source) = source {
            allocate = allocate.push_next(source);
        }
        // SAFETY: the type is one of this device's, the address feature is enabled where it is asked for, and
        // imported memory outlives its block.
        unsafe { self.raw.allocate_memory(&allocate, None) }.map_err(|result| {
            error!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "vkAllocateMemory of {size} bytes failed with VK_{result:?}"
            )
        })
    }

    pub(super) fn free_block(&self, block: Block) {
        // Before Vulkan can give the address to another block.
        if block.has_shadow {
            shared::remove_shadow(&block);
        }
        let pieces = self.sparse_pieces.lock().remove(&block.buffer).unwrap_or_default();
        // SAFETY: no allocation is left in the block, and either handle may be null.
        self.destroy(|raw| unsafe {
            raw.destroy_buffer(block.buffer, None);
            pieces.into_iter().chain([block.memory]).for_each(|memory| raw.free_memory(memory, None));
        });
    }
}
