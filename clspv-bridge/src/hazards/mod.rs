//! Finds the constructs that clspv lacks, or is known to get wrong, in its front end's output.

mod pointers;

use std::fmt;

use toolchain::Error;

use crate::Unit;
use crate::ir::{Instruction, Module, syntax};
use crate::prepare::{drop_unreached, tangled_loop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    GenericPointer,
    ProgramScopeVariable,
    OddInteger,
    MissingBuiltIn,
    JumpIntoLoop,
    NegativeZero,
    Retyped,
    Chosen,
    Stored,
    Numeric,
    Strayed,
    AwkwardStruct,
    HandedToBuiltIn,
}

/// A construct, and the function or variable that has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub construct: Construct,
    pub place: String,
}

impl fmt::Display for Hazard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let what = match self.construct {
            Construct::GenericPointer => "has a generic pointer",
            Construct::ProgramScopeVariable => "is a program-scope variable",
            Construct::OddInteger => "has an integer of an unusual width",
            Construct::MissingBuiltIn => "calls a built-in that clspv lacks",
            Construct::JumpIntoLoop => "jumps into a loop",
            Construct::NegativeZero => "has a negative zero",
            Construct::Retyped => "uses local or private memory as two types",
            Construct::Chosen => "chooses a local or private pointer at run time",
            Construct::Stored => "keeps a local or private pointer in memory",
            Construct::Numeric => "treats a local or private pointer as a number",
            Construct::Strayed => "steps a pointer from inside a local or private aggregate",
            Construct::AwkwardStruct => {
                "has a local or private struct that is packed, has padding, or holds a vector or an array"
            }
            Construct::HandedToBuiltIn => "hands local or private memory to a built-in that copies it",
        };
        write!(out, "'{}' {what}", self.place)
    }
}

impl Construct {
    fn at(self, symbol: &str) -> Hazard {
        Hazard { construct: self, place: syntax::source_name(symbol) }
    }
}

/// The first hazard in what the kernels of these units reach.
pub fn hazard(units: &[&Unit]) -> Result<Option<Hazard>, Error> {
    let mut modules = units.iter().map(|unit| Module::parse(&unit.text)).collect::<Result<Vec<_>, _>>()?;
    drop_unreached(&mut modules);
    Ok(modules.iter().find_map(in_text).or_else(|| pointers::check(&modules).err()))
}

/// What one variable or function shows by itself.
fn in_text(module: &Module) -> Option<Hazard> {
    for (name, definition) in module.globals.iter().filter_map(|line| syntax::name(line)) {
        if definition.contains(" addrspace(1) global ") {
            return Some(Construct::ProgramScopeVariable.at(name));
        }
        if has_negative_zero(definition) {
            return Some(Construct::NegativeZero.at(name));
        }
    }
    module.functions.iter().find_map(|function| {
        let tangled = || tangled_loop(&function.body).map(|_| Construct::JumpIntoLoop);
        Some(function.body.iter().find_map(|line| in_line(line)).or_else(tangled)?.at(&function.name))
    })
}

fn in_line(line: &str) -> Option<Construct> {
    let width = |word: &str| word.strip_prefix('i')?.parse::<u32>().ok();
    if line.contains("addrspace(4)") {
        Some(Construct::GenericPointer)
    } else if line
        .split([' ', ',', '(', '>', ']'])
        .filter_map(width)
        .any(|bits| !matches!(bits, 1 | 8 | 16 | 32 | 64))
    {
        Some(Construct::OddInteger)
    } else if has_negative_zero(line) {
        Some(Construct::NegativeZero)
    } else {
        Instruction::parse(line)
            .call()
            .filter(|call| is_missing(call.callee))
            .map(|_| Construct::MissingBuiltIn)
    }
}

/// clspv takes a constant vector of them for zero when it splits a long vector or an initialiser.
fn has_negative_zero(text: &str) -> bool {
    text.contains("-0.000000e+00") || text.contains("0xH8000")
}

/// Built-ins of the extensions and features that only the native compiler offers.
fn is_missing(callee: &str) -> bool {
    let Some((name, codes)) = syntax::demangle(callee) else {
        return ["@llvm.assume", "@llvm.expect"].iter().any(|start| callee.starts_with(start));
    };
    let atomic_type = codes.split_once("_Atomic").map_or("", |(_, pointee)| pointee);
    (name.starts_with("work_group_") && name != "work_group_barrier")
        || name.starts_with("bitfield_")
        || matches!(name, "bit_reverse" | "sub_group_rotate" | "sub_group_clustered_rotate")
        || (name.starts_with("atomic_fetch_") && atomic_type.starts_with(['f', 'd']))
        || atomic_type.starts_with("Dh")
}
