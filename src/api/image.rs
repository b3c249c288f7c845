//! Making images.

use kernel_interface::{ImageAccess, ImageShape};
use opencl_sys::*;

use super::FromC;
use super::sharing_properties::{Properties, close_imported};
use super::{Handle, Host, In, Raw, external_memory, memory_flags, rectangles};
use crate::error::Result;
use crate::geometry::Pitched;
use crate::objects::{Context, Image, ImageFormat, ImageLimits, Memory, MemoryHandle, Object, Origin};

/// The parts of a `cl_image_desc` that apply to its type.
struct Description {
    shape: ImageShape,
    size: [u64; 3],
    levels: u64,
    row: u64,
    slice: u64,
    parent: Handle<Memory>,
}

pub fn create(
    context: Handle<Context>,
    flags: u64,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Host,
) -> Result<Raw> {
    make(context, Ok(Properties::default()), flags, format, describe(description), host)
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: u64,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Host,
) -> Result<Raw> {
    make(context, Properties::read(properties), flags, format, describe(description), host)
}

pub fn create_2d(
    context: Handle<Context>,
    flags: u64,
    format: In<cl_image_format>,
    width: u64,
    height: u64,
    row: u64,
    host: Host,
) -> Result<Raw> {
    make_the_old_way(context, flags, format, ImageShape::Plane, [width, height, 1], [row, 0], host)
}

pub fn create_3d(
    context: Handle<Context>,
    flags: u64,
    format: In<cl_image_format>,
    width: u64,
    height: u64,
    depth: u64,
    row: u64,
    slice: u64,
    host: Host,
) -> Result<Raw> {
    // This call wants more than one slice.
    make_the_old_way(
        context,
        flags,
        format,
        ImageShape::Volume,
        [width, height, if depth > 1 { depth } else { 0 }],
        [row, slice],
        host,
    )
}

/// OpenCL 1.1's calls have no descriptor to blame.
fn make_the_old_way(
    context: Handle<Context>,
    flags: u64,
    format: In<cl_image_format>,
    shape: ImageShape,
    size: [u64; 3],
    [row, slice]: [u64; 2],
    host: Host,
) -> Result<Raw> {
    let description = Description { shape, size, levels: 1, row, slice, parent: Handle::NULL };
    make(context, Ok(Properties::default()), flags, format, Ok(description), host).map_err(
        |error| match error.code() {
            CL_INVALID_IMAGE_DESCRIPTOR => error!(CL_INVALID_IMAGE_SIZE, "{}", error.cause()),
            _ => error,
        },
    )
}

fn describe(description: In<cl_image_desc>) -> Result<Description> {
    let given =
        description.read().ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is NULL"))?;
    let shape = Image::shape_of(given.image_type).ok_or_else(|| {
        error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_type {:#x} is unknown", given.image_type)
    })?;
    ensure!(given.num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR, "num_samples must be 0");
    let (height, depth, slice) = match shape {
        ImageShape::Line | ImageShape::LineBuffer => (1, 1, 0),
        ImageShape::LineArray => (1, given.image_array_size, given.image_slice_pitch),
        ImageShape::Plane => (given.image_height, 1, 0),
        ImageShape::PlaneArray => (given.image_height, given.image_array_size, given.image_slice_pitch),
        ImageShape::Volume => (given.image_height, given.image_depth, given.image_slice_pitch),
    };
    let size = [given.image_width, height, depth].map(|side| side as u64);
    Ok(Description {
        shape,
        size,
        levels: given.num_mip_levels.max(1).into(),
        row: given.image_row_pitch as u64,
        slice: slice as u64,
        // SAFETY: the application gave this handle, or keeps its object alive, for this call.
        parent: unsafe { Handle::from_c(given.buffer) },
    })
}

/// The accesses that kernels may ask of an image with these flags.
pub(super) fn accesses(flags: u64) -> &'static [ImageAccess] {
    match flags {
        _ if flags & CL_MEM_KERNEL_READ_AND_WRITE != 0 => &[ImageAccess::ReadWrite],
        _ if flags & CL_MEM_READ_ONLY != 0 => &[ImageAccess::ReadOnly],
        _ if flags & CL_MEM_WRITE_ONLY != 0 => &[ImageAccess::WriteOnly],
        _ => &[ImageAccess::ReadOnly, ImageAccess::WriteOnly],
    }
}

