//! A command that waits on the host: for events, or for a thread to do the host's part of it.
//!
//! `blockers` counts what it still waits for, and whoever takes that to zero runs it, exactly once. A command on the
//! same device stops blocking as soon as it is recorded, since the device then keeps the order. A failure is inherited
//! before its blocker is removed, so a task that starts has seen every failure that it waited for.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::stream::{Stream, Tickets};
use super::{Command, Completion, Lane, mover};
use crate::error::Result;
use crate::process::now;
use crate::workers::Workers;

/// These only ever wait for the device, or run a callback that must not block. So a few threads cannot deadlock.
static HOST_WORK: Workers = Workers::new("vulcl-transfer", || 4);

pub(super) struct Task {
    lane: Arc<Lane>,
    pub completion: Arc<Completion>,
    command: Mutex<Command>,
    is_gate: bool,
    blockers: AtomicUsize,
    /// The commands that this one comes after.
    after: Mutex<Tickets>,
    is_doomed: AtomicBool,
}

/// Tasks that nothing blocks any more. A list rather than calls, since chains of events can be very long.
#[derive(Default)]
pub(super) struct Ready(VecDeque<Arc<Task>>);

impl Ready {
    pub fn unblock(&mut self, task: Arc<Task>) {
        if task.remove_blocker() {
            self.0.push_back(task);
        }
    }

    /// No lock may be held.
    pub fn run(mut self) {
        let mut fed: Vec<Arc<Stream>> = Vec::new();
        while let Some(task) = self.0.pop_front() {
            if task.needs_host() {
                HOST_WORK.run(move || task.run_here());
                continue;
            }
            task.settle(task.record(), &mut self);
            if !fed.iter().any(|stream| Arc::ptr_eq(stream, task.stream())) {
                fed.push(task.stream().clone());
            }
        }
        // The flush that the application may have asked for came before these were recorded.
        fed.iter().for_each(|stream| stream.flush());
    }
}

impl Task {
    /// It starts with one blocker, which its maker removes once all the others are added.
    pub fn new(lane: Arc<Lane>, command: Command, completion: Arc<Completion>, is_gate: bool) -> Arc<Self> {
        let (after, is_doomed) = Default::default();
        Arc::new(Self {
            lane,
            completion,
            command: Mutex::new(command),
            is_gate,
            blockers: 1.into(),
            after,
            is_doomed,
        })
    }

    pub fn stream(&self) -> &Arc<Stream> {
        &self.lane.stream
    }

    pub fn add_blocker(&self) {
        self.blockers.fetch_add(1, Ordering::Relaxed);
    }

    /// Returns whether that was the last.
    pub fn remove_blocker(&self) -> bool {
        self.blockers.fetch_sub(1, Ordering::AcqRel) == 1
    }

    pub fn follow(&self, earlier: &Completion) {
        earlier.add_to(&mut self.after.lock());
    }

    /// Takes note of how something that it waited for ended.
    pub fn inherit(&self, status: i32) {
        self.is_doomed.fetch_or(status < 0, Ordering::Relaxed);
    }

    fn check(&self) -> Result<()> {
        let is_doomed = self.is_doomed.load(Ordering::Relaxed);
        ensure!(
            !is_doomed,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event that the command waited for failed"
        );
        Ok(())
    }

    fn needs_host(&self) -> bool {
        self.check().is_ok() && self.lane.needs_host(&self.command.lock())
    }

    /// Starts an unblocked task. A caller who is going to wait anyway does the host's part itself.
    pub fn start(self: Arc<Self>, caller_waits: bool) {
        if caller_waits && self.needs_host() {
            self.run_here();
        } else {
            Ready([self].into()).run();
        }
    }

    fn run_here(&self) {
        let mut ready = Ready::default();
        self.settle(self.do_host_part(), &mut ready);
        self.stream().flush();
        ready.run();
    }

    /// Returns a ticket if the rest is up to the device.
    fn do_host_part(&self) -> Result<Option<u64>> {
        let mut command = std::mem::take(&mut *self.command.lock());
        let (stream, mut after) = (self.stream(), *self.after.lock());
        after[stream.index()] = after[stream.index()].max(self.lane.gate_ticket());
        self.lane.engine.wait_for_conflicts(&command, &after);
        command.claims.iter().try_for_each(|claim| claim.fetch())?;
        let host_function = command.host_function.take();
        if host_function.is_none() && command.bulk_transfer().is_none() {
            return self.lane.record(&mut command, Some(&self.completion), self.is_gate, &after).map(Some);
        }
        self.completion.note_running();
        let start = now();
        host_function.into_iter().try_for_each(|host_function| host_function())?;
        command
            .bulk_transfer()
            .map_or(Ok(()), |transfer| mover::transfer(&self.lane.engine, stream, transfer))?;
        command.claims.iter().for_each(|claim| claim.commit());
        self.completion.note_run(start, Some(start..now()));
        Ok(None)
    }

    fn record(&self) -> Result<Option<u64>> {
        let mut command = std::mem::take(&mut *self.command.lock());
        self.check()?;
        let after = *self.after.lock();
        self.lane.record(&mut command, Some(&self.completion), self.is_gate, &after).map(Some)
    }

    fn settle(&self, outcome: Result<Option<u64>>, ready: &mut Ready) {
        if let Ok(Some(ticket)) = outcome {
            return self.completion.note_recorded(ticket, ready);
        }
        if let (Err(error), Ok(())) = (&outcome, self.check()) {
            log::error!("a queued command failed: {error}");
            if !self.completion.is_observed {
                self.lane.note_fault(error);
            }
        }
        self.completion.end(outcome.map(drop), ready);
    }
}
