//! The commands that share one submission.

use std::sync::Arc;

use super::encoder::Encoder;
use super::holdings::Holdings;
use super::indirect::ErrorFlag;
use super::stream::Stream;
use super::task::Ready;
use super::watchdog::Load;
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
    timestamps: Option<(Start, usize)>,
    /// Each with the number of its run.
    error_flags: Vec<(Arc<ErrorFlag>, u64)>,
    /// Hears of a refusal that no event would report.
    lane: Option<Arc<Lane>>,
}

/// What a stream remembers from one batch's end to the next.
pub(super) struct Retirement {
    clock: DeviceClock,
    /// When the last batch was seen to end.
    last_end: u64,
    /// Of a command that goes on in the next batch: when it started, and whether that part failed.
    carried_start: Option<u64>,
    carried_failure: Option<Error>,
}

/// Where a timed command starts.
#[derive(Clone, Copy)]
pub(super) enum Start {
    Timestamp(usize),
    EarlierBatch,
}

impl Retirement {
    pub fn new(clock: DeviceClock) -> Self {
        Self { clock, last_end: 0, carried_start: None, carried_failure: None }
    }
}

pub(super) struct Batch {
    /// Batches are numbered from 1, and end in that order. A command's *ticket* is its batch's number.
    pub number: u64,
    /// The timeline value at which the device is done with this batch and all before it.
    pub signal: u64,
    pub encoder: Encoder,
    pub failure: Option<Error>,
    pub submitted_at: u64,
    /// Other streams' batches that this one waits for. They are concluded first.
    pub after: Vec<(Arc<Stream>, u64)>,
    pub load: Load,
    /// Its last command goes on in the next batch, and started here if that is given.
    pub hands_on: Option<Option<Start>>,
    /// While tracing, the kernels that the device compiled here, with the timestamps around that.
    pub compiles: Vec<(String, (usize, usize))>,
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
            after: Vec::new(),
            load: Load::default(),
            hands_on: None,
            compiles: Vec::new(),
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
        !self.watched.is_empty() || self.hands_on.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.commands == 0
    }

    /// Takes over what the command owns, and leaves it empty.
    pub fn keep(&mut self, command: &mut Command) {
        self.commands += 1;
        self.weight += command.weight();
        self.holdings.take_over(command);
    }

    pub fn report_to(
        &mut self,
        observers: Observers,
        command: &Command,
        timestamps: Option<(Start, usize)>,
        error_flags: Vec<(Arc<ErrorFlag>, u64)>,
    ) {
        let lane = observers.lane.filter(|_| !observers.completion.is_some_and(|own| own.is_observed));
        let has_error_flags = !error_flags.is_empty();
        if observers.completion.is_some() || timestamps.is_some() || has_error_flags {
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
    pub fn conclude(&mut self, retirement: &mut Retirement, ready: &mut Ready) {
        let mut times = Vec::new();
        self.failure = retirement.carried_failure.take().or(self.failure.take());
        if self.failure.is_none() {
            self.failure = self.encoder.conclude().map(|taken| times = taken).err();
        }
        if let Some(error) = &self.failure {
            retirement.carried_failure = self.hands_on.map(|_| error.clone());
            log::error!("{} commands failed: {error}", self.commands);
            self.unwatched_lanes.iter().for_each(|lane| lane.note_fault(error));
            for completion in self.watched.iter().filter_map(|watched| watched.completion.as_ref()) {
                completion.end(Err(error.clone()), ready);
            }
            return;
        }
        if self.submitted_at != 0 {
            let now = process::now();
            retirement.clock.convert(&mut times, self.submitted_at..now);
            self.load.learn(now - self.submitted_at.max(retirement.last_end), now - self.submitted_at);
            retirement.last_end = now;
        }
        let carried_start = retirement.carried_start;
        let time_of = |start| match start {
            Start::Timestamp(index) => times.get(index).copied(),
            Start::EarlierBatch => carried_start,
        };
        retirement.carried_start = self.hands_on.flatten().and_then(time_of);
        for (name, (start, end)) in &self.compiles {
            times
                .get(*start)
                .zip(times.get(*end))
                .into_iter()
                .for_each(|(&start, &end)| trace::device_compile(name, start..end));
        }
        for watched in &self.watched {
            let ran = watched.timestamps.and_then(|(start, end)| Some(time_of(start)?..*times.get(end)?));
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
                // A command that was cut started before this batch was submitted.
                let submitted =
                    ran.as_ref().map_or(self.submitted_at, |ran| ran.start.min(self.submitted_at));
                completion.note_run(submitted, ran);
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
        self.after.clear();
        self.load.clear();
        self.compiles.clear();
        (self.failure, self.hands_on, self.submitted_at) = (None, None, 0);
    }
}
