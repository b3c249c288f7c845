//! Shared virtual memory.

use std::ffi::c_void;

use opencl_sys::*;

use super::enqueue::{Enqueue, Sink};
use super::{
    Callback, Handle, Host, In, Raw, Synchronization, UserData, buffer_commands, memory, memory_flags,
};
use crate::error::Result;
use crate::geometry::Pitched;
use crate::objects::svm::{self, Side};
use crate::objects::{Command, Context, Pointer, Queue};

type FreeCallback = Option<Callback<unsafe extern "C" fn(Raw, u32, *mut Raw, *mut c_void)>>;

/// The size of `long16`.
const LARGEST_ALIGNMENT: u32 = 128;

pub(super) fn check_alignment(alignment: u32) -> Result<()> {
    ensure!(
        alignment.count_ones() <= 1 && alignment <= LARGEST_ALIGNMENT,
        CL_INVALID_VALUE,
        "alignment {alignment} is not a power of two up to {LARGEST_ALIGNMENT}"
    );
    Ok(())
}

pub fn allocate(context: Handle<Context>, flags: u64, size: u64, alignment: u32) -> Result<Raw> {
    let context = context.get()?;
    let access = flags & !(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
    ensure!(
        matches!(access, 0 | CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY),
        CL_INVALID_VALUE,
        "flags {flags:#x} have unknown bits, or exclude each other"
    );
    ensure!(flags & CL_MEM_SVM_ATOMICS == 0, CL_INVALID_VALUE, "no device has SVM atomics");
    let is_fine_grained = flags & CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
    let needed =
        if is_fine_grained { CL_DEVICE_SVM_FINE_GRAIN_BUFFER } else { CL_DEVICE_SVM_COARSE_GRAIN_BUFFER };
    ensure!(
        context.devices.iter().all(|device| device.svm_capabilities() & needed != 0),
        CL_INVALID_OPERATION,
        "a device of the context lacks this kind of shared virtual memory"
    );
    check_alignment(alignment)?;
    super::buffer::check_size(size, context.max_buffer_bytes())?;
    Ok(context.allocate_svm(size, is_fine_grained, None)? as Raw)
}

pub(super) fn allocation(context: &Context, address: u64) -> Result<Pointer> {
    let found = context.addresses.find_svm(address).filter(|pointer| pointer.offset == 0);
    found.ok_or_else(|| {
        error!(CL_INVALID_VALUE, "{address:#x} is not the start of a live shared allocation of this context")
    })
}

pub fn free(context: Handle<Context>, pointer: Host) -> Result<()> {
    let context = context.get()?;
    if pointer.address() != 0 {
        context.free_svm(&allocation(context, pointer.address())?.span);
    }
    Ok(())
}

pub(super) fn open<S: Sink>(sink: &S, ending: S::Ending) -> Result<Enqueue<'_>> {
    let enqueue = sink.open(ending)?;
    ensure!(
        enqueue.queue.context.devices[enqueue.queue.device].svm_capabilities() != 0,
        CL_INVALID_OPERATION,
        "the queue's device has no shared virtual memory"
    );
    Ok(enqueue)
}

/// None for memory that is not shared.
pub(super) fn find(enqueue: &Enqueue, address: u64, size: u64) -> Result<Option<Pointer>> {
    ensure!(address != 0, CL_INVALID_VALUE, "a pointer is NULL");
    let found = enqueue.queue.context.addresses.find_svm(address);
    ensure!(
        found.as_ref().is_none_or(|pointer| size <= pointer.room()),
        CL_INVALID_VALUE,
        "{size} bytes at {address:#x} go past the end of their SVM allocation"
    );
    Ok(found)
}

fn shared(enqueue: &Enqueue, address: u64, size: u64) -> Result<Pointer> {
    find(enqueue, address, size)?
        .ok_or_else(|| error!(CL_INVALID_VALUE, "{address:#x} is not in an SVM allocation of this context"))
}

pub fn enqueue_free(
    queue: Handle<Queue>,
    count: u32,
    pointers: In<usize>,
    callback: FreeCallback,
    data: UserData,
    events: Synchronization,
) -> Result<()> {
    let enqueue = open(&queue, events)?;
    // SAFETY: the count is the one that the call gives for this list.
    let (mut pointers, queue) =
        (unsafe { pointers.optional_list(count, "svm_pointers") }?.to_vec(), enqueue.queue.share());
    let mut command = match callback {
        Some(callback) => Command::on_host(move || {
            callback.call(queue.handle(), &mut pointers, data);
            Ok(())
        }),
        None => {
            let given = pointers.iter().filter(|&&address| address != 0);
            let spans = given.map(|&address| Ok(allocation(&queue.context, address as u64)?.span));
            let spans = spans.collect::<Result<Vec<_>>>()?;
            Command::on_host(move || {
                spans.iter().for_each(|span| queue.context.free_svm(span));
                Ok(())
            })
        }
    };
    enqueue.submit(CL_COMMAND_SVM_FREE, &mut command)
}

