// Exponentials and the hyperbolic functions. Each writes its argument as n log(2) + r, |r| <= log(2) / 2.

// e^x has long overflowed or vanished here, but scaled() still takes its power of two.
#define EXP_LIMIT (BITS == 32 ? 160 : 1000)

static real within(real x, real limit) { return at_least(at_most(x, limit), -limit); }
static real small_expm1(real r) { return madd(r * r, exp_poly(r), r); }
static real small_exp(real r) { return madd(madd(exp_poly(r), r, 1), r, 1); }

// factor e^(x + tail) without overflow or underflow on the way, for a tail far below 1.
static real exp_times(real x, real tail, real factor) {
    real bounded = within(x, EXP_LIMIT);
    real sum = madd(bounded, LOG2_E, ROUNDER), n = sum - ROUNDER;
    real r = madd(n, -LN2_0, bounded) + madd(n, -LN2_1, tail);
    return scaled(factor * small_exp(r), rounded_int(sum));
}

real exp(real x) { return exp_times(x, -0.0f, 1); }

real exp2(real x) {
    real bounded = within(x, 1.25f * EXP_LIMIT), sum = bounded + ROUNDER;
    return scaled(small_exp((bounded - (sum - ROUNDER)) * LN2), rounded_int(sum));
}

real exp10(real x) {
    real bounded = within(x, 0.375f * EXP_LIMIT);
    real sum = madd(bounded, LOG2_10, ROUNDER), n = sum - ROUNDER;
    real r = madd(n, -LOG10_2_1, madd(n, -LOG10_2_0, bounded));
    return scaled(small_exp(r * LN10), rounded_int(sum));
}

real expm1(real x) {
    real bounded = at_least(at_most(x, BITS == 32 ? 89 : 710), -40);
    real sum = madd(bounded, LOG2_E, ROUNDER), n = sum - ROUNDER;
    real small = small_expm1(madd(n, -LN2_1, madd(n, -LN2_0, bounded)));
    // 2^n itself may overflow where the result does not.
    real half_power = power_of_two(rounded_int(sum) - 1);
    return n == 0 ? copysign(small, x) : 2 * madd(half_power, small, half_power - 0.5f);
}

// 1 / (4 h), which no longer matters beside h long before the division would leave its range.
static real quarter_inverse(real h) { return quotient(0.25f, at_most(h, 0x1p60f)); }

real cosh(real x) {
    real h = exp_times(fabs(x), -0.0f, 0.5f);
    return h + quarter_inverse(h);
}

real sinh(real x) {
    real a = fabs(x), z = a * a, h = exp_times(a, -0.0f, 0.5f);
    return copysign(a < 1 ? madd(z * sinh_poly(z), a, a) : h - quarter_inverse(h), x);
}

real tanh(real x) {
    real a = fabs(x), z = a * a;
    real large = 1 - quotient(2, exp(2 * at_most(a, 30)) + 1);
    return copysign(a < 0.625f ? madd(z * tanh_poly(z), a, a) : large, x);
}
