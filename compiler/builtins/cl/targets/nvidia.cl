// NVIDIA's double division is correctly rounded.

static double quotient_f64(double a, double b) { return a / b; }
