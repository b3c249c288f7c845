//! Commands that are recorded once and enqueued many times.
//!
//! They run in the order recorded, with barriers by hazard, which meets any sync points. A stretch of them is one
//! Vulkan command buffer. An update leaves that to the replays in flight, and the next enqueue encodes a new one.

use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, MutexGuard};

use super::{Arguments, Groups, Kernel, NdRange, Object, Queue, Shared, Value};
use crate::error::Result;
use crate::schedule::{Command, Replay};

/// In a mutable command buffer, so that an update does not cost the encoding of everything.
const LONGEST_MUTABLE_STRETCH: usize = 128;

pub struct CommandBuffer {
    pub queue: Shared<Queue>,
    pub properties: Vec<u64>,
    pub is_mutable: bool,
    /// Updates take turns by this. Replays go on meanwhile, since an update may have to make a pipeline.
    pub updating: Mutex<()>,
    /// The application has promised that no update adds groups, and so must give every local size.
    pub limits_groups: bool,
    contents: Mutex<Contents>,
}

#[derive(Default)]
pub struct Contents {
    pub is_finalized: bool,
    entries: Vec<Entry>,
    stretches: Vec<Stretch>,
    /// Launches that still lack an argument.
    incomplete: usize,
    handles: Vec<Shared<MutableCommand>>,
}

pub struct Entry {
    /// None while a launch lacks an argument.
    command: Option<Arc<Command>>,
    dispatch: Option<Box<Dispatch>>,
}

struct Stretch {
    entries: Range<usize>,
    /// It is one launch, which needs a printf buffer of its own in each enqueue.
    prints: bool,
    replay: Option<Arc<Replay>>,
}

/// All that is needed to make a recorded launch again.
#[derive(Clone)]
pub struct Dispatch {
    pub kernel: Shared<Kernel>,
    pub arguments: Arguments,
    pub range: NdRange,
    pub has_local_size: bool,
    pub groups: Option<Groups>,
    pub updatable_fields: u64,
    pub properties: Vec<u64>,
}

/// The application's name for a recorded launch. It lives as long as its command buffer.
pub struct MutableCommand {
    pub buffer: Weak<Object<CommandBuffer>>,
    pub index: usize,
}

impl Dispatch {
    fn add_to(&self, command: &mut Command, queue: &Queue) -> Result<()> {
        let code = self.kernel.code(queue.device)?;
        code.launch(command, queue, &self.arguments, &self.range, self.groups.as_ref())
    }
}

impl Entry {
    pub fn of_command(command: Command) -> Self {
        Self { command: Some(Arc::new(command)), dispatch: None }
    }

    pub fn of_dispatch(buffer: &CommandBuffer, dispatch: Dispatch, may_lack_arguments: bool) -> Result<Self> {
        let is_deferred =
            may_lack_arguments && dispatch.arguments.values.iter().any(|value| matches!(value, Value::Unset));
        let mut command = Command::default();
        if !is_deferred {
            dispatch.add_to(&mut command, &buffer.queue)?;
        }
        Ok(Self { command: (!is_deferred).then(|| Arc::new(command)), dispatch: Some(Box::new(dispatch)) })
    }
}

impl Contents {
    /// Each command's sync point is its number, from 1.
    pub fn sync_points(&self) -> u32 {
        self.entries.len() as u32
    }

    pub fn is_executable(&self) -> bool {
        self.is_finalized && self.incomplete == 0
    }

    pub fn dispatch(&self, command: &MutableCommand) -> &Dispatch {
        self.entries[command.index].dispatch.as_deref().expect("only launches have handles")
    }

    /// Returns what was replaced. Dropping that can run the application's callbacks, so no lock may be held then.
    pub fn replace(&mut self, index: usize, entry: Entry) -> impl Sized + use<> {
        let stretch = self.stretches.partition_point(|stretch| stretch.entries.end <= index);
        self.incomplete += usize::from(entry.command.is_none());
        let old = std::mem::replace(&mut self.entries[index], entry);
        self.incomplete -= usize::from(old.command.is_none());
        (old, self.stretches[stretch].replay.take())
    }

    fn encode(&mut self, queue: &Queue) -> Result<()> {
        let is_ready =
            |stretch: &Stretch| stretch.replay.as_ref().is_some_and(|replay| replay.suits(&queue.lane));
        for stretch in self.stretches.iter_mut().filter(|stretch| !stretch.prints && !is_ready(stretch)) {
            let commands =
                self.entries[stretch.entries.clone()].iter().flat_map(|entry| entry.command.clone());
            stretch.replay = Some(Replay::new(&queue.lane, commands.collect())?);
        }
        Ok(())
    }
}

impl CommandBuffer {
    pub fn new(queue: Shared<Queue>, properties: Vec<u64>, is_mutable: bool, limits_groups: bool) -> Self {
        Self {
            queue,
            properties,
            is_mutable,
            limits_groups,
            updating: Mutex::default(),
            contents: Mutex::default(),
        }
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock()
    }

    pub fn recording(&self) -> Result<MutexGuard<'_, Contents>> {
        let contents = self.contents();
        ensure!(!contents.is_finalized, CL_INVALID_OPERATION, "the command buffer has been finalized");
        Ok(contents)
    }

    /// Returns the command's sync point.
    pub fn record(&self, entry: Entry) -> Result<u32> {
        let code =
            entry.dispatch.as_ref().map(|dispatch| dispatch.kernel.code(self.queue.device)).transpose()?;
        let prints = code.is_some_and(|code| code.prints());
        let contents = &mut *self.recording()?;
        let (index, longest) =
            (contents.entries.len(), if self.is_mutable { LONGEST_MUTABLE_STRETCH } else { usize::MAX });
        match contents.stretches.last_mut() {
            Some(last) if !prints && !last.prints && last.entries.len() < longest => last.entries.end += 1,
            _ => contents.stretches.push(Stretch { entries: index..index + 1, prints, replay: None }),
        }
        contents.incomplete += usize::from(entry.command.is_none());
        contents.entries.push(entry);
        Ok(contents.sync_points())
    }

    pub fn finalize(&self) -> Result<()> {
        let mut contents = self.recording()?;
        if contents.incomplete == 0 {
            contents.encode(&self.queue)?;
        }
        contents.is_finalized = true;
        Ok(())
    }

    /// One command that runs them all, as they are now.
    pub fn replay(&self, queue: &Queue) -> Result<Command> {
        let mut command = Command::default();
        let contents = &mut *self.contents();
        ensure!(contents.is_finalized, CL_INVALID_OPERATION, "the command buffer has not been finalized");
        ensure!(contents.is_executable(), CL_INVALID_OPERATION, "a recorded launch still lacks an argument");
        contents.encode(queue)?;
        for stretch in &contents.stretches {
            if let Some(replay) = &stretch.replay {
                command.add_replay(replay.clone());
            } else if let Some(dispatch) = &contents.entries[stretch.entries.start].dispatch {
                dispatch.add_to(&mut command, &self.queue)?;
            }
        }
        Ok(command)
    }
}

impl MutableCommand {
    pub fn of(buffer: &Object<CommandBuffer>, sync_point: u32) -> Shared<Self> {
        let made =
            Object::new(Self { buffer: Arc::downgrade(&buffer.share()), index: sync_point as usize - 1 });
        buffer.contents().handles.push(made.clone());
        made
    }
}
