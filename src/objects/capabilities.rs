//! The one table of what a device advertises, derived from Vulkan's answers and the compiler's abilities.

use kernel_interface::{ImageAccess, Language, Target};

use super::hardware::Hardware;
use super::vendor;
use crate::schedule::Watchdog;
use crate::vulkan::{Adapter, MemoryHandle, SemaphoreHandle};

pub const fn version(major: u32, minor: u32, patch: u32) -> u32 {
    major << 22 | minor << 12 | patch
}

pub struct Capabilities {
    pub target: Target,
    /// The minor versions of SPIR-V 1 that programs may be made from.
    pub il_versions: Vec<u32>,
    pub images: Option<ImageLimits>,
    pub leaves_filtering_to_vulkan: bool,
    pub global_bytes: u64,
    pub max_buffer_bytes: u64,
    /// The most that a kernel can reach through one descriptor.
    pub max_descriptor_bytes: u64,
    pub buffer_alignment: u64,
    pub local_bytes: u64,
    pub hardware: Hardware,
    pub watchdog: Option<Watchdog>,
    /// Kernels can follow the pointers that the host writes.
    pub shares_pointers: bool,
    pub max_group_size: u32,
    pub max_local_size: [u32; 3],
    pub max_group_count: [u32; 3],
    /// Work-items that run in step.
    pub simd_width: u32,
}

#[derive(Clone, Copy)]
pub struct ImageLimits {
    pub plane: u64,
    pub volume: u64,
    pub layers: u64,
    pub buffer_texels: u64,
    pub read_arguments: u32,
    pub write_arguments: u32,
    pub samplers: u32,
}

impl ImageLimits {
    fn of(adapter: &Adapter) -> Self {
        let limits = adapter.limits();
        // Drivers allow a million descriptors, but a kernel's parameters have a size limit too.
        Self {
            plane: limits.max_image_dimension1_d.min(limits.max_image_dimension2_d).into(),
            volume: limits.max_image_dimension3_d.into(),
            layers: limits.max_image_array_layers.into(),
            buffer_texels: limits.max_texel_buffer_elements.into(),
            read_arguments: limits.max_per_stage_descriptor_sampled_images.min(128),
            write_arguments: limits.max_per_stage_descriptor_storage_images.min(64),
            samplers: limits.max_per_stage_descriptor_samplers.min(32),
        }
    }
}

impl Capabilities {
    /// What every device has, and so the platform too.
    pub const PLATFORM_EXTENSIONS: &[&str] = &[
        "cl_khr_icd",
        "cl_khr_command_buffer",
        "cl_khr_command_buffer_mutable_dispatch",
        "cl_khr_create_command_queue",
        "cl_khr_device_uuid",
        "cl_khr_extended_versioning",
        "cl_khr_gl_event",
        "cl_khr_gl_sharing",
        "cl_khr_priority_hints",
        "cl_khr_semaphore",
        "cl_khr_suggested_local_work_size",
        "cl_vulcl_indirect_dispatch",
    ];

