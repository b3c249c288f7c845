//! Making kernels and setting their arguments.

use std::sync::Arc;

use kernel_interface::{ArgumentKind, ImageAccess};
use opencl_sys::*;
use smallvec::SmallVec;

use super::{Handle, Host, In, Out, Raw, buffer, program, required};
use crate::error::Result;
use crate::objects::Kind;
use crate::objects::{Arguments, Kernel, Memory, Object, Program, Sampler, Value};

pub fn create(program: Handle<Program>, name: In<u8>) -> Result<Raw> {
    Ok(Object::new(Kernel::new(program.get()?, required(name.text(), "kernel_name")?)?).retain())
}

pub fn create_all(program: Handle<Program>, room: u32, kernels: Out<Raw>, count: Out<u32>) -> Result<()> {
    let program = program.get()?;
    let executable = program::executable(program)?;
    // Kernels that differ between devices are left out.
    let made: Vec<_> =
        executable.public_kernels().flat_map(|kernel| Kernel::new(program, kernel.name.as_bytes())).collect();
    ensure!(
        kernels.is_null() || room as usize >= made.len(),
        CL_INVALID_VALUE,
        "num_kernels is {room}, but the program has {}",
        made.len()
    );
    count.set(made.len() as u32);
    if !kernels.is_null() {
        // SAFETY: the call promises room for these.
        unsafe {
            kernels.fill(&made.into_iter().map(|kernel| Object::new(kernel).retain()).collect::<Vec<_>>())
        };
    }
    Ok(())
}

pub fn clone(kernel: Handle<Kernel>) -> Result<Raw> {
    Ok(Object::new(Kernel::clone(kernel.get()?)).retain())
}

pub fn set_argument(kernel: Handle<Kernel>, index: u32, size: usize, value: In<u8>) -> Result<()> {
    set(kernel, index, |kernel| argument(kernel, index, size, value))
}

pub fn set_svm_pointer(kernel: Handle<Kernel>, index: u32, pointer: Host) -> Result<()> {
    set(kernel, index, |kernel| svm_argument(kernel, index, pointer.address()))
}

pub fn set_device_pointer(kernel: Handle<Kernel>, index: u32, address: u64) -> Result<()> {
    set(kernel, index, |kernel| {
        buffer::check_device_addresses(&kernel.program.context)?;
        for_parameter(kernel, index, |kind| {
            ensure!(
                matches!(kind, ArgumentKind::Global { .. }),
                CL_INVALID_ARG_INDEX,
                "it is not a global pointer"
            );
            Ok(Value::Address(address))
        })
    })
}

fn set(kernel: Handle<Kernel>, index: u32, value: impl FnOnce(&Kernel) -> Result<Value>) -> Result<()> {
    let kernel = kernel.get()?;
    let value = value(kernel)?;
    kernel.change_arguments(|arguments| arguments.values[index as usize] = value);
    Ok(())
}

pub(super) fn argument(kernel: &Kernel, index: u32, size: usize, value: In<u8>) -> Result<Value> {
    for_parameter(kernel, index, |kind| argument_value(kernel, kind, size, value))
}

pub(super) fn svm_argument(kernel: &Kernel, index: u32, address: u64) -> Result<Value> {
    check_svm(kernel)?;
    for_parameter(kernel, index, |kind| {
        let is_pointer = matches!(kind, ArgumentKind::Global { .. } | ArgumentKind::Constant);
        ensure!(is_pointer, CL_INVALID_ARG_VALUE, "it is not a global or constant pointer");
        Ok(Value::Address(address))
    })
}

fn for_parameter(
    kernel: &Kernel,
    index: u32,
    value: impl FnOnce(ArgumentKind) -> Result<Value>,
) -> Result<Value> {
    let interface = kernel.interface();
    let Some(parameter) = interface.arguments.get(index as usize) else {
        bail!(
            CL_INVALID_ARG_INDEX,
            "arg_index is {index}, but kernel {} has {} arguments",
            interface.name,
            interface.arguments.len()
        );
    };
    value(parameter.kind).map_err(|error| {
        error.about(format_args!("argument {index} ({}) of kernel {}", parameter.name, interface.name))
    })
}

fn check_svm(kernel: &Kernel) -> Result<()> {
    let has_svm = kernel.program.context.svm_capabilities() != 0;
    ensure!(has_svm, CL_INVALID_OPERATION, "no device of the context has shared virtual memory");
    Ok(())
}

pub fn set_information(kernel: Handle<Kernel>, name: u32, size: usize, value: In<u8>) -> Result<()> {
    let kernel = kernel.get()?;
    kernel.change_arguments(|arguments| apply_information(kernel, arguments, name, size, value))
}

