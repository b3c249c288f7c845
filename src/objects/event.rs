//! The application's view of a command's progress, or a user event.

use std::sync::Arc;

use opencl_sys::{CL_COMMAND_USER, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST};

use super::{Context, Queue};
use crate::ffi::{Object, Shared};
use crate::schedule::Completion;

pub struct Event {
    owner: Owner,
    pub command_type: u32,
    pub completion: Arc<Completion>,
}

enum Owner {
    Queue(Shared<Queue>),
    User(Shared<Context>),
}

impl Event {
    pub fn of_command(queue: Shared<Queue>, command_type: u32, completion: Arc<Completion>) -> Self {
        Self { owner: Owner::Queue(queue), command_type, completion }
    }

    pub fn for_user(context: Shared<Context>) -> Self {
        Self {
            owner: Owner::User(context),
            command_type: CL_COMMAND_USER,
            completion: Completion::for_user(),
        }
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
