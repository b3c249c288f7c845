// Circular functions and their inverses. Odd functions work on |x| and take its sign last.

// sin(n pi/2 + r)
static real quadrant_sin(real r, int n) {
    real z = r * r, sine = madd(z * sin_poly(z), r, r), cosine = madd(z, cos_poly(z), 1);
    return flipped(n & 1 ? cosine : sine, (uint)n << 30);
}

// tan(n pi/2 + r)
static real quadrant_tan(real r, int n) {
    real z = r * r;
    real2 sine = ordered_sum(r, z * sin_poly(z) * r), cosine = ordered_sum(1, z * cos_poly(z));
    return flipped(wide_quotient(n & 1 ? cosine : sine, n & 1 ? sine : cosine), (uint)n << 31);
}

real sincos(real x, private real *cosine) {
    int n;
    real r = reduced_angle(fabs(x), &n);
    *cosine = quadrant_sin(r, n + 1u);
    return flipped(quadrant_sin(r, n), high_word(x));
}

real sin(real x) {
    int n;
    real r = reduced_angle(fabs(x), &n);
    return flipped(quadrant_sin(r, n), high_word(x));
}

real cos(real x) {
    int n;
    real r = reduced_angle(fabs(x), &n);
    return quadrant_sin(r, n + 1u);
}

real tan(real x) {
    int n;
    real r = reduced_angle(fabs(x), &n);
    return flipped(quadrant_tan(r, n), high_word(x));
}

// sin(pi |x| + quarter_turns pi/2), whose zeros are all positive.
static real half_turns_sin(real x, uint quarter_turns) {
    int n;
    real r = reduced_half_turns(fabs(x), &n), result = quadrant_sin(r, n + quarter_turns);
    return result == 0 ? 0 : result;
}

real sinpi(real x) { return flipped(half_turns_sin(x, 0), high_word(x)); }
real cospi(real x) { return half_turns_sin(x, 1); }

real tanpi(real x) {
    int n;
    real r = reduced_half_turns(fabs(x), &n), exact = flipped(n & 1 ? INF : 0, (uint)n << 30);
    return flipped(r == 0 ? exact : quadrant_tan(r, n), high_word(x));
}

// The inverses find parts (n, angle) that stand for n pi/2 + angle.
static real radians_of(real2 parts) { return madd(parts.x, PI / 2, madd(parts.x, PI_TAIL / 2, parts.y)); }
static real half_turns_of(real2 parts) { return madd(parts.y, INVERSE_PI, 0.5f * parts.x); }

// asin(a) for a <= 1/2, and acos(a) = 2 asin(sqrt((1 - a) / 2)) above.
static real arc(real a) {
    real z = a > 0.5f ? madd(a, -0.5f, 0.5f) : a * a, s = a > 0.5f ? 2 * close_sqrt(z) : a;
    return a > 1 ? NOT_A_NUMBER : madd(z * asin_poly(z), s, s);
}

static real2 asin_parts(real x) {
    real angle = arc(fabs(x));
    return fabs(x) > 0.5f ? (real2)(1, -angle) : (real2)(0, angle);
}

static real2 acos_parts(real x) {
    real angle = copysign(arc(fabs(x)), x);
    return fabs(x) > 0.5f ? (real2)(x < 0 ? 2 : 0, angle) : (real2)(1, -angle);
}

static real small_atan(real t) { return madd(t * t * atan_poly(t * t), t, t); }

static real2 atan_parts(real x) {
    real a = fabs(x), angle = small_atan(a > 1 ? quotient(1, at_most(a, 0x1p100f)) : a);
    return a > 1 ? (real2)(1, -angle) : (real2)(0, angle);
}

static real2 atan2_parts(real y, real x) {
    bool steep = fabs(y) > fabs(x);
    real small = fabs(steep ? x : y), large = fabs(steep ? y : x);
    // Keeps the divisor in the range where division is accurate.
    real factor = large > 0x1p100f ? 0.25f : large < 0x1p-100f ? power_of_two(MANTISSA + 1) : 1;
    real ratio = large == INF ? 0 * small : quotient(small * factor, large * factor);
    real2 parts = steep ? (real2)(1, -small_atan(ratio)) : (real2)(0, small_atan(ratio));
    parts = small == large ? (real2)(large == 0 ? 0 : 0.5f, 0) : parts;
    return signbit(x) ? (real2)(2 - parts.x, -parts.y) : parts;
}

real asin(real x) { return copysign(radians_of(asin_parts(x)), x); }
real asinpi(real x) { return copysign(half_turns_of(asin_parts(x)), x); }
real acos(real x) { return radians_of(acos_parts(x)); }
real acospi(real x) { return half_turns_of(acos_parts(x)); }
real atan(real x) { return copysign(radians_of(atan_parts(x)), x); }
real atanpi(real x) { return copysign(half_turns_of(atan_parts(x)), x); }
real atan2(real y, real x) { return copysign(radians_of(atan2_parts(y, x)), y); }
real atan2pi(real y, real x) { return copysign(half_turns_of(atan2_parts(y, x)), y); }
