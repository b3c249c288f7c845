// The built-ins whose results are exact or correctly rounded.

real copysign(real x, real y) { return with_high(x, (high_word(x) & ~SIGN_BIT) | (high_word(y) & SIGN_BIT)); }
int signbit(real x) { return high_word(x) >> 31; }
real fmin(real x, real y) { return builtin_fmin(x, y); }
real fmax(real x, real y) { return builtin_fmax(x, y); }
real fdim(real x, real y) { return x <= y ? 0 : x - y; }
real nan(ubits code) { return as_real(as_ubits(NOT_A_NUMBER) | (code & (((ubits)1 << MANTISSA) - 1))); }

// These compare bits, since a device may flush denormals in comparisons alone. Of equal sizes, the bits
// differ in the sign at most.
real maxmag(real x, real y) {
    ubits a = as_ubits(x), b = as_ubits(y);
    return x != x ? y : y != y ? x : as_real(a << 1 > b << 1 ? a : a << 1 < b << 1 ? b : a & b);
}

real minmag(real x, real y) {
    ubits a = as_ubits(x), b = as_ubits(y);
    return x != x ? y : y != y ? x : as_real(a << 1 < b << 1 ? a : a << 1 > b << 1 ? b : a | b);
}

real round(real x) {
    real whole = trunc(x);
    return fabs(x - whole) >= 0.5f ? whole + copysign(1, x) : whole;
}

real modf(real x, private real *whole) {
    *whole = trunc(x);
    return copysign(fabs(x) == INF ? 0 : x - trunc(x), x);
}

real fract(real x, private real *whole) {
    // A device may flush a denormal in a comparison but not in floor().
    *whole = x == 0 ? copysign(0, x) : floor(x);
    real fraction = at_most(x - floor(x), 1 - power_of_two(-MANTISSA - 1));
    return x == 0 || fabs(x) == INF ? copysign(0, x) : fraction;
}

real frexp(real x, private int *power) {
    bool ordinary = is_positive_finite(fabs(x));
    *power = ordinary ? exponent(x) + 1 : 0;
    return ordinary ? 0.5f * significand(x) : lifted(x);
}

int ilogb(real x) {
    return is_zero(x) ? FP_ILOGB0 : is_finite(x) ? exponent(x) : x != x ? FP_ILOGBNAN : INT_MAX;
}

real logb(real x) { return is_zero(x) ? -INF : is_finite(x) ? exponent(x) : fabs(x); }

static int int_within(int n, int limit) { return builtin_min(builtin_max(n, -limit), limit); }

real ldexp(real x, int n) {
    int power = int_within(exponent(x) + int_within(n, 4 * BIAS), BIAS + MANTISSA + 2);
    return is_positive_finite(fabs(x)) ? scaled(significand(x), power) : lifted(x);
}

// Works on the bits alone, so that flushing cannot change the answer. It neither tests x for zero nor masks
// its sign off, which LLVM would turn into operations on floats.
static ibits next_bits(ibits x, ibits y, ibits magnitude_mask) {
    ibits from = x < 0 ? ~magnitude_mask - x : x, to = y < 0 ? ~magnitude_mask - y : y;
    ibits next = from + (from < to ? 1 : -1);
    return from == to ? y : next > 0 ? next : next < 0 ? -next | ~magnitude_mask : x & ~magnitude_mask;
}

real nextafter(real x, real y) {
    ibits next = next_bits(as_ibits(x), as_ibits(y), ~(ubits)0 >> 1);
    return x != x || y != y ? x + y : as_real(next);
}

// value.x 2^power, for a value.x that was rounded, and lacks something of value.y's sign.
static real scaled_once(real2 value, int power) {
    real result = ldexp(value.x, power);
    if (fabs(result) <= MIN_NORMAL) {
        // Scaling has rounded a second time: a tie there is broken by what the first rounding dropped.
        real dropped = value.x - ldexp(result, -power);
        bool tie = fabs(dropped) == ldexp(1, -BIAS - MANTISSA - power);
        bool beyond = value.y != 0 && (value.y > 0) == (dropped > 0);
        result = tie && beyond ? copysign(result + copysign(as_real((ubits)1), dropped), value.x) : result;
    }
    return result;
}

