//! `cl_khr_spirv_queries`: what a SPIR-V program may declare.

use std::ffi::CStr;

use opencl_sys::*;
use rspirv::spirv::Capability::{self, *};

use super::Info;
use crate::objects::Device;

/// What each OpenCL extension or feature brings.
const OFFERS: &[(&str, Option<&CStr>, &[Capability])] = &[
    (
        "cl_khr_il_program",
        None,
        &[Addresses, Float16Buffer, Int8, Int16, Kernel, Linkage, Vector16, UniformDecoration],
    ),
    ("__opencl_c_int64", None, &[Int64]),
    (
        "__opencl_c_images",
        None,
        &[ImageBasic, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer],
    ),
    ("__opencl_c_read_write_images", None, &[ImageReadWrite]),
    ("__opencl_c_generic_address_space", None, &[GenericPointer]),
    ("__opencl_c_subgroups", None, &[Groups, SubgroupDispatch]),
    ("cl_khr_fp16", None, &[Float16]),
    ("cl_khr_fp64", None, &[Float64]),
    ("cl_khr_int64_base_atomics", None, &[Int64Atomics]),
    ("cl_khr_subgroup_non_uniform_vote", None, &[GroupNonUniform, GroupNonUniformVote]),
    ("cl_khr_subgroup_ballot", None, &[GroupNonUniformBallot]),
    ("cl_khr_subgroup_non_uniform_arithmetic", None, &[GroupNonUniformArithmetic]),
    ("cl_khr_subgroup_shuffle", None, &[GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", None, &[GroupNonUniformShuffleRelative]),
    ("cl_khr_subgroup_clustered_reduce", None, &[GroupNonUniformClustered]),
    ("cl_khr_subgroup_rotate", Some(c"SPV_KHR_subgroup_rotate"), &[GroupNonUniformRotateKHR]),
    ("cl_khr_expect_assume", Some(c"SPV_KHR_expect_assume"), &[ExpectAssumeKHR]),
    ("cl_khr_extended_bit_ops", Some(c"SPV_KHR_bit_instructions"), &[BitInstructions]),
    (
        "cl_khr_integer_dot_product",
        Some(c"SPV_KHR_integer_dot_product"),
        &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
    ),
    ("cl_khr_kernel_clock", Some(c"SPV_KHR_shader_clock"), &[ShaderClockKHR]),
    ("cl_khr_spirv_linkonce_odr", Some(c"SPV_KHR_linkonce_odr"), &[]),
    ("cl_khr_spirv_no_integer_wrap_decoration", Some(c"SPV_KHR_no_integer_wrap_decoration"), &[]),
    (
        "__opencl_c_ext_fp32_global_atomic_add",
        Some(c"SPV_EXT_shader_atomic_float_add"),
        &[AtomicFloat32AddEXT],
    ),
    ("__opencl_c_ext_fp64_global_atomic_add", None, &[AtomicFloat64AddEXT]),
    (
        "__opencl_c_ext_fp16_global_atomic_add",
        Some(c"SPV_EXT_shader_atomic_float16_add"),
        &[AtomicFloat16AddEXT],
    ),
    (
        "__opencl_c_ext_fp32_global_atomic_min_max",
        Some(c"SPV_EXT_shader_atomic_float_min_max"),
        &[AtomicFloat32MinMaxEXT],
    ),
    ("__opencl_c_ext_fp64_global_atomic_min_max", None, &[AtomicFloat64MinMaxEXT]),
    ("__opencl_c_ext_fp16_global_atomic_min_max", None, &[AtomicFloat16MinMaxEXT]),
    (
        "cl_intel_spirv_subgroups",
        Some(c"SPV_INTEL_subgroups"),
        &[SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL],
    ),
];

pub(super) fn info(device: &Device, name: u32) -> Option<Info> {
    let can = &device.capabilities;
    let offers = OFFERS.iter().filter(|offer| can.has(offer.0));
    let pointer = |text: &'static CStr| text.as_ptr().cast_mut().cast();
    let answer = match name {
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => Info::handles([c"OpenCL.std"].into_iter().map(pointer)),
        CL_DEVICE_SPIRV_EXTENSIONS => Info::handles(offers.filter_map(|offer| offer.1).map(pointer)),
        CL_DEVICE_SPIRV_CAPABILITIES => {
            Info::list(&Vec::from_iter(offers.flat_map(|offer| offer.2).map(|&it| it as u32)))
        }
        _ => return None,
    };
    can.has("cl_khr_spirv_queries").then_some(answer)
}
