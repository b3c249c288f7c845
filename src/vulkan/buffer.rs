//! A range of device or host memory that commands can use.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk::{self, Handle};

use super::allocator::{Allocation, Purpose};
use super::{Checked, Descriptor, Device, Usage};
use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Residence {
    /// Where kernels are fastest. Mapped only if the memory is unified.
    Device,
    /// Mapped and pinned, for transfers.
    Host,
    /// Mapped, for what the device writes and the host only reads, after `Buffer::invalidate`.
    Readback,
    /// As `Device`, and the host has memory at the same address: the same memory, or a copy.
    CoarseGrained,
    /// As `Host`, and mapped at its device address.
    FineGrained,
}

pub struct Buffer {
    pub(super) allocation: Allocation,
    pub size: u64,
    address: u64,
    pub usage: Usage,
    /// Another device's buffer, whose host side this one is.
    _lender: Option<Arc<Buffer>>,
}

/// On a device without addresses each buffer gets 4 GiB of made-up ones, so that kernels can store and compare
/// pointers. They stay below those that stand for local and private memory.
fn address_of(allocation: &Allocation) -> u64 {
    static MADE_UP: AtomicU64 = AtomicU64::new(0);
    if allocation.device.adapter.has_addresses() {
        allocation.block.address + allocation.offset
    } else {
        (1 + MADE_UP.fetch_add(1, Ordering::Relaxed) % (1 << 30)) << 32
    }
}

impl Buffer {
    pub fn new(device: &Arc<Device>, residence: Residence, size: u64) -> Result<Arc<Self>> {
        let is_plain = residence == Residence::Readback && !device.adapter.has_incoherent_cache();
        let residence = if is_plain { Residence::Host } else { residence };
        let allocation = device.allocate(Purpose::Buffers(residence), size.next_multiple_of(16), 1)?;
        Ok(Self::over(allocation, size))
    }

    pub(super) fn over(allocation: Allocation, size: u64) -> Arc<Self> {
        Arc::new(Self {
            address: address_of(&allocation),
            allocation,
            size,
            usage: Usage::default(),
            _lender: None,
        })
    }

    /// The host's side of a coarse- or fine-grained buffer, as another device's buffer at the same address.
    pub fn lend_to(self: &Arc<Self>, device: &Arc<Device>) -> Result<Arc<Self>> {
        ensure!(
            !device.adapter.has_high_addresses(),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "{} cannot share addresses with another device; VULCL_DEVICE chooses one",
            device.adapter.name
        );
        let allocation = device.borrow_host_memory(self.address(), self.size.next_multiple_of(16))?;
        Ok(Arc::new(Self {
            address: address_of(&allocation),
            allocation,
            size: self.size,
            usage: Usage::default(),
            _lender: Some(self.clone()),
        }))
    }

    /// Whether the host finds these very bytes at the device's address.
    pub fn is_coherent(&self) -> bool {
        self.mapped() == Some(self.address() as usize)
    }

    pub(super) fn handle(&self) -> vk::Buffer {
        self.allocation.block.buffer
    }

    /// Where byte `offset` lies in the `VkBuffer`.
    pub(super) fn at(&self, offset: u64) -> u64 {
        self.allocation.offset + offset
    }

    /// As programs know it.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// What a kernel that does not translate addresses needs added to that.
    pub fn address_bias(&self) -> u64 {
        self.allocation.block.bias
    }

    /// Lets the host see what the device has written to a part of readback memory. Both numbers are multiples of 256.
    pub fn invalidate(&self, offset: u64, size: u64) -> Result<()> {
        let Allocation { device, block, .. } = &self.allocation;
        if !device.adapter.has_incoherent_cache() {
            return Ok(());
        }
        let range = vk::MappedMemoryRange::default().memory(block.memory).offset(self.at(offset)).size(size);
        // SAFETY: the block is mapped whole, and no device's atoms are larger than 256 bytes.
        unsafe { device.raw.invalidate_mapped_memory_ranges(&[range]) }
            .checked("vkInvalidateMappedMemoryRanges")
    }

    /// Its `VkBuffer`, and where it starts there. A descriptor may reach on into later buffers of the same one.
    pub fn placement(&self) -> (u64, u64) {
        (self.handle().as_raw(), self.allocation.offset)
    }

    /// The host's address of the first byte.
    pub fn mapped(&self) -> Option<usize> {
        self.window().filter(|_| !self.allocation.block.is_slow_to_read)
    }

    /// The same, but also for device memory that is quick to write and far too slow to read.
    pub fn window(&self) -> Option<usize> {
        let start = self.allocation.block.mapped;
        (start != 0).then(|| start + self.allocation.offset as usize)
    }

    /// Shaders without 8-bit storage read whole words, so the range is rounded up, as the allocation was.
    pub fn descriptor(&self, offset: u64, size: u64) -> Descriptor {
        let range = size.next_multiple_of(4);
        Descriptor::Buffer(vk::DescriptorBufferInfo { buffer: self.handle(), offset: self.at(offset), range })
    }
}
