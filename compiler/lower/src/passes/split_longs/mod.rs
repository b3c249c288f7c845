//! Holds each 64-bit integer as two words, on a device without them. Divisions are gone by now.

pub mod numbers;
mod pair;
mod prepare;

use smallvec::smallvec;

use super::{Job, Shared};
use crate::Result;
use crate::error::bail;
use crate::ir::{Builder, Glsl, Inst, Op, Parts, Spv, Type, Value};
use pair::Pairs;
pub use pair::words_of_float;

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    prepare::switches(&mut job.function);
    let usual_size = shared.target.sub_groups.map_or(1, |sub_groups| sub_groups.size);
    prepare::collectives(&mut job.function, job.narrowed_sub_group_size.unwrap_or(usual_size))?;
    job.function.retype(
        |ty| if ty == Type::I64 { smallvec![Type::I32; 2] } else { smallvec![ty] },
        |b, old, inst, args| translate(b, inst, inst.args.first().map(|&first| old[first].ty), args),
    )
}

/// `from` is the type that the first operand had.
fn translate(b: &Builder, inst: &Inst, from: Option<Type>, args: &[Parts]) -> Result<Parts> {
    let scalars = |args: &[Parts]| args.iter().map(|parts| parts[0]).collect::<Vec<Value>>();
    if inst.op.space().is_some() && args[0].len() == 2 {
        let place = b.emit(Op::AtAddress, Type::Place, &args[0]);
        return Ok(smallvec![b.emit(inst.op, inst.ty, &[vec![place], scalars(&args[1..])].concat())]);
    }
    if inst.ty != Type::I64 && args.iter().all(|parts| parts.len() == 1) {
        return Ok(smallvec![b.emit(inst.op, inst.ty, &scalars(args))]);
    }
    let (pairs, pair) = (Pairs(b), |index: usize| [args[index][0], args[index][1]]);
    let by_half = |op, ty| {
        [0, 1].map(|half| {
            b.emit(op, ty, &args.iter().map(|parts| parts[half % parts.len()]).collect::<Vec<_>>())
        })
    };
    let choose =
        |op, (first, second)| pairs.select(pairs.compare(op, pair(0), pair(1)), pair(first), pair(second));
    use Spv::*;
    let result = match inst.op {
        Op::Const(bits) => pairs.constant(bits),
        Op::Input(input) => {
            [false, true].map(|is_high| b.emit(Op::InputWord { input, is_high }, Type::I32, &[]))
        }
        Op::Offset { scale } => pairs.add(pair(0), pairs.multiply(pair(1), pairs.constant(scale))),
        Op::Core(BitwiseAnd | BitwiseOr | BitwiseXor | Select) => by_half(inst.op, Type::I32),
        Op::Core(IAdd) => pairs.add(pair(0), pair(1)),
        Op::Core(ISub) => pairs.subtract(pair(0), pair(1)),
        Op::Core(IMul) => pairs.multiply(pair(0), pair(1)),
        Op::Core(op @ (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic)) => {
            pairs.shift(op, pair(0), args[1][0])
        }
        Op::Core(op @ (UConvert | SConvert)) if inst.ty == Type::I64 => {
            pairs.extend(args[0][0], op == SConvert)
        }
        Op::Core(UConvert | SConvert) => return Ok(smallvec![b.unsigned(args[0][0], inst.ty)]),
        Op::Core(op @ (ConvertUToF | ConvertSToF)) if inst.ty == Type::F32 => {
            return Ok(smallvec![pairs.nearest_float(pair(0), op == ConvertSToF)]);
        }
        Op::Core(op @ (ConvertFToU | ConvertFToS)) if from == Some(Type::F32) => {
            pairs.truncate_float(args[0][0], op == ConvertFToS)
        }
        Op::Core(op) if inst.ty == Type::Bool => return Ok(smallvec![pairs.compare(op, pair(0), pair(1))]),
        Op::Glsl(Glsl::UMin) => choose(ULessThan, (0, 1)),
        Op::Glsl(Glsl::UMax) => choose(ULessThan, (1, 0)),
        Op::Glsl(Glsl::SMin) => choose(SLessThan, (0, 1)),
        Op::Glsl(Glsl::SMax) => choose(SLessThan, (1, 0)),
        Op::Glsl(Glsl::SAbs) => pairs.negate_if(b.is_negative(pair(0)[1]), pair(0)),
        Op::SubGroup(GroupNonUniformAllEqual, _) => {
            let [low, high] = by_half(inst.op, Type::Bool);
            return Ok(smallvec![b.and(low, high)]);
        }
        Op::SubGroup(..) => by_half(inst.op, Type::I32),
        other => bail!(Unsupported, "{other:?} on 64 bits, which the device lacks"),
    };
    Ok(result.into())
}
