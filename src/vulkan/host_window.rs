//! Gives shared virtual memory addresses that the host can use, on a device whose own it cannot.
//!
//! One bias serves the device for its life, since kernels add it to pointers that they find in memory. It puts the
//! first block in the middle of `HOST_WINDOW`, so later ones fit whichever way the driver allocates.

use kernel_interface::HOST_WINDOW;

use super::block::Block;
use super::{Device, Residence};
use crate::error::Result;

/// The bias is a multiple of this, and so changes no pointer's alignment.
const BIAS_UNIT: u64 = 1 << 32;

impl Device {
    /// Zero until the device has a buffer, and on one that needs no window.
    pub fn address_bias(&self) -> u64 {
        self.address_bias.get().copied().unwrap_or(0)
    }

    pub(super) fn enter_host_window(&self, block: &mut Block, residence: Residence) -> Result<()> {
        if !self.adapter.has_high_addresses() {
            return Ok(());
        }
        let middle = HOST_WINDOW.start.midpoint(HOST_WINDOW.end);
        let bias =
            *self.address_bias.get_or_init(|| (block.address / BIAS_UNIT * BIAS_UNIT).wrapping_sub(middle));
        let is_shared = matches!(residence, Residence::CoarseGrained | Residence::FineGrained);
        block.bias = if is_shared { bias } else { 0 };
        block.address = block.address.wrapping_sub(block.bias);
        let ends = [block.address, block.address.wrapping_add(block.size)];
        ensure!(
            ends.iter().all(|end| HOST_WINDOW.contains(end) == is_shared),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "the device's addresses are spread too far for shared virtual memory"
        );
        Ok(())
    }
}
