// Writes an angle a >= 0 as n pi/2 + r with |r| <= pi/4. Only the last two bits of n are right.

#define NEAR_LIMIT (BITS == 32 ? 800 : 0x1p20f)

// Below NEAR_LIMIT the first three products are exact, fused or not.
static real less_quarter_turns(real a, real n) {
    return madd(n, -HALF_PI_3, madd(n, -HALF_PI_2, madd(n, -HALF_PI_1, madd(n, -HALF_PI_0, a))));
}

// The 32 bits that start `shift` bits into `first`.
static uint window(uint first, uint next, int shift) { return first << shift | next >> 1 >> (31 - shift); }

// The index of the first bit of 2 / pi whose product with a is not a whole number of turns.
static int first_useful_bit(real a) { return (int)(high_word(a) >> HIGH_MANTISSA) - BIAS - MANTISSA - 2; }

// a 2 / pi less its nearest integer n, by Payne and Hanek's method, with 96 bits of 2 / pi.
static float2 far_fraction_f32(float a, private int *n) {
    int index = first_useful_bit(a) >> 5, shift = first_useful_bit(a) & 31;
    uint second = two_over_pi_word(index + 1), third = two_over_pi_word(index + 2);
    uint w0 = window(two_over_pi_word(index), second, shift), w1 = window(second, third, shift);
    uint w2 = window(third, two_over_pi_word(index + 3), shift);
    uint digits = (as_uint(a) & 0x7fffffu) | 0x800000u;
    uint bottom = digits * w1 + mul_hi(digits, w2);
    uint top = digits * w0 + mul_hi(digits, w1) + (bottom < digits * w1);
    *n = (top + (1u << 29)) >> 30;
    uint middle = (top & 0x3ffu) << 11 | bottom >> 21;
    float2 head = ordered_sum((as_int(top << 2) >> 12) * 0x1p-20f, middle * 0x1p-41f);
    return (float2)(head.x, madd(bottom & 0x1fffffu, 0x1p-62f, head.y));
}

// The same with 192 bits. A loop from the least significant word keeps the code small.
static double2 far_fraction_f64(double a, private int *n) {
    int index = first_useful_bit(a) >> 5, shift = first_useful_bit(a) & 31;
    ulong low_digits = as_uint2(a).x, high_digits = (high_word(a) & 0xfffffu) | 0x100000u;
    ulong top = 0, bottom = 0, carry = 0;
    uint previous = 0;
    _Pragma("nounroll") for (int i = index + 6; i >= index; i--) {
        uint word = two_over_pi_word(i);
        ulong factor = window(word, previous, shift), sum = low_digits * factor + (uint)carry;
        carry = high_digits * factor + (sum >> 32) + (carry >> 32);
        bottom = bottom >> 32 | top << 32;
        top = top >> 32 | sum << 32;
        previous = word;
    }
    *n = (top + (1ul << 61)) >> 62;
    long middle = (top & 0xfffff) << 22 | bottom >> 42;
    double2 head = ordered_sum((as_long(top << 2) >> 22) * 0x1p-42, middle * 0x1p-84);
    return (double2)(head.x, madd((long)(bottom & 0x3ffffffffff), 0x1p-126, head.y));
}

static real reduced_angle(real a, private int *n) {
    real sum = madd(a, 2 * INVERSE_PI, ROUNDER), r = less_quarter_turns(a, sum - ROUNDER);
    *n = rounded_int(sum);
    if (a > NEAR_LIMIT) {
        real2 fraction = far_fraction(a, n);
        r = madd(fraction.x, 0.5f * PI, madd(fraction.y, 0.5f * PI, fraction.x * (0.5f * PI_TAIL)));
        r = a < INF ? r : NOT_A_NUMBER;
    }
    return r;
}

// The same for the angle pi a.
static real reduced_half_turns(real a, private int *n) {
    real turn = madd(floor(0.5f * a), -2, a), sum = madd(turn, 2, ROUNDER);
    real fraction = madd(sum - ROUNDER, -0.5f, turn);
    *n = rounded_int(sum);
    return madd(fraction, PI, fraction * PI_TAIL);
}
