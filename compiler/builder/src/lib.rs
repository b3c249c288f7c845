//! What the driver asks of the compilers: build, compile, link, and binaries out and in.

#![forbid(unsafe_code)]

mod binary;
mod cached;
mod choice;
mod compatible;
mod compiler;
mod consistent;
mod encoding;
mod job;
mod recipe;
mod shader_outline;
mod vetting;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use binary::{Binary, BinaryKind};
use binary::{Object, Origin};
use cached::cached;
pub use choice::{Abilities, abilities, check_compiler, usable_part};
pub use clang_bridge::{BoundFormat, Special, inspect_il, name_image_formats, usable_clang};
use compiler::{Compiler, Unit};
use job::Job;
use kernel_interface::{Executable, Target};
pub use recipe::Recipe;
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

type Lowered = (Arc<Executable>, Option<Arc<Recipe>>);

pub struct Built {
    pub binary: Binary,
    pub log: String,
}

pub fn build(input: &Input, options: &[u8], target: &Target) -> Result<Built, Error> {
    let origin = Origin::new(input, options, &[])?;
    let job = Job::new(&origin, target)?;
    let key = job.key("build");
    let (executable, log) = cached(
        key.as_ref(),
        || job.key("build"),
        || {
            let (unit, log) = job.compile()?;
            let linker = Linker { compiler: job.compiler, target, has_foreign_code: origin.is_il() };
            // What the text cannot settle, the front end's output does.
            let linked = if key.is_some() { linker.link(&[unit]) } else { linker.link_cached(&[unit]) };
            Ok((linked.map_err(|error| error.after(&log))?, log))
        },
    )?;
    log::info!("the program was compiled by {}", job.compiler);
    Ok(finish([origin], executable, log, target))
}

/// `clBuildProgram` on a binary of any kind.
pub fn build_binary(binary: &Binary, options: &[u8], target: &Target) -> Result<Built, Error> {
    Options::parse(options, Stage::Compile)?;
    if binary.kind() == BinaryKind::Executable && !compatible::needs_new_shaders(binary.target(), target) {
        return Ok(Built { binary: binary.clone(), log: String::new() });
    }
    link(&[binary], b"", target)
}

pub fn compile(input: &Input, options: &[u8], headers: &[Header], target: &Target) -> Result<Built, Error> {
    let origin = Origin::new(input, options, headers)?;
    let job = Job::new(&origin, target)?;
    let (unit, log) = cached(job.key("object").as_ref(), || job.key("object"), || job.compile())?;
    let object = Object::new(origin, &unit);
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
    let compiler = choice::find_compiler().map_err(tools::missing)?;
    let unit_of = |object: &Arc<Object>| match object.unit().filter(|unit| unit.compiler() == compiler) {
        Some(unit) => Ok(unit),
        None => Job::new(&object.origin, target)?.compile_again(),
    };
    let units = objects.iter().map(unit_of).collect::<Result<Vec<_>, _>>()?;
    let has_foreign_code = objects.iter().any(|object| !object.is_compiled_here || object.origin.is_il());
    let executable = Linker { compiler, target, has_foreign_code }.link_cached(&units)?;
    log::info!("the program was compiled by {compiler}");
    Ok(finish(objects.iter().map(|object| object.origin.clone()), executable, String::new(), target))
}

struct Linker<'a> {
    compiler: Compiler,
    target: &'a Target,
    /// A unit was not written by the front end in this process.
    has_foreign_code: bool,
}

impl Linker<'_> {
    fn link(&self, units: &[Unit]) -> Result<Lowered, Error> {
        let (executable, recipe) = self.compiler.link(units, self.target)?;
        // clspv's output is always validated. Ours from source is only when someone looks for our faults.
        let is_doubted =
            self.has_foreign_code || cfg!(debug_assertions) || settings::get().spirv_val.is_some();
        if self.compiler == Compiler::Native && is_doubted {
            vetting::validate(&executable, "the native compiler", self.target)?;
        }
        Ok((Arc::new(executable), recipe.map(Arc::new)))
    }

    fn link_cached(&self, units: &[Unit]) -> Result<Lowered, Error> {
        let key = self.compiler.identity()?.and(("link", units, self.target));
        cached(Some(&key), || Some(key.clone()), || self.link(units))
    }
}

fn finish(
    origins: impl IntoIterator<Item = Origin>,
    lowered: Lowered,
    log: String,
    target: &Target,
) -> Built {
    let objects = origins.into_iter().map(|origin| Arc::new(Object::without_code(origin))).collect();
    Built { binary: Binary::new(BinaryKind::Executable, objects, Some(lowered), target), log }
}
