//! A command queue.

use std::sync::Arc;

use opencl_sys::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE};

use super::{Capabilities, Context, Event, Object, Shared, WaitList};
use crate::error::Result;
use crate::schedule::{Command, Completion, Lane, Order};
use crate::vulkan::{self, Priority};

pub struct Queue {
    pub context: Shared<Context>,
    pub device: usize,
    pub flags: u64,
    pub properties: Vec<u64>,
    pub(super) lane: Arc<Lane>,
}

impl Queue {
    pub const FLAGS: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

    pub fn new(
        context: Shared<Context>,
        device: usize,
        flags: u64,
        priority: Priority,
        properties: Vec<u64>,
    ) -> Result<Self> {
        let in_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let lane = Lane::new(
            context.engines[device].clone(),
            priority,
            in_order,
            flags & CL_QUEUE_PROFILING_ENABLE != 0,
        )?;
        Ok(Self { context, device, flags, properties, lane })
    }

    pub fn capabilities(&self) -> &'static Capabilities {
        let device: &'static _ = self.context.devices[self.device];
        &device.capabilities
    }

    pub(super) fn vulkan(&self) -> &Arc<vulkan::Device> {
        &self.context.engines[self.device].device
    }

    pub fn flush(&self) {
        self.lane.flush();
    }

    pub fn finish(&self) {
        self.lane.finish();
    }

    /// Enqueues a part of a call's work, and has `waits` stand for its end from now on.
    pub(super) fn enqueue_part(
        &self,
        command: &mut Command,
        waits: &mut WaitList,
    ) -> Result<Arc<Completion>> {
        let completion = self.lane.enqueue(command, &waits.0, Order::default(), true, false)?;
        let completion = completion.expect("a command that is asked for its completion has one");
        waits.0 = smallvec::smallvec![completion.clone()];
        Ok(completion)
    }

    /// Reports a failure that no event could: of this queue's commands, or of giving objects their contents.
    pub fn take_fault(&self) -> Result<()> {
        self.lane.take_fault().and(self.context.loaders[self.device].take_fault())
    }
}

impl Object<Queue> {
    /// Gives an event if the command is to be observed, as one of this type.
    #[inline]
    pub fn enqueue(
        &self,
        command: &mut Command,
        waits: &WaitList,
        order: Order,
        observed_as: Option<u32>,
        blocking: bool,
    ) -> Result<Option<Shared<Event>>> {
        let completion = self.lane.enqueue(command, &waits.0, order, observed_as.is_some(), blocking)?;
        if blocking {
            self.take_fault()?;
        }
        let event = |(command_type, completion)| {
            Object::new(Event::of_command(self.share(), command_type, completion))
        };
        Ok(observed_as.zip(completion).map(event))
    }
}
