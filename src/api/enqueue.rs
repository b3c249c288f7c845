//! What every `clEnqueue*` call does with its queue, its wait list and its event, and every `clCommand*` call with
//! its command buffer.

use super::{Handle, Out, Raw, Synchronization};
use crate::error::Result;
use crate::objects::{Command, CommandBuffer, Context, Entry, Event, Memory, Object, Order, Queue, WaitList};

/// Where a command goes: to a queue, or into a command buffer.
pub trait Sink {
    /// The arguments that close the call.
    type Ending;

    fn open(&self, ending: Self::Ending) -> Result<Enqueue<'_>>;
}

impl Sink for Handle<Queue> {
    type Ending = Synchronization;

    fn open(&self, events: Synchronization) -> Result<Enqueue<'_>> {
        Enqueue::new(self, events)
    }
}

pub struct Enqueue<'a> {
    pub queue: &'a Object<Queue>,
    /// Takes the command in place of the queue, and gives its sync point.
    recording: Option<(&'a CommandBuffer, Out<u32>)>,
    pub waits: WaitList,
    event: Option<Out<Raw>>,
    pub order: Order,
    pub blocking: bool,
}

impl<'a> Enqueue<'a> {
    fn on(queue: &'a Object<Queue>) -> Self {
        Self {
            queue,
            recording: None,
            waits: WaitList::default(),
            event: None,
            order: Order::default(),
            blocking: false,
        }
    }

    pub fn alone(queue: &'a Handle<Queue>) -> Result<Self> {
        queue.get().map(Self::on)
    }

    pub fn recording(buffer: &'a CommandBuffer, sync_point: Out<u32>) -> Self {
        Self { recording: Some((buffer, sync_point)), ..Self::on(&buffer.queue) }
    }

    pub fn new(
        queue: &'a Handle<Queue>,
        Synchronization { count, waits, event }: Synchronization,
    ) -> Result<Self> {
        let mut enqueue = Self::alone(queue)?.with_event(event);
        ensure!(
            waits.is_null() == (count == 0),
            CL_INVALID_EVENT_WAIT_LIST,
            "event_wait_list must be NULL exactly when its count is 0"
        );
        // SAFETY: the count is the one that the call gives for this pointer.
        for (index, handle) in unsafe { waits.slice(count as usize) }.unwrap_or_default().iter().enumerate() {
            let event = handle.find().ok_or_else(|| {
                error!(CL_INVALID_EVENT_WAIT_LIST, "event_wait_list[{index}] is not an event")
            })?;
            enqueue.wait_for(event)?;
        }
        Ok(enqueue)
    }

    pub fn with_event(self, event: Out<Raw>) -> Self {
        Self { event: (!event.is_null()).then_some(event), ..self }
    }

    pub fn blocking(self, blocking: bool) -> Self {
        Self { blocking, ..self }
    }

    pub fn wait_for(&mut self, event: &Event) -> Result<()> {
        self.check_context(event.context(), "an event of the wait list")?;
        self.waits.add(event);
        Ok(())
    }

    pub fn check_context(&self, context: &Object<Context>, what: &str) -> Result<()> {
        ensure!(
            context.is(&self.queue.context),
            CL_INVALID_CONTEXT,
            "{what} belongs to another context than the queue"
        );
        Ok(())
    }

    pub fn memory<'m>(&self, handle: &'m Handle<Memory>) -> Result<&'m Object<Memory>> {
        let memory = handle.get()?;
        self.check_context(&memory.context, "the memory object")?;
        Ok(memory)
    }

    pub fn buffer<'m>(&self, handle: &'m Handle<Memory>) -> Result<&'m Object<Memory>> {
        let buffer = self.memory(handle)?;
        ensure!(buffer.image.is_none(), CL_INVALID_MEM_OBJECT, "an image is given where a buffer is needed");
        buffer.check_alignment(self.queue.capabilities())?;
        Ok(buffer)
    }

    /// Since OpenCL 2.1 an empty range is no error: the command only waits its turn.
    pub fn submit_unless_empty(
        &self,
        command_type: u32,
        size: u64,
        command: impl FnOnce() -> Result<Command>,
    ) -> Result<()> {
        self.submit(command_type, &mut if size == 0 { Command::default() } else { command()? })
    }

    pub fn submit(&self, command_type: u32, command: &mut Command) -> Result<()> {
        if let Some((buffer, sync_point)) = self.recording {
            return buffer
                .record(Entry::of_command(std::mem::take(command)))
                .map(|point| sync_point.set(point));
        }
        let observed_as = self.event.map(|_| command_type);
        let made = self.queue.enqueue(command, &self.waits, self.order, observed_as, self.blocking)?;
        if let (Some(event), Some(made)) = (self.event, made) {
            event.set(made.retain());
        }
        Ok(())
    }
}
