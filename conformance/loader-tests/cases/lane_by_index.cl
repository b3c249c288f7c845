// Lanes of short and long vectors, in registers and in memory, that are chosen at run time.
// options:
// expect: 42e998c36848a73a
kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0);
    uint16 words = vload16(i / 2, in);
    char8 bytes = as_char8(words.s01);
    int3 three = (int3)(1, 2, 3);
    for (int j = 0; j < 6; j++) {
        uint choice = in[i + j] >> 8;
        words[choice & 15] += words[choice >> 4 & 15];
        bytes[choice & 7] = j;
        three[choice % 3] *= j + 2;
    }
    global ushort8 *row = (global ushort8 *)(out + 256) + i;
    (*row)[in[i] >> 29] = words[i & 15];
    out[i] = words[i & 15] + bytes[i & 7] * 3 + three[i % 3] * 5;
}
