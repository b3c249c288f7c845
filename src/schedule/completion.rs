//! The progress of one command or user event, and who is waiting on it.
//!
//! `status` and `ticket` are read without the lock, and written only under it, so a dependent or a callback that is
//! added under the lock either sees the new value or is seen by whoever writes it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering};

use opencl_sys::{CL_COMPLETE, CL_QUEUED, CL_RUNNING, CL_SUBMITTED};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::stream::{Stream, Tickets};
use super::task::{Ready, Task};
use crate::error::{Error, Result};
use crate::process::now;
use crate::workers::Workers;

/// One thread, so that callbacks keep their order and never run inside a call of the application's.
static CALLBACKS: Workers = Workers::new("vulcl-callback", || 1);

type Callback = Box<dyn FnOnce(i32) + Send>;

/// Nanoseconds on the host's clock.
#[derive(Clone, Copy, Default)]
pub struct Times {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

pub struct Completion {
    /// None for a user event.
    stream: Option<Arc<Stream>>,
    /// Only ever falls: from `CL_QUEUED` to `CL_COMPLETE`, or to an error code.
    status: AtomicI32,
    /// Zero until the command is in the stream.
    ticket: AtomicU64,
    pub(super) is_profiled: bool,
    /// Whether the application can learn of a failure from here.
    pub(super) is_observed: bool,
    /// It is a user event, or had to wait for one: only the application can see to its end.
    needs_user: AtomicBool,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    times: Times,
    failure: Option<Error>,
    dependents: Vec<Arc<Task>>,
    /// Each with the status that it waits for.
    callbacks: Vec<(i32, Callback)>,
}

impl Completion {
    pub(super) fn new(stream: Option<Arc<Stream>>, is_profiled: bool, is_observed: bool) -> Arc<Self> {
        let times = Times { queued: if is_profiled { now() } else { 0 }, ..Times::default() };
        Arc::new(Self {
            status: AtomicI32::new(if stream.is_some() { CL_QUEUED } else { CL_SUBMITTED }),
            needs_user: AtomicBool::new(false),
            stream,
            ticket: AtomicU64::new(0),
            is_profiled,
            is_observed,
            state: Mutex::new(State { times, ..State::default() }),
            changed: Condvar::new(),
        })
    }

    pub fn for_user() -> Arc<Self> {
        let completion = Self::for_driver();
        completion.needs_user.store(true, Ordering::Relaxed);
        completion
    }

    /// Like a user event, but one that the driver is sure to end.
    pub fn for_driver() -> Arc<Self> {
        Self::new(None, false, true)
    }

    /// Whether a wait for it might never end, unless the application goes on.
    pub fn needs_user(&self) -> bool {
        self.needs_user.load(Ordering::Relaxed) && self.status() > CL_COMPLETE && self.ticket() == 0
    }

    /// Waits until the command is in a stream, or has ended.
    pub fn wait_until_recorded(&self) {
        let mut state = self.state.lock();
        while self.status() > CL_COMPLETE && self.ticket() == 0 {
            self.changed.wait(&mut state);
        }
    }

    pub fn status(&self) -> i32 {
        self.status.load(Ordering::Acquire)
    }

    pub(super) fn ticket(&self) -> u64 {
        self.ticket.load(Ordering::Acquire)
    }

    /// The status, after moving the stream on: programs poll this without flushing.
    pub fn poll(&self) -> i32 {
        if let Some(stream) = self.stream.as_ref().filter(|_| self.status() > CL_COMPLETE) {
            stream.poll();
        }
        self.status()
    }

    pub fn times(&self) -> Option<Times> {
        (self.is_profiled && self.poll() == CL_COMPLETE).then(|| self.state.lock().times)
    }

    fn runs_beside(&self, stream: &Stream) -> bool {
        self.stream.as_ref().is_some_and(|own| own.shares_device_with(stream))
    }

    /// For one that `precedes` a stream.
    pub(super) fn add_to(&self, tickets: &mut Tickets) {
        if let Some(stream) = self.stream.as_ref().filter(|_| self.status() > CL_COMPLETE) {
            tickets[stream.index()] = tickets[stream.index()].max(self.ticket());
        }
    }

    /// Whether a command in `stream` can come after this with no wait on the host.
    pub(super) fn precedes(&self, stream: &Arc<Stream>) -> bool {
        let status = self.status();
        status == CL_COMPLETE || (status > CL_COMPLETE && self.ticket() != 0 && self.runs_beside(stream))
    }

