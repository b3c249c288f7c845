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

// For the window: fills OpenGL's vertex buffer. A place with no particle has no steps left.
kernel void expose(global const World *world, global const Counts *counts, global float8 *vertices) {
    size_t i = get_global_id(0);
    Life life = world->now.life[i];
    vertices[i] = i < counts->live ? (float8)(world->now.motion[i], life.steps_left, life.colour, 0, 0) : 0;
}
