// lavapipe never fuses, and its double division and square root are the processor's own.

static real madd(real a, real b, real c) { return a * b + c; }
static double quotient_f64(double a, double b) { return a / b; }
double sqrt_f64(double x) { return __builtin_sqrt(x); }
