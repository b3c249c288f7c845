// The error and gamma functions.

static real positive_erfc(real x) {
    real a = at_most(x, BITS == 32 ? 11 : 28);
    real2 square = wide_product(a, a);
    return exp_times(-square.x, -square.y, quotient(erfc_poly(quotient(a - 3, a + 3)), madd(a, 2, 1)));
}

real erfc(real x) {
    real positive = positive_erfc(fabs(x));
    return x < 0 ? 2 - positive : positive;
}

real erf(real x) {
    real a = fabs(x);
    return copysign(a < 1 ? a * (1 + erf_poly(a * a)) : 1 - positive_erfc(a), x);
}

// From here on, Stirling's series is used.
#define STIRLING_START 8

static bool is_gamma_pole(real x) { return x <= 0 && floor(x) == x; }

// With x = n + r, gamma(x) is gamma(1 + r) times this product for n > 0, and over it otherwise.
static real gamma_steps(real r, real n) {
    real product = 1, last = n > 0 ? n - 1 : 0;
    for (real i = n > 0 ? 1 : n; i <= last; i += 1) {
        product *= r + i;
    }
    return product;
}

static real stirling_rest(real a) {
    real inverse = quotient(1, at_most(a, 0x1p50f));
    return inverse * stirling_poly(inverse * inverse);
}

real tgamma(real x) {
    real result;
    if (fabs(x) < STIRLING_START) {
        real n = rint(x), r = x - n, inverse = madd(r, gamma_poly(r), 1), steps = gamma_steps(r, n);
        // The factor keeps the divisor normal for the smallest x.
        result = quotient(n > 0 ? steps : 16, n > 0 ? inverse : 16 * steps * inverse);
    } else {
        // gamma(a) = sqrt(2 pi) e^t with t = a (log(a) - 1) - log(a) / 2 + rest, and by reflection
        // gamma(-a) = sqrt(pi / 2) e^-(t + log(a)) / sinpi(-a).
        real a = at_most(fabs(x), 250), half_sign = x > 0 ? -0.5f : 0.5f;
        real2 logarithm = wide_log(a), product = wide_product(a, logarithm.x - 1);
        real2 head = ordered_sum(product.x, half_sign * logarithm.x);
        real tail = madd(a + half_sign, logarithm.y, product.y + head.y);
        real2 t = ordered_sum(head.x, stirling_rest(a) + tail);
        real factor = x > 0 ? SQRT_TWO_PI : quotient(0.5f * SQRT_TWO_PI, sinpi(x));
        result = exp_times(x > 0 ? t.x : -t.x, x > 0 ? t.y : -t.y, factor);
    }
    bool overflows = fabs(x) <= MIN_NORMAL / 4;
    return overflows ? copysign(INF, x) : is_gamma_pole(x) || x != x ? NOT_A_NUMBER : result;
}

real lgamma(real x) {
    real a = fabs(x), result;
    if (a < STIRLING_START) {
        real n = rint(x), r = x - n, steps = log(fabs(gamma_steps(r, n)));
        result = (n > 0 ? steps : -steps) - log1p(r * gamma_poly(r) + 0);
    } else {
        result = madd(a - 0.5f, log(a) - 1, stirling_rest(a) + (LOG_SQRT_TWO_PI - 0.5f));
        if (x < 0) {
            result = -log(fabs(a * sinpi(a)) * INVERSE_PI) - result;
        }
    }
    return is_gamma_pole(x) ? INF : result;
}

real lgamma_r(real x, private int *gamma_sign) {
    bool negative = x < 0 && floor(0.5f * floor(x)) != 0.5f * floor(x);
    real result = lgamma(x);
    *gamma_sign = result == INF && x < 1 ? 0 : negative ? -1 : 1;
    return result;
}
