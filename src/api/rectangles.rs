//! Reading, writing and copying boxes of a buffer.

use opencl_sys::*;

use super::buffer::check_range;
use super::enqueue::{Enqueue, Sink};
use super::{Handle, Host, In, Synchronization, memory_flags, required};
use crate::error::Result;
use crate::geometry::{Extent, Pitched};
use crate::objects::{Corner, Memory, Part, Queue, transfer};

pub(super) type Triple = In<[usize; 3]>;

pub(super) fn triple(values: Triple, name: &str) -> Result<[u64; 3]> {
    Ok(required(values.read(), name)?.map(|value| value as u64))
}

pub(super) fn region(values: Triple) -> Result<Extent> {
    let region = triple(values, "region")?;
    ensure!(!region.contains(&0), CL_INVALID_VALUE, "region {region:?} has a side of 0");
    Ok(region)
}

/// Lays out a box, with 0 standing for the least pitch. Every byte of the result can be counted in 63 bits.
pub(super) fn pitched(origin: [u64; 3], extent: Extent, row: u64, slice: u64) -> Result<Pitched> {
    let overflows = || error!(CL_INVALID_VALUE, "the origin, region and pitches overflow");
    let row = if row == 0 { extent[0] } else { row };
    let least_slice = row.checked_mul(extent[1]).ok_or_else(overflows)?;
    let slice = if slice == 0 { least_slice } else { slice };
    ensure!(
        row >= extent[0],
        CL_INVALID_VALUE,
        "a row pitch of {row} is less than the row's {} bytes",
        extent[0]
    );
    ensure!(
        slice >= least_slice,
        CL_INVALID_VALUE,
        "a slice pitch of {slice} is less than the slice's {least_slice} bytes"
    );
    let reach = |axis: usize, pitch: u64| origin[axis].checked_add(extent[axis])?.checked_mul(pitch);
    let end = || reach(0, 1)?.checked_add(reach(1, row)?)?.checked_add(reach(2, slice)?);
    end().filter(|&end| end <= i64::MAX as u64).ok_or_else(overflows)?;
    Ok(Pitched { offset: 0, row, slice }.at(origin))
}

fn part<'a>(
    enqueue: &Enqueue,
    buffer: &'a Handle<Memory>,
    origin: Triple,
    sides: Triple,
    row: u64,
    slice: u64,
) -> Result<Part<'a>> {
    let memory = enqueue.buffer(buffer)?;
    let extent = region(sides)?;
    let layout = rectangle(origin, extent, row, slice)?;
    let bytes = layout.span(extent);
    check_range(memory, bytes.start, bytes.end - bytes.start)?;
    Ok(Part { memory, corner: Corner::Bytes(layout), extent })
}

fn rectangle(origin: Triple, extent: Extent, row: u64, slice: u64) -> Result<Pitched> {
    let layout = pitched(triple(origin, "an origin")?, extent, row, slice)?;
    ensure!(
        layout.slice.is_multiple_of(layout.row),
        CL_INVALID_VALUE,
        "slice pitch {slice} is not a multiple of row pitch {}",
        layout.row
    );
    Ok(layout)
}

pub fn read(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    origin: Triple,
    host_origin: Triple,
    sides: Triple,
    row: u64,
    slice: u64,
    host_row: u64,
    host_slice: u64,
    host: Host,
    events: Synchronization,
) -> Result<()> {
    let enqueue = Enqueue::new(&queue, events)?.blocking(blocking);
    let part = part(&enqueue, &buffer, origin, sides, row, slice)?;
    // SAFETY: this is the box that the call describes.
    let host =
        unsafe { host.place(rectangle(host_origin, part.extent, host_row, host_slice)?, part.extent) }?;
    memory_flags::check_host_reads(part.memory)?;
    enqueue.submit(CL_COMMAND_READ_BUFFER_RECT, &mut transfer::read(enqueue.queue, part, host)?)
}

pub fn write(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    origin: Triple,
    host_origin: Triple,
    sides: Triple,
    row: u64,
    slice: u64,
    host_row: u64,
    host_slice: u64,
    host: Host,
    events: Synchronization,
) -> Result<()> {
    let enqueue = Enqueue::new(&queue, events)?.blocking(blocking);
    let part = part(&enqueue, &buffer, origin, sides, row, slice)?;
    // SAFETY: this is the box that the call describes.
    let host =
        unsafe { host.place(rectangle(host_origin, part.extent, host_row, host_slice)?, part.extent) }?;
    memory_flags::check_host_writes(part.memory)?;
    enqueue.submit(CL_COMMAND_WRITE_BUFFER_RECT, &mut transfer::write(enqueue.queue, part, host)?)
}

pub fn copy<S: Sink>(
    sink: S,
    from: Handle<Memory>,
    to: Handle<Memory>,
    source: Triple,
    target: Triple,
    sides: Triple,
    source_row: u64,
    source_slice: u64,
    target_row: u64,
    target_slice: u64,
    ending: S::Ending,
) -> Result<()> {
    let enqueue = sink.open(ending)?;
    let from = part(&enqueue, &from, source, sides, source_row, source_slice)?;
    let to = part(&enqueue, &to, target, sides, target_row, target_slice)?;
    let (a, b) = (from.root_layout(), to.root_layout());
    ensure!(
        !from.memory.is(to.memory) || a.row == b.row || a.slice == b.slice,
        CL_INVALID_VALUE,
        "a copy within one buffer has two sets of pitches"
    );
    ensure!(
        !(from.memory.shares_contents_with(to.memory) && a.overlaps(b, from.extent)),
        CL_MEM_COPY_OVERLAP,
        "the source and the destination overlap"
    );
    enqueue.submit(CL_COMMAND_COPY_BUFFER_RECT, &mut transfer::copy(enqueue.queue, from, to)?)
}
