//! The ways in which a program reaches the built-ins, on the first OpenCL device.

use std::f64::consts::{E, FRAC_1_SQRT_2};

use crate::device::Built;

/// The values of expressions in `x`, which the compiler cannot know.
fn evaluate<const N: usize>(preamble: &str, options: &str, x: f64, expressions: [&str; N]) -> [f64; N] {
    let stores: String =
        expressions.iter().enumerate().map(|(i, each)| format!("out[{i}] = {each};\n")).collect();
    let source = format!(
        "{preamble}
        kernel void k(global const double *in, global double *out) {{
            local double scratch[2];
            double x = in[0], own;
            {stores}
        }}"
    );
    Built::new(&source, options).run("k", &[x])[0]
}

#[track_caller]
fn assert_close<const N: usize>(got: [f64; N], expected: [f64; N]) {
    let close = |(got, expected): (&f64, &f64)| got == expected || (got / expected - 1.0).abs() < 1e-15;
    assert!(got.iter().zip(&expected).all(close), "{got:?} is not {expected:?}");
}

#[test]
fn device_vectors_keep_their_components_apart() {
    let expressions = [
        "exp((double2)(0, x)).y",
        "pown((double3)(x + 1), (int3)(1, 2, 3)).z",
        "ldexp((double4)(0, 0, x, 0), 4).z",
        "ilogb((double8)((double4)x, x, x, 64 * x, x)).s6",
        "copysign((double16)x, (double16)((double8)1, (double4)1, 1, -1, 1, 1)).sd",
        "mix((double2)(0, x), (double2)(0, 3), 0.5).y",
        "exp2((half4)(0, 0, 0, (half)x)).w",
    ];
    assert_close(evaluate("", "", 1.0, expressions), [E, 8.0, 16.0, 6.0, -1.0, 2.0, 2.0]);
}

#[test]
fn device_stores_through_every_address_space() {
    let expressions =
        ["modf(x, &own)", "own", "fract(x, scratch + 1)", "scratch[1]", "modf(-x, out + 5)", "out[5]"];
    for options in ["", "-cl-std=CL3.0"] {
        assert_eq!(evaluate("", options, 2.25, expressions), [0.25, 2.0, 0.25, 2.0, -0.25, -2.0]);
    }
}

#[test]
fn device_programs_keep_their_own_names_and_macros() {
    let preamble = "
        #define PASTE(a, b) a##b
        double madd_f64(double x) { return 7 * x; }
        double exp_poly_f64(double x) { return 9 * x; }
        double shadowed(double x) { double log = 5; return log * x; }";
    let expressions = ["PASTE(e, xp)(x)", "madd_f64(x)", "exp_poly_f64(x)", "shadowed(x)"];
    let options = "-Dr=; -Dp0=; -DLN2_f64=0 -cl-single-precision-constant";
    assert_close(evaluate(preamble, options, 1.0, expressions), [E, 7.0, 9.0, 5.0]);
}

#[test]
fn device_relaxed_maths_leaves_doubles_accurate() {
    let [sine, logarithm, cube] =
        evaluate("", "-cl-fast-relaxed-math", 1e22, ["sin(x)", "log(x)", "pow((float)(x / -5e21), 3.0f)"]);
    assert_close([sine, logarithm], [1e22f64.sin(), 1e22f64.ln()]);
    assert!((cube + 8.0).abs() < 1e-3, "{cube}");
}

#[test]
fn device_relaxed_exp_is_within_three_ulp_near_zero() {
    let x = f64::from(f32::from_bits(0xbd35_c000));
    let [value] = evaluate("", "-cl-fast-relaxed-math", x, ["exp((float)x)"]);
    let ulp = f64::from(f32::EPSILON) / 2.0;
    assert!((value - x.exp()).abs() <= 3.0 * ulp, "{value}");
}

