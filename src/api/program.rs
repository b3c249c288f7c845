//! Making programs and asking about them.

use std::sync::Arc;

use kernel_interface::Executable;
use opencl_sys::*;
use program_builder::Binary;

use super::{Handle, In, Info, Out, Raw, required, unknown_query};
use crate::error::Result;
use crate::objects::{Context, Device, Object, Program, Source};

fn for_all_devices(context: &Object<Context>, source: Source) -> Raw {
    Object::new(Program::new(context.share(), source, (0..context.devices.len()).collect(), Vec::new()))
        .retain()
}

pub(super) fn indices(context: &Context, devices: &[Handle<Device>]) -> Result<Vec<usize>> {
    devices.iter().map(|device| context.index_of(device.get()?)).collect()
}

pub fn from_source(
    context: Handle<Context>,
    count: u32,
    strings: In<In<u8>>,
    lengths: In<usize>,
) -> Result<Raw> {
    let context = context.get()?;
    let mut text = Vec::new();
    // SAFETY: the count is the one that the call gives for this list.
    for (index, string) in unsafe { strings.list(count, "strings") }?.iter().enumerate() {
        // SAFETY: the count is the one that the call gives for this pointer.
        let piece = match unsafe { lengths.slice(count as usize) }.map_or(0, |lengths| lengths[index]) {
            0 => string.text(),
            // Many programs count the closing NUL.
            // SAFETY: the count is the one that the call gives for this pointer.
            length => unsafe { string.slice(length) }
                .map(|piece| &piece[..piece.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]),
        };
        let piece = piece.ok_or_else(|| error!(CL_INVALID_VALUE, "strings[{index}] is NULL"))?;
        text.try_reserve(piece.len())
            .map_err(|cause| error!(CL_OUT_OF_HOST_MEMORY, "cannot keep the source: {cause}"))?;
        text.extend_from_slice(piece);
    }
    Ok(for_all_devices(context, Source::Text(text)))
}

fn check_takes_il(context: &Context) -> Result<()> {
    ensure!(
        context.capabilities().any(|device| !device.il_versions.is_empty()),
        CL_INVALID_OPERATION,
        "no device of the context takes SPIR-V"
    );
    Ok(())
}

pub fn from_il(context: Handle<Context>, il: In<u8>, length: usize) -> Result<Raw> {
    let context = context.get()?;
    check_takes_il(context)?;
    // SAFETY: the count is the one that the call gives for this pointer.
    let module = required(unsafe { il.slice(length) }, "il")?;
    let constants =
        program_builder::inspect_il(module).map_err(|error| error!(CL_INVALID_VALUE, "{}", error.log))?;
    Ok(for_all_devices(context, Source::Il(module.to_vec(), constants)))
}

pub fn from_binaries(
    context: Handle<Context>,
    count: u32,
    devices: In<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<i32>,
) -> Result<Raw> {
    let context = context.get()?;
    // SAFETY: the count is the one that the call gives for this list.
    let devices = indices(context, unsafe { devices.list(count, "device_list") }?)?;
    let open = |((&device, binary), &length): ((&usize, &In<u8>), &usize)| {
        // SAFETY: the count is the one that the call gives for this pointer.
        let bytes = unsafe { binary.slice(length) }
            .filter(|bytes| !bytes.is_empty())
            .ok_or_else(|| error!(CL_INVALID_VALUE, "a binary is NULL or empty"))?;
        Binary::from_bytes(bytes, &context.devices[device].capabilities.target)
            .map_err(|error| error!(CL_INVALID_BINARY, "{}", error.log))
    };
    // SAFETY: the count is the one that the call gives for this list.
    let opened: Vec<_> = devices
        .iter()
        .zip(unsafe { binaries.list(count, "binaries") }?)
        .zip(unsafe { lengths.list(count, "lengths") }?)
        .map(open)
        .collect();
    // SAFETY: the call promises room for these.
    unsafe {
        statuses.fill(
            &opened
                .iter()
                .map(|binary| binary.as_ref().map_or_else(|error| error.code(), |_| CL_SUCCESS))
                .collect::<Vec<_>>(),
        )
    };
    let binaries = opened.into_iter().collect::<Result<_>>()?;
    Ok(Object::new(Program::new(context.share(), Source::Binaries, devices, binaries)).retain())
}

pub fn from_built_ins(
    context: Handle<Context>,
    count: u32,
    devices: In<Handle<Device>>,
    _names: In<u8>,
) -> Result<Raw> {
    // SAFETY: the count is the one that the call gives for this list.
    indices(context.get()?, unsafe { devices.list(count, "device_list") }?)?;
    bail!(CL_INVALID_VALUE, "the device has no built-in kernels")
}

pub fn specialize(program: Handle<Program>, id: u32, size: usize, value: In<u8>) -> Result<()> {
    let program = program.get()?;
    check_takes_il(&program.context)?;
    let Source::Il(_, sizes) = &program.source else {
        bail!(CL_INVALID_PROGRAM, "the program was not made from SPIR-V")
    };
    let &expected = sizes
        .get(&id)
        .ok_or_else(|| error!(CL_INVALID_SPEC_ID, "the module has no specialisation constant {id}"))?;
    ensure!(
        size == expected,
        CL_INVALID_VALUE,
        "spec_size is {size}, but constant {id} takes {expected} bytes"
    );
    // SAFETY: the count is the one that the call gives for this pointer.
    program.state().constants.insert(id, required(unsafe { value.slice(size) }, "spec_value")?.to_vec());
    Ok(())
}

pub(super) fn executable(program: &Program) -> Result<Arc<Executable>> {
    let built =
        program.settled().builds.iter().find_map(|build| Some(build.loaded.as_ref()?.executable.clone()));
    built.ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built"))
}

pub fn info(program: Handle<Program>, name: u32) -> Result<Info> {
    let program = program.get()?;
    let binaries = || {
        let state = program.settled();
        program
            .devices
            .iter()
            .map(|&device| state.builds[device].binary.as_ref().map_or(Vec::new(), Binary::to_bytes))
            .collect::<Vec<_>>()
    };
    Ok(match (name, &program.source) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => program.references().into(),
        (CL_PROGRAM_CONTEXT, _) => program.context.handle().into(),
        (CL_PROGRAM_NUM_DEVICES, _) => (program.devices.len() as u32).into(),
        (CL_PROGRAM_DEVICES, _) => {
            Info::handles(program.devices.iter().map(|&device| program.context.devices[device].handle()))
        }
        (CL_PROGRAM_SOURCE, Source::Text(text)) => Info::text(text),
        (CL_PROGRAM_SOURCE, _) => "".into(),
        (CL_PROGRAM_IL, Source::Il(module, _)) => Info::list(module),
        (CL_PROGRAM_IL, _) => Info::list::<u8>(&[]),
        (CL_PROGRAM_BINARY_SIZES, _) => Info::list(&binaries().iter().map(Vec::len).collect::<Vec<_>>()),
        (CL_PROGRAM_BINARIES, _) => Info::Scattered(binaries()),
        (CL_PROGRAM_NUM_KERNELS, _) => executable(program)?.public_kernels().count().into(),
        (CL_PROGRAM_KERNEL_NAMES, _) => executable(program)?
            .public_kernels()
            .map(|kernel| kernel.name.as_str())
            .collect::<Vec<_>>()
            .join(";")
            .into(),
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
            executable(program).map(|_| false)?.into()
        }
        _ => return Err(unknown_query(name)),
    })
}
