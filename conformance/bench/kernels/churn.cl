// Keeps the device busy for as long as it is told, and leaves memory alone.
kernel void churn(global uint *out, uint rounds) {
    uint x = get_global_id(0);
    for (uint round = 0; round < rounds; round++) x = x * 1664525 + (x >> 15) + round;
    out[get_global_id(0)] = x;
}
