//! `clGetDeviceInfo`: each answer comes from the table of capabilities.

use kernel_interface::PRINTF_BUFFER_BYTES;
use opencl_sys::*;

use super::{Handle, Info, mutable_dispatch, platform, spirv_info, unknown_query, usm, vendor_info};
use crate::error::Result;
use crate::objects::svm::UnifiedKind;
use crate::objects::{Capabilities, Device, ImageLimits, Platform, Queue, vendor, version};

const CL_DEVICE_DOUBLE_FP_CONFIG: u32 = 0x1032;
const CL_DEVICE_MAX_INDIRECT_GROUP_COUNT_VULCL: u32 = 0x5643_0001;
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: u32 = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: u32 = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: u32 = 0x4233;
const NULL: *mut std::ffi::c_void = std::ptr::null_mut();

pub fn info(device: Handle<Device>, name: u32) -> Result<Info> {
    let device = device.get()?;
    let groups = [
        identity,
        execution,
        memory,
        images,
        language,
        arithmetic,
        unadvertised,
        spirv_info::info,
        super::sharing_properties::device_info,
        vendor_info::nvidia,
        vendor_info::amd,
    ];
    groups.iter().find_map(|group| group(device, name)).ok_or_else(|| unknown_query(name))
}

fn identity(device: &Device, name: u32) -> Option<Info> {
    let (adapter, properties) = (device.adapter, &device.adapter.properties);
    let minor = device.capabilities.target.language.minor_version();
    Some(match name {
        CL_DEVICE_TYPE => device.kind().into(),
        CL_DEVICE_NAME => adapter.name.as_str().into(),
        CL_DEVICE_VENDOR_ID => properties.core.vendor_id.into(),
        CL_DEVICE_VENDOR => vendor::name(properties.core.vendor_id).into(),
        CL_DEVICE_PLATFORM => Platform::get().handle().into(),
        CL_DEVICE_VERSION => platform::version_name(minor),
        CL_DEVICE_NUMERIC_VERSION => version(3, minor, 0).into(),
        CL_DRIVER_VERSION => env!("CARGO_PKG_VERSION").into(),
        CL_DEVICE_PROFILE => platform::profile(device.capabilities.target.language.embedded_profile),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => true.into(),
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => device.has_compiler().into(),
        CL_DEVICE_REFERENCE_COUNT => 1u32.into(),
        CL_DEVICE_UUID_KHR => Info::list(&properties.ids.device_uuid),
        CL_DRIVER_UUID_KHR => Info::list(&properties.ids.driver_uuid),
        CL_DEVICE_LUID_VALID_KHR => properties.ids.device_luid_valid.into(),
        CL_DEVICE_LUID_KHR => Info::list(&properties.ids.device_luid),
        CL_DEVICE_NODE_MASK_KHR => properties.ids.device_node_mask.into(),
        CL_DEVICE_PCI_BUS_INFO_KHR if device.capabilities.has("cl_khr_pci_bus_info") => {
            let pci = &properties.pci;
            Info::list(&[pci.pci_domain, pci.pci_bus, pci.pci_device, pci.pci_function])
        }
        _ => return None,
    })
}

fn execution(device: &Device, name: u32) -> Option<Info> {
    let can = &device.capabilities;
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => can.hardware.compute_units.into(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => can.hardware.megahertz.into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::sizes(&can.max_local_size.map(u64::from)),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::size(can.max_group_size),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::size(can.simd_width),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => true.into(),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            can.sub_group_size().map_or(0, |size| can.max_group_size.div_ceil(size)).into()
        }
        CL_DEVICE_SUB_GROUP_SIZES_INTEL if can.has("cl_intel_required_subgroup_size") => {
            Info::sizes(&Vec::from_iter(can.target.sub_groups?.sizes().map(u64::from)))
        }
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => can.has("cl_khr_subgroups").into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL.into(),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES | CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
            Queue::FLAGS.into()
        }
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => 0u64.into(),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => (CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
            | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR)
            .into(),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => mutable_dispatch::UPDATABLE_FIELDS.into(),
        CL_DEVICE_MAX_INDIRECT_GROUP_COUNT_VULCL => Info::list(&can.max_group_count),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => {
            Info::size((device.adapter.limits().timestamp_period.ceil() as u64).max(1))
        }
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::size(1024u32),
        CL_DEVICE_PRINTF_BUFFER_SIZE => Info::size(PRINTF_BUFFER_BYTES),
        _ => return None,
    })
}

