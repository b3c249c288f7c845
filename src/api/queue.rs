//! Command queues, markers and barriers.

use opencl_sys::*;

use super::enqueue::Enqueue;
use super::{Handle, In, Info, Out, Raw, Synchronization, property_pairs, unknown_query};
use crate::error::Result;
use crate::objects::{Command, Context, Device, Event, Object, Order, Priority, Queue};

const DEVICE_SIDE: u64 = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

pub fn create(context: Handle<Context>, device: Handle<Device>, flags: u64) -> Result<Raw> {
    make(context, device, &[], || Ok((flags, Priority::Medium)))
}

pub fn create_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
) -> Result<Raw> {
    let properties = properties.properties();
    make(context, device, properties, || {
        let pairs =
            property_pairs(properties, |name| error!(CL_INVALID_VALUE, "property {name:#x} is given twice"))?;
        let flags =
            pairs.iter().find(|pair| pair[0] == u64::from(CL_QUEUE_PROPERTIES)).map_or(0, |pair| pair[1]);
        let (mut priority, is_on_device) = (Priority::Medium, flags & CL_QUEUE_ON_DEVICE != 0);
        for &[name, value] in pairs {
            match u32::try_from(name) {
                Ok(CL_QUEUE_PROPERTIES) => {}
                Ok(CL_QUEUE_SIZE) if is_on_device => {}
                _ if name == CL_QUEUE_PRIORITY_KHR => priority = priority_named(value)?,
                _ => bail!(CL_INVALID_VALUE, "property {name:#x} does not apply to this queue"),
            }
        }
        Ok((flags, priority))
    })
}

fn priority_named(value: u64) -> Result<Priority> {
    Ok(match u32::try_from(value) {
        Ok(CL_QUEUE_PRIORITY_HIGH_KHR) => Priority::High,
        Ok(CL_QUEUE_PRIORITY_MED_KHR) => Priority::Medium,
        Ok(CL_QUEUE_PRIORITY_LOW_KHR) => Priority::Low,
        _ => bail!(CL_INVALID_VALUE, "CL_QUEUE_PRIORITY_KHR is {value:#x}, which is no priority"),
    })
}

fn make(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: &[u64],
    settings: impl FnOnce() -> Result<(u64, Priority)>,
) -> Result<Raw> {
    let context = context.get()?;
    let device = context.index_of(device.get()?)?;
    let (flags, priority) = settings()?;
    ensure!(
        flags & !(Queue::FLAGS | DEVICE_SIDE) == 0,
        CL_INVALID_VALUE,
        "the queue properties {flags:#x} have unknown bits"
    );
    let device_queue = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    ensure!(
        flags & DEVICE_SIDE == 0 || flags & device_queue == device_queue,
        CL_INVALID_VALUE,
        "a device queue must be on the device and out of order"
    );
    ensure!(flags & DEVICE_SIDE == 0, CL_INVALID_QUEUE_PROPERTIES, "the device has no device-side queues");
    Ok(Object::new(Queue::new(context.share(), device, flags, priority, properties.to_vec())?).retain())
}

/// A release flushes. The C++ bindings make one for each call, so all but the last leave that to the stream's keeper.
pub fn release(queue: Handle<Queue>) -> Result<()> {
    if queue.get()?.references() == 1 {
        flush(queue)?;
    }
    queue.release()
}

pub fn info(queue: Handle<Queue>, name: u32) -> Result<Info> {
    let queue = queue.get()?;
    Ok(match name {
        CL_QUEUE_CONTEXT => queue.context.handle().into(),
        CL_QUEUE_DEVICE => queue.context.devices[queue.device].handle().into(),
        CL_QUEUE_REFERENCE_COUNT => queue.references().into(),
        CL_QUEUE_PROPERTIES => queue.flags.into(),
        CL_QUEUE_PROPERTIES_ARRAY => Info::list(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => 0usize.into(),
        CL_QUEUE_SIZE => bail!(CL_INVALID_COMMAND_QUEUE, "only a device-side queue has a size"),
        _ => return Err(unknown_query(name)),
    })
}

pub fn flush(queue: Handle<Queue>) -> Result<()> {
    queue.get()?.flush();
    Ok(())
}

pub fn finish(queue: Handle<Queue>) -> Result<()> {
    // A callback may release the queue meanwhile.
    let queue = queue.get()?.share();
    queue.finish();
    queue.take_fault()
}

fn synchronize(mut enqueue: Enqueue, command_type: u32, has_wait_list: bool) -> Result<()> {
    enqueue.order =
        Order { after_all_earlier: !has_wait_list, before_all_later: command_type == CL_COMMAND_BARRIER };
    enqueue.submit(command_type, &mut Command::default())
}

pub fn marker(queue: Handle<Queue>, events: Synchronization) -> Result<()> {
    synchronize(Enqueue::new(&queue, events)?, CL_COMMAND_MARKER, events.count > 0)
}

pub fn barrier(queue: Handle<Queue>, events: Synchronization) -> Result<()> {
    synchronize(Enqueue::new(&queue, events)?, CL_COMMAND_BARRIER, events.count > 0)
}

pub fn plain_marker(queue: Handle<Queue>, event: Out<Raw>) -> Result<()> {
    let enqueue = Enqueue::alone(&queue)?.with_event(event);
    ensure!(!event.is_null(), CL_INVALID_VALUE, "event is NULL");
    synchronize(enqueue, CL_COMMAND_MARKER, false)
}

pub fn plain_barrier(queue: Handle<Queue>) -> Result<()> {
    synchronize(Enqueue::alone(&queue)?, CL_COMMAND_BARRIER, false)
}

pub fn wait_for_events(queue: Handle<Queue>, count: u32, events: In<Handle<Event>>) -> Result<()> {
    let mut enqueue = Enqueue::alone(&queue)?;
    // SAFETY: the count is the one that the call gives for this list.
    unsafe { events.list(count, "event_list") }?
        .iter()
        .try_for_each(|event| enqueue.wait_for(event.get()?))?;
    synchronize(enqueue, CL_COMMAND_BARRIER, true)
}
