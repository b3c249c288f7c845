//! Reading, writing, copying, filling and mapping a range of a buffer.

use opencl_sys::*;

use super::buffer::check_range;
use super::enqueue::{Enqueue, Sink};
use super::{Handle, Host, In, Raw, Synchronization, memory, memory_flags, required};
use crate::error::Result;
use crate::geometry::Pitched;
use crate::objects::{Memory, Part, Queue, transfer};

pub(super) fn range<'a>(
    enqueue: &Enqueue,
    buffer: &'a Handle<Memory>,
    offset: u64,
    size: u64,
) -> Result<Part<'a>> {
    let buffer = enqueue.buffer(buffer)?;
    check_range(buffer, offset, size)?;
    Ok(Part::range(buffer, offset, size))
}

pub(super) fn fill_pattern(pattern: In<u8>, pattern_size: usize, start: u64, size: u64) -> Result<Vec<u8>> {
    ensure!(
        pattern_size.is_power_of_two() && pattern_size <= 128,
        CL_INVALID_VALUE,
        "pattern_size {pattern_size} is not a power of two up to 128"
    );
    ensure!(
        (start | size).is_multiple_of(pattern_size as u64),
        CL_INVALID_VALUE,
        "the start and the size must be multiples of pattern_size {pattern_size}"
    );
    // SAFETY: the count is the one that the call gives for this pointer.
    Ok(required(unsafe { pattern.slice(pattern_size) }, "pattern")?.to_vec())
}

pub fn read(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    offset: u64,
    size: u64,
    host: Host,
    events: Synchronization,
) -> Result<()> {
    let enqueue = Enqueue::new(&queue, events)?.blocking(blocking);
    let part = range(&enqueue, &buffer, offset, size)?;
    // SAFETY: this is the box that the call describes.
    let host = unsafe { host.place(Pitched::packed(0, part.extent), part.extent) }?;
    memory_flags::check_host_reads(part.memory)?;
    enqueue.submit_unless_empty(CL_COMMAND_READ_BUFFER, size, || transfer::read(enqueue.queue, part, host))
}

pub fn write(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    offset: u64,
    size: u64,
    host: Host,
    events: Synchronization,
) -> Result<()> {
    let enqueue = Enqueue::new(&queue, events)?.blocking(blocking);
    let part = range(&enqueue, &buffer, offset, size)?;
    // SAFETY: this is the box that the call describes.
    let host = unsafe { host.place(Pitched::packed(0, part.extent), part.extent) }?;
    memory_flags::check_host_writes(part.memory)?;
    enqueue.submit_unless_empty(CL_COMMAND_WRITE_BUFFER, size, || transfer::write(enqueue.queue, part, host))
}

pub fn copy<S: Sink>(
    sink: S,
    from: Handle<Memory>,
    to: Handle<Memory>,
    source: u64,
    target: u64,
    size: u64,
    ending: S::Ending,
) -> Result<()> {
    let enqueue = sink.open(ending)?;
    let (from, to) = (range(&enqueue, &from, source, size)?, range(&enqueue, &to, target, size)?);
    let overlaps = from.memory.shares_contents_with(to.memory)
        && from.root_layout().offset.abs_diff(to.root_layout().offset) < size;
    ensure!(!overlaps, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    enqueue.submit_unless_empty(CL_COMMAND_COPY_BUFFER, size, || transfer::copy(enqueue.queue, from, to))
}

pub fn fill<S: Sink>(
    sink: S,
    buffer: Handle<Memory>,
    pattern: In<u8>,
    pattern_size: usize,
    offset: u64,
    size: u64,
    ending: S::Ending,
) -> Result<()> {
    let enqueue = sink.open(ending)?;
    let part = range(&enqueue, &buffer, offset, size)?;
    let pattern = fill_pattern(pattern, pattern_size, offset, size)?;
    enqueue.submit_unless_empty(CL_COMMAND_FILL_BUFFER, size, || transfer::fill(enqueue.queue, part, pattern))
}

pub fn map(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    flags: u64,
    offset: u64,
    size: u64,
    events: Synchronization,
) -> Result<Raw> {
    let enqueue = Enqueue::new(&queue, events)?.blocking(blocking);
    let part = range(&enqueue, &buffer, offset, size)?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    Ok(memory::map(&enqueue, CL_COMMAND_MAP_BUFFER, part, flags)?.offset as Raw)
}
