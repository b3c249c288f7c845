// For devices with doubles and 64-bit integers.

// The product is exact in a double.
float fma_f32(float a, float b, float c) { return odd_sum_f64((double)a * (double)b, c); }
