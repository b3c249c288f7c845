// The fireworks example's kernels for a driver without its extensions: arrays are arguments, and the host swaps them.

void add_light(global float *cell, float amount) {
#ifdef __NV_CL_C_VERSION
    // NVIDIA's OpenCL has no float atomics but through assembly, and a loop would be unfair to it.
    asm volatile("red.global.add.f32 [%0], %1;" : : "l"(cell), "f"(amount));
#else
    volatile global uint *bits = (volatile global uint *)cell;
    uint seen = *bits, old;
    do {
        old = seen;
        seen = atomic_cmpxchg(bits, old, as_uint(as_float(old) + amount));
    } while (seen != old);
#endif
}

#define ARRAYS(name) global float4 *name##_motion, global Life *name##_life
#define PARTICLES(name) (Particles){name##_motion, name##_life}

kernel void fire(global Counts *counts, ARRAYS(next), float4 motion, Life life) {
    put(PARTICLES(next), counts->kept++, motion, life);
}

kernel void burst(global Counts *counts, ARRAYS(next), ARRAYS(bursting)) {
    local uint shared;
    burst_pass(PARTICLES(bursting), PARTICLES(next), counts, &shared);
}

kernel void advance(global Counts *counts, ARRAYS(next), ARRAYS(bursting), ARRAYS(now), global float *light) {
    local uint shared;
    advance_pass(PARTICLES(now), PARTICLES(next), PARTICLES(bursting), light, counts, &shared);
}

kernel void plan(global Counts *counts, global Sizes *sizes) {
    plan_pass(counts, sizes);
}
