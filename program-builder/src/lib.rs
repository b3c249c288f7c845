//! What the driver asks of the compilers: build, compile, link, and binaries out and in.

#![forbid(unsafe_code)]

mod binary;
mod cached;
mod compatible;
mod compiler;
mod consistent;
mod encoding;
mod job;
mod linking;
mod policy;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use binary::{Binary, BinaryKind};
use binary::{Object, Origin};
use cached::cached;
pub use clang_bridge::{clang, inspect_il};
use compiler::Compiler;
pub use compiler::{Abilities, abilities};
use job::Job;
use kernel_interface::{Executable, Target};
use linking::Part;
use policy::{Choice, Plan};
use serde::{Deserialize, Serialize};
pub use toolchain::{Error, ErrorKind, Header, cache, tools};
use toolchain::{Options, Stage};

/// The most that one source with its headers, or one IL module, may take.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub enum Input {
    Source(#[serde(with = "serde_bytes")] Vec<u8>),
    Il {
        #[serde(with = "serde_bytes")]
        module: Vec<u8>,
        constants: BTreeMap<u32, Vec<u8>>,
    },
}

pub struct Built {
    pub binary: Binary,
    pub log: String,
}

pub fn build(input: &Input, options: &[u8], target: &Target) -> Result<Built, Error> {
    let origin = Origin::new(input, options, &[])?;
    let (job, plan) = (Job::new(&origin, target)?, Plan::new([input], target));
    let key_now = || job.key("build", plan.compilers());
    let key = key_now();
    let (executable, choice, log) = cached(key.as_ref(), key_now, || {
        let ((unit, log), first) = job.compile_by(plan)?;
        let parts = [Part { origin: &origin, units: vec![unit] }];
        // What the text cannot settle, the front end's output does.
        let link = if key.is_some() { linking::link } else { linking::link_cached };
        let (executable, second) = link(&parts, plan, target).map_err(|error| error.after(&log))?;
        // The reason lies with the step that came to this compiler.
        Ok((executable, if first.compiler == second.compiler { first } else { second }, log))
    })?;
    Ok(finish([origin], executable, &choice, log, target))
}

/// `clBuildProgram` on a binary of any kind.
pub fn build_binary(binary: &Binary, options: &[u8], target: &Target) -> Result<Built, Error> {
    Options::parse(options, Stage::Compile)?;
    match binary.kind() {
        BinaryKind::Executable => Ok(Built { binary: binary.clone(), log: String::new() }),
        BinaryKind::Object | BinaryKind::Library => link(&[binary], b"", target),
    }
}

pub fn compile(input: &Input, options: &[u8], headers: &[Header], target: &Target) -> Result<Built, Error> {
    let origin = Origin::new(input, options, headers)?;
    let (job, plan) = (Job::new(&origin, target)?, Plan::new([input], target));
    let key_now = || job.key("object", plan.compilers());
    let (units, choice, log): (Vec<_>, Choice, _) = cached(key_now().as_ref(), key_now, || {
        let ((unit, log), choice) = job.compile_by(plan)?;
        // The link may turn to the native compiler, when the included files are no longer what they are now.
        let needs_spare =
            plan == Plan::Either && choice.compiler == Compiler::Clspv && !job.is_self_contained();
        let spare = needs_spare.then(|| Job::compile_again(&origin, Compiler::Native, target).ok()).flatten();
        Ok(([unit].into_iter().chain(spare).collect(), choice, log))
    })?;
    log::info!("an object was compiled by {}: {}", choice.compiler, choice.reason);
    let object = Object::new(origin, &units);
    Ok(Built { binary: Binary::new(BinaryKind::Object, vec![Arc::new(object)], None, target), log })
}

/// Gives a library with `-create-library`, and else an executable.
pub fn link(inputs: &[&Binary], options: &[u8], target: &Target) -> Result<Built, Error> {
    let options = Options::parse(options, Stage::Link)?;
    let objects: Vec<_> = inputs.iter().flat_map(|input| input.objects()).cloned().collect();
    if options.create_library {
        return Ok(Built {
            binary: Binary::new(BinaryKind::Library, objects, None, target),
            log: String::new(),
        });
    }
    let parts: Vec<_> = objects.iter().map(|it| Part { origin: &it.origin, units: it.units() }).collect();
    let plan = Plan::new(parts.iter().map(|part| &part.origin.input), target);
    let (executable, choice) = linking::link_cached(&parts, plan, target)?;
    Ok(finish(objects.iter().map(|object| object.origin.clone()), executable, &choice, String::new(), target))
}

fn finish(
    origins: impl IntoIterator<Item = Origin>,
    executable: Arc<Executable>,
    choice: &Choice,
    log: String,
    target: &Target,
) -> Built {
    log::info!("the program was compiled by {}: {}", choice.compiler, choice.reason);
    let objects = origins.into_iter().map(|origin| Arc::new(Object { origin, compiled: None })).collect();
    Built { binary: Binary::new(BinaryKind::Executable, objects, Some(executable), target), log }
}
