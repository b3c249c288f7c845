// Vectors of 3, 8 and 16: shuffles, run-time lanes, selections and bit casts.
// options:
// expect: d16f51e1803aac31
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0);
    uint8 v = vload8(0, in + i);
    uchar16 bytes = shuffle2(as_uchar16(v.lo), as_uchar16(v.hi), as_uchar16(v.odd));
    short8 picked = select(as_short8(bytes), as_short8(v.even), as_short8(v.hi) > (short)0);
    ((uint *)&v)[in[i] & 7] = any(picked < (short)-30000);
    uint3 three = rotate(v.s731, v.s024) + mul_hi(v.s567, (uint3)(77777));
    ((global uint3 *)out)[i].xyz = three + convert_uint3(add_sat(picked.s012, picked.s765));
    ((global uint *)out)[4 * i + 3] = popcount(as_ulong2(bytes).y) + clz(picked.s3);
}
