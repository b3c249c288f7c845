//! Integer functions.

use super::{Call, Context, Expansion};
use crate::ir::{Builder, Glsl, Spv, Type, Value};

pub(super) fn expand(_: &mut Context, b: &Builder, call: &Call) -> Expansion {
    let (ty, signed) = (call.first_type(b), call.signed);
    if !ty.is_int() {
        return Ok(None);
    }
    let min = |x, y| b.glsl(if signed { Glsl::SMin } else { Glsl::UMin }, x, &[y]);
    let max = |x, y| b.glsl(if signed { Glsl::SMax } else { Glsl::UMax }, x, &[y]);
    let halve = |x| if signed { b.sar(x, 1) } else { b.shr(x, 1) };
    match call.name {
        "abs" => call.map(|[x]| if signed { b.glsl(Glsl::SAbs, x, &[]) } else { x }),
        "abs_diff" => call.map(|[x, y]| b.sub(max(x, y), min(x, y))),
        "min" => call.map(|[x, y]| min(x, y)),
        "max" => call.map(|[x, y]| max(x, y)),
        "clamp" => call.map(|[x, low, high]| min(max(x, low), high)),
        "hadd" => call.map(|[x, y]| b.add(b.and(x, y), halve(b.xor(x, y)))),
        "rhadd" => call.map(|[x, y]| b.sub(b.or(x, y), halve(b.xor(x, y)))),
        "add_sat" if signed => call.map(|[x, y]| {
            let sum = b.add(x, y);
            b.select(b.is_negative(b.and(b.xor(sum, x), b.xor(sum, y))), extreme_like(b, x), sum)
        }),
        "sub_sat" if signed => call.map(|[x, y]| {
            let difference = b.sub(x, y);
            b.select(b.is_negative(b.and(b.xor(x, y), b.xor(x, difference))), extreme_like(b, x), difference)
        }),
        "add_sat" => call.map(|[x, y]| b.add(min(x, b.not(y)), y)),
        "sub_sat" => call.map(|[x, y]| b.sub(max(x, y), y)),
        "mul_hi" => call.map(|[x, y]| multiply_high(b, x, y, signed)),
        "mad_hi" => call.map(|[x, y, z]| b.add(multiply_high(b, x, y, signed), z)),
        "mad_sat" => call.map(|[x, y, z]| multiply_add_saturating(b, [x, y, z], signed)),
        "mul24" => call.map(|[x, y]| b.mul(x, y)),
        "mad24" => call.map(|[x, y, z]| b.add(b.mul(x, y), z)),
        "upsample" => call.map(|[high, low]| b.join_bits(&[low, high], call.result)),
        "rotate" => call.map(|[x, by]| {
            let mask = u64::from(ty.bits() - 1);
            b.or(b.shl(x, b.and(by, mask)), b.shr(x, b.and(b.negate(by), mask)))
        }),
        "clz" => call.map(|[x]| leading_zeros(b, x)),
        "ctz" => call.map(|[x]| count_ones(b, b.and(b.not(x), b.sub(x, 1)))),
        "popcount" => call.map(|[x]| count_ones(b, x)),
        "bitfield_insert" => call.map(|[base, field, offset, count]| {
            let offset = shift_count(b, offset, ty);
            b.xor(base, b.and(b.xor(base, b.shl(field, offset)), b.shl(low_bits(b, count, ty), offset)))
        }),
        "bitfield_extract_unsigned" | "bitfield_extract_signed" => call.map(|[base, offset, count]| {
            let mask = low_bits(b, count, ty);
            let field = b.and(b.shr(base, shift_count(b, offset, ty)), mask);
            let sign = b.xor(mask, b.shr(mask, 1));
            if call.name.ends_with("unsigned") { field } else { b.sub(b.xor(field, sign), sign) }
        }),
        "bit_reverse" => call.map(|[x]| {
            let reversed =
                words(b, x).into_iter().rev().map(|word| b.core(Spv::BitReverse, Type::I32, &[word]));
            let whole = b.join_bits(&reversed.collect::<Vec<_>>(), ty.max(Type::I32));
            b.cut_bits(whole, 4u64.saturating_sub(ty.bytes()), ty)
        }),
        _ => Ok(None),
    }
}

