//! The commands that share one submission.

use std::sync::Arc;

use super::encoder::Encoder;
use super::holdings::Holdings;
use super::indirect::ErrorFlag;
use super::task::Ready;
use super::{Command, Completion, Lane};
use crate::error::{Error, Result};
use crate::vulkan::{DeviceClock, Queue};
use crate::{process, trace};

const MOST_COMMANDS: usize = 256;
const MOST_HELD_BYTES: u64 = 4 << 20;

/// Who hears how a command ended.
#[derive(Clone, Copy, Default)]
pub(super) struct Observers<'a> {
    pub completion: Option<&'a Arc<Completion>>,
    pub lane: Option<&'a Arc<Lane>>,
}

/// A command that has an event, is traced, or can be refused on the device.
struct Watched {
    /// The name for a trace, and whether it is a kernel's.
    label: Option<(String, bool)>,
    completion: Option<Arc<Completion>>,
    timestamps: Option<(usize, usize)>,
    /// Each with the number of its run.
    error_flags: Vec<(Arc<ErrorFlag>, u64)>,
    /// Hears of a refusal that no event would report.
    lane: Option<Arc<Lane>>,
}

pub(super) struct Batch {
    /// Batches are numbered from 1, and end in that order. A command's *ticket* is its batch's number.
    pub number: u64,
    /// The timeline value at which the device is done with this batch and all before it.
    pub signal: u64,
    pub encoder: Encoder,
    pub failure: Option<Error>,
    pub submitted_at: u64,
    holdings: Holdings,
    commands: usize,
    /// The sum of the commands'.
    pub weight: usize,
    watched: Vec<Watched>,
    /// The lanes with a command here whose failure no event would report.
    unwatched_lanes: Vec<Arc<Lane>>,
}

impl Batch {
    pub fn new(queue: &Queue) -> Result<Box<Self>> {
        Ok(Box::new(Self {
            number: 0,
            signal: 0,
            encoder: Encoder::new(queue, false)?,
            failure: None,
            submitted_at: 0,
            holdings: Holdings::default(),
            commands: 0,
            weight: 0,
            watched: Vec::new(),
            unwatched_lanes: Vec::new(),
        }))
    }

    pub fn is_full(&self) -> bool {
        self.weight >= MOST_COMMANDS || self.encoder.held_bytes() >= MOST_HELD_BYTES
    }

    pub fn is_timed(&self) -> bool {
        !self.watched.is_empty()
    }

    /// Takes over what the command owns, and leaves it empty.
    pub fn keep(&mut self, command: &mut Command) {
        self.commands += 1;
        self.weight += command.weight();
        self.holdings.take_over(command);
    }

    pub fn report_to(&mut self, observers: Observers, command: &Command, timestamps: Option<(usize, usize)>) {
        let lane = observers.lane.filter(|_| !observers.completion.is_some_and(|own| own.is_observed));
        let error_flags = || command.steps.iter().flat_map(|step| step.error_flags());
        let has_error_flags = error_flags().next().is_some();
        if observers.completion.is_some() || timestamps.is_some() || has_error_flags {
            let error_flags =
                error_flags().map(|error_flag| (error_flag.clone(), error_flag.arm())).collect();
            let (completion, lane) =
                (observers.completion.cloned(), lane.filter(|_| has_error_flags).cloned());
            let label =
                command.label().filter(|_| trace::is_on()).map(|(name, is_kernel)| (name.into(), is_kernel));
            self.watched.push(Watched { label, completion, timestamps, error_flags, lane });
        }
        if let Some(lane) = lane
            && !self.unwatched_lanes.iter().any(|known| Arc::ptr_eq(known, lane))
        {
            self.unwatched_lanes.push(lane.clone());
        }
    }

    /// Ends every command, once the device is done with the batch.
    pub fn conclude(&mut self, clock: &mut DeviceClock, ready: &mut Ready) {
        let mut times = Vec::new();
        if self.failure.is_none() {
            self.failure = self.encoder.conclude().map(|taken| times = taken).err();
        }
        if let Some(error) = &self.failure {
            log::error!("{} commands failed: {error}", self.commands);
            self.unwatched_lanes.iter().for_each(|lane| lane.note_fault(error));
            for completion in self.watched.iter().filter_map(|watched| watched.completion.as_ref()) {
                completion.end(Err(error.clone()), ready);
            }
            return;
        }
        if !times.is_empty() {
            clock.convert(&mut times, self.submitted_at..process::now());
        }
        for watched in &self.watched {
            let ran = watched.timestamps.and_then(|(start, end)| Some(*times.get(start)?..*times.get(end)?));
            if let (Some(ran), Some((name, is_kernel))) = (&ran, &watched.label) {
                trace::device_time(name, *is_kernel, ran.clone());
            }
            let outcome = watched
                .error_flags
                .iter()
                .map(|(error_flag, run)| error_flag.check(*run))
                .fold(Ok(()), Result::and);
            if let Err(error) = &outcome {
                log::error!("{error}");
                watched.lane.iter().for_each(|lane| lane.note_fault(error));
            }
            if let Some(completion) = &watched.completion {
                completion.note_run(self.submitted_at, ran);
                completion.end(outcome, ready);
            }
        }
    }

    /// Lets go of all that the commands own. That can run the application's callbacks, so no lock may be held.
    pub fn empty(&mut self) {
        self.holdings.release();
        (self.commands, self.weight) = (0, 0);
        self.watched.clear();
        self.unwatched_lanes.clear();
        self.encoder.reset();
        self.failure = None;
    }
}
