// Written by tools/coefficients.py. Change that script, not this file.

#define PI_f64 (0x1.921fb54442d18p+1)
#define PI_TAIL_f64 (0x1.1a62633145c07p-53)
#define LN2_f64 (0x1.62e42fefa39efp-1)
#define LN2_TAIL_f64 (0x1.abc9e3b39803fp-56)
#define LOG2_E_f64 (0x1.71547652b82fep+0)
#define LOG2_E_TAIL_f64 (0x1.777d0ffda0d24p-56)
#define TWO_THIRDS_f64 (0x1.5555555555555p-1)
#define TWO_THIRDS_TAIL_f64 (0x1.5555555555555p-55)
#define PI_TAIL_2_f64 (-0x1.f1976b7ed8fbcp-109)
#define LN2_0_f64 (0x1.62e42fefa38p-1)
#define LN2_1_f64 (0x1.ef35793c7673p-45)
#define LOG10_2_0_f64 (0x1.34413509f78p-2)
#define LOG10_2_1_f64 (0x1.fef311f12b358p-46)
#define HALF_PI_0_f64 (0x1.921fb544p+0)
#define HALF_PI_1_f64 (0x1.0b462p-34)
#define HALF_PI_2_f64 (-0x1.cb3b399ep-55)
#define HALF_PI_3_f64 (0x1.1701b839a252p-88)
#define INVERSE_PI_f64 (0x1.45f306dc9c883p-2)
#define LN10_f64 (0x1.26bb1bbb55516p+1)
#define LOG2_10_f64 (0x1.a934f0979a371p+1)
#define LOG10_E_f64 (0x1.bcb7b1526e50ep-2)
#define SQRT_HALF_f64 (0x1.6a09e667f3bcdp-1)
#define SQRT_TWO_PI_f64 (0x1.40d931ff62706p+1)
#define LOG_SQRT_TWO_PI_f64 (0x1.d67f1c864beb5p-1)
#define DEGREE_f64 (0x1.1df46a2529d39p-6)
#define RADIAN_f64 (0x1.ca5dc1a63c1f8p+5)

// The 32-bit words of 2 / pi. Selects, because an array would cost memory on every path.
static uint two_over_pi_word_f64(int index) {
    uint word = 0;
    word = index >= 0 ? 0xa2f9836eu : word;
    word = index >= 1 ? 0x4e441529u : word;
    word = index >= 2 ? 0xfc2757d1u : word;
    word = index >= 3 ? 0xf534ddc0u : word;
    word = index >= 4 ? 0xdb629599u : word;
    word = index >= 5 ? 0x3c439041u : word;
    word = index >= 6 ? 0xfe5163abu : word;
    word = index >= 7 ? 0xdebbc561u : word;
    word = index >= 8 ? 0xb7246e3au : word;
    word = index >= 9 ? 0x424dd2e0u : word;
    word = index >= 10 ? 0x06492eeau : word;
    word = index >= 11 ? 0x09d1921cu : word;
    word = index >= 12 ? 0xfe1deb1cu : word;
    word = index >= 13 ? 0xb129a73eu : word;
    word = index >= 14 ? 0xe88235f5u : word;
    word = index >= 15 ? 0x2ebb4484u : word;
    word = index >= 16 ? 0xe99c7026u : word;
    word = index >= 17 ? 0xb45f7e41u : word;
    word = index >= 18 ? 0x3991d639u : word;
    word = index >= 19 ? 0x835339f4u : word;
    word = index >= 20 ? 0x9c845f8bu : word;
    word = index >= 21 ? 0xbdf9283bu : word;
    word = index >= 22 ? 0x1ff897ffu : word;
    word = index >= 23 ? 0xde05980fu : word;
    word = index >= 24 ? 0xef2f118bu : word;
    word = index >= 25 ? 0x5a0a6d1fu : word;
    word = index >= 26 ? 0x6d367ecfu : word;
    word = index >= 27 ? 0x27cb09b7u : word;
    word = index >= 28 ? 0x4f463f66u : word;
    word = index >= 29 ? 0x9e5fea2du : word;
    word = index >= 30 ? 0x7527bac7u : word;
    word = index >= 31 ? 0xebe5f17bu : word;
    word = index >= 32 ? 0x3d0739f7u : word;
    word = index >= 33 ? 0x8a5292eau : word;
    word = index >= 34 ? 0x6bfb5fb1u : word;
    word = index >= 35 ? 0x1f8d5d08u : word;
    word = index >= 36 ? 0x56033046u : word;
    return word;
}