pub(super) fn apply_information(
    kernel: &Kernel,
    arguments: &mut Arguments,
    name: u32,
    size: usize,
    value: In<u8>,
) -> Result<()> {
    let addresses = || {
        ensure!(
            size.is_multiple_of(8),
            CL_INVALID_VALUE,
            "param_value_size {size} is not a whole number of pointers"
        );
        if size == 0 {
            Ok(Vec::new())
        } else {
            // SAFETY: the count is the one that the call gives for this pointer.
            required(unsafe { value.cast().slice(size / 8).map(<[u64]>::to_vec) }, "param_value")
        }
    };
    let truth = || {
        ensure!(size == 4, CL_INVALID_VALUE, "param_value_size {size} is not that of a cl_bool");
        // SAFETY: the size was checked against the type.
        Ok(required(unsafe { value.cast::<u32>() }.read(), "param_value")? != 0)
    };
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => {
            arguments.svm_pointers = check_svm(kernel).and_then(|()| addresses())?
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            arguments.device_pointers =
                buffer::check_device_addresses(&kernel.program.context).and_then(|()| addresses())?
        }
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            arguments.usm_pointers = check_svm(kernel).and_then(|()| addresses())?
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL => {
            arguments.reaches_device_allocations = check_svm(kernel).and_then(|()| truth())?
        }
        // These lie in the host's memory, where a kernel can always reach them.
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            let has_them = kernel.program.context.svm_capabilities() & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0;
            ensure!(
                has_them,
                CL_INVALID_OPERATION,
                "no device of the context has host or shared allocations"
            );
            truth()?;
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure!(!truth()?, CL_INVALID_OPERATION, "no device shares the host's own allocations");
        }
        _ => bail!(CL_INVALID_VALUE, "param_name {name:#x} is unknown"),
    }
    Ok(())
}

fn handle<T: Kind>(size: usize, value: In<u8>) -> Result<Option<Handle<T>>> {
    ensure!(size == size_of::<Raw>(), CL_INVALID_ARG_SIZE, "arg_size is {size}, not the size of a handle");
    // SAFETY: the size was checked against the type.
    Ok(unsafe { value.cast() }.read())
}

fn argument_value(kernel: &Kernel, kind: ArgumentKind, size: usize, value: In<u8>) -> Result<Value> {
    let context = &kernel.program.context;
    let null = || error!(CL_INVALID_ARG_VALUE, "arg_value is NULL");
    let keep = |memory: &Object<Memory>| {
        ensure!(
            memory.context.is(context),
            CL_INVALID_MEM_OBJECT,
            "the memory object belongs to another context"
        );
        Ok(Value::Memory(Arc::downgrade(&memory.share())))
    };
    match kind {
        ArgumentKind::Value { bytes } => {
            ensure!(!value.is_null(), CL_INVALID_ARG_VALUE, "arg_value is NULL");
            ensure!(
                size == bytes as usize,
                CL_INVALID_ARG_SIZE,
                "arg_size is {size}, but the type takes {bytes} bytes"
            );
            // SAFETY: the count is the one that the call gives for this pointer.
            Ok(Value::Bytes(SmallVec::from_slice(unsafe { value.slice(size) }.ok_or_else(null)?)))
        }
        ArgumentKind::Local => {
            ensure!(value.is_null(), CL_INVALID_ARG_VALUE, "arg_value must be NULL for local memory");
            let may_be_empty =
                || context.capabilities().any(|device| device.target.language.minor_version() > 0);
            ensure!(
                size > 0 || may_be_empty(),
                CL_INVALID_ARG_SIZE,
                "arg_size is 0 for local memory, which needs OpenCL 3.1"
            );
            Ok(Value::Local(size as u64))
        }
        ArgumentKind::Global { .. } | ArgumentKind::Constant => {
            let Some(buffer) = handle::<Memory>(size, value)?.filter(|buffer| !buffer.is_null()) else {
                return Ok(Value::Null);
            };
            let buffer = buffer.get()?;
            ensure!(buffer.image.is_none(), CL_INVALID_MEM_OBJECT, "an image is given for a pointer");
            keep(buffer)
        }
        ArgumentKind::Image { shape, access } => {
            let image = handle::<Memory>(size, value)?.ok_or_else(null)?;
            let image = image.get()?;
            ensure!(
                image.image.as_ref().is_some_and(|image| image.spec.shape == shape),
                CL_INVALID_MEM_OBJECT,
                "the object is not an image of the parameter's type"
            );
            let forbidding = match access {
                ImageAccess::ReadOnly => CL_MEM_WRITE_ONLY,
                ImageAccess::WriteOnly => CL_MEM_READ_ONLY,
                ImageAccess::ReadWrite => CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY,
            };
            ensure!(
                image.flags & forbidding == 0,
                CL_INVALID_ARG_VALUE,
                "the image's flags forbid {access:?} access"
            );
            keep(image)
        }
        ArgumentKind::Sampler => {
            let sampler = handle::<Sampler>(size, value)?.ok_or_else(|| Sampler::invalid("is NULL"))?;
            let sampler = sampler.get()?;
            ensure!(
                sampler.context.is(context),
                CL_INVALID_SAMPLER,
                "the sampler belongs to another context"
            );
            Ok(Value::Sampler(sampler.state))
        }
    }
}