fn shift_count(b: &Builder, count: Value, ty: Type) -> Value {
    b.and(b.unsigned(count, ty), u64::from(ty.bits() - 1))
}

/// `count` ones, from none to all.
fn low_bits(b: &Builder, count: Value, ty: Type) -> Value {
    let ones = b.shr(b.constant(ty, u64::MAX), shift_count(b, b.negate(count), ty));
    b.select(b.eq(count, 0), b.constant(ty, 0), ones)
}

/// The least or the greatest signed number, whichever has the sign of `x`.
fn extreme_like(b: &Builder, x: Value) -> Value {
    b.xor(sign_mask(b, x), b.ty(x).mask() >> 1)
}

fn sign_mask(b: &Builder, x: Value) -> Value {
    b.sar(x, u64::from(b.ty(x).bits() - 1))
}

/// Vulkan counts and finds bits in 32-bit words only. The lowest comes first.
fn words(b: &Builder, x: Value) -> Vec<Value> {
    (0..b.ty(x).bytes()).step_by(4).map(|from| b.cut_bits(x, from, Type::I32)).collect()
}

fn count_ones(b: &Builder, x: Value) -> Value {
    let add = |sum, word| b.add(sum, b.core(Spv::BitCount, Type::I32, &[word]));
    b.unsigned(words(b, x).into_iter().fold(b.word(0), add), b.ty(x))
}

pub fn leading_zeros(b: &Builder, x: Value) -> Value {
    let highest = |word| b.glsl(Glsl::FindUMsb, word, &[]);
    let place = match words(b, x)[..] {
        [low, high] => b.select(b.eq(high, 0), highest(low), b.add(highest(high), 32)),
        ref only => highest(only[0]),
    };
    b.unsigned(b.sub(b.word((b.ty(x).bits() - 1).into()), place), b.ty(x))
}

/// Vulkan leaves `OpSRem` undefined for negative operands.
pub fn remainder(b: &Builder, x: Value, y: Value) -> Value {
    b.sub(x, b.mul(b.binary(Spv::SDiv, x, y), y))
}

pub fn multiply_high(b: &Builder, x: Value, y: Value, signed: bool) -> Value {
    let ty = b.ty(x);
    // One instruction. NVIDIA 580 also fails to compile a test of whether the 64-bit product fits 32 bits.
    if ty == Type::I32 && !signed {
        return b.binary(Spv::UMulExtended, x, y);
    }
    if ty != Type::I64 {
        let wide = Type::int_holding((ty.bits() * 2).max(32));
        return b.cut_bits(b.mul(b.resize(x, wide, signed), b.resize(y, wide, signed)), ty.bytes(), ty);
    }
    let halves = |value| (b.and(value, 0xffff_ffff), b.shr(value, 32));
    let ((x0, x1), (y0, y1)) = (halves(x), halves(y));
    let (middle, first_carry) = halves(b.add(b.mul(x1, y0), b.shr(b.mul(x0, y0), 32)));
    let second_carry = b.shr(b.add(b.mul(x0, y1), middle), 32);
    let high = b.add(b.add(b.mul(x1, y1), first_carry), second_carry);
    if signed { b.sub(b.sub(high, b.and(sign_mask(b, x), y)), b.and(sign_mask(b, y), x)) } else { high }
}

fn multiply_add_saturating(b: &Builder, [x, y, z]: [Value; 3], signed: bool) -> Value {
    let low = b.add(b.mul(x, y), z);
    let high = b.add(multiply_high(b, x, y, signed), b.unsigned(b.below(low, z), b.ty(x)));
    if !signed {
        return b.select(b.eq(high, 0), low, u64::MAX);
    }
    let high = b.add(high, sign_mask(b, z));
    b.select(b.eq(high, sign_mask(b, low)), low, extreme_like(b, high))
}
