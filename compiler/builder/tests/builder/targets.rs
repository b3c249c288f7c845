//! Devices to build for.

use kernel_interface::{FloatControls, SmallStorage, SubGroups, Target};

/// A desktop GPU.
pub fn full() -> Target {
    let floats = FloatControls {
        denorm_preserve: false,
        round_to_nearest_even: true,
        signed_zero_inf_nan_preserve: true,
    };
    let storage = SmallStorage { storage_buffer: true, uniform_buffer: true, push_constant: true };
    let sub_groups = SubGroups {
        size: 32,
        extended_types: true,
        shuffle: true,
        shuffle_relative: true,
        clustered: true,
        ..SubGroups::default()
    };
    with_language(Target {
        spirv_minor: 6,
        addresses: true,
        address_bits: 64,
        int16: true,
        int64: true,
        int64_atomics: true,
        float16: Some(floats),
        float32: floats,
        float64: Some(floats),
        storage8: storage,
        storage16: storage,
        scalar_block_layout: true,
        std430_uniform_layout: true,
        integer_dot_product: true,
        image_read_without_format: true,
        sub_groups: Some(sub_groups),
        max_push_constant_bytes: 256,
        ..small()
    })
}

pub fn descriptors() -> Target {
    Target { addresses: false, ..full() }
}

/// A small phone.
pub fn small() -> Target {
    with_language(Target {
        spirv_minor: 3,
        address_bits: 32,
        int8: true,
        storage8: SmallStorage { storage_buffer: true, ..SmallStorage::default() },
        variable_pointers_storage_buffer: true,
        variable_pointers: true,
        max_push_constant_bytes: 128,
        max_uniform_bytes: 16384,
        ..Target::default()
    })
}

fn with_language(mut target: Target) -> Target {
    crate::choose_clspv();
    let abilities = program_builder::abilities(&target);
    target.language.extensions = abilities.extensions.into_iter().map(Into::into).collect();
    target.language.features = abilities.features.into_iter().map(Into::into).collect();
    target.language.embedded_profile = !target.int64;
    target
}
