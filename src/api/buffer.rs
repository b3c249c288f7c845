//! Making buffers and sub-buffers.

use opencl_sys::*;

use super::sharing_properties::{Properties, close_imported};
use super::{Handle, Host, In, Raw, external_memory, memory_flags, required};
use crate::error::Result;
use crate::geometry::Pitched;
use crate::objects::{Context, Memory, Origin};

const CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT: u64 = 0x5000;

pub fn create(context: Handle<Context>, flags: u64, size: u64, host: Host) -> Result<Raw> {
    make(context, Ok(Properties::default()), flags, size, host)
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: u64,
    size: u64,
    host: Host,
) -> Result<Raw> {
    make(context, Properties::read(properties), flags, size, host)
}

fn make(
    context: Handle<Context>,
    properties: Result<Properties>,
    flags: u64,
    size: u64,
    host: Host,
) -> Result<Raw> {
    let (context, mut properties) = (context.get()?, properties?);
    check_size(size, context.max_buffer_bytes())?;
    let import = external_memory::import(context, &mut properties, flags, host.address() != 0)?;
    let is_addressed = wants_address(context, &mut properties)?;
    memory_flags::check(flags)?;
    // SAFETY: this is the box that the call describes.
    let initial = memory_flags::takes_host_pointer(flags, host)?
        .then(|| unsafe { host.place(Pitched::packed(0, [size, 1, 1]), [size, 1, 1]) })
        .transpose()?;
    let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
    let used = initial.filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
    if let Some(import) = import {
        check_size(size, external_memory::room(&import).unwrap_or(size))?;
        let memory = Memory::create(
            context,
            flags,
            &properties.words,
            size,
            None,
            import.origin(context, size, None)?,
        )?;
        close_imported(import.fd);
        return Ok(memory.retain());
    }
    let origin = match used.and_then(|used| Some((context.addresses.find_svm(host.address())?, used))) {
        Some((shared, used)) => check_size(size, shared.room()).map(|()| Origin::Svm(shared, used))?,
        None if is_addressed => Origin::Addressed(initial),
        None => Origin::Fresh(initial),
    };
    Ok(Memory::create(context, flags, &properties.words, size, None, origin)?.retain())
}

pub(super) fn check_size(size: u64, most: u64) -> Result<()> {
    ensure!(
        (1..=most).contains(&size),
        CL_INVALID_BUFFER_SIZE,
        "size is {size}, but must be from 1 to {most}"
    );
    Ok(())
}

pub(super) fn check_device_addresses(context: &Context) -> Result<()> {
    ensure!(
        context.has("cl_ext_buffer_device_address"),
        CL_INVALID_OPERATION,
        "no device of the context has cl_ext_buffer_device_address"
    );
    Ok(())
}

/// The one property that a buffer of the device's own memory can have.
fn wants_address(context: &Context, properties: &mut Properties) -> Result<bool> {
    let given = properties.take(CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT);
    properties.refuse_the_rest()?;
    let Some(value) = given.map(|values| values[0]) else { return Ok(false) };
    ensure!(value <= 1, CL_INVALID_PROPERTY, "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT is {value}, not a cl_bool");
    check_device_addresses(context).map(|()| value == 1)
}

pub(super) fn has_address(memory: &Memory) -> bool {
    memory.image.is_none() && memory.root().properties.starts_with(&[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1])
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
