//! Random programs of transfers, maps, launches and events over overlapping sub-buffers and several queues, compared
//! with a plain model that does each command at once on the host.

mod order;
mod program;

use crate::harness::prelude::*;
use crate::harness::process::{number, restart_clock};

tests! {
    EVERYWHERE => random_programs_match_the_model;
}

/// Stamp, fold and trade. Each works on `count` words, from a starting word in each buffer.
///
/// They are separate programs because validation takes a binding for written if any kernel of its module writes it.
const KERNELS: [(&str, &str); 3] = [
    ("", "a[at + i] = a[at + i] * 3 + salt;"),
    (", global const uint *b, uint from", "a[at + i] = a[at + i] * 3 + b[from + i] + salt;"),
    (
        ", global uint *b, uint from",
        "uint old = a[at + i]; a[at + i] = b[from + i]; b[from + i] = old + salt;",
    ),
];

fn random_programs_match_the_model() -> Outcome {
    let cl = Cl::open()?;
    let kernels = KERNELS.map(|(more_parameters, body)| {
        let source = format!(
            "kernel void k(uint count, uint salt, global uint *a, uint at{more_parameters}) {{
                uint i = get_global_id(0);
                if (i < count) {{ {body} }}
            }}"
        );
        cl.kernel(&source).unwrap()
    });
    let first = number("VULCL_TEST_MODEL_SEED", 0);
    for seed in first..first + number("VULCL_TEST_MODEL_COUNT", 200) {
        restart_clock();
        program::run(&cl, &kernels, seed).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    Ok(())
}
