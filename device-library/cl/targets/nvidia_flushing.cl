// NVIDIA's float instructions, where denormals may count as zero. They keep IEEE's special values.

static bool has_logarithm_f32(float x) { return is_positive_normal(x); }
static float2 log_parts_f32(float x) { return normal_log_parts(x); }
static float log_special_f32(float x) { return native_log2(x) * INF; }

float sqrt_f32(float x) { return native_sqrt(x); }
float rsqrt_f32(float x) { return native_rsqrt(x); }
float exp2_f32(float x) { return native_exp2(x); }

// e^x = 2^t e^rest, where rest is what the rounding of t has dropped.
float exp_f32(float x) {
    float t = x * LOG2_E, rest = madd(t, -LN2_TAIL, madd(t, -LN2, x)), rough = native_exp2(t);
    return fabs(t) < 128 ? madd(rough, rest, rough) : rough;
}

static float relaxed_log2_f32(float x) { return native_log2(x); }
float half_exp_f32(float x) { return relaxed_exp(x); }
float half_exp10_f32(float x) { return relaxed_exp10(x); }
