// A value that is loaded under a condition, and used under the same one after a barrier.
// options:
// expect: 84b1aeac4d56e346
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0), l = get_local_id(0);
    bool takes_part = l < (uint)n / 8;
    scratch[l] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint held = 0;
    if (takes_part) held = scratch[63 - l];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (takes_part) scratch[l + 1] = held;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[l];
}
