//! The native compiler from end to end: clang, always as a separate process, and then `spirv-lower`.

#![forbid(unsafe_code)]

mod command;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::hash::Hash;
use std::time::Instant;

pub use command::clang;
use kernel_interface::{Executable, Target};
pub use spirv_lower::{Abilities, Unit, abilities, missing_feature};
use spirv_lower::{Code, Program, UnitOptions};
use toolchain::process::Limits;
use toolchain::{Error, ErrorKind, Header, Key, Options, Scratch, cache, tools};

/// Changes when clang is replaced. For cache keys. IL that calls no maths needs no clang.
pub fn identity() -> impl Hash {
    clang().ok().map(|path| tools::identity(&path))
}

/// The unit, and the compiler's warnings.
pub fn compile(
    source: &[u8],
    options: &Options,
    headers: &[Header],
    target: &Target,
) -> Result<(Unit, String), Error> {
    let (text, log) = front_end(source, options, headers, target)?;
    Ok((Unit { code: Code::Llvm(text), options: unit_options(options, options.uniform_groups_only()) }, log))
}

/// Checks an IL module's framing, and gives each specialisation constant's id and size in bytes.
pub fn inspect_il(module: &[u8]) -> Result<BTreeMap<u32, usize>, Error> {
    spirv_lower::specialisation_constants(module).map_err(|error| Error::new(ErrorKind::InvalidIl, error))
}

/// The module is read in full when it is linked.
pub fn compile_il(module: &[u8], constants: &BTreeMap<u32, Vec<u8>>, options: &Options) -> Unit {
    let code = Code::Spirv { module: module.to_vec(), constants: constants.clone() };
    Unit { code, options: unit_options(options, options.uniform_work_group_size) }
}

pub fn link(units: &[&Unit], target: &Target) -> Result<Executable, Error> {
    let mut program = Program::link(units.iter().copied(), target).map_err(Error::failed)?;
    if let Some(source) = program.library_source() {
        program.add_library(&compile_library(&source, target)?).map_err(Error::failed)?;
    }
    let settings = settings::get();
    let dumps = settings.dump_dir.is_some().then(Scratch::new).transpose()?;
    let mut count = 0;
    let mut dump = |kernel: &str, pass: &str, code: &dyn Display| {
        count += 1;
        let name = format!("{count:04}-{:.100}-{pass}.ir", kernel.replace('/', "_"));
        if let Some(Err(error)) = dumps.as_ref().map(|dumps| dumps.write(name, code.to_string().as_bytes())) {
            log::info!("{error}");
        }
    };
    let executable = program.lower(Some(&mut dump)).map_err(Error::failed)?;
    if let Some(dumps) = &dumps {
        for (index, shader) in executable.shaders.iter().enumerate() {
            dumps.write(
                format!("shader{index}.spv"),
                &shader.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
            )?;
        }
    }
    // The verifier has checked the code. The validator, a process for each kernel, is for finding our own faults.
    if cfg!(debug_assertions) || settings.spirv_val.is_some() {
        let scratch = Scratch::new()?;
        executable.shaders.iter().try_for_each(|shader| {
            toolchain::validate(&spirv_lower::for_old_validators(shader), "spirv-lower", target, &scratch)
        })?;
    }
    Ok(executable)
}

fn unit_options(options: &Options, uniform_groups_only: bool) -> UnitOptions {
    UnitOptions {
        uniform_groups_only,
        finite_math: options.finite_math_only,
        unsafe_math: options.unsafe_math,
    }
}

fn front_end(
    source: &[u8],
    options: &Options,
    headers: &[Header],
    target: &Target,
) -> Result<(String, String), Error> {
    let scratch = Scratch::new()?;
    let source = scratch.write_source(&command::preamble(options, target), source, headers)?;
    let output = scratch.path("clang.ll");
    let run = |options: &Options, limits| {
        scratch.produce_within(
            "clang",
            command::front_end(&source, &output, options, target)?,
            &output,
            limits,
        )
    };
    // Clang's optimiser is worse than quadratic in the size of a function. It gets half of the time, and a
    // program that needs more is compiled without it.
    let limits = Limits::from_settings();
    let (start, half) = (Instant::now(), Limits { time: limits.time / 2, ..limits });
    let (text, log) = match run(options, if options.opt_disable { limits } else { half }) {
        Err(_) if !options.opt_disable && start.elapsed() >= half.time => {
            let (text, log) = run(&Options { opt_disable: true, ..options.clone() }, half)?;
            (
                text,
                log + "note: optimising took too long (see VULCL_COMPILE_SECONDS), so clang did not optimise\n",
            )
        }
        result => result?,
    };
    let text = String::from_utf8_lossy(&text);
    command::check_version(&text)?;
    // What comes before the target names the temporary file, and would make equal sources differ.
    Ok((text[text.find("\ntarget ").unwrap_or(0)..].into(), log))
}

/// Programs that call the same maths share one run of clang.
fn compile_library(source: &str, target: &Target) -> Result<String, Error> {
    let key =
        Key::of(("the device library through clang", identity(), command::FLAGS, source, &target.language))
            .bytes();
    if let Some(text) = cache::load(&key).and_then(|bytes| String::from_utf8(bytes).ok()) {
        return Ok(text);
    }
    let (text, _) =
        front_end(source.as_bytes(), &Options { no_warnings: true, ..Options::default() }, &[], target)?;
    cache::store(&key, text.as_bytes());
    Ok(text)
}
