//! `cl_khr_external_memory` and `cl_arm_import_memory`.

use std::fs::File;
use std::io::{Seek, SeekFrom};

use opencl_sys::*;

use super::enqueue::Enqueue;
use super::sharing_properties::{MEMORY_HANDLES, Properties, devices, open_fd};
use super::{Handle, In, Raw, Synchronization, buffer, memory_flags, property_pairs, required};
use crate::error::{Error, Result};
use crate::objects::{Command, Context, Import, Memory, MemoryHandle, Origin, Queue};
use crate::process;

/// Takes what concerns external memory out of a new object's properties.
pub(super) fn import<'a>(
    context: &Context,
    properties: &mut Properties,
    flags: u64,
    has_host: bool,
) -> Result<Option<Import<'a>>> {
    let Some((handle, extension, fd)) = properties.take_handle(&MEMORY_HANDLES)? else { return Ok(None) };
    let devices = devices(context, properties.take(CL_MEM_DEVICE_HANDLE_LIST_KHR), extension)?;
    properties.refuse_the_rest()?;
    ensure!(
        flags & memory_flags::HOST_POINTER == 0,
        CL_INVALID_VALUE,
        "external memory takes no host pointer flags"
    );
    ensure!(!has_host, CL_INVALID_HOST_PTR, "external memory takes no host_ptr");
    Ok(Some(Import { handle, fd: open_fd(fd).map_err(as_invalid_value)?, devices }))
}

/// The code that the CTS and Arm's extension want for a bad descriptor.
fn as_invalid_value(error: Error) -> Error {
    error!(CL_INVALID_VALUE, "{}", error.cause())
}

/// Only a dma-buf tells its size.
pub(super) fn room(import: &Import) -> Option<u64> {
    let mut file =
        File::from(import.fd.try_clone_to_owned().ok().filter(|_| import.handle == MemoryHandle::DmaBuf)?);
    let size = file.seek(SeekFrom::End(0)).ok();
    file.rewind().ok().and(size)
}

type Objects = In<Handle<Memory>>;

pub fn acquire(queue: Handle<Queue>, count: u32, objects: Objects, events: Synchronization) -> Result<()> {
    hand_over(&Enqueue::new(&queue, events)?, count, objects, CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR)
}

pub fn release(queue: Handle<Queue>, count: u32, objects: Objects, events: Synchronization) -> Result<()> {
    hand_over(&Enqueue::new(&queue, events)?, count, objects, CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR)
}

fn hand_over(enqueue: &Enqueue, count: u32, objects: Objects, command_type: u32) -> Result<()> {
    let (mut command, queue) = (Command::default(), enqueue.queue);
    // SAFETY: the count is the one that the call gives for this list.
    for object in unsafe { objects.optional_list(count, "mem_objects") }? {
        let memory = object.get()?;
        ensure!(
            !memory.importers.is_empty(),
            CL_INVALID_MEM_OBJECT,
            "an object was not made from external memory"
        );
        let is_importer =
            |&index: &usize| memory.context.devices[index].is(queue.context.devices[queue.device]);
        ensure!(
            memory.importers.iter().any(is_importer),
            CL_INVALID_COMMAND_QUEUE,
            "an object was not imported for the queue's device"
        );
        enqueue.check_context(&memory.context, "the memory object")?;
        memory.hand_over(
            &mut command,
            queue.device,
            command_type == CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR,
        )?;
    }
    ensure!(
        !enqueue.waits.has_failed(),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        "an event of the wait list has failed"
    );
    enqueue.submit(command_type, &mut command)
}

/// The memory stays the application's, and so does a dma-buf's descriptor.
pub fn import_for_arm(
    context: Handle<Context>,
    flags: u64,
    properties: In<isize>,
    memory: In<u8>,
    size: usize,
) -> Result<Raw> {
    let (context, flags) = (context.get()?, flags & !CL_MEM_USE_HOST_PTR);
    memory_flags::check(flags)?;
    ensure!(
        flags & memory_flags::HOST_POINTER == 0,
        CL_INVALID_VALUE,
        "imported memory is neither allocated nor copied"
    );
    let mut is_dma_buf = false;
    let repeated = |name| error!(CL_INVALID_PROPERTY, "property {name:#x} is given twice");
    for &[name, value] in property_pairs(properties.properties(), repeated)? {
        match (name, value) {
            (CL_IMPORT_TYPE_ARM, CL_IMPORT_TYPE_HOST_ARM | CL_IMPORT_TYPE_DMA_BUF_ARM) => {
                is_dma_buf = value == CL_IMPORT_TYPE_DMA_BUF_ARM
            }
            (CL_IMPORT_DMA_BUF_DATA_CONSISTENCY_WITH_HOST_ARM, 0 | 1) | (CL_IMPORT_TYPE_PROTECTED_ARM, 0) => {
            }
            _ => bail!(CL_INVALID_PROPERTY, "property {name:#x} with the value {value:#x} is not supported"),
        }
    }
    let extension = if is_dma_buf { "cl_arm_import_memory_dma_buf" } else { "cl_arm_import_memory_host" };
    let all = devices(context, None, extension)
        .map_err(|error| error!(CL_INVALID_PROPERTY, "{}", error.cause()))?;
    let address = required((!memory.is_null()).then(|| memory.address()), "memory")?;
    let (origin, size) = if is_dma_buf {
        // SAFETY: for a dma-buf, `memory` points to its descriptor.
        let fd = unsafe { memory.cast::<i32>() }.read().unwrap_or(-1);
        let import =
            Import { handle: MemoryHandle::DmaBuf, fd: open_fd(fd).map_err(as_invalid_value)?, devices: all };
        let Some(room) = room(&import) else {
            bail!(CL_INVALID_VALUE, "file descriptor {fd} is not a dma-buf")
        };
        let size = if size == usize::MAX { room } else { size as u64 };
        buffer::check_size(size, room.min(context.max_buffer_bytes()))?;
        (import.origin(context, size, None).map_err(as_invalid_value)?, size)
    } else {
        buffer::check_size(size as u64, context.max_buffer_bytes())?;
        ensure!(
            process::is_mapped(address as usize, size),
            CL_INVALID_OPERATION,
            "not all of the {size} bytes at {address:#x} are mapped"
        );
        // SAFETY: the application keeps the memory for as long as the object lives.
        (unsafe { Origin::of_host_memory(context, address, size as u64) }?, size as u64)
    };
    Ok(Memory::create(context, if flags == 0 { CL_MEM_READ_WRITE } else { flags }, &[], size, None, origin)?
        .retain())
}
