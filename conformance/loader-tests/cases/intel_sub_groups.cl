// Intel's sub-group functions, under OpenCL C 1.2, whatever the sub-group size.
// options:
// needs: cl_intel_subgroups
// expect: 516f505e87070be5
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0);
#ifdef PLAIN
    out[i] = in[i] + in[i ^ 1];
#else
    uint first = i - get_sub_group_local_id(), x = intel_sub_group_block_read(in + first);
    intel_sub_group_block_write(out + first, x + intel_sub_group_shuffle_xor(x, 1u));
#endif
}
