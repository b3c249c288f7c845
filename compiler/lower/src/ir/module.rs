//! A linked program.

use std::collections::BTreeMap;

use kernel_interface::Argument;
use rustc_hash::FxHashMap;

use super::{Function, Space};
use crate::error::{bail, ensure, error};
use crate::{Result, limits};

pub type FunctionId = u32;
pub type GlobalId = u32;

#[derive(Default)]
pub struct Module {
    pub functions: Symbols<Function>,
    pub globals: Symbols<Global>,
    pub kernels: Vec<KernelDefinition>,
    /// The maths that is called, and the function that the device library defines for it, if it has one.
    pub library_calls: BTreeMap<device_library::Builtin, Option<FunctionId>>,
    /// The size of all globals together.
    pub data_bytes: u64,
    pub uses_intel_sub_groups: bool,
    work: usize,
}

/// The work that an instruction counts for, in copies of a scalar.
pub const INSTRUCTION_COST: usize = 12;

impl Module {
    /// A few words of input can name a great many scalars, so readers count what they make.
    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        ensure!(
            self.work < INSTRUCTION_COST * limits::INSTRUCTIONS,
            Limit,
            "a program of more than {} instructions",
            limits::INSTRUCTIONS
        );
        Ok(())
    }
}

pub struct Symbol<T> {
    pub name: String,
    pub definition: Option<T>,
    /// Another unit may define it too.
    pub weak: bool,
}

pub struct Symbols<T> {
    all: Vec<Symbol<T>>,
    external: FxHashMap<String, u32>,
}

impl<T> Default for Symbols<T> {
    fn default() -> Self {
        Self { all: Vec::new(), external: FxHashMap::default() }
    }
}

impl<T> Symbols<T> {
    fn internal(&mut self, name: &str) -> u32 {
        self.all.push(Symbol { name: name.into(), definition: None, weak: false });
        self.all.len() as u32 - 1
    }

    /// The symbol that every unit means by this name.
    pub fn external(&mut self, name: &str) -> u32 {
        if let Some(&known) = self.external.get(name) {
            return known;
        }
        let id = self.internal(name);
        self.external.insert(name.into(), id);
        id
    }

    pub fn declare(&mut self, name: &str, is_internal: bool) -> u32 {
        if is_internal { self.internal(name) } else { self.external(name) }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn name(&self, id: u32) -> &str {
        &self.all[id as usize].name
    }

    pub fn define(&mut self, id: u32, definition: T, weak: bool) -> Result<()> {
        let symbol = &mut self.all[id as usize];
        match symbol.definition {
            Some(_) if weak => {}
            Some(_) if !symbol.weak => bail!(Link, "`{}` is defined twice", symbol.name),
            _ => (symbol.definition, symbol.weak) = (Some(definition), weak),
        }
        Ok(())
    }

    pub fn get(&self, id: u32) -> Result<&T> {
        let symbol = &self.all[id as usize];
        symbol.definition.as_ref().ok_or_else(|| error!(Link, "`{}` is not defined", symbol.name))
    }

    pub fn slot(&mut self, id: u32) -> &mut Option<T> {
        &mut self.all[id as usize].definition
    }
}

/// A variable at program scope, or one in local memory.
#[derive(Default)]
pub struct Global {
    pub space: Space,
    pub bytes: Vec<u8>,
    pub align: u64,
    pub read_only: bool,
    pub pointers: Vec<GlobalPointer>,
}

/// The 8 bytes at `at` start as the address of byte `offset` of `target`.
#[derive(Clone, Copy)]
pub struct GlobalPointer {
    pub at: u64,
    pub target: GlobalId,
    pub offset: u64,
}

#[derive(Clone, Default)]
pub struct KernelDefinition {
    pub name: String,
    /// Takes no parameters: it fetches the arguments and calls the kernel's function.
    pub entry: Function,
    pub arguments: Vec<Argument>,
    pub attributes: Vec<String>,
    pub required_local_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    pub is_initialiser: bool,
    pub uniform_groups_only: bool,
    /// Infinities, NaNs and the sign of zero need not be kept.
    pub finite_math: bool,
}
