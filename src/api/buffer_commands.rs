//! Reading, writing, copying, filling and mapping a range of a buffer.

use opencl_sys::*;

use super::buffer::check_range;
use super::enqueue::Enqueue;
use super::{Raw, memory, memory_flags, required};
use crate::error::Result;
use crate::ffi::{Handle, Host, In, Synchronization};
use crate::objects::{Memory, Part, Queue, transfer};
use crate::schedule::{Command, Pitched};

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

/// Since OpenCL 2.1 an empty range is no error: the command only waits its turn.
fn submit(
    enqueue: &Enqueue,
    command_type: u32,
    size: u64,
    command: impl FnOnce() -> Result<Command>,
) -> Result<()> {
    enqueue.submit(command_type, &mut if size == 0 { Command::default() } else { command()? })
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
    let host = host.place(Pitched::packed(0, part.extent))?;
    memory_flags::check_host_reads(part.memory)?;
    submit(&enqueue, CL_COMMAND_READ_BUFFER, size, || transfer::read(enqueue.queue, part, host))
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
    let host = host.place(Pitched::packed(0, part.extent))?;
    memory_flags::check_host_writes(part.memory)?;
    submit(&enqueue, CL_COMMAND_WRITE_BUFFER, size, || transfer::write(enqueue.queue, part, host))
}

pub fn copy(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    source: u64,
    target: u64,
    size: u64,
    events: Synchronization,
) -> Result<()> {
    let enqueue = Enqueue::new(&queue, events)?;
    let (from, to) = (range(&enqueue, &from, source, size)?, range(&enqueue, &to, target, size)?);
    let overlaps = from.memory.shares_contents_with(to.memory)
        && from.root_layout().offset.abs_diff(to.root_layout().offset) < size;
    ensure!(!overlaps, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    submit(&enqueue, CL_COMMAND_COPY_BUFFER, size, || transfer::copy(enqueue.queue, from, to))
}

pub fn fill(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: In<u8>,
    pattern_size: usize,
    offset: u64,
    size: u64,
    events: Synchronization,
) -> Result<()> {
    let enqueue = Enqueue::new(&queue, events)?;
    let part = range(&enqueue, &buffer, offset, size)?;
    ensure!(
        pattern_size.is_power_of_two() && pattern_size <= 128,
        CL_INVALID_VALUE,
        "pattern_size {pattern_size} is not a power of two up to 128"
    );
    ensure!(
        (offset | size).is_multiple_of(pattern_size as u64),
        CL_INVALID_VALUE,
        "offset and size must be multiples of pattern_size {pattern_size}"
    );
    let pattern = required(pattern.slice(pattern_size), "pattern")?;
    submit(&enqueue, CL_COMMAND_FILL_BUFFER, size, || transfer::fill(enqueue.queue, part, pattern.to_vec()))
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
