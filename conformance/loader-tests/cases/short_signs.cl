// Negative 8- and 16-bit values that become longs, or the operands of an unsigned division or conversion.
// options:
// expect: f42a39d5742e3d67
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0), h = in[i];
    global const char4 *quads = (global const char4 *)in;
    for (uint j = 0; j < n / 8; j++) {
        char4 lanes = quads[i + j], divisors = quads[j] & (char)-4 | (char)2;
        short rest = (short)h % (short)(uchar)divisors.y;
        h = h * 31 + (uint)lanes.z / (uint)divisors.x + (uint)lanes.y % (uint)divisors.w;
        h += (uint)((float)(uint)lanes.x / 4) + as_uint(convert_float4(convert_uint4(lanes)).y) + (uint)((ulong)lanes.w / (in[j] | 1));
        h += as_uint((float)(ushort)lanes.y) + (convert_uint4(quads[i + 2 * j]) / (in[j] >> 20 | 1))[j % 4];
        ulong masked = upsample(in[j], h) & (long)rest;
        h = (h * 31 + (uint)masked) * 7 + (uint)(masked >> 32);
        h += (uint)(((ulong)(long)rest << 31 & 0x380000000ul) >> 31) + (uint)((ulong)(long)lanes.w * in[j] >> 40);
    }
    out[i] = h;
}
