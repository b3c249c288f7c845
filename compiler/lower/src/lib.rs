//! vulcl's own compiler, from OpenCL SPIR-V or from clang's output to Vulkan SPIR-V.
//!
//! `read` builds a scalar SSA form (`ir`) and expands `builtins` in it. Each kernel then goes through
//! `passes`, is given `structure`, and is written by `emit` as a shader of its own.

#![forbid(unsafe_code)]

mod abilities;
mod builtins;
mod emit;
mod error;
mod forecast;
mod image_formats;
mod ir;
mod limits;
mod passes;
mod read;
mod structure;

use std::collections::BTreeMap;
use std::fmt::Display;

use kernel_interface::{Executable, Facts, Kernel, Target};
use serde::{Deserialize, Serialize};

pub use abilities::{Abilities, abilities};
pub use emit::for_old_validators;
pub use error::{Error, Result};
pub use forecast::check_limits;
pub use image_formats::{BoundFormat, name_image_formats};
pub use read::spirv::specialisation_constants;

use error::ensure;
use ir::Module;
use passes::Job;

/// A compiled object.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub code: Code,
    pub options: UnitOptions,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Code {
    /// What `clang -emit-llvm` writes for the target `spirv64`.
    Llvm(String),
    /// OpenCL SPIR-V, and the bytes of the specialisation constants that were set.
    Spirv { module: Vec<u8>, constants: BTreeMap<u32, Vec<u8>> },
}

/// The build options that still matter after the front end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UnitOptions {
    pub uniform_groups_only: bool,
    pub finite_math: bool,
    pub unsafe_math: bool,
}

/// A kernel for some launches only.
#[derive(Clone, Serialize, Deserialize)]
pub struct Special {
    /// What it relies on, which may be less than it was told.
    pub facts: Facts,
    pub kernel: Kernel,
    /// The axis along which several of the launch's groups are one of Vulkan's, and how many.
    pub merged_groups: Option<(u8, u32)>,
    pub shader: Vec<u32>,
}

/// Is shown a kernel's name, a pass's name and the kernel's code after that pass.
pub type Observer<'a, 'b> = Option<&'a mut (dyn FnMut(&str, &str, &dyn Display) + 'b)>;

/// Units that were read and linked.
pub struct Program<'a> {
    module: Module,
    target: &'a Target,
    unsafe_math: bool,
}

impl<'a> Program<'a> {
    pub fn link<'u>(units: impl IntoIterator<Item = &'u Unit>, target: &'a Target) -> Result<Self> {
        let mut program = Self { module: Module::default(), target, unsafe_math: true };
        for unit in units {
            let mut context = builtins::Context { module: &mut program.module, target, bare_maths: false };
            match &unit.code {
                Code::Llvm(text) => read::llvm::read(&mut context, text, unit.options)?,
                Code::Spirv { module, constants } => {
                    read::spirv::read(&mut context, module, constants, unit.options)?
                }
            }
            program.unsafe_math &= unit.options.unsafe_math;
        }
        Ok(program)
    }

    /// The OpenCL C of the maths functions that the kernels call; `None` if they call none. Compile it with
    /// optimisation and none of the program's options, and give the result to [`Program::add_library`].
    pub fn library_source(&self) -> Option<String> {
        let entries = self.module.kernels.iter().map(|kernel| &kernel.entry);
        let called = passes::reachable(&self.module.functions, entries);
        let calls =
            self.module.library_calls.iter().filter(|call| call.1.is_some_and(|id| called.contains(&id)));
        let builtins: Vec<_> = calls.map(|call| call.0.clone()).collect();
        let options = device_library::Options { relaxed: self.unsafe_math };
        (!builtins.is_empty()).then(|| device_library::for_builtins(&builtins, self.target, options))
    }

    pub fn add_library(&mut self, llvm_text: &str) -> Result<()> {
        let mut context =
            builtins::Context { module: &mut self.module, target: self.target, bare_maths: true };
        read::llvm::read(&mut context, llvm_text, UnitOptions::default())
            .map_err(|error| Error::Library(error.to_string()))
    }

    pub fn lower(mut self, mut observer: Observer) -> Result<Executable> {
        let kernels = std::mem::take(&mut self.module.kernels);
        let mut shared = passes::Shared::new(self.module, self.target)?;
        let mut executable = Executable::default();
        let mut names = rustc_hash::FxHashSet::default();
        for (shader, kernel) in (0..).zip(kernels) {
            let name = kernel.name.clone();
            ensure!(
                kernel.is_initialiser || names.insert(name.clone()),
                Link,
                "two kernels are named `{name}`"
            );
            let job = Job::start(&mut shared, kernel, observer.as_deref_mut());
            let job = job.and_then(|job| job.finish(&mut shared, observer.as_deref_mut()));
            let emitted = job.and_then(|job| emit::emit(&job, self.target, shader));
            let (kernel, words) =
                emitted.map_err(|error| error.within(format_args!("the kernel `{name}`")))?;
            executable.kernels.push(kernel);
            executable.shaders.push(words);
        }
        Ok(Executable { data: shared.data.buffers, printf_strings: shared.printf_strings, ..executable })
    }

    /// A shader of the kernel with this index, for launches of which `facts` hold. It uses the program's data and
    /// printf strings as [`Program::lower`] lays them out.
    pub fn specialise(mut self, index: usize, facts: &Facts, mut observer: Observer) -> Result<Special> {
        let mut kernels = std::mem::take(&mut self.module.kernels);
        kernels.truncate(index + 1);
        let wanted = kernels
            .pop()
            .filter(|kernel| kernels.len() == index && kernel.arguments.len() == facts.arguments.len());
        let wanted = wanted.ok_or_else(|| Error::Internal("the facts are of another kernel".into()))?;
        let mut shared = passes::Shared::new(self.module, self.target)?;
        for earlier in kernels {
            Job::start(&mut shared, earlier, None)?;
        }
        let job =
            Job::start(&mut shared, wanted, None)?.specialise(&mut shared, facts, observer.as_deref_mut())?;
        let job = job.finish(&mut shared, observer)?;
        let (kernel, shader) = emit::emit(&job, self.target, 0)?;
        Ok(Special { facts: job.facts, kernel, merged_groups: job.merged_groups, shader })
    }
}
