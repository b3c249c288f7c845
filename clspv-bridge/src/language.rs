//! The OpenCL C that this compiler offers, and the lines that make clspv's front end match it.

use std::fmt::Write;

use kernel_interface::{SubGroups, Target};
use toolchain::{Options, Standard};

/// Defined by clang or clspv whatever the device has.
const PREDEFINED: &str = "VULKAN __IMAGE_SUPPORT__ cl_amd_media_ops cl_amd_media_ops2 cl_clang_storage_class_specifiers \
    cl_ext_float_atomics cl_ext_image_raw10_raw12 cl_ext_image_unorm_int_2_101010 cl_ext_image_unsigned_10x6_12x4_14x2 \
    cl_intel_device_side_avc_motion_estimation cl_intel_subgroups cl_intel_subgroups_short cl_khr_3d_image_writes \
    cl_khr_depth_images cl_khr_extended_bit_ops cl_khr_fp16 cl_khr_fp64 cl_khr_gl_msaa_sharing cl_khr_int64_base_atomics \
    cl_khr_int64_extended_atomics cl_khr_integer_dot_product cl_khr_kernel_clock cl_khr_mipmap_image \
    cl_khr_mipmap_image_writes cl_khr_srgb_image_writes cl_khr_subgroup_ballot cl_khr_subgroup_clustered_reduce \
    cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_non_uniform_vote \
    cl_khr_subgroup_rotate cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_khr_subgroups cles_khr_int64";
const PREDEFINED_FEATURES: &str = "3d_image_writes atomic_order_acq_rel atomic_order_seq_cst atomic_scope_all_devices \
    atomic_scope_device device_enqueue fp64 generic_address_space images int64 integer_dot_product_input_4x8bit \
    integer_dot_product_input_4x8bit_packed pipes program_scope_global_variables read_write_images subgroups \
    work_group_collective_functions";

/// clspv turns on every warning that clang has. These are the useful ones.
const WARNINGS: &str = "#warnings array-bounds constant-conversion division-by-zero empty-body excess-initializers \
    incompatible-pointer-types ignored-pragmas integer-overflow literal-conversion literal-range macro-redefined parentheses-equality \
    return-stack-address return-type shift-count-negative shift-count-overflow uninitialized unsequenced unused-value";
const ERRORS: &str = "implicit-function-declaration implicit-int int-conversion return-mismatch";

/// The extensions and the feature macros that work on a device with these Vulkan features.
pub fn abilities(target: &Target) -> (Vec<&'static str>, Vec<&'static str>) {
    let doubles = target.float64.is_some() && target.int64;
    let groups = |offered: fn(SubGroups) -> bool| {
        target
            .sub_groups
            .is_some_and(|it| target.int8 && target.int16 && it.shuffle && it.extended_types && offered(it))
    };
    let extensions = [
        ("cl_khr_subgroup_extended_types", groups(|_| true)),
        ("cl_khr_subgroup_non_uniform_vote", groups(|_| true)),
        ("cl_khr_subgroup_ballot", groups(|_| true)),
        ("cl_khr_subgroup_non_uniform_arithmetic", groups(|_| true)),
        ("cl_khr_subgroup_shuffle", groups(|_| true)),
        ("cl_khr_subgroup_shuffle_relative", groups(|it| it.shuffle_relative)),
        ("cl_khr_subgroup_clustered_reduce", groups(|it| it.clustered)),
        ("cl_khr_integer_dot_product", target.integer_dot_product),
        ("cl_khr_byte_addressable_store", true),
        ("cl_khr_global_int32_base_atomics", true),
        ("cl_khr_global_int32_extended_atomics", true),
        ("cl_khr_local_int32_base_atomics", true),
        ("cl_khr_local_int32_extended_atomics", true),
        ("cl_khr_int64_base_atomics", target.int64_atomics),
        ("cl_khr_int64_extended_atomics", target.int64_atomics),
        ("cl_khr_fp16", target.float16.is_some() && target.int16 && target.storage16.storage_buffer),
        ("cl_khr_fp64", doubles),
        ("cl_khr_3d_image_writes", true),
        ("cl_khr_depth_images", true),
    ];
    let features = [
        ("__opencl_c_integer_dot_product_input_4x8bit", target.integer_dot_product),
        ("__opencl_c_integer_dot_product_input_4x8bit_packed", target.integer_dot_product),
        ("__opencl_c_int64", target.int64),
        ("__opencl_c_fp64", doubles),
        ("__opencl_c_images", true),
        ("__opencl_c_3d_image_writes", true),
        ("__opencl_c_read_write_images", target.image_read_without_format),
        ("__opencl_c_atomic_order_acq_rel", true),
        ("__opencl_c_atomic_scope_device", true),
        ("__opencl_c_subgroups", target.sub_groups.is_some_and(|it| it.shuffle)),
    ];
    let offered =
        |list: &[(&'static str, bool)]| list.iter().filter(|entry| entry.1).map(|entry| entry.0).collect();
    (offered(&extensions), offered(&features))
}

/// What goes before the user's source.
pub fn preamble(options: &Options, target: &Target) -> Vec<u8> {
    let mut text = String::new();
    let mut line = |line: std::fmt::Arguments| _ = writeln!(text, "{line}");
    line(format_args!("#pragma clang diagnostic ignored \"-Weverything\""));

    let language = &target.language;
    PREDEFINED.split(' ').for_each(|name| line(format_args!("#undef {name}")));
    // OpenCL C 2.0 has no optional features, and clang's own macros decide which built-ins it declares.
    if options.standard == Standard::Cl30 {
        PREDEFINED_FEATURES.split(' ').for_each(|name| line(format_args!("#undef __opencl_c_{name}")));
    }
    let features = language.features.iter().map(String::as_str);
    let features = features.filter(|name| options.standard == Standard::Cl30 || name.contains("dot_product"));
    let profile = [
        ("__IMAGE_SUPPORT__", language.has("__opencl_c_images")),
        ("__EMBEDDED_PROFILE__", language.embedded_profile),
    ];
    let profile = profile.into_iter().filter_map(|(name, applies)| applies.then_some(name));
    for name in language.extensions.iter().map(String::as_str).chain(features).chain(profile) {
        line(format_args!("#define {name} 1"));
    }
    line(format_args!("#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ 300"));

    let level = if options.warnings_are_errors { "error" } else { "warning" };
    let warnings = WARNINGS.split(' ').filter(|_| !options.no_warnings).map(|name| (level, name));
    for (level, name) in warnings.chain(ERRORS.split(' ').map(|name| ("error", name))) {
        line(format_args!("#pragma clang diagnostic {level} \"-W{name}\""));
    }
    line(format_args!("#line 1 \"<options>\""));
    [text.into_bytes(), options.macro_directives()].concat()
}
