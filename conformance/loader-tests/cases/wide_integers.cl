// A `ULL` constant has 128 bits in OpenCL C, and closed forms of loops need odd widths.
// options:
// expect: a7971464121944d5
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0);
    ulong x = (ulong)in[i] << 32 | in[i + 1], sum = 0;
    for (ulong j = 0; j < (x & 1023); j++) sum += j * j;
    ulong high = (x * 0x9e3779b97f4a7c15ULL) >> 64;
    ulong rest = (x * 0xffffffffffULL + (1ULL << (x & 127) % 100)) % ((in[i + 2] | 1) * 0x1000000001ULL);
    out[i] = sum + high + (high >> 32) + rest + (rest >> 32) + as_uint((float)(x * 12345ULL));
}
