// For each precision in which the device's Fma rounds once.

real fma(real a, real b, real c) { return madd(a, b, c); }
static real product_error(real a, real b, real product) { return madd(a, b, -product); }
static real residual(real a, real b, real c) { return madd(-a, b, c); }

#define NEAR_LIMIT (BITS == 32 ? 0x1p17f : 0x1p40f)

static real less_quarter_turns(real a, real n) {
    return madd(n, -0.5f * PI_TAIL_2, madd(n, -0.5f * PI_TAIL, madd(n, -0.5f * PI, a)));
}
