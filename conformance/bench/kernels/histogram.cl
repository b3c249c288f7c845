// Runs in groups of 256 work-items, one for each bin.
kernel void histogram(global uint *bins, global const uint *values, uint count) {
    local uint partial[256];
    uint bin = get_local_id(0);
    partial[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        atomic_inc(&partial[values[i] & 255]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[bin], partial[bin]);
}
