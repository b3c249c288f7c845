//! When a batch that nobody waits for yet is worth submitting.
//!
//! A submission costs the host as much as ten launches. An idle device gets the first command at once, and
//! while more keep coming the batches grow. A program that issues a few commands and then waits, again and
//! again, gets one submission for each round. One that takes its time between commands, as a script does, loses
//! little to a submission, and would leave the device idle if its commands were held.

use crate::process::now;

const LARGEST_EAGER_BATCH: usize = 128;
const SHORT_ROUND_COMMANDS: usize = 16;
const SHORT_ROUND_NANOSECONDS: u64 = 50_000;
const SLOW_GAP_NANOSECONDS: u64 = 20_000;

#[derive(Default)]
pub(super) struct Pacing {
    /// The batch is offered to the device once it has more commands than this.
    patience: usize,
    round_commands: usize,
    round_start: u64,
    last_command: u64,
    is_slow: bool,
}

impl Pacing {
    pub fn note_command(&mut self) {
        let now = now();
        if self.round_commands == 0 {
            self.round_start = now;
        }
        self.is_slow = self.round_commands > 0 && now - self.last_command >= SLOW_GAP_NANOSECONDS;
        self.last_command = now;
        self.round_commands += 1;
    }

    /// The time that a submission takes is no sign of a slow program.
    pub fn note_submission(&mut self) {
        self.last_command = now();
    }

    pub fn should_offer(&self, batch_commands: usize) -> bool {
        batch_commands > self.patience || self.is_slow
    }

    /// After an offer, whether or not the device was idle enough to take it.
    pub fn note_offer(&mut self, batch_commands: usize) {
        self.patience = (4 * batch_commands).min(LARGEST_EAGER_BATCH).max(batch_commands + 16);
    }

    pub fn note_wait(&mut self) {
        let commands = std::mem::take(&mut self.round_commands);
        if commands > 0 {
            let was_short =
                commands <= SHORT_ROUND_COMMANDS && now() - self.round_start < SHORT_ROUND_NANOSECONDS;
            self.patience = if was_short { commands } else { 0 };
        }
    }

    /// The application has gone on to other things.
    pub fn note_pause(&mut self) {
        *self = Self::default();
    }
}
