// NVIDIA's Fma is fused, and its double division is correctly rounded.

real fma(real a, real b, real c) { return madd(a, b, c); }
static real product_error(real a, real b, real product) { return madd(a, b, -product); }
static real residual(real a, real b, real c) { return madd(-a, b, c); }
static double quotient_f64(double a, double b) { return a / b; }

#define NEAR_LIMIT (BITS == 32 ? 0x1p17f : 0x1p40f)

static real less_quarter_turns(real a, real n) {
    return madd(n, -0.5f * PI_TAIL_2, madd(n, -0.5f * PI_TAIL, madd(n, -0.5f * PI, a)));
}
