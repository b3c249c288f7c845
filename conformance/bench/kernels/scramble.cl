kernel void scramble(global ulong *out) {
    ulong x = get_global_id(0);
    for (int round = 0; round < 64; round++) x = (x ^ x >> 29) * 0x9e3779b97f4a7c15 + round;
    out[get_global_id(0)] = x;
}
