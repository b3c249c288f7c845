//! Reading, writing, copying, filling and mapping images.

use kernel_interface::ImageShape;
use opencl_sys::*;

use super::enqueue::{Enqueue, Sink};
use super::image_info::image_of;
use super::rectangles::{Triple, pitched, region, triple};
use super::{Handle, Host, In, Out, Raw, Synchronization, buffer_commands, memory, memory_flags, required};
use crate::error::Result;
use crate::geometry::Pitched;
use crate::host_place::HostPlace;
use crate::objects::{Corner, Image, Memory, Part, Queue, transfer};

fn part<'a>(
    enqueue: &Enqueue,
    handle: &'a Handle<Memory>,
    origin: Triple,
    sides: Triple,
) -> Result<Part<'a>> {
    let memory = enqueue.memory(handle)?;
    let image = image_of(memory)?;
    ensure!(
        enqueue.queue.capabilities().images.is_some(),
        CL_INVALID_OPERATION,
        "the queue's device has no images"
    );
    let (level, mut origin) = level_and_origin(image, origin)?;
    let (mut size, room) = (region(sides)?, image.spec.size_at(level));
    // Inside the driver layers are always the third axis.
    if image.spec.shape == ImageShape::LineArray {
        origin.swap(1, 2);
        size.swap(1, 2);
    }
    let fits = |axis: usize| origin[axis].checked_add(size[axis]).is_some_and(|end| end <= room[axis]);
    ensure!(
        (0..3).all(fits),
        CL_INVALID_VALUE,
        "the region {size:?} at {origin:?} goes past the image's {room:?}"
    );
    let [x, y, z] = origin;
    Ok(Part { memory, corner: Corner::Texels([x, y, z, level]), extent: image.bytes_of(size) })
}

/// The level of a mipmapped image follows its last coordinate.
fn level_and_origin(image: &Image, given: Triple) -> Result<(u64, [u64; 3])> {
    let mut origin = triple(given, "origin")?;
    let level = match image.spec.shape {
        _ if image.spec.levels == 1 => 0,
        ImageShape::Line | ImageShape::LineBuffer => std::mem::take(&mut origin[1]),
        ImageShape::LineArray | ImageShape::Plane => std::mem::take(&mut origin[2]),
        // SAFETY: the origin has four numbers for these images.
        _ => required(unsafe { given.cast::<[usize; 4]>() }.read(), "origin")?[3] as u64,
    };
    ensure!(level < image.spec.levels, CL_INVALID_MIP_LEVEL, "the image has no level {level}");
    Ok((level, origin))
}

fn host_box(part: &Part, row: u64, slice: u64, host: Host) -> Result<HostPlace> {
    let has_slices = image_of(part.memory)?.has_slices();
    ensure!(has_slices || slice == 0, CL_INVALID_VALUE, "a slice pitch is given for an image without slices");
    // SAFETY: this is the box that the call describes.
    unsafe { host.place(pitched([0; 3], part.extent, row, slice)?, part.extent) }
}

pub fn read(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: bool,
    origin: Triple,
    sides: Triple,
    row: u64,
    slice: u64,
    host: Host,
    events: Synchronization,
) -> Result<()> {
    let enqueue = Enqueue::new(&queue, events)?.blocking(blocking);
    let part = part(&enqueue, &image, origin, sides)?;
    let host = host_box(&part, row, slice, host)?;
    memory_flags::check_host_reads(part.memory)?;
    enqueue.submit(CL_COMMAND_READ_IMAGE, &mut transfer::read(enqueue.queue, part, host)?)
}

pub fn write(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: bool,
    origin: Triple,
    sides: Triple,
    row: u64,
    slice: u64,
    host: Host,
    events: Synchronization,
) -> Result<()> {
    let enqueue = Enqueue::new(&queue, events)?.blocking(blocking);
    let part = part(&enqueue, &image, origin, sides)?;
    let host = host_box(&part, row, slice, host)?;
    memory_flags::check_host_writes(part.memory)?;
    enqueue.submit(CL_COMMAND_WRITE_IMAGE, &mut transfer::write(enqueue.queue, part, host)?)
}

