// Conversions with a rounding direction: 1 for upwards, -1 for downwards, 0 for towards zero.

static bool rounds_away(bool negative, int direction) { return direction == (negative ? -1 : 1); }

// The bits of |x| as a float rounded towards zero, and whether that was inexact. Flushing cannot change it.
static uint2 truncated_float_f64(double x) {
    double a = fabs(x), steps = a * 0x1p149;
    float nearest = a;
    uint2 normal = (uint2)(as_uint(nearest) - (nearest > a), nearest > a || nearest < a);
    return a < 0x1p-126 ? (uint2)((uint)at_most(steps, 0x1p23), trunc(steps) != steps) : normal;
}

static float directed_float_f64(double x, int direction) {
    uint2 truncated = truncated_float(x);
    uint size = truncated.x + (rounds_away(x < 0, direction) ? truncated.y : 0);
    return as_float(size | (high_word(x) & SIGN_BIT));
}

// A float that rounds to the same half as x does, in every direction.
static float odd_float_f64(double x) {
    uint2 truncated = truncated_float(x == 0 ? x : at_least(fabs(x), 0x1p-100));
    return as_float(truncated.x | truncated.y | (high_word(x) & SIGN_BIT));
}

static double directed_size_f64(ulong size, bool negative, int direction) {
    ulong dropped = size & (((ulong)1 << (32 - clz((uint)(size >> 53)))) - 1);
    bool away = dropped != 0 && rounds_away(negative, direction);
    double result = as_double(as_ulong((double)(size - dropped)) + away);
    return negative ? -result : result;
}

static double directed_ulong_f64(ulong n, int direction) { return directed_size(n, false, direction); }
static double directed_long_f64(long n, int direction) { return directed_size(abs(n), n < 0, direction); }

// Halves as integers, for devices without 16-bit types. Direction 2 is to the nearest.
static uint half_bits_f32(float x, int direction) {
    uint bits = as_uint(x), size = bits & ~SIGN_BIT, field = size >> 23;
    // A denormal half keeps its leading one, and drops more digits.
    field = field < 1 ? 1 : field > 113 ? 113 : field;
    uint rebiased = size - ((field - 1) << 23), shift = field < 101 ? 25 : 126 - field;
    uint dropped = (1u << shift) - 1;
    bool nearest = direction == 2, away = rounds_away(bits >= SIGN_BIT, direction);
    uint nudge = nearest ? dropped / 2 + ((rebiased >> shift) & 1) : away ? dropped : 0;
    uint rounded = (rebiased + nudge) >> shift, limit = nearest || away ? 0x7c00 : 0x7bff;
    uint special = size == HIGH_EXPONENT ? 0x7c00 : 0x7fff;
    return (size >= HIGH_EXPONENT ? special : rounded < limit ? rounded : limit) | ((bits >> 16) & 0x8000);
}

static float from_half_bits_f32(uint bits) {
    uint size = bits & 0x7fff, normal = (size << 13) + ((size < 0x7c00 ? 112u : 224u) << 23);
    return as_float((size < 0x400 ? as_uint((float)size * 0x1p-24f) : normal) | ((bits & 0x8000) << 16));
}
