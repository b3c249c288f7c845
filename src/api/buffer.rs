//! Making buffers and sub-buffers.

use opencl_sys::*;

use super::{Raw, memory_flags, required};
use crate::error::Result;
use crate::ffi::{Handle, Host, In};
use crate::objects::{Context, Memory, Origin};
use crate::schedule::Pitched;

pub fn create(context: Handle<Context>, flags: u64, size: u64, host: Host) -> Result<Raw> {
    make(context, &[], flags, size, host)
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: u64,
    size: u64,
    host: Host,
) -> Result<Raw> {
    make(context, properties.properties(), flags, size, host)
}

fn make(context: Handle<Context>, properties: &[u64], flags: u64, size: u64, host: Host) -> Result<Raw> {
    let context = context.get()?;
    memory_flags::check_no_properties(properties)?;
    memory_flags::check(flags)?;
    let most = context.capabilities().map(|device| device.max_buffer_bytes).min().unwrap_or(0);
    ensure!(
        (1..=most).contains(&size),
        CL_INVALID_BUFFER_SIZE,
        "size is {size}, but a buffer holds from 1 to {most} bytes"
    );
    let initial = memory_flags::takes_host_pointer(flags, host)?
        .then(|| host.place(Pitched::packed(0, [size, 1, 1])))
        .transpose()?;
    let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
    Ok(Memory::create(context, flags, properties, size, None, Origin::Fresh(initial))?.retain())
}

pub fn create_part(buffer: Handle<Memory>, flags: u64, kind: u32, region: In<[usize; 2]>) -> Result<Raw> {
    let buffer = buffer.get()?;
    ensure!(
        buffer.image.is_none() && buffer.parent.is_none(),
        CL_INVALID_MEM_OBJECT,
        "the parent is an image or itself a sub-buffer"
    );
    let flags = memory_flags::inherit(flags, buffer)?;
    ensure!(
        kind == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "buffer_create_type {kind:#x} is unknown"
    );
    let [origin, size] = required(region.read(), "buffer_create_info")?.map(|bytes| bytes as u64);
    ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the region's size is 0");
    check_range(buffer, origin, size)?;
    let alignment = buffer.context.capabilities().map(|device| device.buffer_alignment).min().unwrap_or(1);
    ensure!(
        origin.is_multiple_of(alignment),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "origin {origin} is not a multiple of {alignment}"
    );
    Ok(Memory::create(&buffer.context, flags, &[], size, None, Origin::Within(buffer.share(), origin))?
        .retain())
}

pub(super) fn check_range(buffer: &Memory, offset: u64, size: u64) -> Result<()> {
    let fits = offset.checked_add(size).is_some_and(|end| end <= buffer.size);
    ensure!(
        fits,
        CL_INVALID_VALUE,
        "{size} bytes at offset {offset} go past the buffer's {} bytes",
        buffer.size
    );
    Ok(())
}
