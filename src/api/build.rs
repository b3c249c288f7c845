//! Building, compiling and linking.

use std::collections::BTreeMap;

use opencl_sys::*;
use program_builder::{Binary, BinaryKind, Header};

use super::program::indices;
use super::{Handle, In, Info, ObjectCallback, Raw, UserData, required, unknown_query};
use crate::error::Result;
use crate::objects::{Context, Device, Job, Object, Program, Source};
use crate::process;
use crate::workers::Workers;

static BUILDERS: Workers = Workers::new("vulcl-build", process::cores);

/// The devices that a call names, or all of `eligible` if it names none.
fn chosen(
    context: &Context,
    eligible: &[usize],
    count: u32,
    devices: In<Handle<Device>>,
) -> Result<Vec<usize>> {
    // SAFETY: the count is the one that the call gives for this list.
    let mut devices = indices(context, unsafe { devices.optional_list(count, "device_list") }?)?;
    ensure!(
        devices.iter().all(|device| eligible.contains(device)),
        CL_INVALID_DEVICE,
        "device_list has a device that the program is not for"
    );
    devices.sort_unstable();
    devices.dedup();
    Ok(if devices.is_empty() { eligible.to_vec() } else { devices })
}

fn check_callback(notify: ObjectCallback, data: UserData) -> Result<()> {
    ensure!(notify.is_some() || data.is_null(), CL_INVALID_VALUE, "user_data is given without pfn_notify");
    Ok(())
}

/// With a callback the job runs in the background, and its outcome is in the build status.
fn run(
    program: &Object<Program>,
    devices: Vec<usize>,
    options: In<u8>,
    job: Job,
    notify: ObjectCallback,
    data: UserData,
) -> Result<()> {
    program.begin(&devices, options.text().unwrap_or_default())?;
    let program = program.share();
    let Some(notify) = notify else { return program.run(&devices, &job) };
    BUILDERS.run(move || {
        if let Err(error) = program.run(&devices, &job) {
            log::error!("a background build: {error}");
        }
        notify.call(program.handle(), data);
    });
    Ok(())
}

pub fn build(
    program: Handle<Program>,
    count: u32,
    devices: In<Handle<Device>>,
    options: In<u8>,
    notify: ObjectCallback,
    data: UserData,
) -> Result<()> {
    let program = program.get()?;
    let devices = chosen(&program.context, &program.devices, count, devices)?;
    check_callback(notify, data)?;
    ensure!(
        !matches!(program.source, Source::Linked),
        CL_INVALID_OPERATION,
        "a program from clLinkProgram cannot be built again"
    );
    run(program, devices, options, Job::Build, notify, data)
}

pub fn compile(
    program: Handle<Program>,
    count: u32,
    devices: In<Handle<Device>>,
    options: In<u8>,
    header_count: u32,
    headers: In<Handle<Program>>,
    names: In<In<u8>>,
    notify: ObjectCallback,
    data: UserData,
) -> Result<()> {
    let program = program.get()?;
    let devices = chosen(&program.context, &program.devices, count, devices)?;
    let header = |(header, name): (&Handle<Program>, &In<u8>)| match &header.get()?.source {
        Source::Text(text) => {
            Ok(Header { name: required(name.text(), "a header's name")?.to_vec(), text: text.clone() })
        }
        _ => bail!(CL_INVALID_OPERATION, "a header is a program without source"),
    };
    // SAFETY: the count is the one that the call gives for this list.
    let headers = unsafe { headers.optional_list(header_count, "input_headers") }?.iter();
    // SAFETY: the count is the one that the call gives for this list.
    let headers = headers
        .zip(unsafe { names.optional_list(header_count, "header_include_names") }?)
        .map(header)
        .collect::<Result<_>>()?;
    check_callback(notify, data)?;
    ensure!(
        matches!(program.source, Source::Text(_) | Source::Il(..)),
        CL_INVALID_OPERATION,
        "the program has no source or IL to compile"
    );
    run(program, devices, options, Job::Compile(headers), notify, data)
}

pub fn link(
    context: Handle<Context>,
    count: u32,
    devices: In<Handle<Device>>,
    options: In<u8>,
    input_count: u32,
    inputs: In<Handle<Program>>,
    notify: ObjectCallback,
    data: UserData,
    made: &mut Option<Raw>,
) -> Result<()> {
    let context = context.get()?;
    let devices = chosen(context, &(0..context.devices.len()).collect::<Vec<_>>(), count, devices)?;
    // SAFETY: the count is the one that the call gives for this list.
    let inputs = unsafe { inputs.list(input_count, "input_programs") }?
        .iter()
        .map(Handle::get)
        .collect::<Result<Vec<_>>>()?;
    ensure!(
        inputs.iter().all(|input| input.context.is(context)),
        CL_INVALID_PROGRAM,
        "an input program belongs to another context"
    );
    check_callback(notify, data)?;
    let mut linkable = BTreeMap::new();
    for &device in &devices {
        let binary = |input: &&Object<Program>| {
            input.settled().builds[device]
                .binary
                .clone()
                .filter(|binary| binary.kind() != BinaryKind::Executable)
        };
        let binaries: Vec<Binary> = inputs.iter().filter_map(binary).collect();
        // A device for which no input is compiled is left out; one for which only some are is an error.
        if !binaries.is_empty() {
            ensure!(
                binaries.len() == inputs.len(),
                CL_INVALID_OPERATION,
                "not every input program is a compiled object or a library"
            );
            linkable.insert(device, binaries);
        }
    }
    ensure!(!linkable.is_empty(), CL_INVALID_OPERATION, "no input program is a compiled object or a library");
    let program = Object::new(Program::new(context.share(), Source::Linked, devices, Vec::new()));
    let outcome =
        run(&program, linkable.keys().copied().collect(), options, Job::Link(linkable), notify, data);
    if outcome.as_ref().err().is_none_or(|error| error.code() == CL_LINK_PROGRAM_FAILURE) {
        *made = Some(program.retain());
    }
    outcome
}

pub fn info(program: Handle<Program>, device: Handle<Device>, name: u32) -> Result<Info> {
    let program = program.get()?;
    let device = program.context.index_of(device.get()?)?;
    ensure!(program.devices.contains(&device), CL_INVALID_DEVICE, "the program is not for this device");
    let build = &program.state().builds[device];
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => build.status.into(),
        CL_PROGRAM_BUILD_OPTIONS => Info::text(&build.options),
        CL_PROGRAM_BUILD_LOG => build.log.as_str().into(),
        CL_PROGRAM_BINARY_TYPE => match build.binary.as_ref().map(Binary::kind) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(BinaryKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(BinaryKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(BinaryKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }
        .into(),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            let data = build.loaded.iter().flat_map(|loaded| &loaded.executable.data);
            data.filter(|data| data.writable).map(|data| data.initial.len()).sum::<usize>().into()
        }
        _ => return Err(unknown_query(name)),
    })
}
