// Logarithms and the inverse hyperbolic functions.

static bool has_logarithm(real x) { return is_positive_finite(x); }

// (f, n) with x = (1 + f) 2^n and 1 + f in [sqrt(1/2), sqrt(2)).
static real2 normal_log_parts(real x) {
    int n = as_int(high_word(x) - high_word(SQRT_HALF)) >> HIGH_MANTISSA;
    return (real2)(with_high(x, high_word(x) - ((uint)n << HIGH_MANTISSA)) - 1, n);
}

static real2 log_parts(real x) {
    real2 parts = normal_log_parts(lifted(x));
    return (real2)(parts.x, parts.y - (needs_lift(x) ? (real)MANTISSA : 0));
}

// log(1 + f) - f
static float log_tail_f32(float f) { return f * f * log_poly(f); }

// log(1 + f) = 2 atanh(s) with s = f / (2 + f), and 2s = f - s f.
static double log_tail_f64(double f) {
    double s = quotient(f, 2 + f), z = s * s;
    return s * madd(z, atanh_poly(z), -f);
}

// Any logarithm of what is not positive and finite.
static real log_special(real x) { return is_zero(x) ? -INF : x < 0 ? NOT_A_NUMBER : x; }

real log(real x) {
    real2 parts = log_parts(x);
    return has_logarithm(x) ? madd(parts.y, LN2, parts.x + log_tail(parts.x)) : log_special(x);
}

real log2(real x) {
    real2 parts = log_parts(x);
    real fraction = madd(parts.x, LOG2_E, log_tail(parts.x) * LOG2_E);
    return has_logarithm(x) ? parts.y + fraction : log_special(x);
}

real log10(real x) {
    real2 parts = log_parts(x);
    real rest = madd(parts.x, LOG10_E, madd(log_tail(parts.x), LOG10_E, parts.y * LOG10_2_1));
    return has_logarithm(x) ? madd(parts.y, LOG10_2_0, rest) : log_special(x);
}

real log1p(real x) {
    real sum = 1 + x;
    real2 parts = log_parts(sum);
    real n = parts.y, f = n == 0 ? x : parts.x;
    real dropped = n == 0 || n > MANTISSA ? 0 : quotient(x - (sum - 1), sum);
    real result = madd(n, LN2_0, f + (log_tail(f) + madd(n, LN2_1, dropped)));
    return has_logarithm(sum) ? copysign(result, x) : log_special(sum);
}

// 2 atanh(s + s_tail), wide.
static float2 wide_atanh_f32(float s, float s_tail) {
    float z = s * s;
    return ordered_sum(2 * s, madd(s * z, atanh_poly(z), madd(z, 2, 2) * s_tail));
}

// A double's wider range of exponents magnifies the error eight times more, so the cubic term is wide too.
static double2 wide_atanh_f64(double s, double s_tail) {
    double2 z = wide_product(s, s), cube = wide_product(z.x, s);
    double2 factor = ordered_sum(TWO_THIRDS, madd(z.x, atanh_wide_poly(z.x), TWO_THIRDS_TAIL));
    double2 term = wide_product(cube.x, factor.x), head = ordered_sum(2 * s, term.x);
    double rest = madd(madd(z.y, s, cube.y), factor.x, madd(cube.x, factor.y, term.y));
    return (double2)(head.x, head.y + madd(madd(z.x, 2, 2), s_tail, rest));
}

// log(x) with enough extra digits for pow, for positive finite x.
static real2 wide_log(real x) {
    real2 parts = log_parts(x);
    real f = parts.x, inverse = quotient(1, 2 + f), s = f * inverse;
    real2 fraction = wide_atanh(s, residual(s, f, madd(s, -2, f)) * inverse);
    real2 head = ordered_sum(parts.y * LN2_0, fraction.x);
    return (real2)(head.x, head.y + madd(parts.y, LN2_1, fraction.y));
}

// Beyond this, asinh(x) and acosh(x) are log(1 + x) + log(2).
#define LOG_LIKE power_of_two(MANTISSA)

real asinh(real x) {
    real a = fabs(x), near = madd(a, quotient(a, 1 + close_sqrt(madd(a, a, 1))), a);
    return copysign(log1p(a > LOG_LIKE ? a : near) + (a > LOG_LIKE ? LN2 : 0), x);
}

real acosh(real x) {
    real t = x - 1, near = t + close_sqrt(madd(t, t, 2 * t));
    return x < 1 ? NOT_A_NUMBER : log1p(x > LOG_LIKE ? x : near) + (x > LOG_LIKE ? LN2 : 0);
}

real atanh(real x) {
    real a = fabs(x), inside = 0.5f * log1p(madd(2 * a, quotient(a, 1 - a), 2 * a));
    return copysign(a < 1 ? inside : a == 1 ? INF : NOT_A_NUMBER, x);
}
