//! Instructions on constants.

use super::{Glsl, Op, Spv, Type};

/// `from` is the type of the first operand. Gives `None` for what is undefined or left to the device.
pub fn evaluate(op: Op, ty: Type, from: Type, args: &[u64]) -> Option<u64> {
    match (op, args) {
        (Op::Core(Spv::Bitcast), &[a]) if ty.bits() == from.bits() => Some(a),
        (Op::Core(op), _) if from.is_float() => on_floats(op, ty, from, args),
        (Op::Core(Spv::UConvert), &[a]) => Some(a),
        (Op::Core(Spv::SConvert), &[a]) => Some(from.sign_extend(a) as u64),
        (Op::Core(Spv::BitCount), &[a]) => Some(a.count_ones().into()),
        (Op::Core(Spv::ConvertUToF), &[a]) if a < 1 << 53 => encode(ty, a as f64),
        (Op::Core(Spv::ConvertSToF), &[a]) if from.sign_extend(a).unsigned_abs() < 1 << 53 => {
            encode(ty, from.sign_extend(a) as f64)
        }
        (Op::Core(op), &[a, b]) => on_integers(op, from, a, b),
        (Op::Glsl(Glsl::UMin), &[a, b]) => Some(a.min(b)),
        (Op::Glsl(Glsl::UMax), &[a, b]) => Some(a.max(b)),
        (Op::Glsl(Glsl::SMin), &[a, b]) => Some(from.sign_extend(a).min(from.sign_extend(b)) as u64),
        (Op::Glsl(Glsl::SMax), &[a, b]) => Some(from.sign_extend(a).max(from.sign_extend(b)) as u64),
        (Op::Offset { scale }, &[base, index]) => Some(base.wrapping_add(index.wrapping_mul(scale))),
        _ => None,
    }
}

fn on_integers(op: Spv, ty: Type, a: u64, b: u64) -> Option<u64> {
    let (signed_a, signed_b) = (ty.sign_extend(a), ty.sign_extend(b));
    let shift = b % u64::from(ty.bits());
    Some(match op {
        Spv::IAdd => a.wrapping_add(b),
        Spv::ISub => a.wrapping_sub(b),
        Spv::IMul => a.wrapping_mul(b),
        Spv::UMulExtended => a.wrapping_mul(b) >> 32,
        Spv::UDiv => a.checked_div(b)?,
        Spv::UMod => a.checked_rem(b)?,
        Spv::SDiv => signed_a.checked_div(signed_b)? as u64,
        Spv::BitwiseAnd | Spv::LogicalAnd => a & b,
        Spv::BitwiseOr | Spv::LogicalOr => a | b,
        Spv::BitwiseXor | Spv::LogicalNotEqual => a ^ b,
        Spv::ShiftLeftLogical => a << shift,
        Spv::ShiftRightLogical => a >> shift,
        Spv::ShiftRightArithmetic => (signed_a >> shift) as u64,
        Spv::IEqual => (a == b).into(),
        Spv::INotEqual => (a != b).into(),
        Spv::ULessThan => (a < b).into(),
        Spv::ULessThanEqual => (a <= b).into(),
        Spv::UGreaterThan => (a > b).into(),
        Spv::UGreaterThanEqual => (a >= b).into(),
        Spv::SLessThan => (signed_a < signed_b).into(),
        Spv::SLessThanEqual => (signed_a <= signed_b).into(),
        Spv::SGreaterThan => (signed_a > signed_b).into(),
        Spv::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}

/// A double holds more than twice a float's digits, so rounding twice gives the float result.
fn on_floats(op: Spv, ty: Type, from: Type, args: &[u64]) -> Option<u64> {
    let operand = |index: usize| match from {
        Type::F32 => Some(f64::from(f32::from_bits(*args.get(index)? as u32))),
        Type::F64 => Some(f64::from_bits(*args.get(index)?)),
        _ => None,
    };
    let a = operand(0)?;
    match op {
        Spv::FNegate => Some(args[0] ^ from.sign_bit()),
        Spv::FAdd => encode(ty, a + operand(1)?),
        Spv::FSub => encode(ty, a - operand(1)?),
        Spv::FMul => encode(ty, a * operand(1)?),
        Spv::FDiv => encode(ty, a / operand(1)?),
        Spv::FConvert => encode(ty, a),
        Spv::ConvertFToS => Some(a as i64 as u64),
        Spv::ConvertFToU => Some(a as u64),
        _ => None,
    }
}

fn encode(ty: Type, number: f64) -> Option<u64> {
    match ty {
        _ if number.is_nan() => None,
        Type::F32 => Some((number as f32).to_bits().into()),
        Type::F64 => Some(number.to_bits()),
        _ => None,
    }
}