pub fn copy(
    queue: Handle<Queue>,
    blocking: bool,
    to: Host,
    from: Host,
    size: u64,
    events: Synchronization,
) -> Result<()> {
    copy_anywhere(&open(&queue, events)?.blocking(blocking), CL_COMMAND_SVM_MEMCPY, to, from, size)
}

/// Either side may be the host's own memory.
pub(super) fn copy_anywhere(
    enqueue: &Enqueue,
    command_type: u32,
    to: Host,
    from: Host,
    size: u64,
) -> Result<()> {
    submit_copy(enqueue, command_type, to, from, size, |host| {
        Ok(match find(enqueue, host.address(), size)? {
            Some(pointer) if !pointer.span.is_hidden_from(enqueue.queue.device) => Side::Shared(pointer),
            // SAFETY: this is the box that the call describes.
            _ => Side::Host(unsafe { host.place(Pitched::packed(0, [size, 1, 1]), [size, 1, 1]) }?),
        })
    })
}

/// A recorded copy may use the host's own memory only on a device with system SVM.
pub fn copy_shared<S: Sink>(sink: S, to: Host, from: Host, size: u64, ending: S::Ending) -> Result<()> {
    let enqueue = open(&sink, ending)?;
    submit_copy(&enqueue, CL_COMMAND_SVM_MEMCPY, to, from, size, |host| {
        shared(&enqueue, host.address(), size).map(Side::Shared)
    })
}

fn submit_copy(
    enqueue: &Enqueue,
    command_type: u32,
    to: Host,
    from: Host,
    size: u64,
    side: impl Fn(Host) -> Result<Side>,
) -> Result<()> {
    let (source, target) = (side(from)?, side(to)?);
    ensure!(
        from.address().abs_diff(to.address()) >= size,
        CL_MEM_COPY_OVERLAP,
        "the source and the destination overlap"
    );
    enqueue.submit_unless_empty(command_type, size, || svm::copy(enqueue.queue, source, target, size))
}

pub fn fill<S: Sink>(
    sink: S,
    to: Host,
    pattern: In<u8>,
    pattern_size: usize,
    size: u64,
    ending: S::Ending,
) -> Result<()> {
    submit_fill(&open(&sink, ending)?, CL_COMMAND_SVM_MEMFILL, to, pattern, pattern_size, size)
}

pub(super) fn submit_fill(
    enqueue: &Enqueue,
    command_type: u32,
    to: Host,
    pattern: In<u8>,
    pattern_size: usize,
    size: u64,
) -> Result<()> {
    let pointer = shared(enqueue, to.address(), size)?;
    let pattern = buffer_commands::fill_pattern(pattern, pattern_size, to.address(), size)?;
    enqueue.submit_unless_empty(command_type, size, || pointer.fill(enqueue.queue, size, pattern))
}

pub fn map(
    queue: Handle<Queue>,
    blocking: bool,
    flags: u64,
    start: Host,
    size: u64,
    events: Synchronization,
) -> Result<()> {
    let enqueue = open(&queue, events)?.blocking(blocking);
    let pointer = shared(&enqueue, start.address(), size)?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    memory_flags::check_map_flags(flags)?;
    let (map, mut command) = pointer.map(enqueue.queue, flags, size)?;
    enqueue.submit(CL_COMMAND_SVM_MAP, &mut command).map(|()| pointer.note_map(map))
}

pub fn unmap(queue: Handle<Queue>, start: Host, events: Synchronization) -> Result<()> {
    let enqueue = open(&queue, events)?;
    let pointer = shared(&enqueue, start.address(), 0)?;
    let Some(map) = pointer.take_map() else {
        bail!(CL_INVALID_VALUE, "svm_ptr is not where an open map starts");
    };
    let command = pointer.unmap(enqueue.queue, map);
    let submitted = command.and_then(|mut command| enqueue.submit(CL_COMMAND_SVM_UNMAP, &mut command));
    submitted.inspect_err(|_| pointer.note_map(map))
}

pub fn migrate(
    queue: Handle<Queue>,
    count: u32,
    pointers: In<usize>,
    sizes: In<usize>,
    flags: u64,
    events: Synchronization,
) -> Result<()> {
    let enqueue = open(&queue, events)?;
    let (moves, mut command) = (memory::migration_moves_data(flags)?, Command::default());
    // SAFETY: the count is the one that the call gives for this list.
    for (index, &address) in unsafe { pointers.list(count, "svm_pointers") }?.iter().enumerate() {
        // SAFETY: the count is the one that the call gives for this pointer.
        let size = unsafe { sizes.slice(count as usize) }.map_or(0, |sizes| sizes[index] as u64);
        let pointer = shared(&enqueue, address as u64, size)?;
        let (size, pointer) = if size == 0 { (pointer.span.size, pointer.start()) } else { (size, pointer) };
        if moves {
            pointer.place(&mut command, enqueue.queue.device, size, false)?;
        }
    }
    enqueue.submit(CL_COMMAND_SVM_MIGRATE_MEM, &mut command)
}
