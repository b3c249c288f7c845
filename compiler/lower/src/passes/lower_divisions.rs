//! Replaces 64-bit divisions: all on a device without such integers, and for `Quirks::merges_wide_divisions` those
//! by a variable. They take a short way where the operands fit 32 bits, as ids and sizes nearly always do.

use super::split_longs::words_of_float;
use super::{Job, Shared};
use crate::Result;
use crate::ir::{Builder, Op, Spv, Type, Value};

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    job.function.expand(|b, inst| {
        let (Op::Core(op @ (Spv::UDiv | Spv::SDiv | Spv::UMod)), Type::I64, &[x, y]) =
            (inst.op, inst.ty, &inst.args[..])
        else {
            return Ok(None);
        };
        if b.known(y).is_some() && shared.target.int64 {
            return Ok(None);
        }
        let negated_if = |sign, value| b.select(b.is_negative(sign), b.negate(value), value);
        let result = b.branch(b.eq(b.low(b.shr(b.or(x, y), 32)), 0), |fits| {
            vec![match (fits, op) {
                (true, Spv::UMod) => b.unsigned(b.binary(op, b.low(x), b.low(y)), Type::I64),
                (true, _) => b.unsigned(b.binary(Spv::UDiv, b.low(x), b.low(y)), Type::I64),
                (false, Spv::UMod) => divide(b, x, y).1,
                (false, Spv::UDiv) => divide(b, x, y).0,
                (false, _) => negated_if(b.xor(x, y), divide(b, negated_if(x, x), negated_if(y, y)).0),
            }]
        });
        Ok(result.first().copied())
    })
}

/// The unsigned quotient and remainder.
///
/// Each step takes away a float estimate of the quotient. The estimate's rounding errors stay below 2^-20 and it
/// is lowered by that much, so it is never too high and leaves under 2^-19 of the quotient, plus one.
fn divide(b: &Builder, x: Value, y: Value) -> (Value, Value) {
    let of_word = |value, from| b.core(Spv::ConvertUToF, Type::F32, &[b.cut_bits(value, from, Type::I32)]);
    let to_float = |value| b.fadd(b.fmul(of_word(value, 4), 2f64.powi(32)), of_word(value, 0));
    let reciprocal = b.fdiv(b.float(Type::F32, 1.0 - 2f64.powi(-20)), to_float(y));
    let (mut quotient, mut rest) = (b.long(0), x);
    for _ in 0..4 {
        let estimate = b.join_bits(&words_of_float(b, b.fmul(to_float(rest), reciprocal)), Type::I64);
        (quotient, rest) = (b.add(quotient, estimate), b.sub(rest, b.mul(estimate, y)));
    }
    let one_more = b.compare(Spv::UGreaterThanEqual, rest, y);
    (b.add(quotient, b.unsigned(one_more, Type::I64)), b.select(one_more, b.sub(rest, y), rest))
}
