kernel void brighten(global uchar *out, global const uchar *in) {
    size_t i = get_global_id(0);
    out[i] = add_sat(in[i], (uchar)40);
}
