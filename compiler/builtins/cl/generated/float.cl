// Written by tools/coefficients.py. Change that script, not this file.

#define PI_f32 (0x1.921fb6p+1f)
#define PI_TAIL_f32 (-0x1.777a5cp-24f)
#define LN2_f32 (0x1.62e43p-1f)
#define LN2_TAIL_f32 (-0x1.05c61p-29f)
#define LOG2_E_f32 (0x1.715476p+0f)
#define LOG2_E_TAIL_f32 (0x1.4ae0cp-26f)
#define TWO_THIRDS_f32 (0x1.555556p-1f)
#define TWO_THIRDS_TAIL_f32 (-0x1.555556p-26f)
#define PI_TAIL_2_f32 (-0x1.ee59dap-49f)
#define LN2_0_f32 (0x1.62e4p-1f)
#define LN2_1_f32 (0x1.7f7d1cp-20f)
#define LOG10_2_0_f32 (0x1.3442p-2f)
#define LOG10_2_1_f32 (-0x1.95ec1p-19f)
#define HALF_PI_0_f32 (0x1.922p+0f)
#define HALF_PI_1_f32 (-0x1.2cp-18f)
#define HALF_PI_2_f32 (0x1.1108p-26f)
#define HALF_PI_3_f32 (0x1.a308d4p-41f)
#define INVERSE_PI_f32 (0x1.45f306p-2f)
#define LN10_f32 (0x1.26bb1cp+1f)
#define LOG2_10_f32 (0x1.a934fp+1f)
#define LOG10_E_f32 (0x1.bcb7b2p-2f)
#define SQRT_HALF_f32 (0x1.6a09e6p-1f)
#define SQRT_TWO_PI_f32 (0x1.40d932p+1f)
#define LOG_SQRT_TWO_PI_f32 (0x1.d67f1cp-1f)
#define DEGREE_f32 (0x1.1df46ap-6f)
#define RADIAN_f32 (0x1.ca5dc2p+5f)

// The 32-bit words of 2 / pi. Selects, because an array would cost memory on every path.
static uint two_over_pi_word_f32(int index) {
    uint word = 0;
    word = index >= 0 ? 0xa2f9836eu : word;
    word = index >= 1 ? 0x4e441529u : word;
    word = index >= 2 ? 0xfc2757d1u : word;
    word = index >= 3 ? 0xf534ddc0u : word;
    word = index >= 4 ? 0xdb629599u : word;
    word = index >= 5 ? 0x3c439041u : word;
    word = index >= 6 ? 0xfe5163abu : word;
    return word;
}

// sin(r) = r + r^3 p(r^2), within 2^-27.8
static float sin_poly_f32(float x) {
    float p = -0x1.9919f4p-13f;
    p = madd(p, x, 0x1.1106c2p-7f);
    p = madd(p, x, -0x1.555544p-3f);
    return p;
}

// sinh(r) = r + r^3 p(r^2), within 2^-25.3
static float sinh_poly_f32(float x) {
    float p = 0x1.ab3fdp-13f;
    p = madd(p, x, 0x1.10f768p-7f);
    p = madd(p, x, 0x1.555598p-3f);
    return p;
}

// tanh(r) = r + r^3 p(r^2), within 2^-27.7
static float tanh_poly_f32(float x) {
    float p = -0x1.7567ecp-8f;
    p = madd(p, x, 0x1.52095ep-6f);
    p = madd(p, x, -0x1.b8378p-5f);
    p = madd(p, x, 0x1.1106fep-3f);
    p = madd(p, x, -0x1.555532p-2f);
    return p;
}

// asin(r) = r + r^3 p(r^2), within 2^-27.6
static float asin_poly_f32(float x) {
    float p = 0x1.58f46p-5f;
    p = madd(p, x, 0x1.8caecep-6f);
    p = madd(p, x, 0x1.747212p-5f);
    p = madd(p, x, 0x1.330246p-4f);
    p = madd(p, x, 0x1.5555c8p-3f);
    return p;
}

