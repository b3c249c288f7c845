//! Threads that start when there is work for them, and sleep when there is none.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::error::Result;
use crate::process;

type Job = Box<dyn FnOnce() + Send>;

pub struct Workers {
    name: &'static str,
    most: fn() -> usize,
    state: Mutex<State>,
    work_arrives: Condvar,
}

struct State {
    jobs: VecDeque<Job>,
    threads: usize,
    idle: usize,
}

impl Workers {
    pub const fn new(name: &'static str, most: fn() -> usize) -> Self {
        let state = Mutex::new(State { jobs: VecDeque::new(), threads: 0, idle: 0 });
        Self { name, most, state, work_arrives: Condvar::new() }
    }

    /// Jobs start in the order given. If no thread can be started, the job waits for the next try.
    pub fn run(&'static self, job: impl FnOnce() + Send + 'static) {
        self.add(&mut self.state.lock(), Box::new(job));
    }

    /// Runs `work` as a job, and waits for it.
    pub fn call<T: Send>(&'static self, work: impl FnOnce() -> T + Send) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        let job: Box<dyn FnOnce() + Send> = Box::new(move || _ = sender.send(work()));
        // SAFETY: only the lifetime changes, and this call does not return until the job, with its sender, is gone.
        let job = unsafe { std::mem::transmute::<Box<dyn FnOnce() + Send + '_>, Job>(job) };
        let mut state = self.state.lock();
        self.add(&mut state, job);
        if state.threads == 0 {
            state.jobs.pop_back();
        }
        drop(state);
        receiver.iter().last().ok_or_else(|| error!(CL_OUT_OF_RESOURCES, "the thread {} failed", self.name))
    }

    fn add(&'static self, state: &mut State, job: Job) {
        state.jobs.push_back(job);
        if state.jobs.len() > state.idle && state.threads < (self.most)() {
            match process::spawn(self.name, || self.serve()) {
                Ok(()) => state.threads += 1,
                Err(error) => log::error!("{error}"),
            }
        }
        self.work_arrives.notify_one();
    }

    fn serve(&self) {
        let mut state = self.state.lock();
        loop {
            while let Some(job) = state.jobs.pop_front() {
                // The panic hook has logged it, and the other jobs must still run.
                let _ = MutexGuard::unlocked(&mut state, || catch_unwind(AssertUnwindSafe(job)));
            }
            state.idle += 1;
            self.work_arrives.wait(&mut state);
            state.idle -= 1;
        }
    }
}
