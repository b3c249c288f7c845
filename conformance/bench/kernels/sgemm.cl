// C = A * B for row-major n x n matrices. A group of 16 x 16 work-items makes a 64 x 64 tile, 4 x 4 values each.
kernel void sgemm(global float *c, global const float *a, global const float *b, int n) {
    local float a_tile[16][65], b_tile[16][64];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * 64, top = get_group_id(1) * 64;
    float sum[4][4] = {{0}};
    for (int start = 0; start < n; start += 16) {
        for (int i = 0; i < 4; i++) {
            a_tile[x][y + 16 * i] = a[(top + y + 16 * i) * n + start + x];
            b_tile[y][x + 16 * i] = b[(start + y) * n + left + x + 16 * i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++)
                    sum[i][j] += a_tile[k][y + 16 * i] * b_tile[k][x + 16 * j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            c[(top + y + 16 * i) * n + left + x + 16 * j] = sum[i][j];
}
