//! Divides 8- and 16-bit integers, and counts their bits, at 32 bits, and spells out the signs of bytes there.
//!
//! GPUs widen these themselves, so it costs next to nothing. On NVIDIA 580, kernels that had them at a shorter
//! width gave wrong answers; some had counted the bits of a byte as if it were signed.

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Builder, Op, Spv, Type, Value};

/// Above any short value, so that a driver cannot narrow the count again.
const MARK: u64 = 1 << 16;

/// NVIDIA 580 gets `(float)(uint)v.z` wrong for a negative lane of a `char4`, and divides by way of that conversion.
fn extended_by_arithmetic(b: &Builder, value: Value) -> Value {
    let source = b.inst(value);
    if source.op != Op::Core(Spv::SConvert) || b.ty(source.args[0]) != Type::I8 {
        return value;
    }
    let byte = b.unsigned(source.args[0], source.ty);
    b.sub(byte, b.shl(b.and(byte, 128), 1))
}

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let is_short = |ty| matches!(ty, Type::I8 | Type::I16);
    job.function.expand(|b, inst| {
        Ok(match (inst.op, &inst.args[..]) {
            (Op::Core(op @ (Spv::SDiv | Spv::UDiv | Spv::UMod)), &[x, y]) if is_short(inst.ty) => {
                let [x, y] = [x, y].map(|operand| b.resize(operand, Type::I32, op == Spv::SDiv));
                Some(b.unsigned(b.binary(op, x, y), inst.ty))
            }
            (Op::Core(op @ (Spv::UDiv | Spv::UMod | Spv::ConvertUToF)), operands) => {
                let safe: Vec<_> =
                    operands.iter().map(|&operand| extended_by_arithmetic(b, operand)).collect();
                (safe != operands).then(|| b.core(op, inst.ty, &safe))
            }
            (Op::Core(Spv::BitCount), &[word]) => {
                let source = b.inst(word);
                let was_short = source.op == Op::Core(Spv::UConvert) && is_short(b.ty(source.args[0]));
                was_short.then(|| b.sub(b.core(Spv::BitCount, Type::I32, &[b.or(word, MARK)]), 1))
            }
            _ => None,
        })
    })
}