    pub fn wait(&self) -> Result<()> {
        let mut state = self.state.lock();
        while self.status() > CL_COMPLETE {
            match (&self.stream, self.ticket()) {
                (Some(stream), ticket @ 1..) => MutexGuard::unlocked(&mut state, || stream.wait(ticket)),
                _ => self.changed.wait(&mut state),
            }
        }
        state.failure.clone().map_or(Ok(()), Err)
    }

    /// Runs `callback` once the status has reached `trigger`: at once if it already has.
    pub fn call_at(&self, trigger: i32, callback: Callback) {
        let mut state = self.state.lock();
        let status = self.status();
        if status <= trigger {
            drop(state);
            return callback(if status < CL_COMPLETE { status } else { trigger });
        }
        state.callbacks.push((trigger, callback));
        drop(state);
        self.hurry();
    }

    /// Makes `task` wait for this, unless it need not.
    pub(super) fn hold(&self, task: &Arc<Task>) {
        let mut state = self.state.lock();
        if self.status() <= CL_COMPLETE {
            task.inherit(self.status());
        } else if self.precedes(task.stream()) {
            task.follow(self);
        } else {
            task.completion.needs_user.fetch_or(self.needs_user(), Ordering::Relaxed);
            task.add_blocker();
            state.dependents.push(task.clone());
            drop(state);
            self.hurry();
        }
    }

    fn hurry(&self) {
        if let (Some(stream), ticket @ 1..) = (&self.stream, self.ticket()) {
            stream.hurry(ticket);
        }
    }

    /// The command is in the stream, so what waits for it on the same device may follow it in.
    pub(super) fn note_recorded(&self, ticket: u64, ready: &mut Ready) {
        let mut state = self.state.lock();
        self.ticket.store(ticket, Ordering::Release);
        for task in state.dependents.extract_if(.., |task| self.runs_beside(task.stream())) {
            task.follow(self);
            ready.unblock(task);
        }
        self.advance(&mut state, CL_SUBMITTED);
        let is_awaited = !state.dependents.is_empty() || !state.callbacks.is_empty();
        drop(state);
        if is_awaited {
            self.hurry();
        }
    }

    pub(super) fn note_running(&self) {
        self.advance(&mut self.state.lock(), CL_RUNNING);
    }

    /// Without a time from the device, the command is taken to have run when it was seen to end.
    pub(super) fn note_run(&self, submitted: u64, ran: Option<Range<u64>>) {
        if self.is_profiled {
            let ran = ran.unwrap_or_else(|| now()..now());
            let times = &mut self.state.lock().times;
            *times = Times { submitted, started: ran.start, ended: ran.end, ..*times };
        }
    }

    /// Returns false if it had already ended.
    pub(super) fn end(&self, outcome: Result<()>, ready: &mut Ready) -> bool {
        let mut state = self.state.lock();
        if self.status() <= CL_COMPLETE {
            return false;
        }
        let status = outcome.as_ref().map_or_else(Error::code, |()| CL_COMPLETE);
        state.failure = outcome.err();
        for task in std::mem::take(&mut state.dependents) {
            task.inherit(status);
            ready.unblock(task);
        }
        self.advance(&mut state, status);
        true
    }

    /// Ends a user event, and starts what waited for it. Returns false if it had already ended.
    pub fn set_by_user(&self, status: i32) -> bool {
        let failure = || {
            Error::new(status, "a user event's status", format_args!("the application set it to {status}"))
        };
        // These callbacks run before the call returns, as they do in other drivers.
        let mut callbacks = std::mem::take(&mut self.state.lock().callbacks);
        let mut ready = Ready::default();
        let is_first = self.end(if status == CL_COMPLETE { Ok(()) } else { Err(failure()) }, &mut ready);
        ready.run();
        callbacks.sort_by_key(|(trigger, _)| -trigger);
        callbacks.into_iter().for_each(|(trigger, callback)| self.call_at(trigger, callback));
        is_first
    }

    fn advance(&self, state: &mut State, status: i32) {
        self.status.fetch_min(status, Ordering::AcqRel);
        self.changed.notify_all();
        state.callbacks.sort_by_key(|(trigger, _)| -trigger);
        for (trigger, callback) in state.callbacks.extract_if(.., |(trigger, _)| status <= *trigger) {
            CALLBACKS.run(move || callback(if status < CL_COMPLETE { status } else { trigger }));
        }
    }
}
