// Bytes, 32-bit atomics and 64-bit atomics share one local array.
// options:
// expect: 5028a3d3de3f8acd
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0), l = get_local_id(0);
    local ulong cells[16];
    if (l < 16) cells[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    ((local uchar *)cells)[l] = in[i] >> 11;
    atomic_max((local uint *)cells + 16 + (l & 7), in[i]);
    atom_add(cells + 12 + (l & 3), (ulong)in[i] << 20);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = ((local uint *)cells)[l & 31] + ((local ushort *)cells)[63 - l];
}
