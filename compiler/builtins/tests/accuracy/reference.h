// References in long double for the built-ins that the C library lacks or defines otherwise.
#define _GNU_SOURCE
#include <limits.h>
#include <math.h>

#define PI M_PIl
typedef long double wide;

static wide sin_pi(wide x) {
    wide turn = remainderl(x, 2), folded = fabsl(turn) > 0.5 ? copysignl(1, turn) - turn : turn;
    return folded == 0 ? copysignl(0, x) : sinl(PI * folded);
}

static wide cos_pi(wide x) { return sinl(PI * (0.5 - fabsl(remainderl(x, 2)))); }

static wide fraction(wide x, int bits) {
    double below_one = 1 - ldexp(1, bits == 16 ? -11 : bits == 32 ? -24 : -53);
    return isnan(x) ? x : x == 0 || isinf(x) ? copysignl(0, x) : fmin((double)x - floor(x), below_one);
}

static wide log_gamma(wide x, int *sign) {
    wide result = lgammal_r(x, sign);
    *sign = x <= 0 && floorl(x) == x ? 0 : *sign;
    return result;
}

static wide next(wide x, wide y, int bits) {
    if (bits != 16 || x == y || isnan(x) || isnan(y)) {
        return bits == 32 ? nextafterf(x, y) : nextafter(x, y);
    }
    wide nudged = nextafter(x, y), step = ldexpl(1, fmaxl(logbl(nudged), -14) - 10);
    return isinf(x) ? copysignl(65504, x) : copysignl(y > x ? x + step : x - step, nudged);
}

static wide positive_power(wide x, wide y) {
    int undefined = x < 0 || isnan(x) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return undefined ? NAN : powl(fabsl(x), y);
}

static wide root(wide x, int n) {
    wide size = powl(fabsl(x), 1.0L / n);
    return n == 0 || (x < 0 && n % 2 == 0) ? NAN : n % 2 ? copysignl(size, x) : size;
}

// OpenCL keeps seven bits of the quotient, the C library only three.
static int low_quotient(wide x, wide y) {
    wide part = fmodl(fabsl(x), 128 * fabsl(y));
    wide whole = rintl((part - remainderl(part, fabsl(y))) / fabsl(y));
    int low = isnan(whole) ? 0 : (int)whole % 128;
    return !signbit(x) == !signbit(y) ? low : -low;
}
