//! Awkward but valid programs, each standing for a kind of construct that compilers for Vulkan get wrong.
//!
//! A file in `cases/` gives its build options, and the FNV-1a hash of its output on NVIDIA's OpenCL.

use kernel_cases::Case;

use crate::harness::prelude::*;

macro_rules! cases {
    ($($configs:expr => $($name:literal),+;)+) => {
        pub const TESTS: &[Test] = &[$($(Test {
            path: concat!(module_path!(), "::", $name),
            configs: $configs,
            body: || run(include_str!(concat!("../../cases/", $name, ".cl"))),
        },)+)+];
    };
}

cases! {
    EACH_LOWERING => "atomics_64", "double_precision", "float_atomic_add", "goto_into_loop",
        "last_element",
        "local_bytes", "nested_struct_swap", "packed_record", "pointer_table", "reduce_nested_branch",
        "struct_byte_offset";
    // clspv's front end rejects these.
    NATIVE => "global_counter", "linked_list", "ping_pong_generic";
    // The hashes of these are PoCL's.
    EACH_LOWERING => "lane_by_index", "loop_after_loop", "lossy_round_trips",
        "search_loops", "short_operands", "short_signs";
    // PoCL gets this one wrong. The hash is that of the same sums in numpy.
    EACH_LOWERING => "unaligned_halves";
    NATIVE => "inline_and_tables", "local_double_buffer", "local_mixed_atomics", "nested_exits",
        "product_overflow", "rounding_modes", "stored_local_pointers", "wide_division", "wide_integers", "wide_vectors";
    // The hashes of these are NVIDIA's or PoCL's.
    NATIVE => "constant_strings", "exact_rounding", "extern_inline", "local_struct_lanes", "sub_groups_20", "zero_sign";
    EACH_LOWERING => "global_exchange", "lone_sub_group_barrier", "long_loop";
    NATIVE => "cxx_templates", "default_order_atomics", "guarded_across_barrier", "intel_sub_groups", "vendor_options";
}

fn run(source: &str) -> Outcome {
    let (cl, case) = (Cl::open()?, Case::parse(source).expect("a case gives its options and its hash"));
    if let Some(feature) = case.missing_feature(cl.device)? {
        return cl.require(feature);
    }
    assert_eq!(case.run(&cl.context, &cl.queue)?, case.expected_hash);
    Ok(())
}
