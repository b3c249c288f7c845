//! Compiles OpenCL C with clspv, which always runs as a separate process.
//!
//! [`compile`] runs clspv's front end and keeps its LLVM text. [`link`] edits that text (`prepare`), has clspv
//! optimise it and write SPIR-V, mends the SPIR-V (`repair`), works out where each kernel's inputs go
//! (`interface`), and validates the result.

#![forbid(unsafe_code)]

mod command;
mod failure;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod interface;
mod ir;
mod language;
mod library;
mod marker;
mod messages;
mod prepare;
mod repair;
mod spirv;
mod strategy;
#[cfg(test)]
mod tests;

use std::hash::Hash;
use std::time::Instant;

use failure::Failure;
use kernel_interface::{Executable, Target};
pub use language::abilities;
use prepare::Program;
use serde::{Deserialize, Serialize};
use strategy::Strategy;
use toolchain::process::Limits;
use toolchain::{Error, ErrorKind, Header, Options, Scratch, tools};

/// One compiled source.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Unit {
    text: String,
    uniform_groups_only: bool,
    relaxed_math: bool,
}

/// Changes when clspv is replaced. For cache keys.
pub fn identity() -> Result<impl Hash, Error> {
    let path = tools::clspv().map_err(tools::missing)?;
    // The launcher's library is a file beside it, and replacing that changes the folder.
    let folder = path.parent().filter(|folder| folder.ends_with("clspv")).map(tools::identity);
    Ok((tools::identity(&path), folder))
}

/// The unit, and the compiler's warnings.
pub fn compile(
    source: &[u8],
    options: &Options,
    headers: &[Header],
    target: &Target,
) -> Result<(Unit, String), Error> {
    let scratch = Scratch::new()?;
    let preamble = language::preamble(options, target);
    let source = scratch.write_source(&preamble, source, headers)?;
    let output = scratch.path("front.ll");
    let renumber = |log: &str| messages::renumber(log, &source, &preamble);
    let (text, log) = scratch
        .produce("clspv", command::front_end(&source, &output, options, target)?, &output)
        .map_err(|error| Error { log: renumber(&error.log), ..error })?;
    let log = renumber(&log);
    let mut module = ir::Module::parse(&String::from_utf8_lossy(&text)).map_err(|error| error.after(&log))?;
    // These hold the temporary file's name.
    module.globals.retain(|line| !line.ends_with("section \"llvm.metadata\""));
    let unit = Unit {
        text: module.to_string(),
        uniform_groups_only: options.uniform_groups_only(),
        relaxed_math: options.unsafe_math,
    };
    Ok((unit, log))
}

/// Tries each strategy that the device has, the best first, all within one time limit.
pub fn link(units: &[&Unit], target: &Target) -> Result<Executable, Error> {
    let relaxed = units.iter().all(|unit| unit.relaxed_math);
    let program = Program::new(units, target, |built_ins| library::module_for(built_ins, relaxed, target))?;
    if program.outline.kernels.is_empty() {
        return Ok(Executable::default());
    }
    let generic = units.iter().any(|unit| unit.text.contains("addrspace(4)"));
    let (start, limits) = (Instant::now(), Limits::from_settings());
    let mut errors = Vec::new();
    let left = || Limits { time: limits.time.saturating_sub(start.elapsed()), ..limits };
    for strategy in Strategy::all(generic, target) {
        if left().time.is_zero() && !errors.is_empty() {
            break;
        }
        let mut linked = link_with(program.clone(), strategy, left(), target);
        if matches!(linked, Err(Failure::BrokenLoop)) {
            let mut mended = program.clone();
            mended.give_loops_single_exits();
            linked = link_with(mended, strategy, left(), target);
        }
        match linked.map_err(Error::from) {
            Ok(executable) => return Ok(executable),
            Err(error) if error.kind != ErrorKind::Failed => return Err(error),
            Err(error) => {
                log::info!("the build with {strategy} failed: {error}");
                if !errors.contains(&error) {
                    errors.push(error);
                }
            }
        }
    }
    Err(Error { kind: ErrorKind::Failed, log: errors.into_iter().map(|error| error.log).collect() })
}

fn link_with(
    mut program: Program,
    strategy: Strategy,
    limits: Limits,
    target: &Target,
) -> Result<Executable, Failure> {
    let scratch = Scratch::new()?;
    let spirv = back_end(&mut program, strategy, limits, target, &scratch)?;
    let executable = interface::executable(&spirv, program.outline, strategy, target)?;
    executable
        .shaders
        .iter()
        .try_for_each(|shader| toolchain::validate(shader, "clspv", target, &scratch))?;
    Ok(executable)
}

/// clspv's SPIR-V, as it wrote it.
fn back_end(
    program: &mut Program,
    strategy: Strategy,
    limits: Limits,
    target: &Target,
    scratch: &Scratch,
) -> Result<Vec<u8>, Error> {
    program.bind(strategy, target)?;
    let output = scratch.path("clspv.spv");
    let mut command = command::back_end(&output, strategy, target)?;
    for (index, module) in program.modules.iter().enumerate() {
        command.arg(scratch.write(format!("unit{index}.ll"), module.to_string().as_bytes())?);
    }
    Ok(scratch.produce_within("clspv", command, &output, limits, || Ok(()))?.0)
}