// The operator `/`. The significands' quotient lies in [1, 2), where an exact residual shows the nearest double.
double rounded_divide_f64(double x, double y) {
    double b = fabs(significand(y)), size = fabs(significand(x)), a = size < b ? 2 * size : size;
    double inverse = native_recip((float)b);
    inverse = madd(madd(-b, inverse, 1), inverse, inverse);
    double q = at_least(madd(residual(a * inverse, b, a), inverse, a * inverse), 1), rest = residual(q, b, a);
    double step = fabs(rest) > b * 0x1p-53 ? copysign(0x1p-52, rest) : 0;
    double result = scaled_once((real2)(q + step, rest - step * b), exponent(x) - exponent(y) - (size < b));
    if (!is_positive_finite(fabs(x)) || !is_positive_finite(fabs(y))) {
        bool invalid = x != x || y != y || (is_zero(x) && is_zero(y)) || fabs(x) == fabs(y);
        result = invalid ? NOT_A_NUMBER : is_zero(y) || fabs(x) == INF ? INF : 0;
    }
    return flipped(result, high_word(x) ^ high_word(y));
}

// Multiplies significands exactly, adds with rounding to odd (Boldo and Melquiond), and scales last.
real fma(real a, real b, real c) {
    int power = exponent(a) + exponent(b), gap = exponent(c) - power;
    real2 product = wide_product(significand(a), significand(b));
    real2 head = wide_sum(significand(c) * power_of_two(int_within(gap, 2 * MANTISSA + 6)), product.x);
    real result = scaled_once(wide_sum(head.x, odd_sum(head.y, product.y)), power);
    result = gap > MANTISSA + 5 || !is_finite(c) ? c : result;
    result = is_zero(c) ? a * b : result;
    return is_positive_finite(fabs(a)) && is_positive_finite(fabs(b)) ? result : a * b + c;
}

static ubits whole_significand(real x) {
    ubits one = (ubits)1 << MANTISSA;
    return (as_ubits(lifted(x)) & (one - 1)) | one;
}

// Long division of the significands. The divisor is doubled so that |x| may be down to half of |y|.
static real divided(real x, real y, bool to_nearest, private int *low_quotient) {
    bool valid = is_finite(x) && y == y && !is_zero(y);
    int gap = exponent(x) - exponent(y) + 1;
    real result = valid ? as_tested(x) : NOT_A_NUMBER;
    uint digits = 0;
    if (valid && is_finite(y) && !is_zero(x) && gap >= 0) {
        ubits rest = whole_significand(x), divisor = 2 * whole_significand(y);
        while (gap > 0) {
            int shift = builtin_min(gap, BITS - MANTISSA - 2);
            ubits digit = (rest << shift) / divisor;
            rest = (rest << shift) - digit * divisor;
            digits = (digits << shift) + (uint)digit;
            gap -= shift;
        }
        bool up = to_nearest && 2 * rest + (digits & 1) > divisor;
        digits += up;
        real size = ldexp(up ? divisor - rest : rest, exponent(y) - MANTISSA - 1);
        result = flipped(size, up ? ~high_word(x) : high_word(x));
    }
    int low = digits & 127;
    *low_quotient = (high_word(x) ^ high_word(y)) & SIGN_BIT ? -low : low;
    return result;
}

real remquo(real x, real y, private int *low_quotient) { return divided(x, y, true, low_quotient); }

real remainder(real x, real y) {
    int unused;
    return divided(x, y, true, &unused);
}

real fmod(real x, real y) {
    int unused;
    return divided(x, y, false, &unused);
}
