//! Whether a binary suits a device.
//!
//! The device may have more than the binary was made for, so a binary outlives a driver or a release that
//! adds features.

use kernel_interface::{FloatControls, SmallStorage, SubGroups, Target};

/// The first thing that code made for `old` may rely on and that `new` lacks.
pub fn difference(old: &Target, new: &Target) -> Option<&'static str> {
    let kept = |flag: fn(&Target) -> bool| !flag(old) || flag(new);
    let checks = [
        ("its Vulkan driver", old.driver == new.driver),
        ("its address width", old.address_bits <= new.address_bits),
        ("its SPIR-V version", old.spirv_minor <= new.spirv_minor),
        ("push constant size", old.max_push_constant_bytes <= new.max_push_constant_bytes),
        ("uniform buffer size", old.max_uniform_bytes <= new.max_uniform_bytes),
        ("device addresses", kept(|it| it.addresses)),
        ("integer widths", kept(|it| it.int8) && kept(|it| it.int16) && kept(|it| it.int64)),
        ("64-bit atomics", kept(|it| it.int64_atomics) && kept(Target::has_int64_atomics)),
        ("its memory model", kept(|it| it.memory_model)),
        ("fused multiplication", kept(|it| it.fuses_floats) && kept(|it| it.fuses_doubles)),
        ("float atomics", kept(|it| it.float32_atomic_add) && kept(|it| it.float64_atomic_add)),
        ("half precision", floats_kept(old.float16, new.float16)),
        ("single precision", floats_kept(Some(old.float32), Some(new.float32))),
        ("double precision", floats_kept(old.float64, new.float64)),
        ("8-bit storage", storage_kept(old.storage8, new.storage8)),
        ("16-bit storage", storage_kept(old.storage16, new.storage16)),
        (
            "variable pointers",
            kept(|it| it.variable_pointers) && kept(|it| it.variable_pointers_storage_buffer),
        ),
        ("buffer layouts", kept(|it| it.scalar_block_layout) && kept(|it| it.std430_uniform_layout)),
        ("local memory layouts", kept(|it| it.explicit_local_layout)),
        ("integer dot products", kept(|it| it.integer_dot_product)),
        ("clocks", kept(|it| it.sub_group_clock) && kept(|it| it.device_clock)),
        ("reconvergence", kept(|it| it.maximal_reconvergence)),
        ("image reads", kept(|it| it.image_read_without_format)),
        ("images", kept(|it| it.language.has("__opencl_c_images"))),
        ("sub-groups", sub_groups_kept(old.sub_groups, new.sub_groups)),
    ];
    checks.into_iter().find_map(|(what, same)| (!same).then_some(what))
}

/// Shaders hold the size of a sub-group, which a release may change on a device that has several.
pub fn needs_new_shaders(old: &Target, new: &Target) -> bool {
    let sizes = old.sub_groups.zip(new.sub_groups);
    sizes.is_some_and(|(old, new)| {
        old.size != new.size || (old.narrowing.is_some() && old.narrowing != new.narrowing)
    })
}

fn covers<T: Copy, const N: usize>(old: Option<T>, new: Option<T>, flags: fn(T) -> [bool; N]) -> bool {
    old.is_none_or(|old| {
        new.is_some_and(|new| flags(old).into_iter().zip(flags(new)).all(|(old, new)| !old || new))
    })
}

fn floats_kept(old: Option<FloatControls>, new: Option<FloatControls>) -> bool {
    covers(old, new, |it| [it.denorm_preserve, it.round_to_nearest_even, it.signed_zero_inf_nan_preserve])
}

fn storage_kept(old: SmallStorage, new: SmallStorage) -> bool {
    covers(Some(old), Some(new), |it| [it.storage_buffer, it.uniform_buffer, it.push_constant])
}

fn sub_groups_kept(old: Option<SubGroups>, new: Option<SubGroups>) -> bool {
    covers(old, new, |it| [it.extended_types, it.shuffle, it.shuffle_relative, it.clustered])
}
