// Jumps out of several loops at once, past a switch, before a barrier.
// options:
// expect: 7a049533fcbe54f2
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0), l = get_local_id(0), x = in[i];
    for (uint a = 0; a < n / 64; a++) {
        for (uint b = 0; b < n / 32; b++) {
            do {
                x = x * 2654435761u + b;
                switch (x >> 27) {
                case 0: goto done;
                case 1: x ^= a; goto next;
                case 2: continue;
                case 3: x += 9;
                case 4: x >>= 1; break;
                }
            } while (x & 64);
        }
        x += 100;
    next:;
    }
done:
    scratch[l] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = scratch[63 - l];
}
