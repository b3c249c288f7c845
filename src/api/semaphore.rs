//! `cl_khr_semaphore` and `cl_khr_external_semaphore`.

use opencl_sys::*;

use super::enqueue::Enqueue;
use super::sharing_properties::{Properties, SEMAPHORE_HANDLES, close_imported, devices, open_fd};
use super::{Handle, In, Info, Out, Raw, Synchronization, unknown_query};
use crate::error::Result;
use crate::objects::{
    Command, Context, Device, External, Object, Queue, Semaphore, SemaphoreHandle, WaitList,
};

pub fn create(context: Handle<Context>, properties: In<u64>) -> Result<Raw> {
    let context = context.get()?;
    let mut properties = Properties::read(properties)?;
    let (kind, listed) =
        (properties.take(CL_SEMAPHORE_TYPE_KHR), properties.take(CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR));
    let exports = properties.take(CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR);
    let import = properties.take_handle(&SEMAPHORE_HANDLES)?;
    properties.refuse_the_rest()?;
    let Some(kind) = kind else { bail!(CL_INVALID_VALUE, "sema_props lacks CL_SEMAPHORE_TYPE_KHR") };
    ensure!(
        kind == [u64::from(CL_SEMAPHORE_TYPE_BINARY_KHR)],
        CL_INVALID_PROPERTY,
        "semaphore type {:#x} is unknown",
        kind[0]
    );
    ensure!(
        import.is_none() || exports.is_none(),
        CL_INVALID_OPERATION,
        "an imported semaphore cannot be exported"
    );
    ensure!(
        listed.is_some() || context.devices.len() == 1,
        CL_INVALID_PROPERTY,
        "a context of several devices must name one"
    );
    let (external, extension) = match (import, exports.as_deref().unwrap_or_default()) {
        (Some((kind, extension, _)), _) => (Some(External::Imported(kind)), extension),
        (None, []) => (None, "cl_khr_semaphore"),
        (None, &[name]) => {
            let known =
                SEMAPHORE_HANDLES.iter().find(|known| u64::from(known.0) == name && context.has(known.2));
            let Some(&(_, kind, extension)) = known else {
                bail!(CL_INVALID_PROPERTY, "the device exports no semaphores of type {name:#x}");
            };
            (Some(External::Exportable(kind)), extension)
        }
        (None, _) => bail!(CL_INVALID_VALUE, "more than one type of handle is to be exported"),
    };
    let [device] = devices(context, listed, extension)?[..] else {
        bail!(CL_INVALID_DEVICE, "a semaphore belongs to exactly one device");
    };
    let fd = import.filter(|&(kind, _, fd)| (kind, fd) != (SemaphoreHandle::SyncFile, -1));
    let fd = fd.map(|(.., fd)| open_fd(fd)).transpose()?;
    let semaphore = Semaphore::new(context.share(), device, properties.words, external, fd)?;
    fd.into_iter().for_each(close_imported);
    Ok(Object::new(semaphore).retain())
}

pub fn import_again(semaphore: Handle<Semaphore>, properties: In<u64>, fd: i32) -> Result<()> {
    let semaphore = semaphore.get()?;
    let was_imported = semaphore.external == Some(External::Imported(SemaphoreHandle::SyncFile));
    ensure!(was_imported, CL_INVALID_SEMAPHORE_KHR, "the semaphore was not made from a sync file");
    Properties::read(properties)?.refuse_the_rest()?;
    let import = || {
        let fd = (fd != -1).then(|| open_fd(fd)).transpose()?;
        semaphore.import_again(fd).map(|()| fd.into_iter().for_each(close_imported))
    };
    import().map_err(|error| {
        if error.code() == CL_INVALID_PROPERTY {
            error!(CL_INVALID_VALUE, "{}", error.cause())
        } else {
            error
        }
    })
}

fn exported_as(semaphore: &Semaphore) -> Option<(u32, SemaphoreHandle)> {
    let known =
        SEMAPHORE_HANDLES.iter().find(|known| semaphore.external == Some(External::Exportable(known.1)))?;
    Some((known.0, known.1))
}

