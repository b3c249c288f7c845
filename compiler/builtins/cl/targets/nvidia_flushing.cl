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

// x^y = 2^t 2^rest, as for exp. log2|x| = n + 2 atanh(s) log2(e) is held as head + tail.
static float ordinary_power_f32(float x, float y, private bool *ordinary) {
    float2 parts = normal_log_parts(fabs(x));
    float f = parts.x, inverse = native_recip(2 + f), s = f * inverse, z = s * s;
    float s_tail = residual(s, f, madd(s, -2, f)) * inverse, head = madd(s, 2 * LOG2_E, parts.y);
    float tail = madd(s, 2 * LOG2_E, parts.y - head);
    tail = madd(s_tail, madd(z, 2 * LOG2_E, 2 * LOG2_E), tail);
    tail = madd(s, madd(z * LOG2_E, atanh_poly(z), 2 * LOG2_E_TAIL), tail);
    float t = y * (head + tail), rest = madd(y, tail, madd(y, head, -t)), rough = native_exp2(t);
    *ordinary = is_positive_normal(x) && fabs(t) < 125;
    return madd(rough, rest * LN2, rough);
}

// Only results near the ends of the range need the long way.
static float rare_power_size_f32(float attempt, float x, float y) {
    return attempt > 0x1p-125f && attempt < 0x1p125f ? attempt : power_size(x, y, 0);
}

static float relaxed_log2_f32(float x) { return native_log2(x); }
float half_exp_f32(float x) { return relaxed_exp(x); }
float half_exp10_f32(float x) { return relaxed_exp10(x); }
