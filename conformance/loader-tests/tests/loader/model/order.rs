//! Gives each command the events that OpenCL requires of an application, and no more.

use std::ops::Range as Span;

use crate::harness::prelude::*;

/// A buffer or a sub-buffer, and where its bytes are in the model's memory.
#[derive(Clone)]
pub struct View {
    pub mem: Mem,
    pub span: Span<usize>,
}

impl View {
    pub fn overlaps(&self, other: &Span<usize>) -> bool {
        self.span.start < other.end && other.start < self.span.end
    }
}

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
    earlier: Vec<Earlier>,
}

impl Order {
    pub fn new(queues: Vec<Queue>) -> Self {
        Self { queues, earlier: Vec::new() }
    }

    /// The last command of each other queue that clashes. Two queues may not share an object that either one writes,
    /// even for different bytes of it.
    pub fn waits(&self, queue: usize, uses: &[(&View, Use)]) -> Result<Vec<Event>> {
        let clashes = |earlier: &&Earlier| {
            let pairs = earlier.uses.iter().flat_map(|theirs| uses.iter().map(move |ours| (theirs, ours)));
            pairs.into_iter().any(|((span, theirs), (view, ours))| {
                view.overlaps(span) && [*theirs, *ours].contains(&Use::Writes)
            })
        };
        let others = (0..self.queues.len()).filter(|&other| other != queue);
        let last = others
            .filter_map(|other| self.earlier.iter().filter(|earlier| earlier.queue == other).rfind(clashes));
        // A marker stands in for a command that made no event.
        last.map(|earlier| {
            earlier.event.clone().map_or_else(|| self.queues[earlier.queue].tracked().marker(), Ok)
        })
        .collect()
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
