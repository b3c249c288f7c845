//! Buffers that are larger than one allocation may be: one range of addresses, bound to several.

use std::slice::from_ref;

use ash::vk;

use super::block::Block;
use super::{Checked, Device, Residence};
use crate::error::Result;

const LARGEST_PIECE: u64 = 1 << 30;

impl Device {
    pub(super) fn build_sparse_block(&self, block: &mut Block, residence: Residence) -> Result<()> {
        let adapter = self.adapter;
        let stays_on_device =
            residence == Residence::Device || (residence == Residence::CoarseGrained && !adapter.is_cpu());
        let can_span = stays_on_device && block.size <= adapter.max_buffer_bytes();
        let Some(queue) = adapter.queues.sparse.filter(|_| can_span) else {
            bail!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the device shares at most {} bytes with the host at once",
                adapter.max_allocation_bytes()
            );
        };
        block.is_sparse = true;
        let needs = self.create_block_buffer(block, Default::default())?;
        let memory_type = adapter.memory.device_local(needs.memory_type_bits);
        let piece = LARGEST_PIECE.min(1 << adapter.max_allocation_bytes().ilog2());
        let mut binds = Vec::new();
        for resource_offset in (0..needs.size).step_by(piece as usize) {
            let size = piece.min(needs.size - resource_offset);
            let memory = self.allocate_memory(memory_type, size, adapter.has_addresses(), None)?;
            self.sparse_pieces.lock().entry(block.buffer).or_default().push(memory);
            binds.push(vk::SparseMemoryBind { resource_offset, size, memory, ..Default::default() });
        }
        let buffer = vk::SparseBufferMemoryBindInfo::default().buffer(block.buffer).binds(&binds);
        let bind = vk::BindSparseInfo::default().buffer_binds(from_ref(&buffer));
        // SAFETY: the lock guards the queue, whose family binds. The fence is destroyed only when it is not in use.
        unsafe {
            let fence = self.raw.create_fence(&Default::default(), None).checked("vkCreateFence")?;
            let started = self.raw.queue_bind_sparse(*self.queues[queue].lock(), &[bind], fence);
            let bound = started.and_then(|()| self.raw.wait_for_fences(&[fence], true, u64::MAX));
            self.raw.destroy_fence(fence, None);
            bound.checked("vkQueueBindSparse")?;
        }
        self.find_address(block);
        self.enter_host_window(block, residence)
    }
}
