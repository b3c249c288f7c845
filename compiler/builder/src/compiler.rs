//! The two compilers behind one interface.

use kernel_interface::{Executable, Target};
use serde::{Deserialize, Serialize};
use toolchain::{Error, Header, Key, Options};

use crate::{Input, Recipe};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl std::fmt::Display for Compiler {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(if *self == Self::Clspv { "clspv" } else { "the native compiler" })
    }
}

impl Compiler {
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
            (Self::Native, Input::Il { module, constants }) => {
                Ok((Unit::Native(clang_bridge::compile_il(module, constants, options)), String::new()))
            }
            (Self::Clspv, Input::Il { .. }) => Err(Error::failed(
                "an object of the program is SPIR-V, which clspv does not read: see VULCL_COMPILER",
            )),
        }
    }

    /// The units are all this compiler's.
    pub fn link(self, units: &[Unit], target: &Target) -> Result<(Executable, Option<Recipe>), Error> {
        let (mut clspv, mut native) = (Vec::new(), Vec::new());
        for unit in units {
            match unit {
                Unit::Clspv(unit) => clspv.push(unit),
                Unit::Native(unit) => native.push(unit),
            }
        }
        match self {
            Self::Clspv => Ok((clspv_bridge::link(&clspv, target)?, None)),
            Self::Native => clang_bridge::link(&native, target)
                .map(|(executable, linked)| (executable, Recipe::new(&linked, target))),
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