pub fn copy<S: Sink>(
    sink: S,
    from: Handle<Memory>,
    to: Handle<Memory>,
    source: Triple,
    target: Triple,
    sides: Triple,
    ending: S::Ending,
) -> Result<()> {
    let enqueue = sink.open(ending)?;
    let format =
        |image| image_of(enqueue.memory(image)?).map(|image| (image.format.order, image.format.data_type));
    ensure!(
        format(&from)? == format(&to)?,
        CL_IMAGE_FORMAT_MISMATCH,
        "the two images have different formats"
    );
    let (from, to) = (part(&enqueue, &from, source, sides)?, part(&enqueue, &to, target, sides)?);
    check_apart(&from, &to)?;
    enqueue.submit(CL_COMMAND_COPY_IMAGE, &mut transfer::copy(enqueue.queue, from, to)?)
}

fn check_apart(a: &Part, b: &Part) -> Result<()> {
    let overlaps = a.memory.shares_contents_with(b.memory)
        && a.extent == b.extent
        && a.root_layout().overlaps(b.root_layout(), a.extent);
    ensure!(!overlaps, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    Ok(())
}

/// The packed bytes of a buffer that match `texels`.
fn matching<'a>(
    enqueue: &Enqueue,
    buffer: &'a Handle<Memory>,
    offset: u64,
    texels: &Part,
) -> Result<Part<'a>> {
    let extent = texels.extent;
    let memory = buffer_commands::range(enqueue, buffer, offset, extent.iter().product())?.memory;
    let is_own = texels.memory.parent.as_ref().is_some_and(|parent| parent.is(memory));
    ensure!(!is_own, CL_INVALID_MEM_OBJECT, "the image was made from this buffer");
    let bytes = Part { memory, corner: Corner::Bytes(Pitched::packed(offset, extent)), extent };
    check_apart(&bytes, texels).map(|()| bytes)
}

pub fn copy_to_buffer<S: Sink>(
    sink: S,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: Triple,
    sides: Triple,
    offset: u64,
    ending: S::Ending,
) -> Result<()> {
    let enqueue = sink.open(ending)?;
    let from = part(&enqueue, &image, origin, sides)?;
    let to = matching(&enqueue, &buffer, offset, &from)?;
    enqueue.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, &mut transfer::copy(enqueue.queue, from, to)?)
}

pub fn copy_from_buffer<S: Sink>(
    sink: S,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: u64,
    origin: Triple,
    sides: Triple,
    ending: S::Ending,
) -> Result<()> {
    let enqueue = sink.open(ending)?;
    let to = part(&enqueue, &image, origin, sides)?;
    let from = matching(&enqueue, &buffer, offset, &to)?;
    enqueue.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, &mut transfer::copy(enqueue.queue, from, to)?)
}

pub fn fill<S: Sink>(
    sink: S,
    image: Handle<Memory>,
    colour: In<u8>,
    origin: Triple,
    sides: Triple,
    ending: S::Ending,
) -> Result<()> {
    let enqueue = sink.open(ending)?;
    let part = part(&enqueue, &image, origin, sides)?;
    let format = image_of(part.memory)?.format;
    let colour = if format.order == CL_DEPTH {
        // SAFETY: the image's format says what the colour is.
        unsafe { colour.cast::<u32>() }.read().map(|depth| [depth; 4])
    } else {
        // SAFETY: the image's format says what the colour is.
        unsafe { colour.cast() }.read()
    };
    let texel = format.pack(required(colour, "fill_color")?);
    enqueue.submit(CL_COMMAND_FILL_IMAGE, &mut transfer::fill(enqueue.queue, part, texel)?)
}

pub fn map(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: bool,
    flags: u64,
    origin: Triple,
    sides: Triple,
    row: Out<usize>,
    slice: Out<usize>,
    events: Synchronization,
) -> Result<Raw> {
    let enqueue = Enqueue::new(&queue, events)?.blocking(blocking);
    let part = part(&enqueue, &image, origin, sides)?;
    let has_slices = image_of(part.memory)?.has_slices();
    ensure!(!row.is_null(), CL_INVALID_VALUE, "image_row_pitch is NULL");
    ensure!(
        !has_slices || !slice.is_null(),
        CL_INVALID_VALUE,
        "image_slice_pitch is NULL for an image with slices"
    );
    let layout = memory::map(&enqueue, CL_COMMAND_MAP_IMAGE, part, flags)?;
    row.set(layout.row as usize);
    slice.set(if has_slices { layout.slice as usize } else { 0 });
    Ok(layout.offset as Raw)
}
