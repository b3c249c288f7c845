use crate::handle::{handle, query};
use crate::sys::*;
use crate::{Context, Info, Result, check, create};

handle!(Event, clGetEventInfo, clReleaseEvent, clRetainEvent);

impl Context {
    pub fn user_event(&self) -> Result<Event> {
        // SAFETY: the context is live.
        create("clCreateUserEvent", |status| unsafe { clCreateUserEvent(self.0, status) }).map(Event)
    }
}

impl Event {
    pub fn wait(&self) -> Result<()> {
        // SAFETY: a list of one live event.
        check("clWaitForEvents", unsafe { clWaitForEvents(1, &self.0) })
    }

    pub fn status(&self) -> Result<cl_int> {
        self.info(CL_EVENT_COMMAND_EXECUTION_STATUS)
    }

    pub fn set_status(&self, status: cl_int) -> Result<()> {
        // SAFETY: the event is live.
        check("clSetUserEventStatus", unsafe { clSetUserEventStatus(self.0, status) })
    }

    /// One of the `CL_PROFILING_COMMAND_*` times, in nanoseconds.
    pub fn time(&self, name: cl_profiling_info) -> Result<u64> {
        query!(clGetEventProfilingInfo, self.0).info(name)
    }

    /// Runs `action` with the event's status once that reaches `status` or is an error.
    pub fn on_status<F: FnOnce(cl_int) + Send + 'static>(&self, status: cl_int, action: F) -> Result<()> {
        extern "C" fn run<F: FnOnce(cl_int)>(_event: cl_event, status: cl_int, action: *mut c_void) {
            // SAFETY: `action` is the box made below, and an event callback runs once.
            let action = unsafe { Box::from_raw(action.cast::<F>()) };
            action(status);
        }
        let action = Box::into_raw(Box::new(action)).cast();
        // SAFETY: the event is live, and the callback matches its data.
        check("clSetEventCallback", unsafe { clSetEventCallback(self.0, status, Some(run::<F>), action) })
    }
}
