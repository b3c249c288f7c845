//! One Vulkan queue's sequence of batches: one open for recording, the others in flight.
//!
//! Batches are numbered from 1, and a command's *ticket* is its batch's number. They are submitted and retired in
//! that order, one that failed too, so `retired >= ticket` says that the command and all before it have ended.
//! `hazards` holds what was touched since the last barrier, across batches, and is cleared only by a barrier or
//! when nothing is in flight. A download reaches the host when its batch is retired, so until then its range is
//! in `owed_to_host`, and nothing may read or overwrite that range. `state` is never held during a wait or a
//! callback; `retirement` is held while batches are concluded, and is taken before `state`.

mod keeper;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Condvar, Mutex, MutexGuard};
use smallvec::SmallVec;

use self::keeper::Keeper;
use super::batch::{Batch, Observers};
use super::encoder::Encoder;
use super::hazards::Hazards;
use super::pacing::Pacing;
use super::task::Ready;
use super::{Command, Step};
use crate::error::Result;
use crate::geometry::overlap;
use crate::vulkan::{DeviceClock, Queue};
use crate::{process, trace};

/// With more than this in flight an enqueue waits for the oldest, so memory stays bounded.
const MOST_BATCHES_IN_FLIGHT: usize = 16;

pub(super) struct Stream {
    queue: Queue,
    state: Mutex<State>,
    keeper_wakes: Condvar,
    /// Held while batches are concluded, so that they end in order.
    retirement: Mutex<DeviceClock>,
    /// The number of the newest batch that has ended.
    retired: AtomicU64,
    /// Tells an enqueue that it is too far ahead of the device: the ticket to wait for.
    backlog: AtomicU64,
}

#[derive(Default)]
struct State {
    open: Option<Box<Batch>>,
    in_flight: VecDeque<Box<Batch>>,
    #[expect(clippy::vec_box, reason = "batches move between these lists")]
    spare: Vec<Box<Batch>>,
    /// A spare that is warmed up.
    next: Option<Box<Batch>>,
    newest: u64,
    newest_signal: u64,
    /// The newest batch with a kernel that may touch any buffer.
    newest_unbounded: u64,
    hazards: Hazards,
    /// Host memory that downloads have yet to write, each with its ticket.
    owed_to_host: VecDeque<(Range<u64>, u64)>,
    pacing: Pacing,
    keeper: Keeper,
    /// The keeper has let go of the lock to call Vulkan.
    keeper_is_out: bool,
    /// Up to this ticket someone who is not waiting wants to hear promptly.
    hurried: u64,
}

impl Stream {
    pub fn new(queue: Queue) -> Arc<Self> {
        Arc::new(Self {
            retirement: Mutex::new(DeviceClock::new(queue.device.adapter)),
            queue,
            state: Mutex::default(),
            keeper_wakes: Condvar::new(),
            retired: AtomicU64::new(0),
            backlog: AtomicU64::new(0),
        })
    }

    pub fn is_lost(&self) -> bool {
        self.queue.is_lost()
    }

    pub fn new_reusable_encoder(&self) -> Result<Encoder> {
        Encoder::new(&self.queue, true)
    }

    pub fn has_ended(&self, ticket: u64) -> bool {
        self.retired.load(Ordering::Acquire) >= ticket
    }

    /// The ticket that must end before the host may take a command's part: do its transfer, or read its source.
    pub fn last_conflict(&self, command: &Command) -> u64 {
        let state = self.state.lock();
        let on_device = command.steps.iter().map(Step::newest_batch).max().unwrap_or(0);
        let on_host = command
            .host_bytes()
            .and_then(|bytes| state.owed_to_host.iter().rfind(|owed| overlap(&owed.0, &bytes)));
        on_device.max(state.newest_unbounded).max(on_host.map_or(0, |owed| owed.1))
    }

    pub fn owes_to_host(&self, bytes: &Range<u64>) -> bool {
        self.state.lock().owes_to_host(bytes)
    }

