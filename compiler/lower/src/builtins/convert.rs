//! Conversions in every rounding mode. The device is trusted to round to nearest even, and for no more.

use kernel_interface::Target;

use super::float::whole_number;
use super::{Call, Context, Expansion, leading_zeros};
use crate::ir::{Builder, Glsl, Spv, Type, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    NearestEven,
    Zero,
    Up,
    Down,
}

impl Rounding {
    /// From the end of a function's name.
    pub fn of_name(name: &str) -> Option<Self> {
        let modes =
            [("_rte", Self::NearestEven), ("_rtz", Self::Zero), ("_rtp", Self::Up), ("_rtn", Self::Down)];
        modes.into_iter().find(|mode| name.ends_with(mode.0)).map(|mode| mode.1)
    }

    /// Whether a directed mode takes an inexact number of this sign away from zero.
    fn is_outward(self, b: &Builder, negative: Value) -> Value {
        match self {
            Self::Up => b.not(negative),
            Self::Down => negative,
            Self::Zero | Self::NearestEven => b.boolean(false),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Conversion {
    pub to: Type,
    pub from_signed: bool,
    pub to_signed: bool,
    pub saturate: bool,
    /// `None` is toward zero for an integer result, and to nearest even for a float.
    pub rounding: Option<Rounding>,
}

pub(super) fn expand(context: &mut Context, b: &Builder, call: &Call) -> Expansion {
    let Some(name) = call.name.strip_prefix("convert_") else { return Ok(None) };
    let conversion = Conversion {
        to: call.result,
        from_signed: call.signed,
        to_signed: !name.starts_with('u'),
        saturate: name.contains("_sat"),
        rounding: Rounding::of_name(name),
    };
    call.map(|[x]| conversion.apply(b, context.target, x))
}

impl Conversion {
    pub fn plain(to: Type, signed: bool) -> Self {
        Self { to, from_signed: signed, to_signed: signed, saturate: false, rounding: None }
    }

    pub fn apply(self, b: &Builder, target: &Target, x: Value) -> Value {
        let (from, rounding) = (b.ty(x), self.rounding.unwrap_or(Rounding::NearestEven));
        match (from.is_float(), self.to.is_float()) {
            (false, false) => self.between_integers(b, x),
            (true, false) => self.to_integer(b, target, x),
            (false, true) => self.of_integer(b, x, rounding),
            (true, true) if from == self.to => x,
            (true, true) if from == Type::F16 => widen(b, widen(b, x, Type::F32), self.to),
            (true, true) if from < self.to => widen(b, x, self.to),
            // Drivers take a double to a half through a float, which rounds twice.
            (true, true) if rounding == Rounding::NearestEven && from.bits() == 2 * self.to.bits() => {
                if self.to == Type::F16 && !has_exact_halves(target) {
                    return b.bitcast(narrowed_bits(b, x, self.to, rounding), self.to);
                }
                b.core(Spv::FConvert, self.to, &[x])
            }
            (true, true) => b.bitcast(narrowed_bits(b, x, self.to, rounding), self.to),
        }
    }

    fn greatest(self) -> u64 {
        self.to.mask() >> u32::from(self.to_signed)
    }

    fn between_integers(self, b: &Builder, mut x: Value) -> Value {
        if self.saturate {
            let from = b.ty(x);
            if self.from_signed && (!self.to_signed || self.to < from) {
                x = b.glsl2(Glsl::SMax, x, if self.to_signed { !self.greatest() } else { 0 });
            }
            if self.greatest() < from.mask() >> u32::from(self.from_signed) {
                x = b.glsl2(if self.from_signed { Glsl::SMin } else { Glsl::UMin }, x, self.greatest());
            }
        }
        b.resize(x, self.to, self.from_signed)
    }

    fn to_integer(self, b: &Builder, target: &Target, x: Value) -> Value {
        let x = widen(b, x, b.ty(x).max(Type::F32));
        let whole = match self.rounding {
            None | Some(Rounding::Zero) => x,
            Some(Rounding::NearestEven) => whole_number(b, target, Glsl::RoundEven, x),
            Some(Rounding::Up) => b.glsl(Glsl::Ceil, x, &[]),
            Some(Rounding::Down) => b.glsl(Glsl::Floor, x, &[]),
        };
        let op = if self.to_signed { Spv::ConvertFToS } else { Spv::ConvertFToU };
        let convert = |x| b.unsigned(b.core(op, self.to.max(Type::I32), &[x]), self.to);
        if !self.saturate {
            return convert(whole);
        }
        let beyond = 2f64.powi(self.greatest().count_ones() as i32);
        let too_high = b.compare(Spv::FOrdGreaterThanEqual, whole, beyond);
        let raised = b.glsl2(Glsl::NMax, whole, if self.to_signed { -beyond } else { 0.0 });
        let inside = b.select(b.compare(Spv::FOrdLessThan, whole, beyond), raised, 0.0);
        b.select(too_high, b.constant(self.to, self.greatest()), convert(inside))
    }

    fn of_integer(self, b: &Builder, x: Value, rounding: Rounding) -> Value {
        let x = b.resize(x, b.ty(x).max(Type::I32), self.from_signed);
        let (from, digits) = (b.ty(x), self.to.fraction_bits() + 1);
        // Every integer that a half does not overflow on is exact as a float.
        let nearest = |op, x| widen(b, b.core(op, self.to.max(Type::F32), &[x]), self.to);
        if rounding == Rounding::NearestEven || from.bits() <= digits {
            return nearest(if self.from_signed { Spv::ConvertSToF } else { Spv::ConvertUToF }, x);
        }
        let negative = if self.from_signed { b.is_negative(x) } else { b.boolean(false) };
        let magnitude = b.select(negative, b.negate(x), x);
        let spare = b.sub(b.constant(from, (from.bits() - digits).into()), leading_zeros(b, magnitude));
        let mut kept = b.and(magnitude, b.shl(b.constant(from, u64::MAX), b.glsl2(Glsl::SMax, spare, 0)));
        if self.to == Type::F16 {
            kept = b.glsl2(Glsl::UMin, kept, 65504);
        }
        let outward = b.and(b.ne(kept, magnitude), rounding.is_outward(b, negative));
        let bits = b.add(b.bits_of(nearest(Spv::ConvertUToF, kept)), b.unsigned(outward, self.to.as_int()));
        b.bitcast(b.select(negative, b.or(bits, self.to.sign_bit()), bits), self.to)
    }
}

fn widen(b: &Builder, x: Value, to: Type) -> Value {
    if b.ty(x) == to { x } else { b.core(Spv::FConvert, to, &[x]) }
}

fn has_exact_halves(target: &Target) -> bool {
    target.halves().is_some_and(|half| half.denorm_preserve && half.round_to_nearest_even)
}

/// The bits of the half for a float or a double. Needs no 16-bit floats of the device.
pub(super) fn half_bits(b: &Builder, target: &Target, x: Value, rounding: Rounding) -> Value {
    if b.ty(x) == Type::F32 && rounding == Rounding::NearestEven && has_exact_halves(target) {
        return b.bits_of(b.core(Spv::FConvert, Type::F16, &[x]));
    }
    narrowed_bits(b, x, Type::F16, rounding)
}

/// The float that equals the half with these bits.
pub(super) fn float_of_half_bits(b: &Builder, target: &Target, bits: Value) -> Value {
    if has_exact_halves(target) {
        return widen(b, b.bitcast(bits, Type::F16), Type::F32);
    }
    let bits = b.unsigned(bits, Type::I32);
    let magnitude = b.and(bits, 0x7fff);
    let subnormal = b.fmul(b.core(Spv::ConvertUToF, Type::F32, &[magnitude]), 2f64.powi(-24));
    let rebias = b.select(b.below(magnitude, 0x7c00), b.word(112 << 23), 224 << 23);
    let unsigned =
        b.select(b.below(magnitude, 0x400), b.bits_of(subnormal), b.add(b.shl(magnitude, 13), rebias));
    b.bitcast(b.or(unsigned, b.shl(b.and(bits, 0x8000), 16)), Type::F32)
}

/// Rounds to a narrower float in integer arithmetic.
fn narrowed_bits(b: &Builder, x: Value, to: Type, rounding: Rounding) -> Value {
    let (from, bits) = (b.ty(x), b.bits_of(x));
    if !from.is_float() || from <= to {
        return b.core(Spv::FConvert, to.as_int(), &[x]);
    }
    let number = |bits: u64| b.constant(from.as_int(), bits);
    let fraction = u64::from(from.fraction_bits());
    let dropped = fraction - u64::from(to.fraction_bits());
    let least_normal_exponent = from.exponent_bias() - to.exponent_bias() + 1;
    let negative = b.is_negative(bits);
    let magnitude = b.and(bits, from.mask() >> 1);
    // Lower the exponent to the result's. A subnormal result keeps its leading one, and drops more bits.
    let exponent =
        b.glsl2(Glsl::UMin, b.glsl2(Glsl::UMax, b.shr(magnitude, fraction), 1), least_normal_exponent);
    let rebiased = b.sub(magnitude, b.shl(b.sub(exponent, 1), fraction));
    let shift = b.glsl2(Glsl::UMin, b.sub(number(dropped + least_normal_exponent), exponent), fraction + 2);
    let all_dropped = b.sub(b.shl(number(1), shift), 1);
    let outward = rounding.is_outward(b, negative);
    let (nudge, ceiling) = if rounding == Rounding::NearestEven {
        (b.add(b.shr(all_dropped, 1), b.and(b.shr(rebiased, shift), 1)), number(to.infinity_bits()))
    } else {
        (
            b.select(outward, all_dropped, 0),
            b.select(outward, number(to.infinity_bits()), to.infinity_bits() - 1),
        )
    };
    let finite = b.glsl2(Glsl::UMin, b.shr(b.add(rebiased, nudge), shift), ceiling);
    let special = b.select(b.eq(magnitude, from.infinity_bits()), number(to.infinity_bits()), to.mask() >> 1);
    let unsigned =
        b.unsigned(b.select(b.below(magnitude, from.infinity_bits()), finite, special), to.as_int());
    b.select(negative, b.or(unsigned, to.sign_bit()), unsigned)
}
