// The kernels, which follow step.cl. They find every array through the pointers in one `World`.

// In shared virtual memory: the host stores these pointers, the device follows and swaps them.
typedef struct {
    Particles now, next, bursting;
    global float *light;
} World;

// cl_ext_float_atomics
void add_light(global float *cell, float amount) {
    atomic_fetch_add_explicit((volatile global atomic_float *)cell, amount, memory_order_relaxed, memory_scope_device);
}

kernel void fire(global const World *world, global Counts *counts, float4 motion, Life life) {
    put(world->next, counts->kept++, motion, life);
}

kernel void burst(global const World *world, global Counts *counts) {
    local uint shared;
    burst_pass(world->bursting, world->next, counts, &shared);
}

kernel void advance(global const World *world, global Counts *counts) {
    local uint shared;
    advance_pass(world->now, world->next, world->bursting, world->light, counts, &shared);
}

kernel void plan(global World *world, global Counts *counts, global Sizes *sizes) {
    plan_pass(counts, sizes);
    Particles filled = world->next;
    world->next = world->now;
    world->now = filled;
}
