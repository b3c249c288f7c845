// Directed rounding and saturation, with halves in memory only.
// options:
// expect: 324e9b07fd9b2675
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0);
    long big = (long)(int)in[i] * in[i + 1];
    double x = big * 0x1p-50;
    float3 floats = (float3)(convert_float_rtp(big), convert_float_rtn(x), convert_float_rtz(in[i]));
    vstore3(as_uint3(floats), i, out);
    vstore_half_rtp(x, 2 * i, (global half *)(out + 1024));
    vstore_half(floats.y * 0x1p-28f, 2 * i + 1, (global half *)(out + 1024));
    out[2048 + i] = convert_char_sat_rtn(x) + convert_ushort_sat(big >> 44) + convert_int_sat_rte(x * 0x1p20);
    out[3072 + i] = (int)in[i] % -7 + (int)trunc(x) + (int)rint(x);
}
