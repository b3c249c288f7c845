//! Arithmetic on 64-bit integers that are two words, the low one first.

use crate::ir::{Builder, Glsl, Spv, Type, Value};

pub type Pair = [Value; 2];

#[derive(Clone, Copy)]
pub struct Pairs<'a, 'f>(pub &'a Builder<'f>);

/// The whole part of a float from 0 to below 2^64. Every step is exact.
pub fn words_of_float(b: &Builder, number: Value) -> Pair {
    let high = b.glsl(Glsl::Floor, b.fmul(number, 2f64.powi(-32)), &[]);
    let low = b.fsub(number, b.fmul(high, 2f64.powi(32)));
    [low, high].map(|part| b.core(Spv::ConvertFToU, Type::I32, &[part]))
}

impl Pairs<'_, '_> {
    pub fn constant(self, bits: u64) -> Pair {
        [self.0.word(bits), self.0.word(bits >> 32)]
    }

    pub fn extend(self, value: Value, signed: bool) -> Pair {
        let low = self.0.resize(value, Type::I32, signed);
        [low, if signed { self.0.sar(low, 31) } else { self.0.word(0) }]
    }

    pub fn select(self, condition: Value, yes: Pair, no: Pair) -> Pair {
        [0, 1].map(|half| self.0.select(condition, yes[half], no[half]))
    }

    pub fn add(self, x: Pair, y: Pair) -> Pair {
        let b = self.0;
        let low = b.add(x[0], y[0]);
        // Against a zero the carry folds away.
        let addend = if b.known(x[0]).is_some() { x[0] } else { y[0] };
        [low, b.add(b.add(x[1], y[1]), b.low(b.below(low, addend)))]
    }

    pub fn subtract(self, x: Pair, y: Pair) -> Pair {
        let b = self.0;
        [b.sub(x[0], y[0]), b.sub(b.sub(x[1], y[1]), b.low(b.below(x[0], y[0])))]
    }

    pub fn negate_if(self, condition: Value, x: Pair) -> Pair {
        self.select(condition, self.subtract(self.constant(0), x), x)
    }

    pub fn multiply(self, x: Pair, y: Pair) -> Pair {
        let b = self.0;
        if let (Some(factor), Some(0)) = (b.known(y[0]), b.known(y[1]))
            && factor.is_power_of_two()
        {
            return self.shift(Spv::ShiftLeftLogical, x, b.word(factor.ilog2().into()));
        }
        let crossed = b.add(b.mul(x[0], y[1]), b.mul(x[1], y[0]));
        [b.mul(x[0], y[0]), b.add(b.binary(Spv::UMulExtended, x[0], y[0]), crossed)]
    }

    /// `count` is below 64.
    pub fn shift(self, op: Spv, [low, high]: Pair, count: Value) -> Pair {
        let b = self.0;
        let (within, crosses) = (b.and(count, 31), b.ne(b.and(count, 32), 0));
        // A shift by 32 is undefined, so the bits that change words take two steps unless the count is known.
        let carried = |op, word| match b.known(within) {
            Some(0) => b.word(0),
            Some(known) => b.binary(op, word, 32 - known),
            None => b.binary(op, b.binary(op, word, 1), b.xor(within, 31)),
        };
        if op == Spv::ShiftLeftLogical {
            let moved = b.shl(low, within);
            let upper = b.or(b.shl(high, within), carried(Spv::ShiftRightLogical, low));
            return self.select(crosses, [b.word(0), moved], [moved, upper]);
        }
        let moved = b.binary(op, high, within);
        let lower = b.or(b.shr(low, within), carried(Spv::ShiftLeftLogical, high));
        let fill = if op == Spv::ShiftRightArithmetic { b.sar(high, 31) } else { b.word(0) };
        self.select(crosses, [moved, fill], [lower, moved])
    }

    pub fn compare(self, op: Spv, x: Pair, y: Pair) -> Value {
        crate::read::wide::compare(self.0, op, &x, &y)
    }

    pub fn nearest_float(self, x: Pair, signed: bool) -> Value {
        let b = self.0;
        let negative = if signed { b.is_negative(x[1]) } else { b.boolean(false) };
        let magnitude = self.negate_if(negative, x);
        // The top 32 bits, with the lowest set if any below them is, round as the whole does.
        let dropped = b.add(b.glsl(Glsl::FindUMsb, magnitude[1], &[]), 1);
        let top = self.shift(Spv::ShiftRightLogical, magnitude, dropped);
        let is_inexact = b.ne(self.shift(Spv::ShiftLeftLogical, top, dropped)[0], magnitude[0]);
        let rounded = b.core(Spv::ConvertUToF, Type::F32, &[b.or(top[0], b.low(is_inexact))]);
        let sign = b.select(negative, b.word(Type::F32.sign_bit()), 0);
        b.bitcast(b.or(b.add(b.bits_of(rounded), b.shl(dropped, 23)), sign), Type::F32)
    }

    pub fn truncate_float(self, number: Value, signed: bool) -> Pair {
        let b = self.0;
        let magnitude = words_of_float(b, b.glsl(Glsl::FAbs, number, &[]));
        if signed { self.negate_if(b.is_negative(number), magnitude) } else { magnitude }
    }
}
