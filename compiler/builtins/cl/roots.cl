// Square and cube roots.

float sqrt_f32(float x) { return x < 0 ? NOT_A_NUMBER : native_sqrt(x); }
float rsqrt_f32(float x) { return x < 0 ? NOT_A_NUMBER : native_rsqrt(x); }

// x = part 4^(exponent(x) >> 1), with part in [1, 4).
static double square_part_f64(double x) { return significand(x) * power_of_two(exponent(x) & 1); }

// Good to 42 bits.
static double rough_rsqrt_f64(double part) {
    double seed = native_rsqrt((float)part);
    return madd(madd(-part * seed, seed, 1), 0.5 * seed, seed);
}

double sqrt_f64(double x) {
    double part = square_part(x), inverse = rough_rsqrt(part), root = part * inverse;
    root = madd(madd(-root, root, part), 0.5 * inverse, root);
    // A root is the nearest exactly when root * below < part <= root * above (Tuckerman).
    double above = root + 0x1p-52, below = root - 0x1p-52;
    root = residual(root, above, part) > 0 ? above : residual(root, below, part) > 0 ? root : below;
    return is_positive_finite(x) ? root * power_of_two(exponent(x) >> 1) : x < 0 ? NOT_A_NUMBER : x;
}

double rsqrt_f64(double x) {
    double part = square_part(x), inverse = rough_rsqrt(part);
    inverse = madd(residual(part * inverse, inverse, 1), 0.5 * inverse, inverse);
    double special = x == 0 ? copysign(INF, x) : x > 0 ? 0 : NOT_A_NUMBER;
    return is_positive_finite(x) ? inverse * power_of_two(-(exponent(x) >> 1)) : special;
}

static real cbrt_step(real root, real part) {
    real square = root * root;
    return madd(quotient(madd(-square, root, part), square), (real)1 / 3, root);
}

real cbrt(real x) {
    int thirds = (int)((uint)(exponent(x) + 3 * BIAS) / 3) - BIAS;
    real part = fabs(significand(x)) * power_of_two(exponent(x) - 3 * thirds);
    real root = cbrt_step(native_exp2(native_log2((float)part) * 0.33333334f), part);
    root = BITS == 64 ? cbrt_step(root, part) : root;
    return is_positive_finite(fabs(x)) ? copysign(root * power_of_two(thirds), x) : lifted(x);
}

// The power of two to scale values by, if the sum of their squares has left the range that is accurate.
static int rescue_exponent(real squares) {
    int safe = BIAS * 4 / 5, shift = BIAS * 7 / 10;
    return squares < power_of_two(-safe) ? shift : squares > power_of_two(safe) ? -shift : 0;
}

real hypot(real x, real y) {
    int shift = rescue_exponent(madd(x, x, y * y));
    real a = x * power_of_two(shift), b = y * power_of_two(shift);
    real result = close_sqrt(madd(a, a, b * b)) * power_of_two(-shift);
    return fabs(x) == INF || fabs(y) == INF ? INF : result;
}
