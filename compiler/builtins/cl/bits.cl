// The layout of the formats. Most bit work is on the high word, which holds the sign and the exponent.

#define MANTISSA (BITS == 32 ? 23 : 52)
#define HIGH_MANTISSA (BITS == 32 ? 23 : 20)
#define BIAS (BITS == 32 ? 127 : 1023)
#define SIGN_BIT 0x80000000u
#define HIGH_EXPONENT (BITS == 32 ? 0x7f800000u : 0x7ff00000u)
#define MIN_NORMAL power_of_two(1 - BIAS)
#define INF ((real)INFINITY)
#define NOT_A_NUMBER from_high(HIGH_EXPONENT | 1u << (HIGH_MANTISSA - 1))

// Adding this rounds a small value to an integer, which rounded_int() then reads from the sum.
#define ROUNDER (1.5f * power_of_two(MANTISSA))

static uint high_word_f32(float x) { return as_uint(x); }
static uint high_word_f64(double x) { return as_uint2(x).y; }
static float with_high_f32(float x, uint word) { return as_float(word); }
static double with_high_f64(double x, uint word) { return as_double((uint2)(as_uint2(x).x, word)); }
static real from_high(uint word) { return with_high(0, word); }
static int rounded_int_f32(float sum) { return as_int(as_uint(sum) - as_uint(ROUNDER)); }
static int rounded_int_f64(double sum) { return as_int2(sum).x; }

static real power_of_two(int n) { return from_high(((uint)n + BIAS) << HIGH_MANTISSA); }

// x 2^n with one rounding, for x near 1 and n up to twice the range of exponents.
static real scaled(real x, int n) { return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1)); }

// Negates x if the top bit of `word` is set.
static real flipped(real x, uint word) { return with_high(x, high_word(x) ^ (word & SIGN_BIT)); }

static bool is_finite(real x) { return fabs(x) < INF; }
static bool needs_lift(real x) { return fabs(x) < MIN_NORMAL; }

// Makes a denormal normal, or zero where the device flushes it. Tests of this hold in both cases.
static real lifted(real x) { return needs_lift(x) ? x * power_of_two(MANTISSA) : x; }
static int lift_exponent(real x) { return needs_lift(x) ? MANTISSA : 0; }
static bool is_zero(real x) { return fabs(lifted(x)) < MIN_NORMAL; }

// For passing on an operand that tests may have taken for zero.
static real as_tested(real x) { return is_zero(x) ? flipped(0, high_word(x)) : x; }

static bool is_positive_normal(real x) {
    return high_word(x) - high_word(MIN_NORMAL) < HIGH_EXPONENT - high_word(MIN_NORMAL);
}

static bool is_positive_finite(real x) { return is_positive_normal(lifted(x)); }

// For finite x other than zero: x = significand(x) 2^exponent(x), the significand's size in [1, 2).
static int exponent(real x) {
    return (int)((high_word(lifted(x)) & HIGH_EXPONENT) >> HIGH_MANTISSA) - BIAS - lift_exponent(x);
}

static real significand(real x) {
    real normal = lifted(x);
    return with_high(normal, (high_word(normal) & ~HIGH_EXPONENT) | high_word(1));
}

// Unlike fmin and fmax, these pass a NaN in x through.
static real at_most(real x, real limit) { return x > limit ? limit : x; }
static real at_least(real x, real limit) { return x < limit ? limit : x; }
