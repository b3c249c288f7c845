//! Turns each load and store of a type that the device lacks into one of words, where it covers whole words.
//!
//! It runs before memory is laid out, so that local and private arrays get words for their elements too.

use kernel_interface::Target;

use super::widen_integers::widens;
use super::{Job, Shared};
use crate::Result;
use crate::builtins::{load_lanes, store_lanes};
use crate::ir::{Access, Builder, Inst, Op, Type, Value};

pub fn is_needed(target: &Target) -> bool {
    [Type::I8, Type::I16, Type::I64].into_iter().any(|ty| is_awkward(ty, target))
}

fn is_awkward(ty: Type, target: &Target) -> bool {
    !ty.is_native(target) || !ty.is_storable(target) || widens(ty, target)
}

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    job.function.expand(|b, inst| {
        let (Op::Load(access) | Op::Store(access)) = inst.op else { return Ok(None) };
        let ty = b.function().accessed_type(inst);
        let bytes = ty.bytes() * u64::from(access.lanes);
        Ok(match is_awkward(ty, shared.target) {
            true if ty == Type::I64 || (access.align >= 4 && bytes.is_multiple_of(4)) => {
                Some(in_pieces(b, inst, access, Type::I32))
            }
            true if access.lanes > 1 => {
                Some(in_pieces(b, inst, Access { align: ty.bytes() as u32, ..access }, ty))
            }
            _ => None,
        })
    })
}

fn in_pieces(b: &Builder, inst: &Inst, access: Access, piece: Type) -> Value {
    let (ty, pointer, align) = (b.function().accessed_type(inst), inst.args[0], access.align.into());
    if let Op::Store(_) = inst.op {
        store_lanes(b, pointer, access.space, align, access.volatile, &recut(b, &inst.args[1..], piece));
        return b.tuple(&[]);
    }
    let count = ty.bytes() * u64::from(access.lanes) / piece.bytes();
    let pieces = load_lanes(b, pointer, access.space, align, access.volatile, piece, count as usize);
    b.lanes(&recut(b, &pieces, ty))
}

/// The same bytes as values of another type.
pub fn recut(b: &Builder, values: &[Value], to: Type) -> Vec<Value> {
    let from = b.ty(values[0]);
    if from == to {
        return values.to_vec();
    }
    if from.bytes() < to.bytes() {
        return values
            .chunks((to.bytes() / from.bytes()) as usize)
            .map(|pieces| b.join_bits(pieces, to))
            .collect();
    }
    let starts = (0..from.bytes()).step_by(to.bytes() as usize);
    values.iter().flat_map(|&value| starts.clone().map(move |start| b.cut_bits(value, start, to))).collect()
}