pub fn export(
    semaphore: Handle<Semaphore>,
    device: Handle<Device>,
    name: u32,
    room: usize,
    handle: Out<i32>,
    size: Out<usize>,
) -> Result<()> {
    let semaphore = semaphore.get()?;
    let device = semaphore.context.index_of(device.get()?)?;
    ensure!(device == semaphore.device, CL_INVALID_DEVICE, "the semaphore belongs to another device");
    let Some((_, kind)) = exported_as(semaphore).filter(|known| known.0 == name) else {
        bail!(CL_INVALID_VALUE, "the semaphore was not made for handles of type {name:#x}");
    };
    if !handle.is_null() {
        ensure!(
            room >= size_of::<i32>(),
            CL_INVALID_VALUE,
            "handle_size is {room}, too small for a file descriptor"
        );
        handle.set(semaphore.export(kind)?);
    }
    size.set(size_of::<i32>());
    Ok(())
}

pub fn info(semaphore: Handle<Semaphore>, name: u32) -> Result<Info> {
    let semaphore = semaphore.get()?;
    Ok(match name {
        CL_SEMAPHORE_CONTEXT_KHR => semaphore.context.handle().into(),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => semaphore.references().into(),
        CL_SEMAPHORE_PROPERTIES_KHR => Info::list(&semaphore.properties),
        CL_SEMAPHORE_TYPE_KHR => CL_SEMAPHORE_TYPE_BINARY_KHR.into(),
        CL_SEMAPHORE_PAYLOAD_KHR => u64::from(semaphore.is_signalled()).into(),
        CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => semaphore.context.devices[semaphore.device].handle().into(),
        CL_SEMAPHORE_EXPORTABLE_KHR => exported_as(semaphore).is_some().into(),
        _ if u64::from(name) == CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
            Info::list(exported_as(semaphore).map(|known| known.0).as_slice())
        }
        _ => return Err(unknown_query(name)),
    })
}

type Semaphores = In<Handle<Semaphore>>;

/// Binary semaphores have no payloads.
pub fn wait(
    queue: Handle<Queue>,
    count: u32,
    semaphores: Semaphores,
    _payloads: In<u64>,
    events: Synchronization,
) -> Result<()> {
    enqueue_each(
        Enqueue::new(&queue, events)?,
        count,
        semaphores,
        CL_COMMAND_SEMAPHORE_WAIT_KHR,
        Semaphore::wait,
    )
}

pub fn signal(
    queue: Handle<Queue>,
    count: u32,
    semaphores: Semaphores,
    _payloads: In<u64>,
    events: Synchronization,
) -> Result<()> {
    enqueue_each(
        Enqueue::new(&queue, events)?,
        count,
        semaphores,
        CL_COMMAND_SEMAPHORE_SIGNAL_KHR,
        Semaphore::signal,
    )
}

fn enqueue_each(
    mut enqueue: Enqueue,
    count: u32,
    semaphores: Semaphores,
    command_type: u32,
    operation: fn(&Semaphore, &Queue, &mut WaitList) -> Result<()>,
) -> Result<()> {
    let queue = enqueue.queue;
    // SAFETY: the count is the one that the call gives for this list.
    let semaphores = unsafe { semaphores.list(count, "sema_objects") }?
        .iter()
        .map(Handle::get)
        .collect::<Result<Vec<_>>>()?;
    for semaphore in &semaphores {
        let is_own = semaphore.context.devices[semaphore.device].is(queue.context.devices[queue.device]);
        ensure!(is_own, CL_INVALID_COMMAND_QUEUE, "a semaphore belongs to another device than the queue");
        enqueue.check_context(&semaphore.context, "a semaphore")?;
    }
    ensure!(
        !enqueue.waits.has_failed(),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        "an event of the wait list has failed"
    );
    semaphores.iter().try_for_each(|semaphore| operation(semaphore, queue, &mut enqueue.waits))?;
    enqueue.submit(command_type, &mut Command::default())
}
