// Kernels as people write them, with no thought for any one compiler. `a` and `b` hold whole numbers from -8 to 7.
#define KERNEL(name, Out) kernel void name(global Out *out, global const float *a, global const float *b, int n, local float *scratch)

KERNEL(naive_gemm, float) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row >= n || column >= n) return;
    out[row * n + column] = 0;
    for (int k = 0; k < n; k++) out[row * n + column] += a[row * n + k] * b[k * n + column];
}

KERNEL(rank_update, float) {
    int column = get_global_id(0), row = get_global_id(1);
    out[row * n + column] = 0;
    for (int k = 0; k < n; k++) out[row * n + column] += 2 * a[row * n + k] * a[column * n + k];
}

KERNEL(blocked_gemm, float) {
    local float left[16][64], right[16][64];
    int x = get_local_id(0), y = get_local_id(1), columns = 64 * get_group_id(0), rows = 64 * get_group_id(1);
    float sums[4][4] = {0};
    for (int start = 0; start < n; start += 16) {
        for (int part = 0; part < 4; part++) {
            left[x][y + 16 * part] = a[(rows + y + 16 * part) * n + start + x];
            right[y][x + 16 * part] = b[(start + y) * n + columns + x + 16 * part];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) {
            float strip[4];
            for (int j = 0; j < 4; j++) strip[j] = right[k][4 * x + j];
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sums[i][j] += left[k][4 * y + i] * strip[j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) out[(rows + 4 * y + i) * n + columns + 4 * x + j] = sums[i][j];
}

KERNEL(row_sums, float) {
    int row = get_global_id(0);
    out[row] = 0;
    for (int k = 0; k < n; k++) out[row] += a[row * n + k] * b[k];
}

KERNEL(column_means, float) {
    int column = get_global_id(0);
    float sum = 0;
    for (int row = 0; row < n; row++) sum += a[row * n + column];
    out[column] = sum / n;
}

KERNEL(sparse_rows, float) {
    int row = get_global_id(0), first = 12 * row, end = first + 12 + (int)b[row];
    float sum = 0;
    for (int at = first; at < end; at++) sum += a[at] * b[(row + 64 * (int)(b[at] + 8)) % n];
    out[row] = sum;
}

KERNEL(stencil, float) {
    int x = get_global_id(0), y = get_global_id(1), at = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[at] = 0.2f * (a[at] + a[at - 1] + a[at + 1] + a[at - n] + a[at + n]);
}

KERNEL(convolution, float) {
    int x = get_global_id(0), y = get_global_id(1), radius = min(n, 3);
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += b[(dy + radius) * (2 * radius + 1) + dx + radius] * a[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
    out[y * n + x] = sum;
}

KERNEL(filter, float) {
    int at = get_global_id(0), taps = min(n, 64);
    float sum = 0;
    for (int tap = 0; tap < taps; tap++) sum += a[at + tap] * b[tap];
    out[at] = sum;
}

KERNEL(transpose, float) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = a[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(16 * get_group_id(0) + y) * n + 16 * get_group_id(1) + x] = tile[x][y];
}

KERNEL(reduction, float) {
    int id = get_local_id(0);
    float sum = 0;
    for (int at = get_global_id(0); at < 64 * n; at += get_global_size(0)) sum += a[at];
    scratch[id] = sum;
    for (int half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < half_size) scratch[id] += scratch[id + half_size];
    }
    if (id == 0) out[get_group_id(0)] = scratch[0];
}

KERNEL(scan, float) {
    int id = get_local_id(0);
    scratch[id] = a[get_global_id(0)];
    for (int reach = 1; reach < get_local_size(0); reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float earlier = id >= reach ? scratch[id - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[id] += earlier;
    }
    out[get_global_id(0)] = scratch[id];
}

KERNEL(running_sums, float) {
    int column = get_global_id(0);
    float sum = 0;
    for (int row = 0; row < n; row++) out[row * n + column] = sum += a[row * n + column];
}

KERNEL(float_histogram, uint) {
    local uint *bins = (local uint *)scratch;
    bins[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < 16; step++) {
        int at = get_global_id(0) + step * n;
        atomic_inc(bins + (int)((a[at] + 8) * 16 + b[at] + 8));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out + get_local_id(0), bins[get_local_id(0)]);
}

KERNEL(bodies, float) {
    float4 own = vload4(get_global_id(0), a);
    float3 force = 0;
    for (int other = 0; other < n; other++) {
        float4 body = vload4(other, a);
        float3 way = body.xyz - own.xyz;
        float inverse = rsqrt(dot(way, way) + 0.5f);
        force += way * (body.w + 9) * inverse * inverse * inverse;
    }
    vstore3(force, get_global_id(0), out);
}

KERNEL(nearest_centre, uint) {
    int point = get_global_id(0), centres = min(n, 16), features = min(n, 8), nearest = 0;
    float least = MAXFLOAT;
    for (int centre = 0; centre < centres; centre++) {
        float distance = 0;
        for (int f = 0; f < features; f++) {
            float apart = a[f * n + point] - b[centre * features + f];
            distance += apart * apart;
        }
        if (distance < least) least = distance, nearest = centre;
    }
    out[point] = nearest;
}

KERNEL(option_prices, float) {
    int at = get_global_id(0);
    float price = 30 + a[at], strike = 30 + b[at], years = 1 + 0.1f * a[at + 1], spread = 0.3f * sqrt(years);
    float d = (log(price / strike) + 0.065f * years) / spread;
    out[at] = 0.5f * (price * erfc(-d * M_SQRT1_2_F) - strike * exp(-0.02f * years) * erfc((spread - d) * M_SQRT1_2_F));
}

KERNEL(softmax, float) {
    global const float *row = a + 16 * get_global_id(0);
    float greatest = -MAXFLOAT, sum = 0, powers[16];
    for (int i = 0; i < 16; i++) greatest = fmax(greatest, row[i]);
    for (int i = 0; i < 16; i++) sum += powers[i] = exp(row[i] - greatest);
    for (int i = 0; i < 16; i++) out[16 * get_global_id(0) + i] = powers[i] / sum;
}

KERNEL(small_ffts, float) {
    int at = get_global_id(0);
    float2 v[16];
    for (int i = 0; i < 16; i++) v[i] = (float2)(a[at + i * n], b[at + i * n]);
    for (int span = 8; span > 0; span /= 2)
        for (int i = 0; i < 16; i++) {
            if (i & span) continue;
            float angle = -M_PI_F * (i % span) / span, c = native_cos(angle), s = native_sin(angle);
            float2 apart = v[i] - v[i + span];
            v[i] += v[i + span];
            v[i + span] = (float2)(apart.x * c - apart.y * s, apart.x * s + apart.y * c);
        }
    for (int i = 0; i < 16; i++) out[at + i * n] = dot(v[i], v[i]);
}

KERNEL(median, float) {
    int x = get_global_id(0), y = get_global_id(1);
    float window[9];
    for (int i = 0; i < 9; i++) window[i] = a[clamp(y + i / 3 - 1, 0, n - 1) * n + clamp(x + i % 3 - 1, 0, n - 1)];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            float low = fmin(window[i], window[j]);
            window[j] = fmax(window[i], window[j]);
            window[i] = low;
        }
    out[y * n + x] = window[4];
}

KERNEL(grey_bytes, uchar) {
    int at = get_global_id(0);
    global const uchar *pixel = (global const uchar *)a + 4 * at;
    out[at] = (77 * pixel[1] + 150 * pixel[2] + 29 * pixel[3] + pixel[0]) >> 8;
}

KERNEL(checksums, uint) {
    global const uchar *bytes = (global const uchar *)a + 64 * get_global_id(0);
    uint hash = 2166136261;
    for (int i = 0; i < min(n, 64); i++) hash = (hash ^ bytes[i]) * 16777619;
    out[get_global_id(0)] = hash;
}

KERNEL(escape_times, uint) {
    int x = get_global_id(0), y = get_global_id(1), turn = 0;
    float2 c = (float2)(3.0f * x / n - 2, 2.0f * y / n - 1), z = 0;
    for (; turn < 64 && dot(z, z) < 4; turn++) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    out[y * n + x] = turn;
}

KERNEL(flat_indices, float) {
    size_t at = get_global_id(0), row = at / n, column = at % n;
    out[at] = a[at] * b[row] + b[column];
}