// sin(r) = r + r^3 p(r^2), within 2^-57.6
static double sin_poly_f64(double x) {
    double p = 0x1.5d7818d22395ep-33;
    p = madd(p, x, -0x1.ae5e0976720e2p-26);
    p = madd(p, x, 0x1.71de35011f96fp-19);
    p = madd(p, x, -0x1.a01a019b88575p-13);
    p = madd(p, x, 0x1.111111110f426p-7);
    p = madd(p, x, -0x1.5555555555546p-3);
    return p;
}

// sinh(r) = r + r^3 p(r^2), within 2^-61.5
static double sinh_poly_f64(double x) {
    double p = 0x1.b52ea7510497dp-41;
    p = madd(p, x, 0x1.6118dfb2fe615p-33);
    p = madd(p, x, 0x1.ae646b4cd4e38p-26);
    p = madd(p, x, 0x1.71de3a4056daap-19);
    p = madd(p, x, 0x1.a01a01a0318d3p-13);
    p = madd(p, x, 0x1.111111111104p-7);
    p = madd(p, x, 0x1.5555555555556p-3);
    return p;
}

// tanh(r) = r + r^3 p(r^2), within 2^-56.3
static double tanh_poly_f64(double x) {
    double p = -0x1.0d1ca4041bdf4p-16;
    p = madd(p, x, 0x1.4345fb3785c34p-14);
    p = madd(p, x, -0x1.df32372eccf59p-13);
    p = madd(p, x, 0x1.3361643c7a234p-11);
    p = madd(p, x, -0x1.7d67dd1e84383p-10);
    p = madd(p, x, 0x1.d6cf12fb7eabfp-9);
    p = madd(p, x, -0x1.226e157319413p-7);
    p = madd(p, x, 0x1.664f4772eeaap-6);
    p = madd(p, x, -0x1.ba1ba1b4d37dep-5);
    p = madd(p, x, 0x1.111111110a79dp-3);
    p = madd(p, x, -0x1.55555555554f9p-2);
    return p;
}

// asin(r) = r + r^3 p(r^2), within 2^-55.8
static double asin_poly_f64(double x) {
    double p = 0x1.04975b2137fa3p-5;
    p = madd(p, x, -0x1.075a90079030dp-6);
    p = madd(p, x, 0x1.3e5cdb40af60fp-6);
    p = madd(p, x, 0x1.ae2946e15bc09p-8);
    p = madd(p, x, 0x1.8e7ce740fc94ep-7);
    p = madd(p, x, 0x1.c70876a6feda2p-7);
    p = madd(p, x, 0x1.1c6b575742861p-6);
    p = madd(p, x, 0x1.6e89fd4d337c6p-6);
    p = madd(p, x, 0x1.f1c72bdb3836fp-6);
    p = madd(p, x, 0x1.6db6db438bf1dp-5);
    p = madd(p, x, 0x1.333333336d0c6p-4);
    p = madd(p, x, 0x1.5555555555399p-3);
    return p;
}