fn memory(device: &Device, name: u32) -> Option<Info> {
    let can = &device.capabilities;
    let has_variables = can.has("__opencl_c_program_scope_global_variables");
    let unified = |kind: Option<UnifiedKind>| {
        can.has("cl_intel_unified_shared_memory")
            .then(|| kind.map_or(0, |kind| usm::capabilities(device, kind)).into())
    };
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => can.target.address_bits.into(),
        CL_DEVICE_GLOBAL_MEM_SIZE => can.global_bytes.into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => can.max_buffer_bytes.into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (8 * can.buffer_alignment as u32).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => 128u32.into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => can.hardware.cache_bytes.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => {
            (device.adapter.limits().non_coherent_atom_size as u32).max(64).into()
        }
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            can.max_buffer_bytes.min(can.max_descriptor_bytes).min(64 << 20).into()
        }
        CL_DEVICE_MAX_CONSTANT_ARGS => {
            device.adapter.limits().max_per_stage_descriptor_storage_buffers.min(16).into()
        }
        CL_DEVICE_LOCAL_MEM_TYPE => if device.adapter.is_cpu() { CL_GLOBAL } else { CL_LOCAL }.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => can.local_bytes.into(),
        CL_DEVICE_HOST_UNIFIED_MEMORY => device.adapter.is_unified().into(),
        CL_DEVICE_SVM_CAPABILITIES => device.svm_capabilities().into(),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL => unified(Some(UnifiedKind::Host))?,
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => unified(Some(UnifiedKind::Device))?,
        CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => unified(Some(UnifiedKind::Shared))?,
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => unified(None)?,
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => false.into(),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            Info::size(if has_variables { 1u32 << 20 } else { 0 })
        }
        // Zero means each type's own size.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0u32.into(),
        _ => return None,
    })
}

fn images(device: &Device, name: u32) -> Option<Info> {
    let can = &device.capabilities;
    let size = |limit: fn(ImageLimits) -> u64| Info::size(can.images.map_or(0, limit));
    let count = |limit: fn(ImageLimits) -> u32| can.images.map_or(0, limit).into();
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => can.images.is_some().into(),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(|limits| limits.plane),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            size(|limits| limits.volume)
        }
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(|limits| limits.layers),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(|limits| limits.buffer_texels),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => count(|limits| limits.read_arguments),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS => count(|limits| limits.write_arguments),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS if can.has("__opencl_c_read_write_images") => {
            count(|limits| limits.write_arguments)
        }
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => 0u32.into(),
        CL_DEVICE_MAX_SAMPLERS => count(|limits| limits.samplers),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => count(|_| 1),
        _ => return None,
    })
}

