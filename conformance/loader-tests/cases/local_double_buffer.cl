// A local argument and a local array change places, and are read as vectors.
// options:
// expect: 1ccae90d2434b9fc
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0), l = get_local_id(0);
    local uint other[64] __attribute__((aligned(16)));
    local uint *from = scratch, *to = other;
    from[l] = in[i];
    for (uint step = 1; step < n / 4; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint4 row = ((local uint4 *)from)[l / 4];
        to[l] = from[l ^ step] + row.x * 3 + row.w;
        local uint *spare = from;
        from = to;
        to = spare;
    }
    out[i] = from[l] + (to - (to == other ? other : scratch));
}
