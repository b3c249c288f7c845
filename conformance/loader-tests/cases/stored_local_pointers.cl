// Local and private pointers kept in memory, and made into integers and back.
// options:
// expect: 041a47d3864bfecd
typedef struct { local uint *shared[2]; private uint *own; } Links;

kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0), l = get_local_id(0);
    local uint table[64];
    uint a[3] = { 1, in[i], 3 }, b[2] = { in[i + 1], 5 };
    Links links[2] = { { { scratch, table }, a }, { { table, scratch }, b } };
    scratch[l] = in[i];
    table[l] = ~in[i + 2];
    barrier(CLK_LOCAL_MEM_FENCE);
    Links picked = links[in[i] >> 9 & 1];
    size_t address = (size_t)picked.shared[in[i] >> 13 & 1] + 4 * (63 - l);
    picked.own[1] += 7;
    out[i] = *(local uint *)address + picked.own[in[i] >> 17 & 1] + a[1] * 3 + b[1];
}