fn language(device: &Device, name: u32) -> Option<Info> {
    let can = &device.capabilities;
    let language = &can.target.language;
    let if_has = |feature, bits: u64| if can.has(feature) { bits } else { 0 };
    let beyond_the_least = if_has("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
        | if_has("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
        | if_has("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE)
        | if_has("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
    let atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | beyond_the_least;
    Some(match name {
        // A later version here would promise all of OpenCL C 2.0.
        CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 1.2 vulcl".into(),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => version(1, 2, 0).into(),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::named_versions(
            [(1, 0), (1, 1), (1, 2), (3, 0), (3, 1)]
                .into_iter()
                .filter(|&listed| listed <= (3, language.minor_version()))
                .map(|(major, minor)| ("OpenCL C", version(major, minor, 0))),
        ),
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT if can.has("cl_ext_cxx_for_opencl") => {
            version(1, 0, 0).into()
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR if can.has("cl_khr_kernel_clock") => {
            let wider = CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR;
            (if_has("__opencl_c_kernel_clock_scope_device", wider)
                | if_has(
                    "__opencl_c_kernel_clock_scope_sub_group",
                    CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
                ))
            .into()
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            Info::named_versions(language.features.iter().map(|name| (name.as_str(), version(3, 0, 0))))
        }
        CL_DEVICE_EXTENSIONS => language.extensions.join(" ").into(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Info::named_versions(
            language.extensions.iter().map(|name| (name.as_str(), Capabilities::extension_version(name))),
        ),
        CL_DEVICE_IL_VERSION => can
            .il_versions
            .iter()
            .map(|minor| format!("SPIR-V_1.{minor}"))
            .collect::<Vec<_>>()
            .join(" ")
            .into(),
        CL_DEVICE_ILS_WITH_VERSION => {
            Info::named_versions(can.il_versions.iter().map(|&minor| ("SPIR-V", version(1, minor, 0))))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => atomics.into(),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => (atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL).into(),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => can.has("__opencl_c_generic_address_space").into(),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            can.has("__opencl_c_work_group_collective_functions").into()
        }
        _ => return None,
    })
}

fn arithmetic(device: &Device, name: u32) -> Option<Info> {
    let can = &device.capabilities;
    let (has_doubles, has_halves) = (can.has("cl_khr_fp64"), can.has("cl_khr_fp16"));
    let least = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    let dot = &device.adapter.properties.dot_product;
    let has_dot_product = can.has("cl_khr_integer_dot_product");
    Some(match name {
        CL_DEVICE_SINGLE_FP_CONFIG => {
            (least | CL_FP_FMA | if device.adapter.keeps_float_denormals() { CL_FP_DENORM } else { 0 }).into()
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => {
            // OpenCL 1.1's minimum. Kernels reach the directed modes through the conversion functions.
            let directed = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
            let denormals = if device.adapter.keeps_double_denormals() { CL_FP_DENORM } else { 0 };
            if has_doubles { least | directed | CL_FP_FMA | denormals } else { 0 }.into()
        }
        CL_DEVICE_HALF_FP_CONFIG => if has_halves { least } else { 0 }.into(),
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => float_atomics(can, 16)?,
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => float_atomics(can, 32)?,
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => float_atomics(can, 64)?,
        // Vulkan's compilers vectorise across work-items.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => 1u32.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => {
            u32::from(can.has("__opencl_c_int64")).into()
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            u32::from(has_doubles).into()
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            u32::from(has_halves).into()
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR if has_dot_product => {
            let unpacked = if can.has("__opencl_c_integer_dot_product_input_4x8bit") {
                CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
            } else {
                0
            };
            (CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR | unpacked).into()
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR if has_dot_product => Info::list(&[
            dot.integer_dot_product8_bit_signed_accelerated,
            dot.integer_dot_product8_bit_unsigned_accelerated,
            dot.integer_dot_product8_bit_mixed_signedness_accelerated,
            dot.integer_dot_product_accumulating_saturating8_bit_signed_accelerated,
            dot.integer_dot_product_accumulating_saturating8_bit_unsigned_accelerated,
            dot.integer_dot_product_accumulating_saturating8_bit_mixed_signedness_accelerated,
        ]),
        name if has_dot_product
            && name == CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR =>
        {
            Info::list(&[
                dot.integer_dot_product4x8_bit_packed_signed_accelerated,
                dot.integer_dot_product4x8_bit_packed_unsigned_accelerated,
                dot.integer_dot_product4x8_bit_packed_mixed_signedness_accelerated,
                dot.integer_dot_product_accumulating_saturating4x8_bit_packed_signed_accelerated,
                dot.integer_dot_product_accumulating_saturating4x8_bit_packed_unsigned_accelerated,
                dot.integer_dot_product_accumulating_saturating4x8_bit_packed_mixed_signedness_accelerated,
            ])
        }
        _ => return None,
    })
}

fn float_atomics(can: &Capabilities, bits: u32) -> Option<Info> {
    // Loads and stores of floats and doubles are core, and so have no feature of their own.
    let operations = [if bits == 16 { "load_store" } else { "add" }, "add", "min_max"];
    let of_space = |space| {
        let has = |operation| can.has(&format!("__opencl_c_ext_fp{bits}_{space}_atomic_{operation}"));
        (0..).zip(operations).map(|(bit, operation)| u64::from(has(operation)) << bit).sum::<u64>()
    };
    can.has("cl_ext_float_atomics").then(|| (of_space("global") | of_space("local") << 16).into())
}

/// Sub-devices, built-in kernels, pipes and enqueueing from the device.
fn unadvertised(_: &Device, name: u32) -> Option<Info> {
    Some(match name {
        CL_DEVICE_PARENT_DEVICE => NULL.into(),
        CL_DEVICE_PARTITION_PROPERTIES | CL_DEVICE_PARTITION_TYPE => 0usize.into(),
        CL_DEVICE_BUILT_IN_KERNELS => "".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Info::named_versions([]),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => 0u64.into(),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => 0u32.into(),
        _ => return None,
    })
}
