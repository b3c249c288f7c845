// lavapipe never fuses, and its double division and square root are the processor's own.

static real madd(real a, real b, real c) { return a * b + c; }
static double quotient_f64(double a, double b) { return a / b; }
double sqrt_f64(double x) { return __builtin_sqrt(x); }

// Its Trunc and RoundEven are wrong for doubles: -61408354380.7 keeps its fraction, and 1.5 rounds to 1.
double trunc_f64(double x) { return copysign(floor(fabs(x)), x); }
double rint_f64(double x) { return fabs(x) < 0x1p52 ? copysign((fabs(x) + 0x1p52) - 0x1p52, x) : x; }

// Its exp2 is just over the 3 ulp that relaxed maths allows near zero.
static float relaxed_exp_f32(float x) { return exp(x); }
static float relaxed_exp2_f32(float x) { return exp2(x); }
static float relaxed_exp10_f32(float x) { return exp10(x); }
