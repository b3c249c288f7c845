//! Locks between the work-items of one sub-group.

use crate::harness::prelude::*;

tests! {
    NATIVE => every_form_of_lock_is_released;
}

/// Each takes a lock, does `WORK`, and frees it, or gets the same done by retrying.
const FORMS: &[&str] = &[
    "bool done = false; while (!done) { if (atomic_cmpxchg(lock, 0, 1) == 0) { WORK; atomic_xchg(lock, 0); done = true; } }",
    "for (;;) if (!atomic_xchg(lock, 1)) { WORK; *lock = 0; break; }",
    "for (;;) { uint seen = *(volatile global uint *)sum; if (atomic_cmpxchg(sum, seen, seen + id) == seen) break; }",
    "uint ticket = atomic_inc(lock + 1); while (*lock != ticket); WORK; atomic_inc(lock);",
    "while (atomic_cmpxchg(lock, 0, 1)); WORK; atomic_and(lock, 0);",
    "do while (*lock); while (atomic_or(lock, 1)); WORK; atomic_xchg(lock, 0);",
    "uint ticket = atomic_inc(lock + 1); while (atomic_add(lock, 0) != ticket); WORK; atomic_inc(lock);",
    "while (atomic_xchg(lock, 1)); while (atomic_xchg(lock + 1, 1)); WORK; atomic_xchg(lock + 1, 0); atomic_xchg(lock, 0);",
    "for (int done = 0; !done;) if (!atomic_xchg(lock, 1)) {
        if (id & 1) { WORK; atomic_xchg(lock, 0); } else { WORK; atomic_dec(lock); }
        done = 1;
    }",
];

fn every_form_of_lock_is_released() -> Outcome {
    let cl = Cl::open()?;
    let builds = FORMS.iter().flat_map(|form| [(form, ""), (form, "-cl-opt-disable")]);
    // What an earlier launch left in local memory must not pass for this one's.
    for (salt, (form, options)) in (0u32..).step_by(100).zip(builds) {
        let source = format!(
            "#define WORK mem_fence(CLK_GLOBAL_MEM_FENCE); *sum += id; mem_fence(CLK_GLOBAL_MEM_FENCE)
            kernel void k(global uint *sum, volatile global uint *lock, uint rounds, uint salt) {{
                local uint ids[64];
                uint id = get_local_id(0);
                for (uint round = 0; round < rounds; round++) {{
                    {form}
                    ids[id] = id + salt + round;
                    barrier(CLK_LOCAL_MEM_FENCE);
                    id = 63 - (ids[63 - id] - salt - round);
                    barrier(CLK_LOCAL_MEM_FENCE);
                }}
            }}"
        );
        let (kernel, sum, lock) =
            (cl.context.build(source, options)?.kernel("k")?, cl.zeros(1)?, cl.zeros(2)?);
        // One group, since a CPU's threads would wait for each other's turn on a core.
        cl.queue.launch(kernel.with(&[&sum, &lock, &3u32, &salt])?, Range::new([64]).local([64]))?;
        assert_eq!(cl.queue.read_all::<u32>(&sum)?, [3 * 63 * 32], "{form} {options}");
    }
    Ok(())
}
