//! The thread that moves a stream on while the application is not waiting: it submits a batch that was left
//! open, and concludes those that have finished. It looks on a timer rather than being woken for each batch,
//! since a wake-up would cost every launch more than the launch itself.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;

use super::{State, Stream};
use crate::error::Result;
use crate::process;

/// How often the keeper looks at a stream that is in use, and for how many looks after the last use.
const TICK: Duration = Duration::from_micros(500);
const TICKS_BEFORE_SLEEP: u32 = 100;

#[derive(Default, PartialEq)]
pub(super) enum Keeper {
    #[default]
    Unstarted,
    Asleep,
    Awake,
}

impl Stream {
    /// Has the keeper conclude `ticket` as soon as the device is done with it.
    pub fn hurry(&self, ticket: u64) {
        let mut state = self.state.lock();
        if state.hurried < ticket {
            state.hurried = ticket;
            self.keeper_wakes.notify_one();
        }
    }

    pub(super) fn wake_keeper(self: &Arc<Self>, state: &mut State) -> Result<()> {
        match state.keeper {
            Keeper::Awake => return Ok(()),
            Keeper::Asleep => drop(self.keeper_wakes.notify_one()),
            Keeper::Unstarted => {
                let stream = self.clone();
                process::spawn("vulcl-keeper", move || stream.keep())?;
            }
        }
        state.keeper = Keeper::Awake;
        Ok(())
    }

    fn keep(&self) {
        let (mut seen, mut quiet_ticks) = (0, 0);
        let mut state = self.state.lock();
        loop {
            let is_empty = state.open.is_none() && state.in_flight.is_empty();
            if is_empty && self.is_lost() {
                state.keeper = Keeper::Unstarted;
                return;
            }
            if process::is_exiting() || (is_empty && quiet_ticks >= TICKS_BEFORE_SLEEP) {
                state.keeper = Keeper::Asleep;
                self.keeper_wakes.wait_while(&mut state, |state| state.keeper == Keeper::Asleep);
                quiet_ticks = 0;
            }
            if is_empty || self.has_ended(state.hurried) {
                self.keeper_wakes.wait_for(&mut state, TICK);
            }
            let is_quiet = std::mem::replace(&mut seen, state.newest) == state.newest;
            quiet_ticks = if is_quiet { quiet_ticks + 1 } else { 0 };
            if is_quiet {
                state.pacing.note_pause();
            }
            if is_quiet || (state.hurried == state.newest && state.in_flight.is_empty()) {
                self.submit(&mut state);
            }
            let Some(oldest) = state.in_flight.front().map(|batch| batch.signal) else { continue };
            let should_block = quiet_ticks > 8 || !self.has_ended(state.hurried);
            state.keeper_is_out = true;
            MutexGuard::unlocked(&mut state, || {
                if should_block {
                    let _ = self.queue.block(oldest, Duration::from_millis(200));
                }
                self.retire(self.queue.completed());
            });
            state.keeper_is_out = false;
        }
    }

    /// Lets the work in flight end, for as long as an exiting process can be asked to wait.
    pub fn drain(&self, deadline: Instant) {
        let Some(mut state) = self.state.try_lock_until(deadline) else { return };
        self.submit(&mut state);
        let (signal, is_empty) = (state.newest_signal, state.in_flight.is_empty());
        drop(state);
        let limit = deadline.saturating_duration_since(Instant::now());
        if !is_empty && self.queue.block(signal, limit).unwrap_or(false) {
            self.retire(Ok(signal));
        }
        while self.state.try_lock_until(deadline).is_some_and(|state| state.keeper_is_out)
            && Instant::now() < deadline
        {
            std::thread::sleep(TICK);
        }
    }
}
