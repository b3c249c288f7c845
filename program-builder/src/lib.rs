//! What the driver asks of the compilers: build, compile, link, and binaries out and in.

#![forbid(unsafe_code)]

mod binary;
mod cached;
mod compatible;
mod compiler;
mod consistent;
mod encoding;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use binary::{Binary, BinaryKind};
use binary::{Object, Origin};
use cached::cached;
pub use clang_bridge::{clang, inspect_il};
pub use compiler::{Abilities, abilities};
use compiler::{Compiler, Unit};
use kernel_interface::{Executable, Target};
use serde::{Deserialize, Serialize};
pub use toolchain::{Error, ErrorKind, Header, cache, tools};
use toolchain::{Key, Options, Stage, includes};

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
    let job = Job::new(Origin::new(input, options, &[])?, target)?;
    let key = job.key("build");
    let (executable, log) = cached(
        key.as_ref(),
        || job.key("build"),
        || {
            let (unit, log) = job.compile()?;
            // What the text cannot settle, the front end's output does.
            let executable = if key.is_some() {
                compiler::link(&[&unit], target).map(Arc::new)
            } else {
                link_units(&[unit], target)
            };
            Ok((executable.map_err(|error| error.after(&log))?, log))
        },
    )?;
    let objects = vec![Arc::new(Object { origin: job.origin, compiled: None })];
    Ok(Built { binary: Binary::new(BinaryKind::Executable, objects, Some(executable), target), log })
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
    let job = Job::new(Origin::new(input, options, headers)?, target)?;
    let (unit, log) = job.compile_cached()?;
    let object = Object::new(job.origin, &unit);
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
    let compiler = Compiler::for_link(objects.iter().map(|object| &object.origin.input), target);
    let unit = |object: &Arc<Object>| match object.unit().filter(|unit| unit.compiler() == compiler) {
        Some(unit) => Ok(unit),
        None => Ok(Job { compiler, ..Job::new(object.origin.clone(), target)? }.compile_cached()?.0),
    };
    let executable = link_units(&objects.iter().map(unit).collect::<Result<Vec<_>, Error>>()?, target)?;
    let objects =
        objects.iter().map(|object| Arc::new(Object { origin: object.origin.clone(), compiled: None }));
    Ok(Built {
        binary: Binary::new(BinaryKind::Executable, objects.collect(), Some(executable), target),
        log: String::new(),
    })
}

fn link_units(units: &[Unit], target: &Target) -> Result<Arc<Executable>, Error> {
    let Some(first) = units.first() else { return Ok(Arc::default()) };
    let key = first.compiler().identity()?.and(("link", units, target));
    cached(
        Some(&key),
        || Some(key.clone()),
        || compiler::link(&units.iter().collect::<Vec<_>>(), target).map(Arc::new),
    )
}

/// One source or module, ready to be compiled.
struct Job<'a> {
    origin: Origin,
    options: Options,
    compiler: Compiler,
    target: &'a Target,
}

impl<'a> Job<'a> {
    fn new(origin: Origin, target: &'a Target) -> Result<Self, Error> {
        let options = Options::parse(&origin.options, Stage::Compile)?;
        Ok(Self { compiler: Compiler::for_input(&origin.input, target), origin, options, target })
    }

    /// `None` if only the compiler can tell what the result depends on, or if there is no compiler.
    fn key(&self, step: &str) -> Option<Key> {
        let included = match &self.origin.input {
            Input::Source(source) => {
                Some(includes::fingerprint(source, &self.origin.headers, &self.options)?)
            }
            Input::Il { .. } => None,
        };
        Some(self.compiler.identity().ok()?.and((
            step,
            &self.origin.input,
            &self.options,
            included,
            self.target,
        )))
    }

    fn compile(&self) -> Result<(Unit, String), Error> {
        self.compiler.compile(&self.origin.input, &self.options, &self.origin.headers, self.target)
    }

    fn compile_cached(&self) -> Result<(Unit, String), Error> {
        cached(self.key("compile").as_ref(), || self.key("compile"), || self.compile())
    }
}
