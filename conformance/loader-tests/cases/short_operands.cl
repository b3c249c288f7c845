// Quotients, remainders and bit counts of 8- and 16-bit values, scalar and vector, whose top bits are often set.
// options:
// expect: 1edf7f3407ab1fae
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0), h = in[i];
    global const char *chars = (global const char *)in;
    global const short *shorts = (global const short *)in;
    for (uint j = 0; j < n / 8; j++) {
        char c = chars[i + j];
        short s = shorts[i + 2 * j];
        if ((h & 64) && (c % 6 & 6))
            h ^= j;
        h = h * 31 + (uchar)(popcount((uchar)(h + c)) ^ c) + popcount((ushort)s) + popcount((uint)(uchar)c);
        h = h * 31 + (short)h % (char)(c & -4 | 2) + (uchar)h / (uchar)(c | 1) + (ushort)h % (ushort)(s | 1);
        char4 lanes = as_char4(h) % (as_char4(in[i + j]) & (char)-4 | (char)2);
        ushort2 pair = popcount(as_ushort2(h)) + as_ushort2(h) / (as_ushort2(in[j]) >> 7 | (ushort)1);
        h = h * 31 + as_uint(lanes) + as_uint(popcount(lanes)) + as_uint(pair);
    }
    out[i] = h;
}
