// Loops that may not run at all, and that are left in several ways with work of their own.
// options:
// expect: f24327ac3ee90054
int find(global const uint *values, int count, uint modulus) {
    for (int j = 0; j < count; j++) {
        if (values[j] % modulus == 0)
            return j;
        if (values[j] % modulus == 1)
            return -j - 2;
    }
    return -1;
}

void bisect(global uint *out, uint high, uint key) {
    uint low = 0;
    while (low < high) {
        uint middle = (low + high) / 2, value = middle * 3 / 2;
        if (value == key) {
            *out = middle;
            return;
        }
        if (value < key)
            low = middle + 1;
        else
            high = middle;
    }
    out[256] = low;
}

kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0);
    bisect(out + 1024 + i, in[i] >> 22, in[i + 1] >> 22);
    int first = find(in + i, in[i] >> 27, 17);
    if (first >= 0)
        out[256 + i] = first + find(in + first, first, 5);
    else
        out[512 + i] = first;
    if (in[i] & 768) {
        for (int a = 0; a <= 30; a++) {
            for (int b = 0; b < a; b++) {
                if (in[a * b + i] % 11 == 0) {
                    out[i] = a * 100 + b;
                    return;
                }
                if (in[b] % 7 == 0)
                    break;
            }
        }
    }
    out[i] = 77;
}