// atan(r) = r + r^3 p(r^2), within 2^-54.7
static double atan_poly_f64(double x) {
    double p = -0x1.4a2bb05843febp-16;
    p = madd(p, x, 0x1.c824eb3657937p-13);
    p = madd(p, x, -0x1.2aced437a67e3p-10);
    p = madd(p, x, 0x1.f0e78059cda5ep-9);
    p = madd(p, x, -0x1.291161f6fd573p-7);
    p = madd(p, x, 0x1.1397e6863be52p-6);
    p = madd(p, x, -0x1.a499fbade7921p-6);
    p = madd(p, x, 0x1.16206c65d806dp-5);
    p = madd(p, x, -0x1.4eb75e17df564p-5);
    p = madd(p, x, 0x1.7ea4ed9c4deffp-5);
    p = madd(p, x, -0x1.ad1d3c54bf2d9p-5);
    p = madd(p, x, 0x1.e17286e0dc9d3p-5);
    p = madd(p, x, -0x1.1108135f59fabp-4);
    p = madd(p, x, 0x1.3b129f8d3ac9fp-4);
    p = madd(p, x, -0x1.745d00489bd71p-4);
    p = madd(p, x, 0x1.c71c707e39cbdp-4);
    p = madd(p, x, -0x1.2492491f00d45p-3);
    p = madd(p, x, 0x1.9999999980c54p-3);
    p = madd(p, x, -0x1.555555555541ap-2);
    return p;
}

// cos(r) = 1 + r^2 p(r^2), within 2^-63.7
static double cos_poly_f64(double x) {
    double p = -0x1.8f8d973e10108p-37;
    p = madd(p, x, 0x1.1ee9abb8f75d1p-29);
    p = madd(p, x, -0x1.27e4f7aa8bcbdp-22);
    p = madd(p, x, 0x1.a01a019c2b933p-16);
    p = madd(p, x, -0x1.6c16c16c14bfcp-10);
    p = madd(p, x, 0x1.5555555555549p-5);
    p = madd(p, x, -0x1p-1);
    return p;
}

// e^r = 1 + r + r^2 p(r), within 2^-55.5
static double exp_poly_f64(double x) {
    double p = 0x1.af607a54762bcp-26;
    p = madd(p, x, 0x1.28a3c83728344p-22);
    p = madd(p, x, 0x1.71ddf7709ecc2p-19);
    p = madd(p, x, 0x1.a019a58a5e336p-16);
    p = madd(p, x, 0x1.a01a01b032ef8p-13);
    p = madd(p, x, 0x1.6c16c17f7b902p-10);
    p = madd(p, x, 0x1.111111110f60fp-7);
    p = madd(p, x, 0x1.5555555552045p-5);
    p = madd(p, x, 0x1.5555555555559p-3);
    p = madd(p, x, 0x1.0000000000005p-1);
    return p;
}

// erf(r) = r + r p(r^2), within 2^-55.9
static double erf_poly_f64(double x) {
    double p = -0x1.abe1004c263f1p-31;
    p = madd(p, x, 0x1.d7298f0290a9p-27);
    p = madd(p, x, -0x1.5c08c58c8dedp-23);
    p = madd(p, x, 0x1.b97ffcd589cc3p-20);
    p = madd(p, x, -0x1.f4ca4de40ff53p-17);
    p = madd(p, x, 0x1.f9a2ba5a675fap-14);
    p = madd(p, x, -0x1.c02db035571f1p-11);
    p = madd(p, x, 0x1.565bccf8bd912p-8);
    p = madd(p, x, -0x1.b82ce311f49a9p-6);
    p = madd(p, x, 0x1.ce2f21a040a5ep-4);
    p = madd(p, x, -0x1.812746b0379b4p-2);
    p = madd(p, x, 0x1.06eba8214db68p-3);
    return p;
}