// atan(r) = r + r^3 p(r^2), within 2^-25.6
static float atan_poly_f32(float x) {
    float p = 0x1.747062p-9f;
    p = madd(p, x, -0x1.06f59p-6f);
    p = madd(p, x, 0x1.5dbd24p-5f);
    p = madd(p, x, -0x1.338896p-4f);
    p = madd(p, x, 0x1.b40856p-4f);
    p = madd(p, x, -0x1.22ef6ap-3f);
    p = madd(p, x, 0x1.99759cp-3f);
    p = madd(p, x, -0x1.5554cap-2f);
    return p;
}

// cos(r) = 1 + r^2 p(r^2), within 2^-33.1
static float cos_poly_f32(float x) {
    float p = 0x1.99dee4p-16f;
    p = madd(p, x, -0x1.6c0c16p-10f);
    p = madd(p, x, 0x1.55554ap-5f);
    p = madd(p, x, -0x1p-1f);
    return p;
}

// e^r = 1 + r + r^2 p(r), within 2^-26.1
static float exp_poly_f32(float x) {
    float p = 0x1.6d4644p-10f;
    p = madd(p, x, 0x1.122bdp-7f);
    p = madd(p, x, 0x1.5554eep-5f);
    p = madd(p, x, 0x1.5554aap-3f);
    p = madd(p, x, 0x1p-1f);
    return p;
}

// erf(r) = r + r p(r^2), within 2^-24.4
static float erf_poly_f32(float x) {
    float p = -0x1.281aacp-11f;
    p = madd(p, x, 0x1.4289b2p-8f);
    p = madd(p, x, -0x1.b5b168p-6f);
    p = madd(p, x, 0x1.ce0a6ap-4f);
    p = madd(p, x, -0x1.81267cp-2f);
    p = madd(p, x, 0x1.06eba2p-3f);
    return p;
}

// erfc(a) = p((a - 3) / (a + 3)) / (e^(a^2) (1 + 2a)), within 2^-23.7
static float erfc_poly_f32(float x) {
    float p = -0x1.a8d466p-13f;
    p = madd(p, x, 0x1.18389p-9f);
    p = madd(p, x, 0x1.1b993p-9f);
    p = madd(p, x, -0x1.8915dep-6f);
    p = madd(p, x, 0x1.182106p-4f);
    p = madd(p, x, -0x1.e8518ep-4f);
    p = madd(p, x, 0x1.097f7ep-3f);
    p = madd(p, x, -0x1.85aac2p-5f);
    p = madd(p, x, -0x1.15c068p-3f);
    p = madd(p, x, 0x1.40c524p+0f);
    return p;
}

// 1 / gamma(1 + r) = 1 + r p(r), within 2^-26.8
static float gamma_poly_f32(float x) {
    float p = -0x1.209eecp-10f;
    p = madd(p, x, 0x1.d1d40cp-8f);
    p = madd(p, x, -0x1.3b9d0cp-7f);
    p = madd(p, x, -0x1.598a68p-5f);
    p = madd(p, x, 0x1.551268p-3f);
    p = madd(p, x, -0x1.5817bep-5f);
    p = madd(p, x, -0x1.4fcf4p-1f);
    p = madd(p, x, 0x1.2788dp-1f);
    return p;
}

// lgamma(a) = (a - 1/2) log(a) - a + log(2 pi) / 2 + p(1 / a^2) / a, within 2^-29.3
static float stirling_poly_f32(float x) {
    float p = -0x1.6a1b3cp-9f;
    p = madd(p, x, 0x1.555546p-4f);
    return p;
}

// 2 atanh(s) = 2s + s^3 p(s^2), within 2^-30.2
static float atanh_poly_f32(float x) {
    float p = 0x1.31e09ep-2f;
    p = madd(p, x, 0x1.995ed6p-2f);
    p = madd(p, x, 0x1.55557ap-1f);
    return p;
}

// log(1 + f) = f + f^2 p(f), within 2^-27.7
static float log_poly_f32(float x) {
    float p = -0x1.387332p-4f;
    p = madd(p, x, 0x1.086db8p-3f);
    p = madd(p, x, -0x1.0f3dccp-3f);
    p = madd(p, x, 0x1.226c4ap-3f);
    p = madd(p, x, -0x1.5425c8p-3f);
    p = madd(p, x, 0x1.99a428p-3f);
    p = madd(p, x, -0x1.000432p-2f);
    p = madd(p, x, 0x1.55555p-2f);
    p = madd(p, x, -0x1.fffff8p-2f);
    return p;
}
