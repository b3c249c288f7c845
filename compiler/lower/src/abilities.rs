//! What this compiler offers on a device.

use kernel_interface::Target;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Abilities {
    pub extensions: Vec<&'static str>,
    pub features: Vec<&'static str>,
    pub il_minor_versions: Vec<u32>,
}

pub fn abilities(target: &Target) -> Abilities {
    let sub_groups = target.sub_groups.filter(|sub_groups| sub_groups.extended_types && sub_groups.shuffle);
    let offers: [(bool, &[&str]); 13] = [
        (
            true,
            &[
                "cl_khr_byte_addressable_store",
                "cl_khr_global_int32_base_atomics",
                "cl_khr_global_int32_extended_atomics",
                "cl_khr_local_int32_base_atomics",
                "cl_khr_local_int32_extended_atomics",
                "cl_ext_float_atomics",
                "cl_khr_3d_image_writes",
                "cl_khr_depth_images",
                "cl_khr_expect_assume",
                "cl_khr_extended_bit_ops",
                "cl_ext_cxx_for_opencl",
                "cl_khr_integer_dot_product",
                "__opencl_c_integer_dot_product_input_4x8bit",
                "__opencl_c_integer_dot_product_input_4x8bit_packed",
                "__opencl_c_atomic_order_seq_cst",
                "cl_khr_spirv_linkonce_odr",
                "cl_khr_spirv_no_integer_wrap_decoration",
                "__opencl_c_3d_image_writes",
                "__opencl_c_images",
                "__opencl_c_read_write_images",
                "__opencl_c_int64",
                "__opencl_c_atomic_order_acq_rel",
                "__opencl_c_atomic_scope_device",
                "__opencl_c_ext_fp32_global_atomic_add",
                "__opencl_c_ext_fp32_local_atomic_add",
                "__opencl_c_ext_fp32_global_atomic_min_max",
                "__opencl_c_ext_fp32_local_atomic_min_max",
                "__opencl_c_generic_address_space",
                "__opencl_c_program_scope_global_variables",
            ],
        ),
        // Our own filter knows one level.
        (!target.quirks.cannot_filter_floats, &["cl_khr_mipmap_image"]),
        (target.has_int64_atomics(), &["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"]),
        (target.sub_group_clock || target.device_clock, &["cl_khr_kernel_clock"]),
        (target.sub_group_clock, &["__opencl_c_kernel_clock_scope_sub_group"]),
        (
            target.device_clock,
            &["__opencl_c_kernel_clock_scope_work_group", "__opencl_c_kernel_clock_scope_device"],
        ),
        (
            target.halves().is_some(),
            &[
                "cl_khr_fp16",
                "__opencl_c_ext_fp16_global_atomic_load_store",
                "__opencl_c_ext_fp16_local_atomic_load_store",
                "__opencl_c_ext_fp16_global_atomic_add",
                "__opencl_c_ext_fp16_local_atomic_add",
                "__opencl_c_ext_fp16_global_atomic_min_max",
                "__opencl_c_ext_fp16_local_atomic_min_max",
            ],
        ),
        (target.float64.is_some(), &["cl_khr_fp64", "__opencl_c_fp64"]),
        (
            target.float64.is_some() && target.has_int64_atomics(),
            &[
                "__opencl_c_ext_fp64_global_atomic_add",
                "__opencl_c_ext_fp64_local_atomic_add",
                "__opencl_c_ext_fp64_global_atomic_min_max",
                "__opencl_c_ext_fp64_local_atomic_min_max",
            ],
        ),
        (
            sub_groups.is_some(),
            &[
                "__opencl_c_subgroups",
                "__opencl_c_work_group_collective_functions",
                "cl_khr_subgroup_extended_types",
                "cl_khr_subgroup_non_uniform_vote",
                "cl_khr_subgroup_ballot",
                "cl_khr_subgroup_non_uniform_arithmetic",
                "cl_khr_subgroup_shuffle",
                "cl_khr_subgroup_shuffle_relative",
                "cl_khr_subgroup_rotate",
                "cl_intel_spirv_subgroups",
                "cl_intel_required_subgroup_size",
            ],
        ),
        // Programs that see this choose kernels which shuffle in their innermost loops.
        (
            sub_groups.is_some_and(|sub_groups| !sub_groups.shuffles_in_turns),
            &[
                "cl_intel_subgroups",
                "cl_intel_subgroups_char",
                "cl_intel_subgroups_short",
                "cl_intel_subgroups_long",
            ],
        ),
        (sub_groups.is_some_and(|sub_groups| sub_groups.progress_independently), &["cl_khr_subgroups"]),
        (sub_groups.is_some_and(|sub_groups| sub_groups.clustered), &["cl_khr_subgroup_clustered_reduce"]),
    ];
    let names = offers.into_iter().filter(|offer| offer.0).flat_map(|offer| offer.1).copied();
    let (extensions, features) = names.partition(|name| name.starts_with("cl_"));
    Abilities { extensions, features, il_minor_versions: (0..=6).collect() }
}
