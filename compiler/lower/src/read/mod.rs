//! Readers build the IR from OpenCL SPIR-V or from clang's output. Vectors and aggregates become lists of
//! scalars here, and every access becomes one of bytes.

mod entry;
mod integers;
pub mod llvm;
mod memory;
mod phis;
mod shape;
pub mod spirv;
mod vectors;
pub mod wide;

use crate::error::ensure;
use crate::ir::{Function, Global, GlobalPointer, INSTRUCTION_COST, Module, Op, Space, Value};
use crate::{Error, Result, limits};

fn finish(module: &mut Module, function: Function) -> Result<Function> {
    module.spend(INSTRUCTION_COST * function.value_count())?;
    function.verify().map_err(Error::Malformed)?;
    Ok(function)
}

/// A global that holds zeros.
fn new_global(module: &mut Module, space: Space, bytes: u64, align: u64, read_only: bool) -> Result<Global> {
    module.data_bytes = module.data_bytes.saturating_add(bytes).saturating_add(align);
    let limit = limits::DATA_BYTES;
    ensure!(module.data_bytes <= limit, Limit, "more than {} MiB of program-scope variables", limit >> 20);
    let read_only = read_only || space == Space::Constant;
    Ok(Global { space, bytes: vec![0; bytes as usize], align: align.max(1), read_only, pointers: Vec::new() })
}

/// Puts a constant of `function` in a global's initial bytes.
fn initialise(global: &mut Global, at: u64, function: &Function, value: Value) -> Result<()> {
    let (base, offset) = function.base_and_offset(value);
    match function[base].op {
        Op::Const(bits) => {
            let bytes = global.bytes.iter_mut().skip(at as usize).take(function[base].ty.bytes() as usize);
            bytes.zip(bits.to_le_bytes()).for_each(|(place, byte)| *place = byte);
        }
        Op::Global(target) => global.pointers.push(GlobalPointer { at, target, offset }),
        _ => crate::error::bail!(Unsupported, "an initialiser that is neither a number nor an address"),
    }
    Ok(())
}
