//! A floating-point format, with its values held in `f64`.

use device_library::Precision;

#[derive(Clone, Copy)]
pub struct Format {
    pub precision: Precision,
    pub name: &'static str,
    pub bits: i32,
    pub digits: i32,
    pub max_exponent: i32,
}

pub const HALF: Format =
    Format { precision: Precision::Half, name: "half", bits: 16, digits: 11, max_exponent: 15 };
pub const FLOAT: Format =
    Format { precision: Precision::Float, name: "float", bits: 32, digits: 24, max_exponent: 127 };
pub const DOUBLE: Format =
    Format { precision: Precision::Double, name: "double", bits: 64, digits: 53, max_exponent: 1023 };

pub fn power_of_two(exponent: i32) -> f64 {
    f64::from(exponent).exp2()
}

impl Format {
    pub fn min_normal(self) -> f64 {
        power_of_two(1 - self.max_exponent)
    }

    pub fn max(self) -> f64 {
        (2.0 - power_of_two(1 - self.digits)) * power_of_two(self.max_exponent)
    }

    pub fn ulp(self, value: f64) -> f64 {
        let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
        power_of_two(exponent.clamp(1 - self.max_exponent, self.max_exponent) + 1 - self.digits)
    }

    pub fn round(self, value: f64) -> f64 {
        let rounded = (value / self.ulp(value)).round_ties_even() * self.ulp(value);
        if rounded.abs() > self.max() { f64::INFINITY.copysign(value) } else { rounded }
    }
}
