//! Passes over the front end's LLVM text, before clspv optimises it.

mod arguments;
mod async_copies;
mod atomics;

mod division;
mod flat;
mod floats;
mod images;
mod long_vectors;
mod loops;
mod printf;
mod signatures;
mod struct_arrays;
mod sub_groups;
mod symbols;
mod vector_parts;
mod volatile;
mod work_items;

use std::collections::HashSet;

pub use arguments::stays_a_parameter;
use kernel_interface::{Executable, Target};
use toolchain::Error;

use crate::ir::Module;
use crate::{Strategy, Unit};

/// The units of one program, and what their source says about its kernels.
#[derive(Clone)]
pub struct Program {
    pub modules: Vec<Module>,
    /// Has no shader yet, and no places for arguments.
    pub outline: Executable,
    /// Functions that one unit defines and others may call.
    defined: HashSet<String>,
}

impl Program {
    /// Does what is the same in every strategy. `library` may define some of the built-ins that are called.
    pub fn new(
        units: &[&Unit],
        target: &Target,
        library: impl FnOnce(&[String]) -> Result<Option<Module>, Error>,
    ) -> Result<Self, Error> {
        let (mut modules, mut outline) = (Vec::new(), Executable::default());
        for unit in units {
            let mut module = Module::parse(&unit.text)?;
            outline.kernels.extend(signatures::read(&module, unit.uniform_groups_only)?);
            symbols::share_inline_functions(&mut module);
            modules.push(module);
        }
        symbols::check_defined_once(&modules)?;
        symbols::drop_unreached(&mut modules);
        for module in &mut modules {
            loops::single_entries(module);
            work_items::run(module, target);
            sub_groups::run(module, target);
            async_copies::run(module);
            images::run(module);
            printf::run(module, &mut outline.printf_strings)?;
            atomics::run(module);
            if target.quirks.merges_wide_divisions {
                division::run(module);
            }
            long_vectors::set_lanes_by_choice(module);
            floats::double_to_half(module);
            floats::fuse_mad(module);

            volatile::mark(module);
        }
        symbols::drop_unreached(&mut modules);
        let (_, built_ins) = symbols::resolve(&modules)?;
        modules.extend(library(&built_ins)?.map(|mut module| {
            floats::fuse_mad(&mut module);
            module
        }));
        let (defined, _) = symbols::resolve(&modules)?;
        Ok(Self { modules, outline, defined })
    }

    pub fn give_loops_single_exits(&mut self) {
        self.modules.iter_mut().for_each(loops::single_exits);
    }

    pub fn bind(&mut self, strategy: Strategy, target: &Target) -> Result<(), Error> {
        self.modules.iter_mut().try_for_each(|module| arguments::run(module, strategy))?;
        if strategy.flat {
            self.outline.data.push(flat::run(&mut self.modules, &self.defined, strategy, target)?);
        }
        self.modules.iter_mut().for_each(struct_arrays::flatten);
        vector_parts::hide(&mut self.modules);
        self.modules.iter_mut().for_each(floats::hide_stored_constants);
        self.modules.iter_mut().for_each(floats::keep_bit_operations);
        self.modules.iter_mut().for_each(Module::drop_unused_declarations);
        Ok(())
    }
}
