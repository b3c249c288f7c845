//! Waiting for events, user events, callbacks and profiling.

use std::ffi::c_void;

use opencl_sys::*;

use super::{Callback, Handle, In, Info, Raw, UserData, required, unknown_query};
use crate::error::Result;
use crate::objects::{Context, Event, Object};

type EventCallback = Option<Callback<unsafe extern "C" fn(Raw, i32, *mut c_void)>>;

pub fn create_for_user(context: Handle<Context>) -> Result<Raw> {
    Ok(Object::new(Event::for_user(context.get()?.share())).retain())
}

pub fn set_status(event: Handle<Event>, status: i32) -> Result<()> {
    // Its own callback may release it.
    let event = event.get()?.share();
    ensure!(event.command_type == CL_COMMAND_USER, CL_INVALID_EVENT, "the event is not a user event");
    ensure!(
        status <= CL_COMPLETE,
        CL_INVALID_VALUE,
        "execution_status {status} is neither CL_COMPLETE nor negative"
    );
    ensure!(event.set_status(status), CL_INVALID_OPERATION, "the user event's status was already set");
    Ok(())
}

pub fn wait(count: u32, events: In<Handle<Event>>) -> Result<()> {
    // SAFETY: the count is the one that the call gives for this list.
    let events = unsafe { events.list(count, "event_list") }?.iter().map(|event| Ok(event.get()?.share()));
    let events = events.collect::<Result<smallvec::SmallVec<[_; 4]>>>()?;
    let context = events[0].context();
    ensure!(
        events.iter().all(|event| event.context().is(context)),
        CL_INVALID_CONTEXT,
        "the events belong to different contexts"
    );
    // Devices work side by side only if each has its commands before the first wait.
    events[1..].iter().filter_map(|event| event.queue()).for_each(|queue| queue.flush());
    let ended = events.iter().map(|event| event.wait()).fold(Ok(()), Result::and);
    let ended = ended.map_err(|cause| {
        error!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event failed with {cause}")
    });
    let faults = events.iter().filter_map(|event| event.queue()).map(|queue| queue.take_fault());
    faults.fold(ended, Result::and).inspect_err(|error| context.notify(&format!("clWaitForEvents: {error}")))
}

pub fn on_status(event: Handle<Event>, trigger: i32, notify: EventCallback, data: UserData) -> Result<()> {
    let event = event.get()?.share();
    let notify = required(notify, "pfn_notify")?;
    ensure!(
        matches!(trigger, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE),
        CL_INVALID_VALUE,
        "callback type {trigger} is not valid"
    );
    event.clone().call_at(trigger, Box::new(move |status| notify.call(event.handle(), status, data)));
    Ok(())
}

pub fn info(event: Handle<Event>, name: u32) -> Result<Info> {
    let event = event.get()?;
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => event.queue().map_or(std::ptr::null_mut(), Object::handle).into(),
        CL_EVENT_CONTEXT => event.context().handle().into(),
        CL_EVENT_COMMAND_TYPE => event.command_type.into(),
        CL_EVENT_COMMAND_EXECUTION_STATUS => event.share().status().into(),
        CL_EVENT_REFERENCE_COUNT => event.references().into(),
        _ => return Err(unknown_query(name)),
    })
}

pub fn profile(event: Handle<Event>, name: u32) -> Result<Info> {
    let Some(times) = event.get()?.times() else {
        bail!(
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "the event is not a completed command of a queue with profiling"
        );
    };
    Ok(match name {
        CL_PROFILING_COMMAND_QUEUED => times.queued,
        CL_PROFILING_COMMAND_SUBMIT => times.submitted,
        CL_PROFILING_COMMAND_START => times.started,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => times.ended,
        _ => return Err(unknown_query(name)),
    }
    .into())
}
