// The half built-ins that cannot simply round the float result.

half nan_f16(ushort code) { return as_half((ushort)(0x7e00 | (code & 0x1ff))); }

half nextafter_f16(half x, half y) {
    short next = next_bits_f32(as_short(x), as_short(y), 0x7fff);
    return x != x || y != y ? x + y : as_half(next);
}

// The product is exact in a float.
half fma_f16(half a, half b, half c) { return odd_sum_f32((float)a * (float)b, c); }

half fract_f16(half x, private half *whole) {
    float wide_whole, fraction = fract_f32(x, &wide_whole);
    *whole = wide_whole;
    return at_most_f32(fraction, 0x1.ffcp-1f);
}

// A conversion to float and back need not keep the sign of a NaN.
half copysign_f16(half x, half y) {
    return as_half((ushort)((as_ushort(x) & 0x7fff) | (as_ushort(y) & 0x8000)));
}
