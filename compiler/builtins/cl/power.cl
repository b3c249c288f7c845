// Powers, as e^(y log|x|) with the logarithm and the product wide.

// |x|^(y + y_tail), for finite x other than zero and finite y.
static real power_size(real x, real y, real y_tail) {
    real2 logarithm = wide_log(fabs(x)), product = wide_product(y, logarithm.x);
    real tail = madd(y, logarithm.y, product.y);
    tail = y_tail == 0 ? tail : madd(y_tail, logarithm.x, tail);
    // A large tail, or a NaN from overflow, comes only with a product that decides the result alone.
    return exp_times(product.x, fabs(tail) < 0.25f ? tail : 0, 1);
}

// Completes power_size() for any x and y, neither 1^y nor x^0.
static real signed_power(real size, real x, real y, bool whole, bool odd) {
    real a = fabs(x), limit = a == 1 ? 1 : (a > 1) == (y > 0) ? INF : 0;
    real ordinary = x < 0 && !whole ? NOT_A_NUMBER : size;
    real result = has_logarithm(a) && is_finite(y) ? ordinary : limit;
    return x != x || y != y ? NOT_A_NUMBER : flipped(result, odd ? high_word(x) : 0);
}

// x^y, if `ordinary` comes out true. That needs x positive and both finite, which suffices for 1^y and x^0.
static real ordinary_power(real x, real y, private bool *ordinary) {
    *ordinary = has_logarithm(x) && is_finite(y);
    return power_size(x, y, 0);
}

// power_size(), given what ordinary_power() made of the same operands.
static real rare_power_size(real attempt, real x, real y) { return attempt; }

real pow(real x, real y) {
    bool ordinary;
    real result = ordinary_power(x, y, &ordinary);
    if (!ordinary) {
        bool whole = trunc(y) == y, odd = whole && trunc(0.5f * y) != 0.5f * y;
        result = x == 1 || y == 0 ? 1 : signed_power(rare_power_size(result, x, y), x, y, whole, odd);
    }
    return result;
}

real powr(real x, real y) {
    bool ordinary;
    real result = ordinary_power(x, y, &ordinary);
    if (!ordinary) {
        bool undefined = x < 0 || x == 1 || y == 0;
        result = undefined ? NOT_A_NUMBER : signed_power(rare_power_size(result, x, y), x, y, true, false);
    }
    return result;
}

static float2 wide_int_f32(int n) { return ordered_sum(n & ~0xff, n & 0xff); }
static double2 wide_int_f64(int n) { return (double2)(n, 0); }

real pown(real x, int n) {
    real2 y = wide_int(n);
    return n == 0 ? 1 : signed_power(power_size(x, y.x, y.y), x, y.x, true, n & 1);
}

real rootn(real x, int n) {
    real2 degree = wide_int(n);
    real y = quotient(1, degree.x), y_tail = madd(-y, degree.y, residual(y, degree.x, 1)) * y;
    real result = signed_power(power_size(x, y, y_tail), x, y, true, n & 1);
    return n == 0 || (x < 0 && !(n & 1)) ? NOT_A_NUMBER : result;
}
