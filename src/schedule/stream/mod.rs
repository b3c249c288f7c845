//! One Vulkan queue's sequence of batches: one open for recording, the others in flight.
//!
//! Batches are numbered from 1, and a command's *ticket* is its batch's number. They are submitted and retired in
//! that order, one that failed too, so `retired >= ticket` says that the command and all before it have ended.
//! `hazards` holds what was touched since the last barrier, across batches, and is cleared only by a barrier or
//! when nothing is in flight. A download reaches the host when its batch is retired, so until then its range is
//! in `owed_to_host`, and nothing may read or overwrite that range. `state` is never held during a wait or a
//! callback; `retirement` is held while batches are concluded, and is taken before `state`.
//!
//! A batch may wait for one that another stream has submitted. It then counts as touching anything, and is concluded
//! only after that one, so that whoever sees its end also sees the other's downloads.

mod cutting;
mod keeper;
mod recording;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use smallvec::SmallVec;

use self::keeper::Keeper;
use super::Command;
use super::batch::{Batch, Retirement};
use super::encoder::Encoder;
use super::hazards::Hazards;
use super::pacing::Pacing;
use super::task::Ready;
use crate::error::Result;
use crate::geometry::overlap;
use crate::vulkan::{DeviceClock, Links, MOST_QUEUES, Queue};
use crate::{process, trace};

/// With more than this in flight an enqueue waits for the oldest, so memory stays bounded.
const MOST_BATCHES_IN_FLIGHT: usize = 16;

/// A ticket for each stream of a device that runs kernels.
pub(super) type Tickets = [u64; MOST_QUEUES];

pub(super) struct Stream {
    queue: Queue,
    state: Mutex<State>,
    keeper_wakes: Condvar,
    /// Held while batches are concluded, so that they end in order.
    retirement: Mutex<Retirement>,
    /// The number of the newest batch that has ended.
    retired: AtomicU64,
    /// Tells an enqueue that it is too far ahead of the device: the ticket to wait for.
    backlog: AtomicU64,
    /// Those of replays that are gone.
    pub spare_encoders: Mutex<Vec<Encoder>>,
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
    links: Links,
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
            retirement: Mutex::new(Retirement::new(DeviceClock::new(queue.device.adapter))),
            queue,
            state: Mutex::default(),
            keeper_wakes: Condvar::new(),
            retired: AtomicU64::new(0),
            backlog: AtomicU64::new(0),
            spare_encoders: Mutex::default(),
        })
    }

    pub fn index(&self) -> usize {
        self.queue.index
    }

    pub fn family(&self) -> u32 {
        self.queue.family
    }

    pub fn shares_device_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.queue.device, &other.queue.device)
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
        let on_device = command.last_hazard(self.index());
        let on_host = command
            .host_bytes()
            .and_then(|bytes| state.owed_to_host.iter().rfind(|owed| overlap(&owed.0, &bytes)));
        on_device.max(state.newest_unbounded).max(on_host.map_or(0, |owed| owed.1))
    }

    pub fn owes_to_host(&self, bytes: &Range<u64>) -> bool {
        self.state.lock().owes_to_host(bytes)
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

    /// A batch that cannot be submitted still takes its turn, and then fails its commands.
    fn submit(&self, state: &mut State) {
        let Some(mut batch) = state.open.take() else { return };
        let _span = trace::span("submit", "submit");
        if batch.is_timed() || self.queue.device.adapter.watchdog.is_some() {
            batch.submitted_at = process::now();
        }
        match batch.encoder.submit(&self.queue, &mut state.links) {
            Ok(signal) => state.newest_signal = signal.unwrap_or(state.newest_signal),
            Err(error) => {
                // Its barriers are lost with it.
                state.hazards.admit(&[], true);
                state.links.drop_binary();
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

    /// Sees that `ticket` is submitted, and returns the timeline's value at its end.
    fn signal_of(&self, ticket: u64) -> u64 {
        let mut state = self.state.lock();
        if ticket == state.newest {
            self.submit(&mut state);
        }
        state.in_flight.iter().find(|batch| batch.number == ticket).map_or(0, |batch| batch.signal)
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
        let is_over = |batch: &Batch| reached.as_ref().map_or(true, |&value| batch.signal <= value);
        let mut retirement = self.retirement.lock();
        loop {
            let mut state = self.state.lock();
            let Some(oldest) = state.in_flight.front().filter(|batch| is_over(batch)) else { break };
            if let Some((other, ticket)) =
                oldest.after.iter().find(|(other, ticket)| !other.has_ended(*ticket)).cloned()
            {
                drop(state);
                MutexGuard::unlocked(&mut retirement, || other.wait_quietly(ticket, other.state.lock()));
                continue;
            }
            let Some(mut batch) = state.in_flight.pop_front() else { break };
            drop(state);
            if let Err(lost) = reached.clone().and_then(|_| self.confirm(&batch)) {
                batch.failure = Some(lost);
            }
            batch.conclude(&mut retirement, &mut ready);
            self.state.lock().owed_to_host.retain(|owed| owed.1 > batch.number);
            self.retired.store(batch.number, Ordering::Release);
            ended.push(batch);
        }
        drop(retirement);
        ready.run();
        for mut batch in ended {
            batch.empty();
            self.state.lock().spare.push(batch);
        }
    }

    /// Fails if a batch whose end was signalled may not have run.
    fn confirm(&self, batch: &Batch) -> Result<()> {
        if batch.failure.is_some() {
            return Ok(());
        }
        if batch.encoder.was_cut_short() || batch.after.iter().any(|(other, _)| other.is_lost()) {
            self.queue.lose();
        }
        // Mesa asks the kernel about a reset when a semaphore is waited for, and not when it is read.
        if self.queue.device.adapter.watchdog.is_some() {
            self.queue.block(batch.signal, Duration::ZERO)?;
        }
        self.queue.check()
    }
}

impl State {
    fn owes_to_host(&self, bytes: &Range<u64>) -> bool {
        self.owed_to_host.iter().any(|(owed, _)| overlap(owed, bytes))
    }
}
