//! A command queue.

use std::sync::Arc;

use opencl_sys::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE};

use super::{Capabilities, Context};
use crate::error::Result;
use crate::ffi::Shared;
use crate::schedule::Lane;
use crate::vulkan;

pub struct Queue {
    pub context: Shared<Context>,
    pub device: usize,
    pub flags: u64,
    pub properties: Vec<u64>,
    pub lane: Arc<Lane>,
}

impl Queue {
    pub const FLAGS: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

    pub fn new(context: Shared<Context>, device: usize, flags: u64, properties: Vec<u64>) -> Self {
        let in_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let lane =
            Lane::new(context.engines[device].clone(), in_order, flags & CL_QUEUE_PROFILING_ENABLE != 0);
        Self { context, device, flags, properties, lane }
    }

    pub fn capabilities(&self) -> &'static Capabilities {
        let device: &'static _ = self.context.devices[self.device];
        &device.capabilities
    }

    pub(super) fn vulkan(&self) -> &Arc<vulkan::Device> {
        &self.context.engines[self.device].device
    }

    /// Reports a failure that no event could: of this queue's commands, or of giving objects their contents.
    pub fn take_fault(&self) -> Result<()> {
        self.lane.take_fault().and(self.context.loaders[self.device].take_fault())
    }
}
