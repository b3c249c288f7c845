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
