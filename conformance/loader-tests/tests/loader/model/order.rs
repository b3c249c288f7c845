//! Gives each command the events that OpenCL requires of an application, and no more.

use std::ops::Range as Span;

use super::memory::View;
use crate::harness::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Reads,
    Writes,
}

struct Earlier {
    queue: usize,
    uses: Vec<(Span<usize>, Use)>,
    event: Option<Event>,
}

pub struct Order {
    pub queues: Vec<Queue>,
    /// For each queue that is out of order, how many commands there were in all at its last barrier.
    unordered_from: Vec<Option<usize>>,
    earlier: Vec<Earlier>,
}

/// Commands that may run together may not share an object that either one writes, even for different bytes of it.
pub fn clash(span: &Span<usize>, theirs: Use, uses: &[(&View, Use)]) -> bool {
    uses.iter().any(|(view, ours)| view.overlaps(span) && [theirs, *ours].contains(&Use::Writes))
}

impl Earlier {
    fn clashes(&self, uses: &[(&View, Use)]) -> bool {
        self.uses.iter().any(|(span, theirs)| clash(span, *theirs, uses))
    }
}

impl Order {
    pub fn new(cl: &Cl, properties: &[cl_command_queue_properties]) -> Result<Self> {
        let queues = properties.iter().map(|&own| cl.context.queue(cl.device, own)).collect::<Result<_>>()?;
        let unordered = |own: &u64| (own & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0).then_some(0);
        Ok(Self { queues, unordered_from: properties.iter().map(unordered).collect(), earlier: Vec::new() })
    }

    /// The clashing commands that the queue's own order does not cover: of an in-order queue, only the last.
    pub fn waits(&self, queue: usize, uses: &[(&View, Use)]) -> Result<Vec<Event>> {
        let mut waits = Vec::new();
        for (other, unordered_from) in self.unordered_from.iter().enumerate() {
            let (from, most) = match (other == queue, *unordered_from) {
                (true, None) => continue,
                (true, Some(from)) => (from, usize::MAX),
                (false, None) => (0, 1),
                (false, Some(_)) => (0, usize::MAX),
            };
            let clashing = self.earlier[from..]
                .iter()
                .rev()
                .filter(|earlier| earlier.queue == other && earlier.clashes(uses));
            for earlier in clashing.take(most) {
                // A marker stands in for a command that made no event.
                waits.push(earlier.event.clone().map_or_else(|| self.queues[other].tracked().marker(), Ok)?);
            }
        }
        Ok(waits)
    }

    pub fn barrier(&mut self, queue: usize) -> Result<()> {
        if let Some(from) = &mut self.unordered_from[queue] {
            *from = self.earlier.len();
        }
        self.queues[queue].barrier()
    }

    pub fn record(&mut self, queue: usize, uses: &[(&View, Use)], event: Option<Event>) {
        let uses = uses.iter().map(|(view, kind)| (view.span.clone(), *kind)).collect();
        self.earlier.push(Earlier { queue, uses, event });
    }
}

/// A wait list, and an event only if one is wanted: drivers treat commands without one differently.
pub struct Slot<'a> {
    pub queue: &'a Queue,
    pub waits: &'a [&'a Event],
    pub wants_event: bool,
}

impl Enqueue for Slot<'_> {
    type Done = Option<Event>;

    fn submit(
        &self,
        call: &'static str,
        enqueue: impl FnOnce(cl_command_queue, cl_uint, *const cl_event, *mut cl_event) -> cl_int,
    ) -> Result<Option<Event>> {
        if self.wants_event {
            return self.queue.after(self.waits).submit(call, enqueue).map(Some);
        }
        let waits: Vec<_> = self.waits.iter().map(|event| event.raw()).collect();
        let list = if waits.is_empty() { null() } else { waits.as_ptr() };
        check(call, enqueue(self.queue.raw(), waits.len() as u32, list, null_mut())).map(|()| None)
    }
}
