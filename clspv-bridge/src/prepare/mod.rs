//! Passes over the front end's LLVM text, before clspv optimises it.

mod arguments;
mod flat;
mod signatures;
mod symbols;
mod work_items;

use std::collections::HashSet;

pub use arguments::stays_a_parameter;
use kernel_interface::{Kernel, Target};
use toolchain::Error;

use crate::ir::Module;
use crate::{Binding, Unit};

/// The units of one program, and what their source says about its kernels.
#[derive(Clone)]
pub struct Program {
    pub modules: Vec<Module>,
    pub kernels: Vec<Kernel>,
    /// Functions that one unit defines and others may call.
    defined: HashSet<String>,
}

impl Program {
    /// Does what is the same in every binding.
    pub fn new(units: &[&Unit], target: &Target) -> Result<Self, Error> {
        let (mut modules, mut kernels) = (Vec::new(), Vec::new());
        for unit in units {
            let mut module = Module::parse(&unit.text)?;
            kernels.extend(signatures::read(&module, unit.uniform_groups_only)?);
            work_items::run(&mut module, target);
            module.drop_unused();
            modules.push(module);
        }
        let defined = symbols::resolve(&mut modules)?;
        Ok(Self { modules, kernels, defined })
    }

    pub fn bind(&mut self, binding: Binding) -> Result<(), Error> {
        for module in &mut self.modules {
            arguments::run(module, binding)?;
            if binding == Binding::FlatAddresses {
                flat::run(module, &self.defined)?;
            }
            module.drop_unused();
        }
        Ok(())
    }
}