pub(super) fn fits(limits: &ImageLimits, shape: ImageShape, size: [u64; 3]) -> bool {
    let most = match shape {
        ImageShape::LineBuffer => [limits.buffer_texels, 1, 1],
        ImageShape::Volume => [limits.volume; 3],
        _ => [limits.plane, limits.plane, limits.layers],
    };
    size.iter().zip(most).all(|(&side, most)| side <= most)
}

fn make(
    context: Handle<Context>,
    properties: Result<Properties>,
    flags: u64,
    format: In<cl_image_format>,
    description: Result<Description>,
    host: Host,
) -> Result<Raw> {
    let context = context.get()?;
    let limits = || context.capabilities().filter_map(|device| device.images);
    ensure!(limits().count() > 0, CL_INVALID_OPERATION, "no device of the context has images");
    let mut properties = properties?;
    let import = external_memory::import(context, &mut properties, flags, host.address() != 0)?;
    properties.refuse_the_rest()?;
    // Programs pass this flag of the format query here too.
    memory_flags::check(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let (order, data_type) =
        format.read().map(|f| (f.image_channel_order, f.image_channel_data_type)).unwrap_or_default();
    ensure!(
        ImageFormat::is_defined(order, data_type),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
        "image_format is NULL, or its order {order:#x} and type {data_type:#x} do not go together"
    );
    let description @ Description { shape, size, .. } = description?;
    ensure!(!size.contains(&0), CL_INVALID_IMAGE_DESCRIPTOR, "the image's size {size:?} has a side of 0");
    ensure!(
        limits().all(|limits| fits(&limits, shape, size)),
        CL_INVALID_IMAGE_SIZE,
        "the size {size:?} is past the device's limits"
    );
    let takes_host = memory_flags::takes_host_pointer(flags, host)?;

    let parent = parent_of(&description, context)?;
    if let Some(import) = &import {
        let is_flat = import.handle == MemoryHandle::Opaque || shape == ImageShape::Plane;
        ensure!(
            parent.is_none() && is_flat,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "external memory takes no mem_object, and a dma-buf holds only a 2D image"
        );
    }
    let flags = match parent {
        Some(parent) => memory_flags::inherit(flags & !CL_MEM_KERNEL_READ_AND_WRITE, parent)?,
        None if flags == 0 => CL_MEM_READ_WRITE,
        None => flags,
    };
    let format = supported_format(context, (order, data_type), shape, flags)?;
    let layout = match parent.and_then(|parent| parent.image.as_ref()) {
        Some(viewed) => {
            ensure!(
                viewed.spec.shape == shape && viewed.spec.size == size && viewed.spec.levels == 1,
                CL_INVALID_IMAGE_DESCRIPTOR,
                "the image differs in shape from mem_object"
            );
            ensure!(
                viewed.format.has_layout_of(&format),
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "the format is not compatible with that of mem_object"
            );
            viewed.layout
        }
        None => layout_of(&description, &format, takes_host || parent.is_some() || import.is_some())?,
    };
    let image = Image::new(format, shape, (size, description.levels), layout, context.devices.len());
    if description.levels > 1 {
        check_levels(context, &image, takes_host || parent.is_some() || import.is_some())?;
    }
    let most = context.max_buffer_bytes();
    ensure!(
        image.packed_bytes() <= most,
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        "the image takes more than {most} bytes"
    );
    let bytes = (layout.slice * size[2]).max(image.packed_bytes());
    if let Some(import) = import {
        let room = external_memory::room(&import).unwrap_or(bytes);
        ensure!(
            bytes <= room,
            CL_INVALID_IMAGE_SIZE,
            "the image takes {bytes} bytes, and the dma-buf has {room}"
        );
        let origin = import.origin(context, bytes, Some(&image))?;
        let memory = Memory::create(context, flags, &properties.words, bytes, Some(image), origin)?;
        close_imported(import.fd);
        return Ok(memory.retain());
    }
    let origin = match parent {
        Some(parent) => {
            ensure!(
                bytes <= parent.size,
                CL_INVALID_IMAGE_SIZE,
                "the image takes {bytes} bytes, and mem_object has {}",
                parent.size
            );
            context.capabilities().try_for_each(|device| parent.check_alignment(device))?;
            Origin::Within(parent.share(), 0)
        }
        // SAFETY: this is the box that the call describes.
        None => Origin::Fresh(
            takes_host
                .then(|| unsafe { host.place(layout, [size[0] * format.texel_bytes, size[1], size[2]]) })
                .transpose()?,
        ),
    };
    Ok(Memory::create(context, flags, &properties.words, bytes, Some(image), origin)?.retain())
}

fn check_levels(context: &Context, image: &Image, has_source: bool) -> Result<()> {
    let (levels, most) = (image.spec.levels, image.spec.most_levels());
    ensure!(
        context.capabilities().all(|device| device.has("cl_khr_mipmap_image")),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "num_mip_levels is {levels}, and a device of the context has no mipmaps"
    );
    ensure!(
        !has_source && image.format.order != CL_DEPTH,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "a mipmapped image takes no host_ptr, mem_object or external memory, and is no depth image"
    );
    ensure!(levels <= most, CL_INVALID_IMAGE_DESCRIPTOR, "an image of this size has at most {most} levels");
    Ok(())
}

/// An image whose flags allow more than its format does is refused at the launch that needs it.
pub(super) fn supported_format(
    context: &Context,
    (order, data_type): (u32, u32),
    shape: ImageShape,
    flags: u64,
) -> Result<ImageFormat> {
    let works = |format: &ImageFormat| {
        context.devices.iter().all(|device| {
            accesses(flags).iter().any(|&access| {
                format.works_on(device.adapter, shape, access, device.capabilities.leaves_filtering_to_vulkan)
            })
        })
    };
    ImageFormat::find(order, data_type).filter(works).ok_or_else(|| {
        error!(
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "the device has no images of order {order:#x} and type {data_type:#x} with flags {flags:#x}"
        )
    })
}

fn parent_of<'a>(
    description: &'a Description,
    context: &Object<Context>,
) -> Result<Option<&'a Object<Memory>>> {
    let parent = description.parent.find().filter(|parent| parent.context.is(context));
    let is_allowed = match (description.shape, parent) {
        (ImageShape::LineBuffer, parent) => parent.is_some_and(|parent| parent.image.is_none()),
        (ImageShape::Plane, Some(_)) => true,
        _ => description.parent.is_null(),
    };
    ensure!(
        is_allowed,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "mem_object is missing, or is not one that this type of image can be made from"
    );
    Ok(parent)
}

fn layout_of(
    &Description { size, row, slice, .. }: &Description,
    format: &ImageFormat,
    has_source: bool,
) -> Result<Pitched> {
    ensure!(
        has_source || row | slice == 0,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "pitches are given without host_ptr or mem_object"
    );
    let layout = rectangles::pitched([0; 3], [size[0] * format.texel_bytes, size[1], size[2]], row, slice)
        .map_err(|error| error!(CL_INVALID_IMAGE_DESCRIPTOR, "{}", error.cause()))?;
    let is_whole = layout.row.is_multiple_of(format.texel_bytes) && layout.slice.is_multiple_of(layout.row);
    ensure!(
        is_whole,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "the pitches {row} and {slice} are not whole texels and whole rows"
    );
    Ok(layout)
}
