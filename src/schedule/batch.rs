//! The commands that share one submission.

use std::sync::Arc;

use super::encoder::Encoder;
use super::task::Ready;
use super::{Command, Completion, Lane};
use crate::error::{Error, Result};
use crate::vulkan::{DeviceClock, Queue};
use crate::{process, trace};

const MOST_COMMANDS: usize = 256;
const MOST_HELD_BYTES: u64 = 4 << 20;

/// Who hears how a command ended.
#[derive(Clone, Copy, Default)]
pub(super) struct Audience<'a> {
    pub completion: Option<&'a Arc<Completion>>,
    pub lane: Option<&'a Arc<Lane>>,
}

/// A command that has an event, or that is traced.
struct Watched {
    command: usize,
    completion: Option<Arc<Completion>>,
    timestamps: Option<(usize, usize)>,
}

pub(super) struct Batch {
    /// Batches are numbered from 1, and end in that order. A command's *ticket* is its batch's number.
    pub number: u64,
    /// The timeline value at which the device is done with this batch and all before it.
    pub signal: u64,
    pub encoder: Encoder,
    pub failure: Option<Error>,
    pub submitted_at: u64,
    commands: Vec<Command>,
    watched: Vec<Watched>,
    /// The lanes with a command here whose failure no event would report.
    unwatched_lanes: Vec<Arc<Lane>>,
}

impl Batch {
    pub fn new(queue: &Queue) -> Result<Box<Self>> {
        Ok(Box::new(Self {
            number: 0,
            signal: 0,
            encoder: Encoder::new(queue)?,
            failure: None,
            submitted_at: 0,
            commands: Vec::with_capacity(MOST_COMMANDS),
            watched: Vec::new(),
            unwatched_lanes: Vec::new(),
        }))
    }

    pub fn len(&self) -> usize {
        self.commands.len()
    }

    pub fn is_full(&self) -> bool {
        self.commands.len() >= MOST_COMMANDS || self.encoder.held_bytes() >= MOST_HELD_BYTES
    }

    pub fn is_timed(&self) -> bool {
        !self.watched.is_empty()
    }

    pub fn keep(&mut self, command: Command) {
        self.commands.push(command);
    }

    /// Arranges to report on the command that was kept last.
    pub fn report_to(&mut self, audience: Audience, timestamps: Option<(usize, usize)>) {
        if audience.completion.is_some() || timestamps.is_some() {
            let completion = audience.completion.cloned();
            self.watched.push(Watched { command: self.commands.len() - 1, completion, timestamps });
        }
        if let Some(lane) = audience.lane
            && !audience.completion.is_some_and(|completion| completion.is_observed)
            && !self.unwatched_lanes.iter().any(|known| Arc::ptr_eq(known, lane))
        {
            self.unwatched_lanes.push(lane.clone());
        }
    }

    /// Ends every command, once the device is done with the batch.
    pub fn conclude(&mut self, clock: &mut DeviceClock, ready: &mut Ready) {
        if let Some(error) = &self.failure {
            log::error!("{} commands failed: {error}", self.commands.len());
            self.unwatched_lanes.iter().for_each(|lane| lane.note_fault(error));
            for completion in self.watched.iter().filter_map(|watched| watched.completion.as_ref()) {
                completion.end(Err(error.clone()), ready);
            }
            return;
        }
        let mut times = self.encoder.conclude();
        if !times.is_empty() {
            clock.convert(&mut times, self.submitted_at..process::now());
        }
        for watched in &self.watched {
            let ran = watched.timestamps.and_then(|(start, end)| Some(*times.get(start)?..*times.get(end)?));
            if let (Some(ran), Some((name, is_kernel))) = (&ran, self.commands[watched.command].label()) {
                trace::device_time(name, is_kernel, ran.clone());
            }
            if let Some(completion) = &watched.completion {
                completion.note_run(self.submitted_at, ran);
                completion.end(Ok(()), ready);
            }
        }
    }

    /// Lets go of all that the commands own. That can run the application's callbacks, so no lock may be held.
    pub fn empty(&mut self) {
        self.commands.clear();
        self.watched.clear();
        self.unwatched_lanes.clear();
        self.encoder.reset();
        self.failure = None;
    }
}
