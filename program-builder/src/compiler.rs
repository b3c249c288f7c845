//! The choice of compiler. Nothing else in this crate knows which there are.

use kernel_interface::{Executable, Target};
use serde::{Deserialize, Serialize};
use toolchain::{Error, Header, Key, Options};

use crate::Input;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compiler {
    Clspv,
    Native,
}

/// One compiled source, in its compiler's own form.
#[derive(Hash, Serialize, Deserialize)]
pub(crate) enum Unit {
    Clspv(clspv_bridge::Unit),
    Native(clang_bridge::Unit),
}

/// The OpenCL C and the IL that work on a device.
pub struct Abilities {
    pub extensions: Vec<&'static str>,
    pub features: Vec<&'static str>,
    pub il_minor_versions: Vec<u32>,
}

/// What the chosen compiler does right on a device with these Vulkan features. Runs no process.
pub fn abilities(target: &Target) -> Abilities {
    match Compiler::for_link([], target) {
        Compiler::Clspv => {
            let (extensions, features) = clspv_bridge::abilities(target);
            Abilities { extensions, features, il_minor_versions: Vec::new() }
        }
        Compiler::Native => {
            let clang_bridge::Abilities { extensions, features, il_minor_versions } =
                clang_bridge::abilities(target);
            Abilities { extensions, features, il_minor_versions }
        }
    }
}

impl Compiler {
    pub fn for_input(input: &Input, target: &Target) -> Self {
        Self::for_link([input], target)
    }

    /// One compiler makes all the units of a link. A device that the native one cannot serve keeps clspv.
    pub fn for_link<'a>(inputs: impl IntoIterator<Item = &'a Input>, target: &Target) -> Self {
        let has_il = inputs.into_iter().any(|input| matches!(input, Input::Il { .. }));
        let is_wanted = settings::get().compiler == settings::Compiler::Native;
        if has_il || (is_wanted && clang_bridge::missing_feature(target).is_none()) {
            Self::Native
        } else {
            Self::Clspv
        }
    }

    /// Changes when a program that the compiler runs is replaced.
    pub fn identity(self) -> Result<Key, Error> {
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

impl Unit {
    pub fn compiler(&self) -> Compiler {
        match self {
            Self::Clspv(_) => Compiler::Clspv,
            Self::Native(_) => Compiler::Native,
        }
    }
}

/// The units all come from one compiler.
pub(crate) fn link(units: &[&Unit], target: &Target) -> Result<Executable, Error> {
    let (mut clspv, mut native) = (Vec::new(), Vec::new());
    for unit in units {
        match unit {
            Unit::Clspv(unit) => clspv.push(unit),
            Unit::Native(unit) => native.push(unit),
        }
    }
    if native.is_empty() { clspv_bridge::link(&clspv, target) } else { clang_bridge::link(&native, target) }
}
