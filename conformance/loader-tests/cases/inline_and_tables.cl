// Plain `inline` functions, structs by value, and constant tables that point to each other.
// options:
// expect: 2f070c69d106fe36
typedef struct { constant uchar *name; short weight[3]; } Entry;
constant uchar first[] = "first", second[] = "second one";
constant Entry entries[2] = { { first + 1, { 1, -2, 3 } }, { second, { 4, 5 } } };

inline Entry scaled(Entry entry, uint by) {
    entry.weight[by % 3] *= by & 15;
    return entry;
}

kernel void k(global uint *out, global const uint *in, ulong n, local uint *scratch) {
    uint i = get_global_id(0);
    Entry original = entries[in[i] >> 7 & 1], changed = scaled(original, in[i] >> 12);
    out[i] = changed.name[in[i] >> 20 & 3] + changed.weight[i % 3] * 100 + original.weight[i % 3];
}
