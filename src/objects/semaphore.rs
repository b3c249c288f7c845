//! A binary semaphore. Within a context, a wait is a command that follows the signal of the same rank. One that is
//! shared has a Vulkan semaphore too.

use std::collections::VecDeque;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use opencl_sys::CL_COMPLETE;
use parking_lot::Mutex;

use super::{Context, Queue, SemaphoreHandle, Shared, WaitList};
use crate::error::Result;
use crate::schedule::{Command, Completion, Step};
use crate::vulkan;

#[derive(Clone, Copy, PartialEq)]
pub enum External {
    Imported(SemaphoreHandle),
    Exportable(SemaphoreHandle),
}

pub struct Semaphore {
    pub context: Shared<Context>,
    pub device: usize,
    pub properties: Vec<u64>,
    pub external: Option<External>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    shared: Option<Arc<vulkan::Semaphore>>,
    /// The last signal, and the wait that took it, if any has.
    signal: Option<Arc<Completion>>,
    taker: Option<Arc<Completion>>,
    /// What the waits that came before their signals wait for.
    promises: VecDeque<Arc<Completion>>,
}

impl Semaphore {
    pub fn new(
        context: Shared<Context>,
        device: usize,
        properties: Vec<u64>,
        external: Option<External>,
        fd: Option<BorrowedFd>,
    ) -> Result<Self> {
        let vulkan = &context.engines[device].device;
        let shared = external.map(|external| match external {
            External::Imported(kind) => vulkan::Semaphore::import(vulkan, kind, fd),
            External::Exportable(kind) => vulkan::Semaphore::new(vulkan, Some(kind)),
        });
        let state = Mutex::new(State { shared: shared.transpose()?, ..State::default() });
        Ok(Self { context, device, properties, external, state })
    }

    pub fn import_again(&self, fd: Option<BorrowedFd>) -> Result<()> {
        let shared = vulkan::Semaphore::import(
            &self.context.engines[self.device].device,
            SemaphoreHandle::SyncFile,
            fd,
        )?;
        *self.state.lock() = State { shared: Some(shared), ..State::default() };
        Ok(())
    }

    /// The descriptor is the caller's.
    pub fn export(&self, kind: SemaphoreHandle) -> Result<i32> {
        let mut state = self.state.lock();
        if kind == SemaphoreHandle::SyncFile {
            let is_pending =
                state.taker.is_none() && state.signal.as_ref().is_some_and(|signal| !signal.needs_user());
            ensure!(
                is_pending,
                CL_INVALID_OPERATION,
                "a sync file needs a signal that waits for no user event"
            );
            state.signal.take().inspect(|signal| signal.wait_until_recorded());
        }
        state.shared.as_ref().map_or(Ok(-1), |shared| shared.export(kind))
    }

    /// As far as this context's commands tell.
    pub fn is_signalled(&self) -> bool {
        let [signal, taker] = {
            let state = self.state.lock();
            [state.signal.clone(), state.taker.clone()]
        };
        let has_ended = |command: Option<Arc<Completion>>| command.is_some_and(|it| it.poll() == CL_COMPLETE);
        has_ended(signal) && !has_ended(taker)
    }

    /// The command comes after `waits`, which then stand for its end.
    pub fn signal(&self, queue: &Queue, waits: &mut WaitList) -> Result<()> {
        let (mut command, shared) = (Command::default(), self.state.lock().shared.clone());
        command.steps.extend(shared.clone().map(|semaphore| Step::Semaphore { semaphore, signals: true }));
        let signal = queue.enqueue_part(&mut command, waits)?;
        let promise = {
            let mut state = self.state.lock();
            let promise = state.promises.pop_front();
            (state.signal, state.taker) = (promise.is_none().then(|| signal.clone()), None);
            promise
        };
        if let Some(promise) = promise {
            signal.call_at(CL_COMPLETE, Box::new(move |status| _ = promise.set_by_user(status)));
        }
        // The application may tell Vulkan to wait for it as soon as this returns.
        if shared.is_some() && !signal.needs_user() {
            signal.wait_until_recorded();
        }
        Ok(())
    }

    /// The same for a wait.
    pub fn wait(&self, queue: &Queue, waits: &mut WaitList) -> Result<()> {
        let mut command = Command::default();
        let mut state = self.state.lock();
        let signal = state.signal.clone().filter(|_| state.taker.is_none());
        let promise = (signal.is_none() && state.shared.is_none()).then(Completion::for_user);
        waits.0.extend(signal.into_iter().chain(promise.clone()));
        state.promises.extend(promise);
        command
            .steps
            .extend(state.shared.clone().map(|semaphore| Step::Semaphore { semaphore, signals: false }));
        drop(state);
        let taker = queue.enqueue_part(&mut command, waits)?;
        self.state.lock().taker = Some(taker);
        Ok(())
    }
}

impl Drop for Semaphore {
    /// Nothing can signal it any more, so what waits for it fails rather than hangs.
    fn drop(&mut self) {
        for promise in &self.state.get_mut().promises {
            promise.set_by_user(opencl_sys::CL_INVALID_SEMAPHORE_KHR);
        }
    }
}
