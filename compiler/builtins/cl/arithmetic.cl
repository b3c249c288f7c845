// Arithmetic that assumes only what Vulkan promises; the files in targets/ replace parts of it.
// A "wide" value is a real2 that stands for the unrounded sum of its parts, the larger first.

// Fused or not, as the device likes.
static float madd_f32(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
static double madd_f64(double a, double b, double c) { return __builtin_fma(a, b, c); }

// The upper half of the digits, rounded, so that products of halves are exact.
static real upper_half(real x) {
    ubits unit = (ubits)1 << (MANTISSA / 2 + 1);
    return as_real((as_ubits(x) + unit / 2) & -unit);
}

// a b - product exactly, where product is the rounded a b.
static real product_error(real a, real b, real product) {
    real a1 = upper_half(a), a2 = a - a1, b1 = upper_half(b), b2 = b - b1;
    return madd(a2, b2, madd(a2, b1, madd(a1, b2, madd(a1, b1, -product))));
}

// c - a b with one rounding, where c is within a factor of two of a b.
static real residual(real a, real b, real c) {
    real product = a * b;
    return (c - product) - product_error(a, b, product);
}

static real2 wide_product(real a, real b) {
    real product = a * b;
    return (real2)(product, product_error(a, b, product));
}

// Needs |a| >= |b| or a = 0.
static real2 ordered_sum(real a, real b) {
    real sum = a + b;
    return (real2)(sum, b - (sum - a));
}

static real2 wide_sum(real a, real b) {
    real sum = a + b, b_part = sum - a;
    return (real2)(sum, (a - (sum - b_part)) + (b - b_part));
}

// a + b, rounded to the neighbour with an odd last digit if inexact, so that it can be rounded again.
static real odd_sum(real a, real b) {
    real2 sum = wide_sum(a, b);
    ubits towards_zero = as_ubits(sum.x) - ((high_word(sum.x) ^ high_word(sum.y)) >> 31);
    return fabs(sum.y) > 0 ? as_real(towards_zero | 1) : sum.x;
}

// Within 2.5 ulp for |b| in [2^-126, 2^126].
static float quotient_f32(float a, float b) { return native_divide(a, b); }

// Vulkan promises only a float's precision, which two corrections make up for.
static double quotient_f64(double a, double b) {
    double rough = a / b;
    double better = rough + madd(-rough, b, a) / b;
    better += madd(-better, b, a) / b;
    return is_finite(better) && fabs(a) > 0x1p-960 ? better : rough;
}

static real wide_quotient(real2 a, real2 b) {
    real inverse = quotient(1, b.x), q = a.x * inverse;
    return madd(madd(-q, b.y, residual(q, b.x, a.x) + a.y), inverse, q);
}

// A square root within an ulp, for x zero or normal and not negative.
static float close_sqrt_f32(float x) {
    float inverse = native_rsqrt(at_least(x, MIN_NORMAL)), root = x * inverse;
    return madd(madd(-root, root, x), 0.5f * inverse, root);
}

static double close_sqrt_f64(double x) { return sqrt(x); }