// erfc(a) = p((a - 3) / (a + 3)) / (e^(a^2) (1 + 2a)), within 2^-54.0
static double erfc_poly_f64(double x) {
    double p = -0x1.1da609d6c4d4p-28;
    p = madd(p, x, -0x1.20bc05d565312p-27);
    p = madd(p, x, 0x1.196882f3ef144p-25);
    p = madd(p, x, 0x1.89128c83d584ep-24);
    p = madd(p, x, -0x1.192d37ea8b5cep-23);
    p = madd(p, x, -0x1.448746b8656bbp-21);
    p = madd(p, x, 0x1.769ba367529f2p-22);
    p = madd(p, x, 0x1.d0de9361f153cp-19);
    p = madd(p, x, -0x1.8699759a12b5fp-21);
    p = madd(p, x, -0x1.512957a1b6fc7p-16);
    p = madd(p, x, 0x1.4c10533d729d2p-18);
    p = madd(p, x, 0x1.065983d3bb396p-13);
    p = madd(p, x, -0x1.b91223257ac1bp-14);
    p = madd(p, x, -0x1.98db482f8398p-11);
    p = madd(p, x, 0x1.ef1bdc746bfe7p-10);
    p = madd(p, x, 0x1.4b884dff9b8c6p-9);
    p = madd(p, x, -0x1.8574c40a7c34dp-6);
    p = madd(p, x, 0x1.17ca28781593dp-4);
    p = madd(p, x, -0x1.e88b803a4de0fp-4);
    p = madd(p, x, 0x1.098366a5b3dc7p-3);
    p = madd(p, x, -0x1.85a15c58aa218p-5);
    p = madd(p, x, -0x1.15c084bb9e8dep-3);
    p = madd(p, x, 0x1.40c522d7e4987p+0);
    return p;
}

// 1 / gamma(1 + r) = 1 + r p(r), within 2^-54.2
static double gamma_poly_f64(double x) {
    double p = -0x1.af6155e2bd02bp-23;
    p = madd(p, x, 0x1.316bfa7e7fef6p-20);
    p = madd(p, x, -0x1.5028bc6785cecp-20);
    p = madd(p, x, -0x1.51d53619659b8p-16);
    p = madd(p, x, 0x1.0c8aa84738adep-13);
    p = madd(p, x, -0x1.c364db768fa02p-13);
    p = madd(p, x, -0x1.3171136ad5845p-10);
    p = madd(p, x, 0x1.d919c510859aap-8);
    p = madd(p, x, -0x1.3b4af28379cb7p-7);
    p = madd(p, x, -0x1.59af103c16cfap-5);
    p = madd(p, x, 0x1.5512320b43977p-3);
    p = madd(p, x, -0x1.5815e8fa27684p-5);
    p = madd(p, x, -0x1.4fcf4026afa2bp-1);
    p = madd(p, x, 0x1.2788cfc6fb619p-1);
    return p;
}

// lgamma(a) = (a - 1/2) log(a) - a + log(2 pi) / 2 + p(1 / a^2) / a, within 2^-58.6
static double stirling_poly_f64(double x) {
    double p = -0x1.ac0c4c929c19cp-10;
    p = madd(p, x, 0x1.b6883e8f6574bp-11);
    p = madd(p, x, -0x1.380cf3da887b3p-11);
    p = madd(p, x, 0x1.a019fa0fae01ep-11);
    p = madd(p, x, -0x1.6c16c16b25907p-9);
    p = madd(p, x, 0x1.5555555555544p-4);
    return p;
}

// 2 atanh(s) = 2s + s^3 p(s^2), within 2^-59.4
static double atanh_poly_f64(double x) {
    double p = 0x1.2f0f4cbb2f684p-3;
    p = madd(p, x, 0x1.39a0b1c03dbcbp-3);
    p = madd(p, x, 0x1.746649e261b8dp-3);
    p = madd(p, x, 0x1.c71c51ceeacd2p-3);
    p = madd(p, x, 0x1.24924942423edp-2);
    p = madd(p, x, 0x1.999999997f6eep-2);
    p = madd(p, x, 0x1.5555555555594p-1);
    return p;
}

// 2 atanh(s) = 2s + 2/3 s^3 + s^5 p(s^2), within 2^-65.1
static double atanh_wide_poly_f64(double x) {
    double p = 0x1.0e5d8b2d1a7ffp-3;
    p = madd(p, x, 0x1.0f7cd1ce7fa1p-3);
    p = madd(p, x, 0x1.3b1f10b618996p-3);
    p = madd(p, x, 0x1.745ce904f26fp-3);
    p = madd(p, x, 0x1.c71c7230380b2p-3);
    p = madd(p, x, 0x1.24924924558aep-2);
    p = madd(p, x, 0x1.9999999999b47p-2);
    return p;
}
