//! Blocks whose device address is also a host address, for shared virtual memory.
//!
//! Vulkan chooses the device's address, so the host's side is put there afterwards.

use std::io;
use std::sync::Arc;

use ash::vk;

use super::allocator::{Allocation, Purpose};
use super::block::Block;
use super::{Checked, Device, Residence};
use crate::error::Result;

/// Where the host already uses an address, ever larger spacers push the next try past what is there.
const SPACERS: [u64; 5] = [0, 16 << 20, 64 << 20, 256 << 20, 1 << 30];

impl Device {
    pub(super) fn new_shared_block(&self, residence: Residence, size: u64) -> Result<Block> {
        let mut passed_over = Vec::new();
        let mut search = || {
            for spacer in SPACERS {
                if spacer > 0 {
                    passed_over.extend(self.new_plain_block(Purpose::Buffers(Residence::Device), spacer));
                }
                let mut block = self.new_plain_block(Purpose::Buffers(residence), size)?;
                let placed = self.place_on_host(&mut block, residence);
                if let Ok(true) = placed {
                    return Ok(block);
                }
                passed_over.push(block);
                placed?;
            }
            bail!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host uses each address that the device offers")
        };
        let found = search();
        passed_over.into_iter().for_each(|block| self.free_block(block));
        found
    }

    /// Returns false if the host has something else at the block's address.
    fn place_on_host(&self, block: &mut Block, residence: Residence) -> Result<bool> {
        let address = block.address as usize;
        if block.mapped == address {
            return Ok(true);
        }
        if let Err(cause) = crate::process::map_zeros_at(address, block.size as usize) {
            ensure!(
                cause.kind() == io::ErrorKind::AlreadyExists,
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the host cannot use the device's address {address:#x}: {cause}"
            );
            return Ok(false);
        }
        block.has_shadow = true;
        if residence == Residence::FineGrained {
            self.map_over_shadow(block)?;
        }
        Ok(true)
    }

    fn map_over_shadow(&self, block: &mut Block) -> Result<()> {
        let alignment = self.adapter.placed_map_alignment();
        ensure!(
            alignment.is_some_and(|alignment| block.address.is_multiple_of(alignment)),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "the device cannot map memory at the address {:#x}",
            block.address
        );
        let mut place = vk::MemoryMapPlacedInfoEXT::default().placed_address(block.address as *mut _);
        let map = vk::MemoryMapInfoKHR::default()
            .flags(vk::MemoryMapFlags::PLACED_EXT)
            .memory(block.memory)
            .size(vk::WHOLE_SIZE)
            .push_next(&mut place);
        let mut start = std::ptr::null_mut();
        // SAFETY: the memory is host-visible and not mapped, and the pages that it replaces are the block's own.
        let outcome = unsafe { (self.placed_maps.fp().map_memory2_khr)(self.raw.handle(), &map, &mut start) };
        block.mapped = outcome.result_with_success(start as usize).checked("vkMapMemory2KHR")?;
        // Freeing the memory now unmaps the range.
        block.has_shadow = false;
        Ok(())
    }

    /// Makes the host's bytes at `address` this device's, at the same address. Only a CPU can do that.
    pub(super) fn borrow_host_memory(self: &Arc<Self>, address: u64, size: u64) -> Result<Allocation> {
        let refusal = || {
            let name = &self.adapter.name;
            error!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "{name} cannot share addresses with another device; VULCL_DEVICE chooses one"
            )
        };
        if !self.adapter.is_cpu() {
            return Err(refusal());
        }
        let borrowed = self.import_host_pages(address, size)?;
        if borrowed.block.address + borrowed.offset == address { Ok(borrowed) } else { Err(refusal()) }
    }

    pub(super) fn import_host_pages(self: &Arc<Self>, address: u64, size: u64) -> Result<Allocation> {
        let Some(page) = self.adapter.host_import_alignment() else {
            bail!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{} cannot use the host's memory", self.adapter.name);
        };
        let (offset, kind) = (address % page, vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT);
        let size = (offset + size).next_multiple_of(page);
        let block = Block { size, mapped: (address - offset) as usize, ..Block::default() };
        let mut borrowed = Allocation::of_borrowed(self, block, offset);
        let (block, mut properties) = (&mut borrowed.block, vk::MemoryHostPointerPropertiesEXT::default());
        let ask = self.host_memory.fp().get_memory_host_pointer_properties_ext;
        // SAFETY: the pointer has the device's alignment, and the caller knows its pages to be mapped.
        unsafe { ask(self.raw.handle(), kind, block.mapped as *const _, &mut properties) }
            .result()
            .checked("vkGetMemoryHostPointerPropertiesEXT")?;
        let allowed = self.create_block_buffer(block, kind)?.memory_type_bits & properties.memory_type_bits;
        let mut source = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(kind)
            .host_pointer(block.mapped as *mut _);
        let memory_type = self.adapter.memory.host(allowed);
        block.memory =
            self.allocate_memory(memory_type, size, self.adapter.has_addresses(), Some(&mut source))?;
        self.bind_block(block).map(|()| borrowed)
    }
}

pub(super) fn remove_shadow(block: &Block) {
    // SAFETY: `place_on_host` mapped this range, and the application has freed all that was in it.
    unsafe { libc::munmap(block.address as *mut _, block.size as usize) };
}
