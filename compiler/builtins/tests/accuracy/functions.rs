//! Each built-in's operands, its bound from the OpenCL C specification, and its reference.

/// How a built-in is called. `s` is a real result and `e` an integer one, both stored through a pointer.
const X: &str = "x";
const XY: &str = "x, y";
const XN: &str = "x, n";

pub struct Function {
    pub name: &'static str,
    pub operands: &'static str,
    /// In ulp, for float and double. Zero means correctly rounded.
    pub bound: f64,
    pub half_bound: f64,
    /// A C expression in long double; see `reference.h`.
    pub reference: &'static str,
}

const fn row(
    name: &'static str,
    operands: &'static str,
    bound: f64,
    half_bound: f64,
    reference: &'static str,
) -> Function {
    Function { name, operands, bound, half_bound, reference }
}

pub const FUNCTIONS: &[Function] = &[
    row("acos", X, 4., 2., "acosl(x)"),
    row("acosh", X, 4., 2., "acoshl(x)"),
    row("acospi", X, 5., 2., "acosl(x) / PI"),
    row("asin", X, 4., 2., "asinl(x)"),
    row("asinh", X, 4., 2., "asinhl(x)"),
    row("asinpi", X, 5., 2., "asinl(x) / PI"),
    row("atan", X, 5., 2., "atanl(x)"),
    row("atan2", XY, 6., 2., "atan2l(x, y)"),
    row("atan2pi", XY, 6., 2., "atan2l(x, y) / PI"),
    row("atanh", X, 5., 2., "atanhl(x)"),
    row("atanpi", X, 5., 2., "atanl(x) / PI"),
    row("cbrt", X, 2., 2., "cbrtl(x)"),
    row("ceil", X, 0., 0., "ceill(x)"),
    row("copysign", XY, 0., 0., "copysignl(x, y)"),
    row("cos", X, 4., 2., "cosl(x)"),
    row("cosh", X, 4., 2., "coshl(x)"),
    row("cospi", X, 4., 2., "cos_pi(x)"),
    row("degrees", X, 2., 2., "x * 180 / PI"),
    row("erf", X, 16., 4., "erfl(x)"),
    row("erfc", X, 16., 4., "erfcl(x)"),
    row("exp", X, 3., 2., "expl(x)"),
    row("exp10", X, 3., 2., "exp10l(x)"),
    row("exp2", X, 3., 2., "exp2l(x)"),
    row("expm1", X, 3., 2., "expm1l(x)"),
    row("fabs", X, 0., 0., "fabsl(x)"),
    row("fdim", XY, 0., 0., "fdim(x, y)"),
    row("floor", X, 0., 0., "floorl(x)"),
    row("fma", "x, y, z", 0., 0., "bits == 32 ? fmaf(x, y, z) : fma(x, y, z)"),
    row("fmod", XY, 0., 0., "fmodl(x, y)"),
    row("fract", "x, &s", 0., 0., "(*s = floorl(x), fraction(x, bits))"),
    row("frexp", "x, &e", 0., 0., "frexpl(x, &e)"),
    row("hypot", XY, 4., 2., "hypotl(x, y)"),
    row("ilogb", X, 0., 0., "isnan(x) ? INT_MAX : ilogbl(x)"),
    row("ldexp", XN, 0., 0., "ldexpl(x, n)"),
    // The specification sets no bound. Near the zeros below -2 only the absolute error is small.
    row("lgamma", X, 64., 4., "lgammal(x)"),
    row("lgamma_r", "x, &e", 64., 4., "log_gamma(x, &e)"),
    row("log", X, 3., 2., "logl(x)"),
    row("log10", X, 3., 2., "log10l(x)"),
    row("log1p", X, 2., 2., "log1pl(x)"),
    row("log2", X, 3., 2., "log2l(x)"),
    row("logb", X, 0., 0., "logbl(x)"),
    row("maxmag", XY, 0., 0., "fabsl(x) > fabsl(y) ? x : fabsl(y) > fabsl(x) ? y : fmaxl(x, y)"),
    row("minmag", XY, 0., 0., "fabsl(x) < fabsl(y) ? x : fabsl(y) < fabsl(x) ? y : fminl(x, y)"),
    row("modf", "x, &s", 0., 0., "modfl(x, s)"),
    row("nextafter", XY, 0., 0., "next(x, y, bits)"),
    row("pow", XY, 16., 4., "powl(x, y)"),
    row("pown", XN, 16., 4., "powl(x, n)"),
    row("powr", XY, 16., 4., "positive_power(x, y)"),
    row("radians", X, 2., 2., "x * PI / 180"),
    row("remainder", XY, 0., 0., "remainderl(x, y)"),
    row("remquo", "x, y, &e", 0., 0., "(e = low_quotient(x, y), remainderl(x, y))"),
    row("rint", X, 0., 0., "rintl(x)"),
    row("rootn", XN, 16., 4., "root(x, n)"),
    row("round", X, 0., 0., "roundl(x)"),
    // The operator `/`. Correctly rounded in double.
    row("rounded_divide", XY, 2.5, 1., "bits == 64 ? (double)x / (double)y : x / y"),
    row("rsqrt", X, 2., 1., "1 / sqrtl(x)"),
    row("sign", X, 0., 0., "isnan(x) ? 0 : copysignl(x != 0, x)"),
    row("signbit", X, 0., 0., "signbit(x) != 0"),
    row("sin", X, 4., 2., "sinl(x)"),
    row("sincos", "x, &s", 4., 2., "(*s = cosl(x), sinl(x))"),
    row("sinh", X, 4., 2., "sinhl(x)"),
    row("sinpi", X, 4., 2., "sin_pi(x)"),
    // Correctly rounded in double.
    row("sqrt", X, 3., 1.5, "sqrt(x)"),
    row("tan", X, 5., 2.5, "tanl(x)"),
    row("tanh", X, 5., 2., "tanhl(x)"),
    row("tanpi", X, 6., 2., "sin_pi(x) / cos_pi(x)"),
    row("tgamma", X, 16., 4., "tgammal(x)"),
    row("trunc", X, 0., 0., "truncl(x)"),
];
