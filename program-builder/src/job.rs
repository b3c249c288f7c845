//! The front ends' step: one source or module to a unit.

use kernel_interface::Target;
use toolchain::{Error, Key, Options, Stage, includes};

use crate::Input;
use crate::binary::Origin;
use crate::cached::cached;
use crate::compiler::{self, Compiler, Unit};
use crate::policy::{Choice, Plan};

pub(crate) struct Job<'a> {
    origin: &'a Origin,
    options: Options,
    target: &'a Target,
}

impl<'a> Job<'a> {
    pub fn new(origin: &'a Origin, target: &'a Target) -> Result<Self, Error> {
        Ok(Self { origin, options: Options::parse(&origin.options, Stage::Compile)?, target })
    }

    /// `None` if only a compiler can tell what the result depends on, or if there is no compiler.
    pub fn key(&self, step: &str, compilers: &[Compiler]) -> Option<Key> {
        let Origin { input, headers, .. } = self.origin;
        let included = match input {
            Input::Source(source) => Some(includes::fingerprint(source, headers, &self.options)?),
            Input::Il { .. } => None,
        };
        Some(compiler::identity(compilers).ok()?.and((step, input, &self.options, included, self.target)))
    }

    pub fn is_self_contained(&self) -> bool {
        match &self.origin.input {
            Input::Source(source) => includes::is_self_contained(source, &self.origin.headers, &self.options),
            Input::Il { .. } => true,
        }
    }

    fn compile(&self, compiler: Compiler) -> Result<(Unit, String), Error> {
        compiler.compile(&self.origin.input, &self.options, &self.origin.headers, self.target)
    }

    /// The unit with its warnings, and who made it.
    pub fn compile_by(&self, plan: Plan) -> Result<((Unit, String), Choice), Error> {
        plan.run(|compiler| self.compile(compiler), || Ok(self.compile(Compiler::Clspv)?))
    }

    /// For a source that has compiled before. Its warnings were given then, and new ones must not fail it.
    pub fn compile_again(origin: &'a Origin, compiler: Compiler, target: &'a Target) -> Result<Unit, Error> {
        let mut job = Self::new(origin, target)?;
        (job.options.no_warnings, job.options.warnings_are_errors) = (true, false);
        let key_now = || job.key("unit", &[compiler]);
        cached(key_now().as_ref(), key_now, || Ok(job.compile(compiler)?.0))
    }
}
