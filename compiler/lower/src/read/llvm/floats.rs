//! The spellings of a float. Clang 23 added `f0x…`, the names of special values, and decimals that are only the
//! shortest to round to their value.

use super::cursor::Cursor;
use crate::ir::Type;

/// The bits that `word` stands for. A NaN's payload follows in the cursor.
pub fn bits(ty: Type, word: &str, cursor: &mut Cursor) -> Option<u64> {
    let hex = |word: &str, prefix| u64::from_str_radix(word.strip_prefix(prefix)?, 16).ok();
    if let Some(bits) = hex(word, "0xH").or(hex(word, "f0x")) {
        return Some(bits);
    }
    // A float is spelled as the double of the same value. A cast need not keep a NaN's payload.
    if let Some(bits) = hex(word, "0x") {
        let is_float_nan = ty == Type::F32 && f64::from_bits(bits).is_nan();
        let narrowed_nan = (bits >> 63 << 31) | (bits >> 29 & 0x7fff_ffff);
        return Some(if is_float_nan { narrowed_nan } else { ty.nearest_bits(f64::from_bits(bits)) });
    }
    let sign = if word.starts_with('-') { ty.sign_bit() } else { 0 };
    let quiet = 1 << (ty.fraction_bits() - 1);
    let mut payload = || {
        cursor.expect(b'(').ok()?;
        hex(cursor.word().ok()?, "0x").filter(|_| cursor.mark(b')'))
    };
    let fraction = match word.trim_start_matches(['+', '-']) {
        "inf" => 0,
        "qnan" => quiet,
        "nan" => quiet | payload()?,
        "snan" => payload()?,
        _ if ty == Type::F32 => return Some(word.parse::<f32>().ok()?.to_bits().into()),
        _ => return Some(ty.nearest_bits(word.parse().ok()?)),
    };
    Some(sign | ty.infinity_bits() | fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_its_bits() {
        for (ty, text, expected) in [
            (Type::F32, "1.000000e-01", 0x3dcc_cccd),
            (Type::F32, "9.999940e-41", 0x0001_16c2),
            (Type::F32, "0x3FB99999A0000000", 0x3dcc_cccd),
            (Type::F32, "0xFFF8002460000000", 0xffc0_0123),
            (Type::F32, "f0x40490FDB", 0x4049_0fdb),
            (Type::F32, "-inf", 0xff80_0000),
            (Type::F32, "+qnan", 0x7fc0_0000),
            (Type::F32, "+snan(0x5)", 0x7f80_0005),
            (Type::F64, "-nan(0x7)", 0xfff8_0000_0000_0007),
            (Type::F64, "-0.000000e+00", 1 << 63),
            (Type::F16, "0xH2E66", 0x2e66),
            (Type::F16, "9.997550e-02", 0x2e66),
            (Type::F16, "5.960460e-08", 1),
        ] {
            let mut cursor = Cursor::new(text);
            assert_eq!(bits(ty, cursor.word().unwrap(), &mut cursor), Some(expected), "{text}");
        }
    }
}
