kernel void maths(global float *out, global const float *in) {
    size_t i = get_global_id(0);
    float x = in[i], sum = 0;
    for (int round = 0; round < 16; round++) {
        sum += sin(x) + exp(-x) + log(x) + sqrt(x) + pow(x, 0.7f);
        x += 0.25f;
    }
    out[i] = sum;
}
