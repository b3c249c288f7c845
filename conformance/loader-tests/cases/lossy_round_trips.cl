// Conversions there and back, which round and so must not be taken for no conversion at all.
// options:
// expect: 10ca9b7c27d59a27
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0);
    long wide = upsample((int)in[i] >> 1, in[i + 1]);
    global long *pairs = (global long *)(out + 512) + 2 * i;
    pairs[0] = as_long((double)(float)((double)wide * 0.25));
    pairs[1] = (long)(double)wide;
    out[i] = (uint)(float)(in[i] >> 1);
    out[256 + i] = (int)(float)((int)in[i] >> 1);
}
