//! Seeded operands: every pair of special values, then values drawn where the algorithms are weakest.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, SQRT_2};

use fastrand::Rng;

use crate::format::{Format, power_of_two};

/// x, y, z and the integer n.
pub type Operands = [f64; 4];

const INTEGERS: [i32; 13] = [0, 1, -1, 2, -2, 3, -3, 127, -150, 1024, -1075, i32::MAX, i32::MIN];

fn special_values(format: Format) -> Vec<f64> {
    let (smallest, top) = (format.ulp(0.0), f64::from(format.max_exponent + 1));
    let mut sizes =
        vec![0.0, smallest, 3.0 * smallest, format.max(), f64::INFINITY, 0.25, 1.5, 2.5, 3.0, 7.0];
    // The doubles and floats nearest to a multiple of pi/2, and where the ways of reducing an angle change.
    sizes.extend([6381956970095103.0 * power_of_two(797), 16367173.0 * power_of_two(72), 252.898_21, 800.0]);
    let edges = [format.min_normal(), 0.5, 1.0, 2.0, 4.0, 8.0, power_of_two(format.digits), top, top * LN_2];
    for edge in edges.into_iter().chain([(top - 2.0) * LN_2, FRAC_PI_2]) {
        sizes.extend([edge - format.ulp(0.99 * edge), edge, edge + format.ulp(edge)]);
    }
    sizes.into_iter().flat_map(|size| [size, -size]).chain([f64::NAN]).collect()
}

fn value(format: Format, rng: &mut Rng) -> f64 {
    let significand = f64::from_bits(1.0f64.to_bits() | rng.u64(..) >> 12);
    let nudge = (significand - 1.5) * power_of_two(-rng.i32(0..format.digits));
    let size = match rng.u32(0..8) {
        0 | 1 => {
            significand * power_of_two(rng.i32(-format.max_exponent - format.digits..=format.max_exponent))
        }
        2 => significand * power_of_two(rng.i32(-format.digits..format.digits)),
        3 | 4 => significand * power_of_two(rng.i32(-3..4)),
        5 => (significand - 1.0) * f64::from(format.max_exponent + format.digits),
        6 => [1.0, 0.5, SQRT_2, 2.0, f64::from(rng.u8(..))][rng.usize(0..5)] + nudge,
        _ => (significand * power_of_two(rng.i32(0..format.digits))).floor() * FRAC_PI_4,
    };
    format.round(if rng.bool() { size } else { -size })
}

pub fn operands(format: Format, random_count: usize) -> Vec<Operands> {
    let rng = &mut Rng::with_seed(0x5eed);
    let specials = special_values(format);
    let mut all = Vec::new();
    for &x in &specials {
        for (&y, &n) in specials.iter().zip(INTEGERS.iter().cycle()) {
            all.push([x, y, specials[rng.usize(..specials.len())], f64::from(n)]);
        }
    }
    for _ in 0..random_count {
        let (x, mut y, mut z) = (value(format, rng), value(format, rng), value(format, rng));
        let mut n = rng.i32(..) >> rng.u32(0..32);
        if rng.bool() {
            // Powers that are barely in range, and sums that cancel.
            let exponent = (2.0 * rng.f64() - 1.0) * f64::from(format.max_exponent + 2) / x.abs().log2();
            n = exponent as i32;
            y = if rng.bool() { format.round(exponent) } else { y };
            z = -x * y * power_of_two(rng.i32(-2..3) * rng.i32(0..=format.digits));
        }
        all.push([x, y, z, f64::from(n)]);
    }
    all.into_iter().map(|[x, y, z, n]| [format.round(x), format.round(y), format.round(z), n]).collect()
}
