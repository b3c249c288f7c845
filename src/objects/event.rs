//! The application's view of a command's progress, or a user event.

use std::sync::Arc;

use opencl_sys::{CL_COMMAND_USER, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST};
use smallvec::SmallVec;

use super::{Context, Object, Queue, Shared};
use crate::error::Result;
use crate::schedule::{Completion, Times};

pub struct Event {
    owner: Owner,
    pub command_type: u32,
    completion: Arc<Completion>,
}

#[derive(Default)]
pub struct WaitList(pub(super) SmallVec<[Arc<Completion>; 2]>);

impl WaitList {
    pub fn add(&mut self, event: &Event) {
        self.0.push(event.completion.clone());
    }

    pub fn has_failed(&self) -> bool {
        self.0.iter().any(|completion| completion.status() < 0)
    }
}

enum Owner {
    Queue(Shared<Queue>),
    User(Shared<Context>),
}

impl Event {
    pub(super) fn of_command(queue: Shared<Queue>, command_type: u32, completion: Arc<Completion>) -> Self {
        Self { owner: Owner::Queue(queue), command_type, completion }
    }

    pub fn for_user(context: Shared<Context>) -> Self {
        Self {
            owner: Owner::User(context),
            command_type: CL_COMMAND_USER,
            completion: Completion::for_user(),
        }
    }

    /// One of no queue, which the driver ends.
    pub(super) fn for_driver(context: Shared<Context>, command_type: u32) -> Self {
        Self { owner: Owner::User(context), command_type, completion: Completion::for_driver() }
    }

    pub fn status(&self) -> i32 {
        self.completion.poll()
    }

    pub fn wait(&self) -> Result<()> {
        self.completion.wait()
    }

    /// `None` until a profiled command has completed.
    pub fn times(&self) -> Option<Times> {
        self.completion.times()
    }

    /// Runs `callback` once the status has reached `trigger`: at once if it already has.
    pub fn call_at(&self, trigger: i32, callback: Box<dyn FnOnce(i32) + Send>) {
        self.completion.call_at(trigger, callback);
    }

    /// Returns false if the user event had already ended.
    pub fn set_status(&self, status: i32) -> bool {
        self.completion.set_by_user(status)
    }

    pub fn queue(&self) -> Option<&Object<Queue>> {
        match &self.owner {
            Owner::Queue(queue) => Some(queue),
            Owner::User(_) => None,
        }
    }

    pub fn context(&self) -> &Object<Context> {
        match &self.owner {
            Owner::Queue(queue) => &queue.context,
            Owner::User(context) => context,
        }
    }
}

impl Drop for Event {
    /// Nobody can set a user event that is gone, so what waits for it fails rather than hangs.
    fn drop(&mut self) {
        if let Owner::User(_) = self.owner {
            self.completion.set_by_user(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
    }
}
