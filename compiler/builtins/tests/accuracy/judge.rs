//! Compares results with the references, by the specification's rules for ulp and for flushed denormals.

use crate::format::{DOUBLE, Format, HALF};
use crate::functions::{FUNCTIONS, Function};
use crate::host::Shared;
use crate::inputs::Operands;

/// The result, and what was stored through a pointer.
pub type Results = [f64; 2];

pub struct Judge {
    references: Shared,
    failures: Vec<String>,
}

impl Judge {
    pub fn new() -> Self {
        let mut source = include_str!("reference.h").to_owned();
        for Function { name, reference, .. } in FUNCTIONS {
            // Each result is given as two doubles, whose sum has all the digits of a long double.
            source += &format!(
                "void reference_{name}(const double *in, double *out, int bits) {{
                    wide x = in[0], y = in[1], z = in[2], stored = 0, *s = &stored;
                    int n = in[3], e = 0;
                    wide result = {reference};
                    stored = e ? e : stored;
                    out[0] = result, out[1] = result - out[0], out[2] = stored, out[3] = stored - out[2];
                }}\n"
            );
        }
        Self { references: Shared::build("cc", &[("reference.c", &source)]), failures: Vec::new() }
    }

    /// Prints the worst error, and notes a failure if it is over the bound.
    pub fn check(
        &mut self,
        function: &Function,
        format: Format,
        flushes: bool,
        inputs: &[Operands],
        results: &[Results],
    ) {
        assert_eq!(inputs.len(), results.len());
        let reference = self.references.function(&format!("reference_{}", function.name));
        let bound = match format.bits {
            bits if bits == HALF.bits => function.half_bound,
            bits if bits == DOUBLE.bits && matches!(function.name, "sqrt" | "rounded_divide") => 0.0,
            _ => function.bound,
        };
        let error = |operands: &Operands, got: &Results, inputs_flushed: bool| {
            let mut expected = [0.0; 4];
            // SAFETY: a reference reads four doubles and writes four.
            unsafe { reference(operands.as_ptr(), expected.as_mut_ptr(), format.bits) };
            let loose_zero = inputs_flushed || function.name.ends_with("mag");
            let absolute = function.name.starts_with("lgamma") && operands[0] < -2.0;
            let rules = Rules { format, exact: bound == 0.0, flushes, loose_zero, absolute };
            let stored = if function.operands.contains('&') {
                rules.ulps(got[1], expected[2], expected[3])
            } else {
                0.0
            };
            rules.ulps(got[0], expected[0], expected[1]).max(stored)
        };
        let mut worst = (0.0, 0);
        for (index, (operands, got)) in inputs.iter().zip(results).enumerate() {
            let mut ulps = error(operands, got, false);
            if flushes && ulps > worst.0 {
                ulps = flushings(operands, format)
                    .map(|flushed| error(&flushed, got, true))
                    .fold(ulps, f64::min);
            }
            worst = if ulps > worst.0 { (ulps, index) } else { worst };
        }
        let (ulps, index) = worst;
        let (name, operands, got) = (function.name, inputs[index], results[index]);
        let line = format!("{} {name}: {ulps:.2} ulp of {bound}, {operands:?} gave {got:?}", format.name);
        println!("{line}");
        if ulps > bound {
            self.failures.push(line);
        }
    }

    pub fn conclude(self) {
        assert!(self.failures.is_empty(), "over the bound:\n{}", self.failures.join("\n"));
    }
}

/// Every way of replacing some of the denormal operands by a zero of either sign.
fn flushings(operands: &Operands, format: Format) -> impl Iterator<Item = Operands> {
    (1..27).filter_map(move |ways| {
        let mut flushed = *operands;
        for (operand, way) in flushed.iter_mut().zip([ways % 3, ways / 3 % 3, ways / 9]) {
            if way > 0 {
                let denormal = *operand != 0.0 && operand.abs() < format.min_normal();
                *operand = denormal.then_some([0.0, -0.0][way - 1])?;
            }
        }
        Some(flushed)
    })
}

struct Rules {
    format: Format,
    exact: bool,
    flushes: bool,
    /// The sign of a zero is not defined.
    loose_zero: bool,
    /// Errors count in units of no less than the ulp of 8.
    absolute: bool,
}

impl Rules {
    fn ulps(&self, got: f64, expected: f64, tail: f64) -> f64 {
        let format = self.format;
        let rounded = format.round(expected);
        if got.is_nan() || expected.is_nan() {
            return if got.is_nan() == expected.is_nan() { 0.0 } else { f64::INFINITY };
        }
        if self.flushes && got == 0.0 && expected != 0.0 && expected.abs() <= format.min_normal() {
            return 0.0;
        }
        if got == 0.0 && expected == 0.0 {
            return if self.loose_zero || got.to_bits() == expected.to_bits() { 0.0 } else { f64::INFINITY };
        }
        if self.exact || rounded.is_infinite() && (got == rounded || expected.is_infinite()) {
            return if got == rounded { 0.0 } else { f64::INFINITY };
        }
        let ulp = format.ulp(if self.absolute { expected.abs().max(8.0) } else { expected });
        // An overflow counts as the number after the largest.
        let beyond = if got.is_infinite() { got.signum() } else { 0.0 };
        ((got.clamp(-format.max(), format.max()) - expected) / ulp - tail / ulp + beyond).abs()
    }
}
