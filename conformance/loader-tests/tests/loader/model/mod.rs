//! Random programs of transfers, maps, launches and events over overlapping sub-buffers and several queues, compared
//! with a plain model that does each command at once on the host.

mod order;
mod program;

use crate::harness::prelude::*;
use crate::harness::process::{number, restart_clock};

tests! {
    EVERYWHERE => random_programs_match_the_model;
}

/// Each kernel works on `count` words, from a starting word in each buffer.
const SOURCE: &str = "
    #define EACH uint i = get_global_id(0); if (i < count)
    kernel void stamp(uint count, uint salt, global uint *a, uint at) { EACH a[at + i] = a[at + i] * 3 + salt; }
    kernel void fold(uint count, uint salt, global uint *a, uint at, global const uint *b, uint from) {
        EACH a[at + i] = a[at + i] * 3 + b[from + i] + salt;
    }
    kernel void trade(uint count, uint salt, global uint *a, uint at, global uint *b, uint from) {
        EACH { uint old = a[at + i]; a[at + i] = b[from + i]; b[from + i] = old + salt; }
    }";

fn random_programs_match_the_model() -> Outcome {
    let cl = Cl::open()?;
    let built = cl.context.build(SOURCE, "")?;
    let kernels = [built.kernel("stamp")?, built.kernel("fold")?, built.kernel("trade")?];
    let first = number("VULCL_TEST_MODEL_SEED", 0);
    for seed in first..first + number("VULCL_TEST_MODEL_COUNT", 200) {
        restart_clock();
        program::run(&cl, &kernels, seed).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    Ok(())
}
