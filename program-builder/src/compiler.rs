//! The choice of compiler. Nothing else in this crate knows which there are.

use std::collections::BTreeMap;

use kernel_interface::{Executable, Target};
use serde::{Deserialize, Serialize};
use toolchain::{Error, ErrorKind, Header, Key, Options};

use crate::Input;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compiler {
    Clspv,
}

/// One compiled source, in its compiler's own form.
#[derive(Hash, Serialize, Deserialize)]
pub(crate) enum Unit {
    Clspv(clspv_bridge::Unit),
}

/// The OpenCL C and the IL that work on a device.
pub struct Abilities {
    pub extensions: Vec<&'static str>,
    pub features: Vec<&'static str>,
    pub il_minor_versions: Vec<u32>,
}

/// What the chosen compiler does right on a device with these Vulkan features. Runs no process.
pub fn abilities(target: &Target) -> Abilities {
    let (extensions, features) = clspv_bridge::abilities(target);
    Abilities { extensions, features, il_minor_versions: Vec::new() }
}

/// Checks an IL module's framing, and gives each specialisation constant's id and size in bytes.
pub fn inspect_il(_module: &[u8]) -> Result<BTreeMap<u32, usize>, Error> {
    Err(no_il())
}

fn no_il() -> Error {
    Error::new(ErrorKind::InvalidIl, "clspv does not take SPIR-V")
}

impl Compiler {
    pub fn for_input(input: &Input) -> Self {
        Self::for_link([input])
    }

    /// One compiler makes all the units of a link.
    pub fn for_link<'a>(_inputs: impl IntoIterator<Item = &'a Input>) -> Self {
        Self::Clspv
    }

    /// Changes when a program that the compiler runs is replaced.
    pub fn identity(self) -> Result<Key, Error> {
        match self {
            Self::Clspv => Ok(Key::of(("clspv", clspv_bridge::identity()?))),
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
            (Self::Clspv, Input::Il { .. }) => Err(no_il()),
        }
    }
}

impl Unit {
    pub fn compiler(&self) -> Compiler {
        match self {
            Self::Clspv(_) => Compiler::Clspv,
        }
    }
}

/// The units all come from one compiler.
pub(crate) fn link(units: &[&Unit], target: &Target) -> Result<Executable, Error> {
    clspv_bridge::link(&units.iter().map(|Unit::Clspv(unit)| unit).collect::<Vec<_>>(), target)
}
