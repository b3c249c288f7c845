// Each way to ask whether a product fits its operands' type.
// options:
// expect: 01e311865382645e
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0), h = 0;
    for (uint j = 0; j < n / 16; j++) {
        uint a = in[i] >> (in[j] >> 27), b = in[i + j] >> 2 * j, c = in[i + 2 * j] >> 16, d = in[i + 3 * j] >> j;
        ulong product = (ulong)a * b;
        h = h * 3 + (product != (uint)product);
        h = h * 3 + ((ulong)a * c > UINT_MAX);
        h = h * 3 + (mul_hi(b, c) != 0);
        h = h * 3 + (d != 0 && a * d / d != a);
        h = h * 3 + ((uint)(ushort)a * (ushort)(c >> j) > USHRT_MAX);
        h = h * 3 + ((uint)(uchar)b * (uchar)(d >> 12) > UCHAR_MAX);
    }
    out[i] = h;
}