    /// Adds a command to the open batch and returns its ticket. The command is emptied, unless nothing is recorded.
    pub fn record(self: &Arc<Self>, command: &mut Command, observers: Observers) -> Result<u64> {
        self.queue.check()?;
        let state = &mut *self.state.lock();
        self.wake_keeper(state)?;
        let mut batch = match state.open.take() {
            Some(batch) => batch,
            None => self.open_batch(state)?,
        };
        let ticket = batch.number;
        let is_timed = self.queue.is_compute()
            && (trace::is_on() || observers.completion.is_some_and(|c| c.is_profiled));
        let encoded = self.encode(state, &mut batch, command, is_timed);
        let keeps_device_busy = command.keeps_device_busy();
        if let Ok(timestamps) = encoded {
            batch.report_to(observers, command, timestamps);
        }
        // Even a command that failed half way may have left something in the command buffer.
        batch.keep(command);
        state.pacing.note_command();
        let mut submit_now = batch.is_full();
        if !submit_now && keeps_device_busy && state.pacing.should_offer(batch.weight) {
            state.pacing.note_offer(batch.weight);
            submit_now = state.in_flight.is_empty()
                || self.queue.completed().is_ok_and(|done| done >= state.newest_signal);
        }
        state.open = Some(batch);
        if submit_now {
            self.submit(state);
        }
        encoded.map(|_| ticket)
    }

    fn spare_batch(&self, state: &mut State) -> Result<Box<Batch>> {
        state.spare.pop().map_or_else(|| Batch::new(&self.queue), Ok)
    }

    /// Uses time that would be spent waiting. If it fails, the next command tries again and reports it.
    fn warm_up_next(&self, state: &mut State) {
        if state.next.is_none()
            && let Ok(mut batch) = self.spare_batch(state)
        {
            let _ = batch.encoder.warm_up();
            state.next = Some(batch);
        }
    }

    pub fn warm_up(&self) {
        self.warm_up_next(&mut self.state.lock());
    }

    fn open_batch(&self, state: &mut State) -> Result<Box<Batch>> {
        let mut batch = state.next.take().map_or_else(|| self.spare_batch(state), Ok)?;
        if self.has_ended(state.newest) {
            state.hazards.clear();
        }
        state.newest += 1;
        batch.number = state.newest;
        Ok(batch)
    }

    /// Returns the indices of the timestamps around the command, if it is timed.
    fn encode(
        &self,
        state: &mut State,
        batch: &mut Batch,
        command: &Command,
        is_timed: bool,
    ) -> Result<Option<(usize, usize)>> {
        if let [step] = &command.steps[..]
            && !is_timed
            && self.transfer_directly(state, step)
        {
            return Ok(None);
        }
        let mut start = None;
        if is_timed {
            // Times that overlap would charge one command for another.
            state.hazards.assume_anything();
        }
        for step in &command.steps {
            batch.encoder.prepare(step, &mut state.hazards)?;
            if is_timed && start.is_none() {
                start = batch.encoder.recorder()?.timestamp()?;
            }
            if self.queue.is_compute() {
                step.with_accesses(|accesses| {
                    accesses.iter().for_each(|a| a.resource.usage().mark(batch.number))
                });
            }
            batch.encoder.encode(step)?;
            if let Step::Download { to, extent, .. } = step {
                state.owed_to_host.push_back((to.layout().span(*extent), batch.number));
            } else if step.reaches_everything() {
                state.newest_unbounded = batch.number;
            }
        }
        let end = if is_timed { batch.encoder.recorder()?.timestamp()? } else { None };
        Ok(end.map(|end| (start.unwrap_or(end), end)))
    }

    /// Mapped memory that the device is not using needs no help from it.
    fn transfer_directly(&self, state: &State, step: &Step) -> bool {
        let (from, to, extent) = match step {
            Step::Upload { from, to, extent } => (Some(*from), to.writable(*extent), *extent),
            Step::Download { from, to, extent } => (from.mapped(), Some(*to), *extent),
            _ => return false,
        };
        let (Some(from), Some(to)) = (from, to) else { return false };
        let is_free = self.has_ended(step.newest_batch().max(state.newest_unbounded))
            && !state.owes_to_host(&to.layout().span(extent));
        if is_free {
            from.copy_to(to, extent);
        }
        is_free
    }

