//! Asking about kernels, their arguments, their groups and their sub-groups.

use kernel_interface::{ArgumentKind, ImageAccess};
use opencl_sys::*;

use super::{Handle, In, Info, unknown_query};
use crate::error::Result;
use crate::objects::{Capabilities, Device, Kernel};

pub fn info(kernel: Handle<Kernel>, name: u32) -> Result<Info> {
    let kernel = kernel.get()?;
    let interface = kernel.interface();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => interface.name.as_str().into(),
        CL_KERNEL_NUM_ARGS => (interface.arguments.len() as u32).into(),
        CL_KERNEL_REFERENCE_COUNT => kernel.references().into(),
        CL_KERNEL_CONTEXT => kernel.program.context.handle().into(),
        CL_KERNEL_PROGRAM => kernel.program.handle().into(),
        CL_KERNEL_ATTRIBUTES => interface.attributes.as_str().into(),
        _ => return Err(unknown_query(name)),
    })
}

pub fn argument(kernel: Handle<Kernel>, index: u32, name: u32) -> Result<Info> {
    let arguments = &kernel.get()?.interface().arguments;
    let argument = arguments.get(index as usize).ok_or_else(|| {
        error!(CL_INVALID_ARG_INDEX, "arg_index is {index}, but the kernel has {} arguments", arguments.len())
    })?;
    let (qualifiers, only_if) =
        (argument.qualifiers, |has: bool, bit: u32| if has { u64::from(bit) } else { 0 });
    Ok(match name {
        CL_KERNEL_ARG_NAME => argument.name.as_str().into(),
        CL_KERNEL_ARG_TYPE_NAME => argument.type_name.as_str().into(),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => match argument.kind {
            ArgumentKind::Global { .. } | ArgumentKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ArgumentKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ArgumentKind::Value { .. } | ArgumentKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }
        .into(),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => match argument.kind {
            ArgumentKind::Image { access: ImageAccess::ReadOnly, .. } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ArgumentKind::Image { access: ImageAccess::WriteOnly, .. } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ArgumentKind::Image { access: ImageAccess::ReadWrite, .. } => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }
        .into(),
        CL_KERNEL_ARG_TYPE_QUALIFIER => (only_if(qualifiers.is_const, CL_KERNEL_ARG_TYPE_CONST)
            | only_if(qualifiers.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
            | only_if(qualifiers.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE))
        .into(),
        _ => return Err(unknown_query(name)),
    })
}

/// The device may be left out when the kernel has only one.
fn device_of(kernel: &Kernel, device: Handle<Device>) -> Result<(usize, &Capabilities)> {
    let program = &kernel.program;
    let index = match program.devices[..] {
        [only] if device.is_null() => only,
        _ => program.context.index_of(device.get()?)?,
    };
    ensure!(kernel.code(index).is_ok(), CL_INVALID_DEVICE, "the kernel is not built for this device");
    Ok((index, &program.context.devices[index].capabilities))
}

fn max_group_size(required: Option<[u32; 3]>, device: &Capabilities) -> u64 {
    required
        .map_or(u64::MAX, |size| size.iter().fold(1, |items: u64, &side| items.saturating_mul(side.into())))
        .min(device.max_group_size.into())
}

pub fn work_group(kernel: Handle<Kernel>, device: Handle<Device>, name: u32) -> Result<Info> {
    let kernel = kernel.get()?;
    let (index, device) = device_of(kernel, device)?;
    let code = kernel.code(index)?;
    let required = code.interface().required_local_size;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Info::size(max_group_size(required, device)),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Info::sizes(&required.unwrap_or_default().map(u64::from)),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::size(device.simd_width),
        CL_KERNEL_LOCAL_MEM_SIZE => code.local_bytes(&kernel.arguments()).into(),
        // Vulkan does not tell.
        CL_KERNEL_SPILL_MEM_SIZE_INTEL if device.has("cl_intel_required_subgroup_size") => 0u64.into(),
        CL_KERNEL_PRIVATE_MEM_SIZE => u64::from(code.interface().private_bytes).into(),
        _ => return Err(unknown_query(name)),
    })
}

pub fn sub_group(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: u32,
    input_size: usize,
    input: In<usize>,
) -> Result<Info> {
    let kernel = kernel.get()?;
    let (index, device) = device_of(kernel, device)?;
    let size = u64::from(
        device
            .sub_group_size()
            .ok_or_else(|| error!(CL_INVALID_OPERATION, "the device has no sub-groups"))?,
    );
    let interface = kernel.code(index)?.interface();
    let (required, size) = (interface.required_local_size, interface.sub_group_size.map_or(size, u64::from));
    let product = |most: usize| {
        let count = input_size / size_of::<usize>();
        let is_whole = input_size.is_multiple_of(size_of::<usize>()) && (1..=most).contains(&count);
        // SAFETY: the count is the one that the call gives for this pointer.
        let values = unsafe { input.slice(count) }.filter(|_| is_whole).ok_or_else(|| {
            error!(CL_INVALID_VALUE, "input_value is NULL, or is not from 1 to {most} sizes")
        })?;
        Ok(values.iter().fold(1, |items: u64, &side| items.saturating_mul(side as u64)))
    };
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => Info::size(product(3).map(|_| size)?),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Info::size(product(3)?.div_ceil(size)),
        CL_KERNEL_MAX_NUM_SUB_GROUPS => Info::size(max_group_size(required, device).div_ceil(size)),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            Info::size(if interface.requires_sub_group_size { size } else { 0 })
        }
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Info::size(0u32),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let count = product(1)?;
            let local =
                required.map_or([count.saturating_mul(size), 1, 1], |required| required.map(u64::from));
            let is_possible = count > 0
                && local[0] <= device.max_local_size[0].into()
                && local.iter().product::<u64>().div_ceil(size) == count;
            Info::LocalSize(if is_possible { local.map(|side| side as usize) } else { [0; 3] })
        }
        _ => return Err(unknown_query(name)),
    })
}
