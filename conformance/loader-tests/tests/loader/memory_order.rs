//! Litmus tests of sequentially consistent atomics and fences, for which Vulkan has no order of its own.

use crate::harness::prelude::*;
use crate::harness::process::number;

tests! {
    &[DEFAULT, SPECIAL, OTHER_GPUS] => stores_are_not_buffered, fences_keep_stores_before_loads,
        readers_agree_on_the_order_of_writes, a_message_follows_its_flag;
}

/// Each trial has a work-item in each of `ROLES` neighbouring groups, which wait a little for each other.
const FRAME: &str = "
#if RELAXED
#define ORDER memory_order_relaxed
#else
#define ORDER memory_order_seq_cst
#endif
#define PUT(place) atomic_store_explicit(place, 1, ORDER, memory_scope_device)
#define GET(place) atomic_load_explicit(place, ORDER, memory_scope_device)
#define LOOSE memory_order_relaxed, memory_scope_device
kernel void k(global atomic_uint *xs, global atomic_uint *ys, global atomic_uint *gates, global uint *seen) {
    uint role = get_group_id(0) % ROLES, trial = get_group_id(0) / ROLES * get_local_size(0) + get_local_id(0);
    global atomic_uint *x = xs + trial, *y = ys + (trial * 1031 & (TRIALS - 1));
    atomic_fetch_add_explicit(gates + trial, 1, LOOSE);
    for (int turn = 0; turn < 50 && atomic_load_explicit(gates + trial, LOOSE) < ROLES; turn++) {}
    seen[trial * ROLES + role] = play(role, x, y);
}";

/// `play` gives what a role saw. With `VULCL_TEST_RELAXED=1` the accesses have no order, and a GPU should fail.
fn never_sees(play: &str, forbidden: &[u32]) -> Outcome {
    const TRIALS: usize = 1 << 14;
    let cl = Cl::open()?;
    cl.require("__opencl_c_atomic_order_seq_cst")?;
    let (roles, relaxed) = (forbidden.len(), number("VULCL_TEST_RELAXED", 0));
    let function =
        format!("uint play(uint role, global atomic_uint *x, global atomic_uint *y) {{ {play} }}\nkernel");
    let options = format!("-cl-std=CL3.0 -DROLES={roles} -DTRIALS={TRIALS} -DRELAXED={relaxed}");
    let kernel = cl.context.build(FRAME.replace("kernel", &function), &options)?.kernel("k")?;
    let (rounds, mut count) = (number("VULCL_TEST_LITMUS_ROUNDS", 4), 0);
    for _ in 0..rounds {
        let (xs, ys, gates) = (cl.zeros(TRIALS)?, cl.zeros(TRIALS)?, cl.zeros(TRIALS)?);
        let seen = cl.buffer(&vec![9u32; TRIALS * roles])?;
        cl.queue
            .launch(kernel.with(&[&xs, &ys, &gates, &seen])?, Range::new([TRIALS * roles]).local([32]))?;
        let seen = cl.queue.read_all::<u32>(&seen)?;
        assert!(!seen.contains(&9), "a work-item did not run");
        count += seen.chunks(roles).filter(|&trial| trial == forbidden).count();
    }
    assert_eq!(count, 0, "of {} trials saw {forbidden:?}", rounds * TRIALS as u64);
    Ok(())
}

fn stores_are_not_buffered() -> Outcome {
    never_sees("PUT(role ? x : y); return GET(role ? y : x);", &[0, 0])
}

fn fences_keep_stores_before_loads() -> Outcome {
    let play = "atomic_store_explicit(role ? x : y, 1, LOOSE);
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, ORDER, memory_scope_device);
        return atomic_load_explicit(role ? y : x, LOOSE);";
    never_sees(play, &[0, 0])
}

fn readers_agree_on_the_order_of_writes() -> Outcome {
    let play = "global atomic_uint *first = role & 1 ? x : y, *second = role & 1 ? y : x;
        if (role < 2) { PUT(first); return 0; }
        uint earlier = GET(first);
        return 2 * earlier + GET(second);";
    never_sees(play, &[0, 0, 2, 2])
}

fn a_message_follows_its_flag() -> Outcome {
    let play = "if (role == 0) { PUT(x); PUT(y); return 0; }
        uint flag = GET(y);
        return 2 * flag + GET(x);";
    never_sees(play, &[0, 2])
}