#[test]
fn device_geometry_neither_overflows_nor_underflows() {
    let expressions = [
        "length((double2)(3, 4) * x)",
        "distance((double3)(1, 2, 2) / x, (double3)0)",
        "normalize((double4)(0, 3, 0, -4) * x).w",
        "normalize((double3)(x * x, 1, -x * x)).x",
        "normalize((double2)(0 * x)).x",
        "length((float2)(3, 4) * (float)(x * 1e-270))",
        "cross((double3)(x, 0, 0), (double3)(0, 2, 0)).z",
    ];
    let mut got = evaluate("", "", 1e300, expressions);
    got[5] = (got[5] / 1e25).round();
    assert_close(got, [5e300, 3e-300, -0.8, FRAC_1_SQRT_2, 0.0, 5e5, 2e300]);
}

#[test]
fn device_normalize_keeps_small_components_of_long_vectors() {
    let expressions = [
        "normalize((double2)(x, 3 * 0x1p-400)).y",
        "normalize((float3)(3 * 0x1p-55f, 0, (float)(x * 0x1p-546))).x",
    ];
    let [double, float] = evaluate("", "", 2f64.powi(600), expressions);
    assert_close([double], [3.0 * 2f64.powi(-1000)]);
    assert!((float / (3.0 * 2f64.powi(-109)) - 1.0).abs() < 1e-6, "{float}");
}

#[test]
fn device_doubles_beyond_a_floats_range_become_infinite_halves() {
    let preamble = "double assigned(double x) { half narrow = x; return narrow; }";
    let expressions = ["assigned(x)", "(half)-x", "convert_half2((double2)(0, x)).y", "convert_half_rtz(x)"];
    let infinity = f64::INFINITY;
    assert_eq!(evaluate(preamble, "", 1e300, expressions), [infinity, -infinity, infinity, 65504.0]);
}

#[test]
fn device_conversions_round_and_saturate() {
    let preamble = "
        double stored_as_half(double x) {
            ushort bits;
            vstore_half(x, 0, (private half *)&bits);
            return bits;
        }";
    let expressions = [
        "convert_float_rtp(x + 0x1p-40)",
        "convert_float_rtz(-x * 1e300)",
        "convert_float2_rtn((double2)(0, -x - 0x1p-40)).y",
        "convert_double_rtp((long)x << 60 | 1)",
        "convert_double_rtz(-((long)x << 60 | 255))",
        "convert_double_rtn(-(ulong)x)",
        "convert_int_sat(x * NAN)",
        "convert_long_sat((float)x * NAN)",
        "convert_uchar4_sat_rte((double4)(0, 0, 0, 2.5 * x)).w",
        "convert_int_sat(x * 1e10)",
        "convert_long_rte(1.5 * x)",
        "convert_half(x + 0x1p-11 + 0x1p-40)",
        "stored_as_half(x + 0x1p-11 + 0x1p-40)",
    ];
    let (step, big) = (f64::from(f32::EPSILON), (1u64 << 60) as f64);
    let expected = [
        1.0 + step,
        f32::MIN.into(),
        -1.0 - step,
        big + 256.0,
        -big,
        16.0 * big - 2048.0,
        0.0,
        0.0,
        2.0,
        i32::MAX.into(),
        2.0,
        1.0 + 1.0 / 1024.0,
        f64::from(0x3c01),
    ];
    assert_eq!(evaluate(preamble, "", 1.0, expressions), expected);
}

#[test]
fn device_converts_between_floating_point_and_every_type() {
    let types =
        ["half", "float", "double", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
    let mut terms = Vec::new();
    for real in &types[..3] {
        for (from, to) in types.iter().flat_map(|other| [(real, other), (other, real)]) {
            for mode in ["", "_rte", "_rtz", "_rtp", "_rtn"] {
                terms.push(format!("(double)convert_{to}{mode}(({from})x)"));
            }
            terms.push(format!("(double)convert_{to}3(({from}3)(({from})x)).z"));
        }
    }
    let sum: String = terms.iter().map(|term| format!("sum += {term};\n")).collect();
    let preamble = format!("double total(double x) {{ double sum = 0; {sum} return sum; }}");
    assert_eq!(evaluate(&preamble, "", 3.0, ["total(x)"]), [3.0 * terms.len() as f64]);
}
