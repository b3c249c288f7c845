//! Puts commands into a stream's open batch.

use std::sync::Arc;

use super::cutting::Cutter;
use super::{State, Stream};
use crate::error::Result;
use crate::schedule::batch::{Batch, Observers, Start};
use crate::schedule::watchdog::Budget;
use crate::schedule::{Command, Step};
use crate::trace;

impl Stream {
    /// Has all that is recorded from now on wait for a batch of another stream.
    pub fn follow(self: &Arc<Self>, other: &Arc<Self>, ticket: u64) -> Result<()> {
        let value = other.signal_of(ticket);
        let state = &mut *self.state.lock();
        self.wake_keeper(state)?;
        self.submit_before_wait(state);
        let batch = self.take_open(state)?;
        let batch = state.open.insert(batch);
        batch.encoder.recorder()?;
        batch.after.push((other.clone(), ticket));
        state.newest_unbounded = batch.number;
        state.links.follow(&other.queue, value);
        Ok(())
    }

    /// A wait holds up the whole of its batch.
    fn submit_before_wait(&self, state: &mut State) {
        if state.open.as_ref().is_some_and(|batch| !batch.is_empty()) {
            self.submit(state);
        }
    }

    fn budget(&self) -> Option<Budget> {
        self.queue.device.adapter.watchdog.map(Budget::within)
    }

    fn take_open(&self, state: &mut State) -> Result<Box<Batch>> {
        state.open.take().map_or_else(|| self.open_batch(state), Ok)
    }

    /// Adds a command to the open batch and returns its ticket. The command is emptied, unless nothing is recorded.
    pub fn record(self: &Arc<Self>, command: &mut Command, observers: Observers) -> Result<u64> {
        self.queue.check()?;
        let state = &mut *self.state.lock();
        self.wake_keeper(state)?;
        if let Some(Step::Semaphore { signals: false, .. }) = command.steps.first() {
            self.submit_before_wait(state);
        }
        // Another API can wait only for what has been submitted.
        let is_shared = matches!(command.steps.last(), Some(Step::Semaphore { .. }));
        let mut batch = self.take_open(state)?;
        let is_timed = self.queue.is_compute()
            && (trace::is_on() || observers.completion.is_some_and(|c| c.is_profiled));
        // Before any part of the command can be submitted.
        let error_flags = command.arm_error_flags();
        let encoded = self.encode(state, &mut batch, command, is_timed);
        let (ticket, keeps_device_busy) = (batch.number, command.keeps_device_busy());
        if let Ok(timestamps) = encoded {
            batch.report_to(observers, command, timestamps, error_flags);
        }
        // Even a command that failed half way may have left something in the command buffer.
        batch.keep(command);
        state.pacing.note_command();
        let mut submit_now =
            is_shared || batch.is_full() || self.budget().is_some_and(|budget| batch.load.is_over(budget));
        if !submit_now && keeps_device_busy && state.pacing.should_offer(batch.weight) {
            state.pacing.note_offer(batch.weight);
            submit_now = state.in_flight.is_empty()
                || self.queue.completed().is_ok_and(|done| done >= state.newest_signal);
        }
        state.open = Some(batch);
        if submit_now {
            self.submit(state);
            state.pacing.note_submission();
        }
        encoded.map(|_| ticket)
    }

    /// Returns the timestamps around the command, if it is timed. `batch` becomes the one that has its end.
    fn encode(
        &self,
        state: &mut State,
        batch: &mut Box<Batch>,
        command: &Command,
        is_timed: bool,
    ) -> Result<Option<(Start, usize)>> {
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
            self.admit(state, batch, step)?;
            if let Step::Launch(launch) = step
                && trace::is_on()
                && self.queue.device.adapter.is_cpu()
                && let Some(span) = batch.encoder.dispatch_nothing(launch)?
            {
                batch.compiles.push((launch.kernel.name.clone(), span));
            }
            if is_timed && start.is_none() {
                start = batch.encoder.recorder()?.timestamp()?.map(Start::Timestamp);
            }
            match (step, self.budget()) {
                (Step::Semaphore { semaphore, signals }, _) => state.links.add(semaphore, *signals),
                (_, Some(budget)) => {
                    Cutter { stream: self, state, batch, start: &mut start, budget }.encode(step)?
                }
                (_, None) => batch.encoder.encode(step)?,
            }
            if let Step::Download { to, extent, .. } = step {
                state.owed_to_host.push_back((to.layout().span(*extent), batch.number));
            }
        }
        let end = if is_timed { batch.encoder.recorder()?.timestamp()? } else { None };
        Ok(end.map(|end| (start.unwrap_or(Start::Timestamp(end)), end)))
    }

    /// Notes what a step touches, and puts in what must come before it.
    pub(super) fn admit(&self, state: &mut State, batch: &mut Batch, step: &Step) -> Result<()> {
        if self.queue.is_compute() {
            step.with_accesses(|accesses| {
                for access in accesses {
                    access.resource.usage().mark(self.index(), batch.number, access.changes());
                }
            });
        }
        if step.reaches_everything() {
            state.newest_unbounded = batch.number;
        }
        batch.encoder.prepare(step, &mut state.hazards)
    }

    /// Mapped memory that the device is not using needs no help from it.
    fn transfer_directly(&self, state: &State, step: &Step) -> bool {
        let (from, to, extent) = match step {
            Step::Upload { from, to, extent } => (Some(*from), to.writable(), *extent),
            Step::Download { from, to, extent } => (from.mapped(), Some(*to), *extent),
            _ => return false,
        };
        let (Some(from), Some(to)) = (from, to) else { return false };
        let is_free = self.has_ended(step.last_hazard(self.index()).max(state.newest_unbounded))
            && !state.owes_to_host(&to.layout().span(extent));
        if is_free {
            from.copy_to(to, extent);
        }
        is_free
    }
}
