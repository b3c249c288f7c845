// Vectors of halves at addresses that are aligned only as one half is.
// options:
// expect: 30015e793d44c0de
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0);
    global half *row = (global half *)out + 32 * i;
    float8 values = convert_float8(vload8(i, (global const short *)in)) / 8;
    vstore_half8(values, 0, row + 1);
    vstore_half2_rtz(values.s72, 1, row + 7);
    vstore_half4(vload_half4(0, row + 3) + vload_half8(0, row + 3).odd, 0, row + 11);
    vstore_half16((float16)(values, vload_half2(2, row + 5).xyxyxyxy), 0, row + 15);
}
