//! Arithmetic on whole 64-bit limbs. Clang's `long long` has 128 bits, and its optimiser makes wider ones.

use kernel_interface::Target;

use super::integers::select_all;
use crate::builtins::{Conversion, leading_zeros, multiply_high, pick};
use crate::ir::{Builder, Glsl, Spv, Type, Value};

/// Both operands have the same number of limbs, at least two.
pub fn binary(b: &Builder, op: Spv, x: &[Value], y: &[Value]) -> Vec<Value> {
    let zero = vec![b.long(0); x.len()];
    let negated_if = |condition, x: &[Value]| select_all(b, condition, &subtract(b, &zero, x), x);
    let [x_negative, y_negative] = [x, y].map(|limbs| b.is_negative(limbs[limbs.len() - 1]));
    let divide_signed = || divide(b, &negated_if(x_negative, x), &negated_if(y_negative, y));
    match op {
        Spv::IAdd => add(b, x, y, b.boolean(false)),
        Spv::ISub => subtract(b, x, y),
        Spv::IMul => multiply(b, x, y),
        Spv::UDiv => divide(b, x, y).0,
        Spv::UMod => divide(b, x, y).1,
        Spv::SDiv => negated_if(b.xor(x_negative, y_negative), &divide_signed().0),
        Spv::SRem => negated_if(x_negative, &divide_signed().1),
        Spv::ShiftLeftLogical => shift_left(b, x, y[0]),
        Spv::ShiftRightLogical => shift_right(b, x, y[0], zero[0]),
        _ => shift_right(b, x, y[0], b.resize(x_negative, Type::I64, true)),
    }
}

/// The highest limbs that differ decide.
pub fn compare(b: &Builder, op: Spv, x: &[Value], y: &[Value]) -> Value {
    let unsigned = match op {
        Spv::SLessThan => Spv::ULessThan,
        Spv::SLessThanEqual => Spv::ULessThanEqual,
        Spv::SGreaterThan => Spv::UGreaterThan,
        Spv::SGreaterThanEqual => Spv::UGreaterThanEqual,
        other => other,
    };
    (1..x.len()).fold(b.compare(unsigned, x[0], y[0]), |lower, limb| {
        let op = if limb + 1 == x.len() { op } else { unsigned };
        b.select(b.eq(x[limb], y[limb]), lower, b.compare(op, x[limb], y[limb]))
    })
}

fn add(b: &Builder, x: &[Value], y: &[Value], mut carry: Value) -> Vec<Value> {
    let limb = |(&x, &y)| {
        let partial = b.add(x, y);
        let sum = b.add(partial, b.unsigned(carry, Type::I64));
        carry = b.or(b.below(partial, x), b.below(sum, partial));
        sum
    };
    x.iter().zip(y).map(limb).collect()
}

fn subtract(b: &Builder, x: &[Value], y: &[Value]) -> Vec<Value> {
    add(b, x, &y.iter().map(|&limb| b.not(limb)).collect::<Vec<_>>(), b.boolean(true))
}

fn multiply(b: &Builder, x: &[Value], y: &[Value]) -> Vec<Value> {
    let mut total = vec![b.long(0); x.len()];
    for (place, &factor) in y.iter().enumerate() {
        let lows: Vec<Value> = x.iter().map(|&limb| b.mul(limb, factor)).collect();
        let highs: Vec<Value> = x.iter().map(|&limb| multiply_high(b, limb, factor, false)).collect();
        for (row, place) in [(lows, place), (highs, place + 1)] {
            total = add(b, &total, &[vec![b.long(0); place], row].concat(), b.boolean(false));
        }
    }
    total
}

/// Long division, a bit at a time. Gives the quotient and the remainder.
fn divide(b: &Builder, x: &[Value], y: &[Value]) -> (Vec<Value>, Vec<Value>) {
    let count = x.len();
    // The state: the dividend, which turns into the quotient; the remainder with a spare limb; the steps left.
    let divisor = [y, &[b.long(0)]].concat();
    let initial = [x, &vec![b.long(0); count + 1], &[b.word(64 * count as u64)]].concat();
    let step = |state: &[Value]| {
        let pair = &state[..=2 * count];
        let doubled = add(b, pair, pair, b.boolean(false));
        let (quotient, rest) = doubled.split_at(count);
        let fits = compare(b, Spv::UGreaterThanEqual, rest, &divisor);
        let rest = select_all(b, fits, &subtract(b, rest, &divisor), rest);
        let lowest = b.or(quotient[0], b.unsigned(fits, Type::I64));
        [&[lowest], &quotient[1..], &rest, &[b.sub(state[2 * count + 1], 1)]].concat()
    };
    let state = b.repeat(&initial, |state| b.ne(state[2 * count + 1], 0), step);
    (state[..count].to_vec(), state[count..2 * count].to_vec())
}

fn shift_right(b: &Builder, x: &[Value], by: Value, fill: Value) -> Vec<Value> {
    let (limbs, bits) = (b.shr(by, 6), b.and(by, 63));
    let padded = [x, &vec![fill; x.len()]].concat();
    let moved: Vec<Value> = padded.windows(x.len()).filter_map(|window| pick(b, window, limbs)).collect();
    moved
        .windows(2)
        .map(|pair| b.or(b.shr(pair[0], bits), b.shl(b.shl(pair[1], 1), b.xor(bits, 63))))
        .collect()
}

/// Raises the number by its whole width, and shifts that back to the right.
fn shift_left(b: &Builder, x: &[Value], by: Value) -> Vec<Value> {
    let raised = [&vec![b.long(0); x.len()], x].concat();
    shift_right(b, &raised, b.sub(b.long(64 * x.len() as u64), by), b.long(0))[..x.len()].to_vec()
}

/// Rounds to nearest even. Takes any number of limbs.
pub fn to_float(b: &Builder, limbs: &[Value], signed: bool, to: Type, target: &Target) -> Value {
    if let [only] = *limbs {
        return Conversion::plain(to, signed).apply(b, target, only);
    }
    let negative = b.and(b.is_negative(limbs[limbs.len() - 1]), u64::from(signed));
    let magnitude = select_all(b, negative, &subtract(b, &vec![b.long(0); limbs.len()], limbs), limbs);
    // The leading 64 bits are converted, with the lowest set if any bit below them is.
    let mut dropped = b.long(0);
    for (place, &limb) in (1..).zip(&magnitude[1..]) {
        dropped = b.select(b.eq(limb, 0), dropped, b.sub(b.long(64 * place), leading_zeros(b, limb)));
    }
    let leading = shift_right(b, &magnitude, dropped, b.long(0));
    let inexact = compare(b, Spv::INotEqual, &shift_left(b, &leading, dropped), &magnitude);
    let wide = to.max(Type::F32);
    let rounded = b.core(Spv::ConvertUToF, wide, &[b.or(leading[0], b.unsigned(inexact, Type::I64))]);
    let exponent = b.glsl2(Glsl::UMin, dropped, wide.exponent_bias());
    let scale = b.shl(b.add(exponent, wide.exponent_bias()), u64::from(wide.fraction_bits()));
    let scaled = b.fmul(rounded, b.cut_bits(scale, 0, wide));
    Conversion::plain(to, true).apply(
        b,
        target,
        b.select(negative, b.core(Spv::FNegate, wide, &[scaled]), scaled),
    )
}
