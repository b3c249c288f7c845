// What a device's compiler provides to the library, for the host's processor.
#define OVERLOAD __attribute__((overloadable))
#define ROUNDING(real) \
    OVERLOAD real fabs(real x) { return __builtin_elementwise_abs(x); } \
    OVERLOAD real ceil(real x) { return __builtin_elementwise_ceil(x); } \
    OVERLOAD real floor(real x) { return __builtin_elementwise_floor(x); } \
    OVERLOAD real trunc(real x) { return __builtin_elementwise_trunc(x); } \
    OVERLOAD real rint(real x) { return __builtin_elementwise_rint(x); } \
    OVERLOAD real fmin(real x, real y) { return x < y || y != y ? x : y; } \
    OVERLOAD real fmax(real x, real y) { return x > y || y != y ? x : y; }

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
ROUNDING(half)
ROUNDING(float)
ROUNDING(double)
OVERLOAD int min(int a, int b) { return a < b ? a : b; }
OVERLOAD int max(int a, int b) { return a > b ? a : b; }
OVERLOAD uint mul_hi(uint a, uint b) { return (ulong)a * b >> 32; }
OVERLOAD float native_exp2(float x) { return x < -126 ? 0 : __builtin_exp2f(x); }
OVERLOAD float native_log2(float x) { return __builtin_log2f(x); }
OVERLOAD float native_recip(float x) { return 1 / x; }
OVERLOAD float native_sqrt(float x) { return __builtin_sqrtf(x); }
OVERLOAD float native_rsqrt(float x) { return 1 / __builtin_sqrtf(x); }

// As GPUs do it: less accurate than a division, and of no use for the largest divisors.
OVERLOAD float native_divide(float a, float b) { return a * (fabs(b) > 0x1p126f ? 0 * b : 1 / b); }
