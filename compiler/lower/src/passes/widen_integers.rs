//! Does 8- and 16-bit arithmetic at 32 bits. A short integer is held in a word with zeros above it.
//!
//! Short types remain only where memory is accessed or a half's bits are taken, next to a conversion.

use smallvec::smallvec;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Builder, Function, Glsl, Inst, Op, Parts, Spv, Type, Value};

/// Above any short value, so that a driver cannot narrow a count of bits again.
const MARK: u64 = 1 << 16;

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let mut values = function.instructions().map(|(value, _)| value).chain(function.uses());
    if !values.any(|value| is_short(function[value].ty)) {
        return Ok(());
    }
    drop(values);
    function.retype(
        |ty| smallvec![widened(ty)],
        |b, old, inst, args| {
            let types: Vec<Type> = inst.args.iter().map(|&arg| old[arg].ty).collect();
            let args: Vec<Value> = args.iter().map(|parts| parts[0]).collect();
            Ok(translate(b, old, inst, &types, &args))
        },
    )
}

fn is_short(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn widened(ty: Type) -> Type {
    if is_short(ty) { Type::I32 } else { ty }
}

/// By arithmetic: NVIDIA 580 turns a pair of shifts back into a conversion, and gets that wrong.
fn sign_extended(b: &Builder, word: Value, ty: Type) -> Value {
    if is_short(ty) { b.sub(b.xor(word, ty.sign_bit()), ty.sign_bit()) } else { word }
}

fn translate(b: &Builder, old: &Function, inst: &Inst, types: &[Type], args: &[Value]) -> Parts {
    let word_of = |value| if is_short(b.ty(value)) { b.unsigned(value, Type::I32) } else { value };
    match inst.op {
        Op::Load(_)
        | Op::LoadElement { .. }
        | Op::Store(_)
        | Op::StoreElement { .. }
        | Op::Core(Spv::Bitcast) => {
            let narrow = |(&arg, &ty): (&Value, &Type)| if is_short(ty) { b.unsigned(arg, ty) } else { arg };
            let args: Vec<Value> = args.iter().zip(types).map(narrow).collect();
            let lanes = b.emit_lanes(inst.op, inst.ty, inst.op.lanes(), &args);
            b.lane_parts(lanes.into_iter().map(|lane| smallvec![word_of(lane)]).collect())
        }
        Op::Core(Spv::BitCount) if was_short(old, inst.args[0]) => {
            smallvec![b.sub(b.core(Spv::BitCount, Type::I32, &[b.or(args[0], MARK)]), 1)]
        }
        _ if is_short(inst.ty) || types.iter().copied().any(is_short) => {
            smallvec![compute(b, inst, types, args)]
        }
        _ => smallvec![b.emit(inst.op, inst.ty, args)],
    }
}

fn was_short(old: &Function, word: Value) -> bool {
    old[word].op == Op::Core(Spv::UConvert) && is_short(old[old[word].args[0]].ty)
}

fn compute(b: &Builder, inst: &Inst, types: &[Type], args: &[Value]) -> Value {
    use Spv::*;
    let (op, ty) = (inst.op, widened(inst.ty));
    let cut = |value| if is_short(inst.ty) { b.and(value, inst.ty.mask()) } else { value };
    let signed = || args.iter().zip(types).map(|(&arg, &ty)| sign_extended(b, arg, ty)).collect::<Vec<_>>();
    match op {
        Op::Core(UConvert) => cut(b.unsigned(args[0], ty)),
        Op::Core(SConvert) => cut(b.resize(signed()[0], ty, true)),
        Op::Core(IAdd | ISub | IMul | ShiftLeftLogical | ConvertFToS | ConvertFToU) => {
            cut(b.emit(op, ty, args))
        }
        Op::Core(ShiftRightArithmetic) => cut(b.sar(signed()[0], args[1])),
        Op::Core(SDiv | ConvertSToF | SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual)
        | Op::Glsl(Glsl::SMin | Glsl::SMax | Glsl::SAbs) => cut(b.emit(op, ty, &signed())),
        // In the top bits of a word, signs and the identities of scans come out right.
        Op::SubGroup(GroupNonUniformSMin | GroupNonUniformSMax, _) => {
            let spare = u64::from(32 - inst.ty.bits());
            b.shr(b.emit(op, ty, &[&[b.shl(args[0], spare)], &args[1..]].concat()), spare)
        }
        Op::SubGroup(..) => cut(b.emit(op, ty, args)),
        _ => b.emit(op, ty, args),
    }
}
