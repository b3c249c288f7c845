//! Measures each built-in against the C library's long double functions. `--nocapture` shows the errors.
//!
//! `MATHS_SAMPLES` sets the number of random inputs, and `MATHS_ONLY` a comma-separated list of built-ins.

mod device;
mod format;
mod functions;
mod host;
mod inputs;
mod judge;
mod overloads;

use std::env;

use kernel_interface::{Driver, FloatControls, Target};

use format::{DOUBLE, FLOAT, Format, HALF};
use functions::{FUNCTIONS, Function};

fn random_count() -> usize {
    env::var("MATHS_SAMPLES").map_or(5000, |count| count.parse().expect("MATHS_SAMPLES must be a number"))
}

fn chosen_functions() -> impl Iterator<Item = &'static Function> {
    let only = env::var("MATHS_ONLY").ok();
    FUNCTIONS
        .iter()
        .filter(move |each| only.as_ref().is_none_or(|only| only.split(',').any(|name| name == each.name)))
}

/// OpenCL C that calls `callee` on the `i`th operands of `in` and writes the `i`th results of `out`.
fn statements(callee: &str, function: &Function, format: Format) -> String {
    let (real, operands) = (format.name, function.operands);
    let stored = if operands.contains("&e") { "e" } else { "s" };
    let call = if callee == "rounded_divide" { "(x / y)".into() } else { format!("{callee}({operands})") };
    format!(
        "{real} x = in[4 * i], y = in[4 * i + 1], z = in[4 * i + 2], s = 0; int n = in[4 * i + 3], e = 0;
        out[2 * i] = ({real}){call}; out[2 * i + 1] = {stored};"
    )
}

fn with_doubles(driver: Driver) -> Target {
    Target { driver, int64: true, float64: Some(FloatControls::default()), ..Target::default() }
}

fn fusing(driver: Driver) -> Target {
    Target { fuses_floats: true, fuses_doubles: true, ..with_doubles(driver) }
}

#[test]
fn host_portable() {
    for format in [HALF, FLOAT] {
        host::check(&Target::default(), format, false);
    }
    host::check(&with_doubles(Driver::Other), DOUBLE, false);
}

#[test]
fn host_unfused() {
    for format in [FLOAT, DOUBLE] {
        host::check(&with_doubles(Driver::Lavapipe), format, false);
    }
}

#[test]
fn host_nvidia() {
    host::check(&fusing(Driver::Nvidia), FLOAT, true);
    host::check(&fusing(Driver::Nvidia), DOUBLE, false);
}

#[test]
fn host_fused() {
    host::check(&fusing(Driver::Other), FLOAT, false);
    host::check(&Target { fuses_floats: false, ..fusing(Driver::Other) }, DOUBLE, false);
}

#[test]
fn device_half() {
    device::check(HALF);
}

#[test]
fn device_float() {
    device::check(FLOAT);
}

#[test]
fn device_double() {
    device::check(DOUBLE);
}

#[test]
#[ignore = "takes seconds on a GPU, but hours on a processor"]
fn device_every_float() {
    device::check_every_float();
}
