//! The two compilers behind one interface.

use kernel_interface::{Executable, Target};
use serde::{Deserialize, Serialize};
use toolchain::{Error, Header, Key, Options};

use crate::Input;
use crate::policy::{Plan, Refusal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Compiler {
    Clspv,
    Native,
}

/// One compiled source, in its compiler's own form.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub(crate) enum Unit {
    Clspv(clspv_bridge::Unit),
    Native(clang_bridge::Unit),
}

/// The OpenCL C and the IL that work on a device.
#[derive(Default)]
pub struct Abilities {
    pub extensions: Vec<&'static str>,
    pub features: Vec<&'static str>,
    pub il_minor_versions: Vec<u32>,
}

/// What a compiler that may be chosen does right on a device with these Vulkan features. Runs no process.
pub fn abilities(target: &Target) -> Abilities {
    let mut all = Abilities::default();
    for compiler in Plan::new([], target).compilers() {
        let (extensions, features) = match compiler {
            Compiler::Clspv => clspv_bridge::abilities(target),
            Compiler::Native => {
                let native = clang_bridge::abilities(target);
                all.il_minor_versions = native.il_minor_versions;
                (native.extensions, native.features)
            }
        };
        for (list, more) in [(&mut all.extensions, extensions), (&mut all.features, features)] {
            list.extend(more);
            list.sort_unstable();
            list.dedup();
        }
    }
    all
}

impl std::fmt::Display for Compiler {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(if *self == Self::Clspv { "clspv" } else { "the native compiler" })
    }
}

impl Compiler {
    /// Changes when a program that the compiler runs is replaced.
    fn identity(self) -> Result<Key, Error> {
        match self {
            Self::Clspv => Ok(Key::of(("clspv", clspv_bridge::identity()?))),
            Self::Native => Ok(Key::of(("native", clang_bridge::identity()))),
        }
    }

    pub fn compile(
        self,
        input: &Input,
        options: &Options,
        headers: &[Header],
        target: &Target,
    ) -> Result<(Unit, String), Error> {
        match (self, input) {
            (Self::Clspv, Input::Source(source)) => clspv_bridge::compile(source, options, headers, target)
                .map(|(unit, log)| (Unit::Clspv(unit), log)),
            (Self::Native, Input::Source(source)) => clang_bridge::compile(source, options, headers, target)
                .map(|(unit, log)| (Unit::Native(unit), log)),
            (_, Input::Il { module, constants }) => {
                Ok((Unit::Native(clang_bridge::compile_il(module, constants, options)), String::new()))
            }
        }
    }
}

/// Changes when any of the compilers does.
pub(crate) fn identity(compilers: &[Compiler]) -> Result<Key, Error> {
    compilers.iter().try_fold(Key::of("compilers"), |key, it| Ok(key.and(it.identity()?.bytes())))
}

impl Unit {
    pub fn compiler(&self) -> Compiler {
        match self {
            Self::Clspv(_) => Compiler::Clspv,
            Self::Native(_) => Compiler::Native,
        }
    }
}

fn split<'a>(units: &[&'a Unit]) -> (Vec<&'a clspv_bridge::Unit>, Vec<&'a clang_bridge::Unit>) {
    let (mut clspv, mut native) = (Vec::new(), Vec::new());
    for unit in units {
        match unit {
            Unit::Clspv(unit) => clspv.push(unit),
            Unit::Native(unit) => native.push(unit),
        }
    }
    (clspv, native)
}

/// The units all come from one compiler.
pub(crate) fn link(units: &[&Unit], target: &Target) -> Result<Executable, Error> {
    let (clspv, native) = split(units);
    if native.is_empty() { clspv_bridge::link(&clspv, target) } else { clang_bridge::link(&native, target) }
}

/// Links clspv's units, unless they have a construct that it may get wrong. It never falls back to descriptors,
/// through which a kernel cannot follow the pointers in shared virtual memory.
pub(crate) fn link_if_safe(units: &[&Unit], target: &Target) -> Result<Executable, Refusal> {
    let (units, _) = split(units);
    match clspv_bridge::hazard(&units)? {
        Some(hazard) => Err(Refusal::Hazard(hazard.to_string())),
        None => Ok(clspv_bridge::link_by_best_strategy(&units, target)?),
    }
}
