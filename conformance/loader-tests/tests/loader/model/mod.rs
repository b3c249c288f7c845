//! Random programs of transfers, maps, launches, command buffers and events, over overlapping sub-buffers, SVM, and
//! queues in and out of order, compared with a plain model that does each command at once on the host.

mod memory;
mod order;
mod program;
mod recording;
mod work;

use crate::harness::prelude::*;
use crate::harness::process::{number, restart_clock, set_env};

tests! {
    EVERYWHERE => random_programs_match_the_model;
    OPPOSITES => on_several_vulkan_queues;
    ONCE => with_every_launch_alone;
}

fn random_programs_match_the_model() -> Outcome {
    let cl = Cl::open()?;
    let tools = work::Tools::new(&cl)?;
    let first = number("VULCL_TEST_MODEL_SEED", 0);
    for seed in first..first + number("VULCL_TEST_MODEL_COUNT", 200) {
        restart_clock();
        program::run(&tools, seed).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    Ok(())
}

fn on_several_vulkan_queues() -> Outcome {
    crate::queues::add_queues(0)?;
    random_programs_match_the_model()
}

fn with_every_launch_alone() -> Outcome {
    set_env("VULCL_WATCHDOG_MS", "1");
    random_programs_match_the_model()
}
