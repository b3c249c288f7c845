// One step of the particle system, in three passes: burst, advance and plan.
// The names in capitals come from the host, as build options.

typedef struct {
    uint seed, steps_left, colour, is_shell;
} Life;

typedef struct {
    global float4 *motion;  // The position in xy, and the velocity in zw.
    global Life *life;
} Particles;

typedef struct {
    uint live;    // Particles in `now`.
    uint kept;    // Particles in `next` so far.
    uint bursts;  // Shells in `bursting` so far.
} Counts;

// The numbers of groups of the next step's launches. They have a buffer of their own, which only the plan writes,
// so that the driver can fetch both at once.
typedef struct {
    uint burst, advance;
} Sizes;

void add_light(global float *cell, float amount);

uint scramble(uint x) {
    x = (x ^ (x >> 16)) * 0x45d9f3bu;
    x = (x ^ (x >> 16)) * 0x45d9f3bu;
    return x ^ (x >> 16);
}

void put(Particles to, uint slot, float4 motion, Life life) {
    to.motion[slot] = motion;
    to.life[slot] = life;
}

// Gives each work-item that wants one a slot of its own, for one global atomic a group. The whole group must call it.
uint reserve(global uint *count, bool wanted, local uint *shared) {
    bool leads = get_local_id(0) == 0;
    if (leads) *shared = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint place = wanted ? atomic_inc(shared) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (leads) *shared = atomic_add(count, *shared);
    barrier(CLK_LOCAL_MEM_FENCE);
    return *shared + place;
}

// Spreads light over the four nearest pixels, which other particles may be lighting at the same moment.
void shine(global float *light, float2 at, uint colour, float amount) {
    float2 corner = floor(at), part = at - corner;
    for (int i = 0; i < 4; i++) {
        int x = (int)corner.x + (i & 1), y = (int)corner.y + (i >> 1);
        float share = (i & 1 ? part.x : 1 - part.x) * (i >> 1 ? part.y : 1 - part.y);
        if (x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT)
            add_light(&light[(y * WIDTH + x) * COLOURS + colour], amount * share);
    }
}

// Spawns: each shell that died in the last step has SPARKS work-items, and each of those makes one spark.
void burst_pass(Particles bursting, Particles next, global Counts *counts, local uint *shared) {
    uint shell = get_global_id(0) / SPARKS, spark = get_global_id(0) % SPARKS;
    Life parent = bursting.life[shell];
    uint seed = scramble(parent.seed + spark);

    // A direction on a sphere, seen from the side.
    float depth = (seed & 0xfff) / 2048.0f - 1, angle = (seed >> 12 & 0xfff) * (M_PI_F / 2048);
    float speed = (2 + parent.seed % 16 / 8.0f) * sqrt(1 - depth * depth);
    float4 motion = (float4)(bursting.motion[shell].xy, speed * cos(angle), speed * sin(angle));
    Life life = {seed, SHORTEST_LIFE + scramble(seed) % LIFE_SPREAD, parent.colour, false};
    put(next, reserve(&counts->kept, true, shared), motion, life);
}

// Moves, kills and compacts: survivors are packed into `next`, and dying shells into `bursting`.
void advance_pass(Particles now, Particles next, Particles bursting, global float *light, global Counts *counts,
                  local uint *shared) {
    uint i = get_global_id(0);
    float4 motion = 0;
    Life life = {0, 0, 0, false};
    // The last group may reach past the last particle.
    if (i < counts->live) {
        motion = now.motion[i];
        life = now.life[i];
        motion.zw = motion.zw * DRAG + (float2)(0, GRAVITY);
        motion.xy += motion.zw;
        life.steps_left--;
        shine(light, motion.xy, life.is_shell ? 0 : life.colour, length(motion.zw) * life.steps_left);
        if (life.is_shell && life.steps_left == 0) put(bursting, atomic_inc(&counts->bursts), motion, life);
    }
    uint slot = reserve(&counts->kept, life.steps_left > 0, shared);
    if (life.steps_left > 0) put(next, slot, motion, life);
}

// One work-item sizes the two launches of the next step.
void plan_pass(global Counts *counts, global Sizes *sizes) {
    counts->live = counts->kept;
    sizes->advance = (counts->kept + GROUP - 1) / GROUP;
    sizes->burst = counts->bursts * (SPARKS / GROUP);
    counts->kept = counts->bursts = 0;
}
