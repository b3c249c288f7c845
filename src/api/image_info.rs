//! Asking about images and image formats.

use kernel_interface::{ImageAccess, ImageShape};
use opencl_sys::*;

use super::{Handle, Info, Out, image, memory_flags, unknown_query};
use crate::error::Result;
use crate::objects::{Context, Device, Image, ImageFormat, Memory};

pub(super) fn image_of(memory: &Memory) -> Result<&Image> {
    memory
        .image
        .as_deref()
        .ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "a buffer is given where an image is needed"))
}

fn offers(device: &Device, format: &ImageFormat, shape: ImageShape, access: ImageAccess) -> bool {
    let has = |name| device.capabilities.has(name);
    device.capabilities.images.is_some()
        && (access != ImageAccess::ReadWrite || has("__opencl_c_read_write_images"))
        && (access == ImageAccess::ReadOnly || shape != ImageShape::Volume || has("cl_khr_3d_image_writes"))
        && (format.order != CL_DEPTH || has("cl_khr_depth_images"))
        && format.works_on(device.adapter, shape, access, device.capabilities.leaves_filtering_to_vulkan)
}

pub fn formats(
    context: Handle<Context>,
    flags: u64,
    object_type: u32,
    room: u32,
    formats: Out<[u32; 2]>,
    count: Out<u32>,
) -> Result<()> {
    let context = context.get()?;
    memory_flags::check(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let shape = Image::shape_of(object_type)
        .ok_or_else(|| error!(CL_INVALID_VALUE, "image_type {object_type:#x} is unknown"))?;
    ensure!(
        room > 0 || formats.is_null(),
        CL_INVALID_VALUE,
        "num_entries is 0 but image_formats is not NULL"
    );
    let is_offered = |format: &ImageFormat| {
        context
            .devices
            .iter()
            .all(|device| image::accesses(flags).iter().all(|&access| offers(device, format, shape, access)))
    };
    let offered: Vec<_> =
        ImageFormat::all().filter(is_offered).map(|format| [format.order, format.data_type]).collect();
    // SAFETY: the room is the one that the call gives for this pointer.
    unsafe { formats.answer(room, count, &offered) };
    Ok(())
}

pub fn info(memory: Handle<Memory>, name: u32) -> Result<Info> {
    use ImageShape::{LineArray, Plane, PlaneArray, Volume};
    let memory = memory.get()?;
    let image = image_of(memory)?;
    let ([width, height, slices], shape) = (image.spec.size, image.spec.shape);
    let only_if = |applies: bool, value: u64| Info::size(if applies { value } else { 0 });
    Ok(match name {
        CL_IMAGE_FORMAT => Info::list(&[image.format.order, image.format.data_type]),
        CL_IMAGE_ELEMENT_SIZE => Info::size(image.format.texel_bytes),
        CL_IMAGE_ROW_PITCH => Info::size(image.layout.row),
        CL_IMAGE_SLICE_PITCH => only_if(image.has_slices(), image.layout.slice),
        CL_IMAGE_WIDTH => Info::size(width),
        CL_IMAGE_HEIGHT => only_if(matches!(shape, Plane | PlaneArray | Volume), height),
        CL_IMAGE_DEPTH => only_if(shape == Volume, slices),
        CL_IMAGE_ARRAY_SIZE => only_if(matches!(shape, LineArray | PlaneArray), slices),
        CL_IMAGE_BUFFER => {
            memory.parent.as_ref().map_or(std::ptr::null_mut(), |parent| parent.handle()).into()
        }
        CL_IMAGE_NUM_MIP_LEVELS => if image.spec.levels > 1 { image.spec.levels as u32 } else { 0 }.into(),
        CL_IMAGE_NUM_SAMPLES => 0u32.into(),
        _ => return Err(unknown_query(name)),
    })
}
