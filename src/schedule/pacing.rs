//! When a batch that nobody waits for yet is worth submitting.
//!
//! A submission costs the host as much as ten launches. An idle device gets the first command at once, and
//! while more keep coming the batches grow. A program that issues a few commands and then waits, again and
//! again, gets one submission for each round.

use crate::process::now;

const LARGEST_EAGER_BATCH: usize = 128;
const SHORT_ROUND_COMMANDS: usize = 16;
const SHORT_ROUND_NANOSECONDS: u64 = 50_000;

#[derive(Default)]
pub(super) struct Pacing {
    /// The batch is offered to the device once it has more commands than this.
    patience: usize,
    round_commands: usize,
    round_start: u64,
}

impl Pacing {
    pub fn note_command(&mut self) {
        if self.round_commands == 0 {
            self.round_start = now();
        }
        self.round_commands += 1;
    }

    pub fn should_offer(&self, batch_commands: usize) -> bool {
        batch_commands > self.patience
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