    pub fn of(adapter: &Adapter) -> Self {
        let limits = adapter.limits();
        let mut target = program_builder::usable_part(adapter.target());
        let abilities = program_builder::abilities(&target);
        let writes_images =
            abilities.adapts_to_devices || !adapter.needs_declared_format(ImageAccess::WriteOnly);
        let is_masked = settings::get().masks(settings::Feature::Images);
        let images = (writes_images && !is_masked && abilities.features.contains(&"__opencl_c_images"))
            .then(|| ImageLimits::of(adapter));
        let local_bytes = limits.max_compute_shared_memory_size.into();
        // The profile says whether `long` exists, which is what programs ask it for. Limits have their own queries.
        let embedded_profile = !abilities.features.contains(&"__opencl_c_int64");

        let shares_pointers =
            target.addresses && (abilities.adapts_to_devices || !adapter.has_high_addresses());
        let maker = adapter.properties.core.vendor_id;
        let (opaque, dma_buf) =
            (adapter.imports(MemoryHandle::Opaque), adapter.imports(MemoryHandle::DmaBuf));
        let host = adapter.host_import_alignment().is_some();
        let [semaphores, sync_files] =
            [SemaphoreHandle::Opaque, SemaphoreHandle::SyncFile].map(|it| adapter.shares_semaphores(it));
        let of_the_driver = [
            ("cl_khr_external_memory", opaque || dma_buf),
            ("cl_khr_external_memory_opaque_fd", opaque),
            ("cl_khr_external_memory_dma_buf", dma_buf),
            ("cl_khr_external_semaphore", semaphores || sync_files),
            ("cl_khr_external_semaphore_opaque_fd", semaphores),
            ("cl_khr_external_semaphore_sync_fd", sync_files),
            ("cl_arm_import_memory", host || dma_buf),
            ("cl_arm_import_memory_host", host),
            ("cl_arm_import_memory_dma_buf", dma_buf),
            ("cl_nv_device_attribute_query", maker == vendor::NVIDIA),
            ("cl_amd_device_attribute_query", maker == vendor::AMD),
            ("cl_intel_unified_shared_memory", shares_pointers && size_of::<usize>() == 8),
            ("cl_khr_spirv_queries", !abilities.il_minor_versions.is_empty()),
            ("cl_khr_pci_bus_info", adapter.has_pci_address()),
            ("cl_ext_buffer_device_address", target.addresses),
            ("cl_khr_image2d_from_buffer", true),
            ("cl_khr_il_program", !abilities.il_minor_versions.is_empty()),
        ];
        let of_the_driver = of_the_driver.iter().filter(|(_, has)| *has).map(|(name, _)| name);
        let offered = |names: &mut dyn Iterator<Item = &&str>| {
            let usable = names.filter(|name| images.is_some() || !name.contains("image"));
            usable
                .map(|name| name.to_string())
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect()
        };
        target.language = Language {
            extensions: offered(
                &mut Self::PLATFORM_EXTENSIONS.iter().chain(of_the_driver).chain(&abilities.extensions),
            ),
            features: offered(&mut abilities.features.iter()),
            embedded_profile,
        };

        // A GPU's driver leaves the host its share of unified memory. A CPU's counts all of it.
        let heap = adapter.heap_bytes() / if adapter.is_cpu() { 2 } else { 1 };
        let max_descriptor_bytes = u64::from(limits.max_storage_buffer_range) & !3;
        let reachable = if target.addresses { u64::MAX } else { max_descriptor_bytes };
        // Programs size their work by this, and expect room for several such buffers.
        let share = adapter.max_allocation_bytes().min(heap).max((heap / 4).next_multiple_of(1 << 20));
        let max_buffer_bytes = adapter.max_buffer_bytes().min(reachable).min(share);
        // OpenCL wants one buffer to be able to hold a quarter of the memory, or 1 GiB.
        let global_bytes = if max_buffer_bytes < 1 << 30 { heap.min(4 * max_buffer_bytes) } else { heap };
        let (max_group_size, hardware) = (adapter.max_group_size(), Hardware::of(adapter));
        Self {
            il_versions: abilities.il_minor_versions,
            images,
            leaves_filtering_to_vulkan: !(abilities.adapts_to_devices && target.quirks.cannot_filter_floats),
            global_bytes: global_bytes.min(u64::MAX >> (64 - target.address_bits)),
            max_buffer_bytes,
            max_descriptor_bytes,
            buffer_alignment: limits
                .min_storage_buffer_offset_alignment
                .max(limits.min_texel_buffer_offset_alignment)
                .max(128),
            local_bytes,
            watchdog: adapter.watchdog.map(|limit| Watchdog::new(limit, hardware.compute_units)),
            hardware,
            shares_pointers,
            max_group_size,
            max_local_size: limits.max_compute_work_group_size.map(|size| size.min(max_group_size)),
            max_group_count: limits.max_compute_work_group_count,
            simd_width: adapter.sub_group_size().max(1),
            target,
        }
    }

    /// An extension or an OpenCL C feature.
    pub fn has(&self, name: &str) -> bool {
        self.target.language.has(name)
    }

    pub fn sub_group_size(&self) -> Option<u32> {
        Some(self.target.sub_groups.filter(|_| self.has("__opencl_c_subgroups"))?.size)
    }

    pub fn extension_version(name: &str) -> u32 {
        match name {
            "cl_ext_buffer_device_address" => version(1, 0, 2),
            "cl_khr_command_buffer" => version(0, 9, 8),
            "cl_khr_command_buffer_mutable_dispatch" => version(0, 9, 5),
            "cl_intel_unified_shared_memory" => version(1, 2, 0),
            "cl_khr_external_memory" | "cl_khr_external_semaphore" => version(1, 0, 1),
            "cl_khr_integer_dot_product" => version(2, 0, 0),
            _ => version(1, 0, 0),
        }
    }
}
