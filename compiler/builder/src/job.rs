//! The front ends' step: one source or module to a unit.

use kernel_interface::Target;
use toolchain::{Error, Key, Options, Stage, includes, tools};

use crate::Input;
use crate::binary::Origin;
use crate::cached::cached;
use crate::choice::find_compiler;
use crate::compiler::{Compiler, Unit};

pub(crate) struct Job<'a> {
    pub compiler: Compiler,
    origin: &'a Origin,
    options: Options,
    target: &'a Target,
}

impl<'a> Job<'a> {
    pub fn new(origin: &'a Origin, target: &'a Target) -> Result<Self, Error> {
        let options = Options::parse(&origin.options, Stage::Compile)?;
        Ok(Self { compiler: find_compiler().map_err(tools::missing)?, origin, options, target })
    }

    /// `None` if only a compiler can tell what the result depends on.
    pub fn key(&self, step: &str) -> Option<Key> {
        let Origin { input, headers, .. } = self.origin;
        let included = match input {
            Input::Source(source) => Some(includes::fingerprint(source, headers, &self.options)?),
            Input::Il { .. } => None,
        };
        Some(self.compiler.identity().ok()?.and((step, input, &self.options, included, self.target)))
    }

    /// The unit, and its warnings.
    pub fn compile(&self) -> Result<(Unit, String), Error> {
        self.compiler.compile(&self.origin.input, &self.options, &self.origin.headers, self.target)
    }

    /// For a source that has compiled before. Its warnings were given then, and new ones must not fail it.
    pub fn compile_again(mut self) -> Result<Unit, Error> {
        (self.options.no_warnings, self.options.warnings_are_errors) = (true, false);
        let key_now = || self.key("unit");
        cached(key_now().as_ref(), key_now, || Ok(self.compile()?.0))
    }
}
