//! For `Quirks::confuses_signed_zeros`: turns the constants that the driver's rules match into run-time values.
//!
//! Those rules see bits and not types, so integers that are chosen among count too.

use rustc_hash::FxHashMap;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Function, Op, Spv, Type, Value};

/// Whether it is a constant that must be hidden. `is_chosen` says that it may become an operand of a selection.
fn is_misread(function: &Function, value: Value, is_chosen: bool) -> bool {
    let ty = function[value].ty;
    let Some(bits) = function.constant(value).filter(|_| ty.bits() >= 16) else { return false };
    let magnitude = bits & !ty.sign_bit();
    let is_zero = magnitude == 0 && (ty.is_float() || (is_chosen && bits != 0));
    is_zero || (is_chosen && magnitude == ty.nearest_bits(1.0))
}

/// `None` where constants are safe; else whether the operands are chosen among.
fn exposure(op: Op, ty: Type) -> Option<bool> {
    match op {
        Op::Core(Spv::Select) | Op::StoreElement { .. } | Op::Call(_) | Op::Leave => Some(true),
        Op::Core(_) | Op::Glsl(_) | Op::Mad if ty.is_float() => Some(false),
        _ => None,
    }
}

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let mut hidden = FxHashMap::default();
    let leaves = function.used_leaves();
    function.prepend(|b| {
        for leaf in leaves {
            if is_misread(&b.function(), leaf, true) {
                hidden.insert(leaf, b.opaque(leaf));
            }
        }
    });
    if hidden.is_empty() {
        return Ok(());
    }
    for edge in function.blocks.iter_mut().flat_map(|block| &mut block.exit.edges) {
        edge.args.iter_mut().for_each(|arg| *arg = *hidden.get(arg).unwrap_or(arg));
    }
    function.expand(|b, inst| {
        let Some(is_chosen) = exposure(inst.op, inst.ty) else { return Ok(None) };
        let hide = |arg: &Value| {
            *hidden.get(arg).filter(|_| is_misread(&b.function(), *arg, is_chosen)).unwrap_or(arg)
        };
        let args: Vec<Value> = inst.args.iter().map(hide).collect();
        Ok((args[..] != inst.args[..]).then(|| b.emit(inst.op, inst.ty, &args)))
    })
}