    /// A batch that cannot be submitted still takes its turn, and then fails its commands.
    fn submit(&self, state: &mut State) {
        let Some(mut batch) = state.open.take() else { return };
        let _span = trace::span("submit", "submit");
        if batch.is_timed() {
            batch.submitted_at = process::now();
        }
        match batch.encoder.submit(&self.queue) {
            Ok(signal) => state.newest_signal = signal.unwrap_or(state.newest_signal),
            Err(error) => {
                // Its barriers are lost with it.
                state.hazards.admit(&[], true);
                batch.failure = Some(error);
            }
        }
        batch.signal = state.newest_signal;
        state.in_flight.push_back(batch);
        if state.in_flight.len() >= MOST_BATCHES_IN_FLIGHT {
            self.backlog.store(state.in_flight[0].number, Ordering::Relaxed);
        }
    }

    pub fn flush(&self) {
        self.submit(&mut self.state.lock());
    }

    /// Holds back a caller who is far ahead of the device. No lock may be held.
    pub fn throttle(&self) {
        let ticket = self.backlog.load(Ordering::Relaxed);
        if !self.has_ended(ticket) {
            self.wait_quietly(ticket, self.state.lock());
        }
    }

    pub fn wait(&self, ticket: u64) {
        if !self.has_ended(ticket) {
            let _span = trace::span("wait", "wait");
            let mut state = self.state.lock();
            state.pacing.note_wait();
            self.wait_quietly(ticket, state);
        }
    }

    fn wait_quietly(&self, ticket: u64, mut state: MutexGuard<State>) {
        if ticket == state.newest {
            self.submit(&mut state);
        }
        // A batch that is not in the list is being concluded by another thread, which `retire` waits for.
        let signal =
            state.in_flight.iter().find(|batch| batch.number == ticket).map_or(0, |batch| batch.signal);
        let already_seen = state.in_flight.front().is_none_or(|oldest| oldest.number > ticket);
        self.warm_up_next(&mut state);
        drop(state);
        let reached = if already_seen { Ok(0) } else { self.queue.wait(signal).map(|()| signal) };
        self.retire(reached);
    }

    /// Sees that `ticket` is submitted. A batch that could not be has ended, and told its lanes, when this returns.
    pub fn hand_over(&self, ticket: u64) {
        let mut state = self.state.lock();
        if ticket == state.newest {
            self.submit(&mut state);
        }
        if !state.in_flight.iter().any(|batch| batch.number == ticket && batch.failure.is_none()) {
            self.wait_quietly(ticket, state);
        }
    }

    /// Submits what is open and concludes what has finished, without waiting.
    pub fn poll(&self) {
        self.flush();
        self.retire(self.queue.completed());
    }

    /// Ends the batches that the timeline has passed, or all of them if the device is lost.
    fn retire(&self, reached: Result<u64>) {
        let mut ready = Ready::default();
        let mut ended = SmallVec::<[_; 4]>::new();
        {
            let clock = &mut *self.retirement.lock();
            let is_over =
                |batch: &mut Box<Batch>| reached.as_ref().map_or(true, |&value| batch.signal <= value);
            let next = || self.state.lock().in_flight.pop_front_if(is_over);
            while let Some(mut batch) = next() {
                if let Err(lost) = &reached {
                    batch.failure = Some(lost.clone());
                }
                batch.conclude(clock, &mut ready);
                self.state.lock().owed_to_host.retain(|owed| owed.1 > batch.number);
                self.retired.store(batch.number, Ordering::Release);
                ended.push(batch);
            }
        }
        ready.run();
        for mut batch in ended {
            batch.empty();
            self.state.lock().spare.push(batch);
        }
    }
}

impl State {
    fn owes_to_host(&self, bytes: &Range<u64>) -> bool {
        self.owed_to_host.iter().any(|(owed, _)| overlap(owed, bytes))
    }
}
