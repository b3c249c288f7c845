// 64-bit quotients and remainders of every size that share a divisor, with exact multiples and their neighbours.
// options:
// expect: 9897f5adf0d3b6cf
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0);
    ulong sum = 0;
    for (uint j = 0; j < n; j++) {
        ulong y = max(upsample(in[i + j], in[i + j + 700]) >> (j & 63), 1ul);
        ulong x = j & 64 ? ~(ulong)i : upsample(in[2 * i + j], in[3 * j]) >> (i & 63);
        ulong multiple = x - x % y;
        sum = sum * 31 + x / y + multiple / y * 3 + (multiple - 1) % y * 5;
        long divisor = in[j] >> 31 ? -(long)(y >> 1) - 2 : (long)(y >> 1) + 2;
        sum = sum * 31 + (long)x / divisor + (long)~x % divisor * 7;
    }
    ((global ulong *)out)[i] = sum;
}
