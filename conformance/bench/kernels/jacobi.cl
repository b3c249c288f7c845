// One pass over the inside of an n x n grid, whose border stays as it is.
kernel void jacobi(global float *next, global const float *last, int n) {
    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
    bool inside = x > 0 && y > 0 && x < n - 1 && y < n - 1;
    next[i] = inside ? 0.25f * (last[i - 1] + last[i + 1] + last[i - n] + last[i + n]) : last[i];
}
