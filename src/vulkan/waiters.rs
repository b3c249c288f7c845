//! The threads that wait for values of one timeline.
//!
//! A Vulkan driver may wake them all at each signal. So only the one that waits for the least value calls it, and
//! wakes the next when it is done.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(super) struct Waiters(Mutex<Line>);

#[derive(Default)]
struct Line {
    /// By the value, and then by arrival.
    threads: BTreeMap<(u64, u64), Arc<Condvar>>,
    arrivals: u64,
}

impl Waiters {
    /// Runs `wait` once no other thread waits for less.
    pub fn in_turn<T>(&self, value: u64, wait: impl FnOnce() -> T) -> T {
        let mut line = self.0.lock();
        line.arrivals += 1;
        let place = (value, line.arrivals);
        let turn = line.threads.entry(place).or_default().clone();
        while line.threads.first_key_value().is_some_and(|(&first, _)| first != place) {
            turn.wait(&mut line);
        }
        drop(line);
        let outcome = wait();
        let mut line = self.0.lock();
        line.threads.remove(&place);
        line.threads.values().take(1).for_each(|next| _ = next.notify_one());
        outcome
    }
}
