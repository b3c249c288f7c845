// Float built-ins with looser bounds. The half_ family must keep the edge cases of the full functions.

float half_cos_f32(float x) { return cos(x); }
float half_sin_f32(float x) { return sin(x); }
float half_tan_f32(float x) { return tan(x); }
float half_exp_f32(float x) { return exp(x); }
float half_exp2_f32(float x) { return exp2(x); }
float half_exp10_f32(float x) { return exp10(x); }
float half_log_f32(float x) { return log(x); }
float half_log2_f32(float x) { return log2(x); }
float half_log10_f32(float x) { return log10(x); }
float half_powr_f32(float x, float y) { return powr(x, y); }
float half_sqrt_f32(float x) { return sqrt(x); }
float half_rsqrt_f32(float x) { return rsqrt(x); }
float half_recip_f32(float x) { return half_divide(1, x); }

float half_divide_f32(float x, float y) {
    float factor = fabs(y) > 0x1p126f ? 0.25f : fabs(y) < MIN_NORMAL ? 0x1p24f : 1;
    return quotient(x * factor, y * factor);
}

// With relaxed maths, relaxed_NAME stands in for the program's own float calls of NAME.
static float relaxed_sin_f32(float x) { return native_sin(x); }
static float relaxed_cos_f32(float x) { return native_cos(x); }
static float relaxed_tan_f32(float x) { return native_sin(x) * native_recip(native_cos(x)); }
static float relaxed_exp_f32(float x) { return native_exp2(x * LOG2_E); }
static float relaxed_exp2_f32(float x) { return native_exp2(x); }
static float relaxed_exp10_f32(float x) { return native_exp2(x * LOG2_10); }
static float relaxed_log_f32(float x) { return relaxed_log2(x) * LN2; }
static float relaxed_log2_f32(float x) { return native_log2(lifted(x)) - lift_exponent(x); }
static float relaxed_sqrt_f32(float x) { return native_sqrt(x); }
static float relaxed_rsqrt_f32(float x) { return native_rsqrt(x); }
static float relaxed_powr_f32(float x, float y) { return native_exp2(y * relaxed_log2(x)); }

static float relaxed_sincos_f32(float x, private float *cosine) {
    *cosine = native_cos(x);
    return native_sin(x);
}

static float relaxed_pow_f32(float x, float y) {
    return flipped(relaxed_powr(fabs(x), y), trunc(0.5f * y) != 0.5f * y ? high_word(x) : 0);
}
