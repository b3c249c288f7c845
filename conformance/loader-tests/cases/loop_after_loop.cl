// A loop with three ways out, of which one settles whether the next loop runs.
// options:
// expect: e9f8f2c80e3f1da6
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0), last = 0, before = 0, j, k, sum = 0;
    for (j = 0; j < 16; j++) {
        last = in[i + j];
        if (last % 5 == 0)
            break;
        before = last;
        if (before % 7 == 0) {
            last = 1;
            break;
        }
    }
    for (k = j; k; k--) {
        sum += k;
        if (sum > 40)
            break;
    }
    out[i] = last + before * 3 + j + k * 100 + sum;
}
