//! A physical device, before it is opened.

use std::time::Duration;

use ash::{ext, vk};
use kernel_interface::{
    FloatControls, ImageAccess, Language, Narrowing, Quirks, SmallStorage, SubGroups, Target,
};
use settings::Binding;

use super::features::{Features, Offer};
use super::instance::NEWEST_API;
use super::memory_types::MemoryTypes;
use super::properties::Properties;
use super::queue_plan::{Priority, QueuePlan};
use super::quirks;
use crate::error::Result;

pub struct Adapter {
    pub(super) instance: &'static ash::Instance,
    pub(super) handle: vk::PhysicalDevice,
    pub(super) offer: Offer,
    pub(super) features: Features,
    pub(super) memory: MemoryTypes,
    pub(super) queues: QueuePlan,
    pub(super) timestamp_bits: u32,
    quirks: Quirks,
    /// The time after which the system resets the device, if a submission is still running.
    pub watchdog: Option<Duration>,
    pub name: String,
    pub kind: vk::PhysicalDeviceType,
    pub properties: Properties,
}

/// A buffer may need more memory than its size: on SwiftShader it does.
const BUFFER_OVERHEAD: u64 = 64 << 10;

fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

impl Adapter {
    pub(super) fn new(instance: &'static ash::Instance, handle: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: `handle` belongs to `instance`.
        let (basic, families, memory) = unsafe {
            (
                instance.get_physical_device_properties(handle),
                instance.get_physical_device_queue_family_properties(handle),
                instance.get_physical_device_memory_properties(handle),
            )
        };
        let name = basic.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        ensure!(basic.api_version >= vk::API_VERSION_1_1, CL_DEVICE_NOT_FOUND, "{name} lacks Vulkan 1.1");
        let offer = Offer::read(instance, handle, basic.api_version.min(NEWEST_API))?;
        let features = Features::read(instance, handle, &offer);
        ensure!(
            on(features.timeline.timeline_semaphore),
            CL_DEVICE_NOT_FOUND,
            "{name} lacks timeline semaphores"
        );
        let properties = Properties::read(instance, handle, &offer);
        let Some(queues) = QueuePlan::new(&families, quirks::starts_on_graphics(properties.driver.driver_id))
        else {
            bail!(CL_DEVICE_NOT_FOUND, "{name} has no compute queue");
        };
        if let Some(fault) = quirks::fatal_fault(&properties) {
            bail!(CL_DEVICE_NOT_FOUND, "{name} is left out: {fault}");
        }
        // SAFETY: `handle` belongs to `instance`.
        let floats = unsafe {
            instance.get_physical_device_format_properties(handle, vk::Format::R32G32B32A32_SFLOAT)
        };
        let filters_floats =
            floats.optimal_tiling_features.contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR);
        Ok(Self {
            instance,
            handle,
            features,
            memory: MemoryTypes(memory),
            timestamp_bits: families[queues.slots[0].family as usize].timestamp_valid_bits,
            queues,
            watchdog: quirks::watchdog(&properties),
            quirks: quirks::of_compiler(&properties, filters_floats),
            name,
            kind: basic.device_type,
            properties,
            offer,
        })
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.properties.core.limits
    }

    pub fn is_cpu(&self) -> bool {
        self.kind == vk::PhysicalDeviceType::CPU
    }

    /// Whether the host's memory is the device's own.
    pub fn is_unified(&self) -> bool {
        use vk::PhysicalDeviceType as Kind;
        matches!(self.kind, Kind::INTEGRATED_GPU | Kind::CPU) && !settings::get().staging
    }

    /// Whether the host is slow to read the memory that stays coherent with the device, and has quicker that does not.
    pub fn has_incoherent_cache(&self) -> bool {
        self.memory.incoherent_cache(!0).is_some()
    }

    pub(super) fn maps_buffers(&self) -> bool {
        self.is_unified() && !self.has_incoherent_cache()
    }

    /// Of the heap that buffers come from.
    pub fn heap_bytes(&self) -> u64 {
        let types = &self.memory;
        types.heap_bytes(if self.maps_buffers() { types.host(!0) } else { types.device_local(!0) })
    }

    /// What is left of that heap for this process, as far as the driver tells.
    pub fn free_bytes(&self) -> u64 {
        let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        if self.offer.lists(ext::memory_budget::NAME) {
            let mut query = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
            // SAFETY: `handle` belongs to `instance`, and knows the structure.
            unsafe { self.instance.get_physical_device_memory_properties2(self.handle, &mut query) };
        }
        let heap = self.memory.0.memory_heaps.iter().position(|heap| heap.size == self.heap_bytes());
        let told = heap.filter(|&heap| budget.heap_budget[heap] > 0);
        told.map_or(self.heap_bytes(), |heap| {
            budget.heap_budget[heap].saturating_sub(budget.heap_usage[heap])
        })
    }

    pub fn has_copy_engine(&self) -> bool {
        self.queues.transfer.is_some()
    }

    /// Of each queue that runs kernels.
    pub fn queue_priorities(&self) -> impl Iterator<Item = Priority> {
        self.queues.slots[..self.queues.compute].iter().map(|slot| slot.priority)
    }

    /// Of a buffer in the device's own memory, which may span several allocations.
    pub fn max_buffer_bytes(&self) -> u64 {
        // A sparse buffer cannot be mapped, which is all that a CPU's memory is good for.
        let is_wanted = !self.is_cpu() || settings::get().masks(settings::Feature::AllocationSize);
        let can_span = on(self.features.core.sparse_binding) && self.queues.sparse.is_some();
        let spanned =
            self.properties.buffers.max_buffer_size.min(self.limits().sparse_address_space_size / 2);
        self.max_allocation_bytes().max(if is_wanted && can_span {
            spanned & !(BUFFER_OVERHEAD - 1)
        } else {
            0
        })
    }

    pub fn max_allocation_bytes(&self) -> u64 {
        let allocation =
            self.properties.allocation.max_memory_allocation_size.saturating_sub(BUFFER_OVERHEAD);
        match self.properties.buffers.max_buffer_size {
            0 => allocation,
            buffer => buffer.min(allocation),
        }
    }

    pub fn has_addresses(&self) -> bool {
        on(self.features.addresses.buffer_device_address)
    }

    /// None if memory cannot be mapped at a chosen address.
    pub(super) fn placed_map_alignment(&self) -> Option<u64> {
        let can_place =
            on(self.features.placed_maps.memory_map_placed) && self.offer.lists(ash::khr::map_memory2::NAME);
        can_place.then_some(self.properties.placed_maps.min_placed_memory_map_alignment)
    }

    /// Whether a shader must declare the format of an image that it uses so.
    pub fn needs_declared_format(&self, access: ImageAccess) -> bool {
        let core = &self.features.core;
        let writes = on(core.shader_storage_image_write_without_format);
        match access {
            ImageAccess::ReadOnly => false,
            ImageAccess::WriteOnly => !writes,
            ImageAccess::ReadWrite => !writes || !on(core.shader_storage_image_read_without_format),
        }
    }

    /// The major and minor numbers of its file under `/dev/dri`.
    pub fn render_node(&self) -> Option<(i64, i64)> {
        let drm = &self.properties.drm;
        on(drm.has_render).then_some((drm.render_major, drm.render_minor))
    }

    pub fn slows_without_cuda(&self) -> bool {
        self.properties.driver.driver_id == vk::DriverId::NVIDIA_PROPRIETARY
    }

    pub fn stalls_on_early_waits(&self) -> bool {
        quirks::stalls_on_early_waits(self.properties.driver.driver_id)
    }

    pub fn has_high_addresses(&self) -> bool {
        self.has_addresses() && self.quirks.has_high_addresses
    }

    pub fn has_pci_address(&self) -> bool {
        self.offer.lists(ext::pci_bus_info::NAME)
    }

    /// None where Vulkan does not tell.
    pub fn compute_units(&self) -> Option<u32> {
        let p = &self.properties;
        [p.nvidia_cores.shader_sm_count, p.amd_cores.active_compute_unit_count, p.arm_cores.shader_core_count]
            .into_iter()
            .find(|&count| count > 0)
    }

    pub fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        // SAFETY: `handle` belongs to `instance`.
        unsafe { self.instance.get_physical_device_format_properties(self.handle, format) }
    }

    pub fn sub_group_size(&self) -> u32 {
        let least = self.properties.sub_group_size.min_subgroup_size;
        let takes_least = quirks::narrows_sub_groups(self.properties.driver.driver_id) && least > 0;
        if takes_least { least } else { self.properties.sub_groups.subgroup_size }
    }

    /// The size that a kernel which can tell must ask for, on a device that would otherwise choose one for each.
    pub(super) fn pinned_sub_group_size(&self) -> Option<u32> {
        let control = &self.properties.sub_group_size;
        let can_pin = on(self.features.sub_group_size.subgroup_size_control)
            && control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        (can_pin && self.sub_group_size_varies()).then(|| self.sub_group_size())
    }

    pub(super) fn can_fill_sub_groups(&self) -> bool {
        on(self.features.sub_group_size.compute_full_subgroups)
    }

    fn sub_group_size_varies(&self) -> bool {
        self.properties.sub_group_size.min_subgroup_size != self.properties.sub_group_size.max_subgroup_size
    }

    pub fn max_group_size(&self) -> u32 {
        let most_sub_groups = self.properties.sub_group_size.max_compute_workgroup_subgroups;
        let pinned =
            self.pinned_sub_group_size().map_or(u32::MAX, |size| size.saturating_mul(most_sub_groups));
        self.limits().max_compute_work_group_invocations.min(pinned)
    }

    fn sub_groups(&self) -> Option<SubGroups> {
        use vk::SubgroupFeatureFlags as Ops;
        let properties = &self.properties.sub_groups;
        let has = |ops| properties.supported_operations.contains(ops);
        let usable = properties.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && has(Ops::BASIC | Ops::VOTE | Ops::ARITHMETIC | Ops::BALLOT)
            && (!self.sub_group_size_varies() || self.pinned_sub_group_size().is_some());
        usable.then(|| SubGroups {
            size: self.sub_group_size(),
            extended_types: on(self.features.sub_group_types.shader_subgroup_extended_types),
            shuffle: has(Ops::SHUFFLE),
            shuffle_relative: has(Ops::SHUFFLE_RELATIVE),
            clustered: has(Ops::CLUSTERED),
            progress_independently: quirks::schedules_sub_groups_fairly(self.properties.driver.driver_id),
            shuffles_in_turns: quirks::shuffles_in_turns(self.properties.driver.driver_id),
            narrowing: self.narrowing(),
        })
    }

    fn narrowing(&self) -> Option<Narrowing> {
        let control = &self.properties.sub_group_size;
        (self.pinned_sub_group_size()? > control.min_subgroup_size).then_some(Narrowing {
            least_size: control.min_subgroup_size,
            most_in_group: control.max_compute_workgroup_subgroups,
        })
    }

    pub fn keeps_float_denormals(&self) -> bool {
        let id = self.properties.driver.driver_id;
        (on(self.properties.floats.shader_denorm_preserve_float32)
            && quirks::preserves_denormals_everywhere(id))
            || quirks::keeps_float_denormals(quirks::driver(id), self.properties.core.driver_version)
    }

    pub fn keeps_double_denormals(&self) -> bool {
        let driver = quirks::driver(self.properties.driver.driver_id);
        on(self.properties.floats.shader_denorm_preserve_float64)
            || quirks::keeps_double_denormals(driver, self.properties.core.driver_version)
    }

    /// What compilers may use. The language is left for the caller to fill in.
    pub fn target(&self) -> Target {
        let (f, floats) = (&self.features, &self.properties.floats);
        let driver = quirks::driver(self.properties.driver.driver_id);
        let controls = |denorm, nearest, special| FloatControls {
            denorm_preserve: on(denorm),
            round_to_nearest_even: on(nearest),
            signed_zero_inf_nan_preserve: on(special),
        };
        let storage = |buffer, uniform, push| SmallStorage {
            storage_buffer: on(buffer),
            uniform_buffer: on(uniform),
            push_constant: on(push),
        };
        let doubles_suffice = self.keeps_double_denormals() || quirks::has_doubles_without_denormals(driver);
        let local = &f.local_layout;
        let (fuses_floats, fuses_doubles) = quirks::fuses(self.properties.driver.driver_id, &self.offer);
        let buffer_int64_atomics = on(f.core.shader_int64) && on(f.atomics64.shader_buffer_int64_atomics);
        Target {
            spirv_minor: match vk::api_version_minor(self.offer.api_version) {
                1 => 3,
                2 => 5,
                _ => 6,
            },
            addresses: self.has_addresses() && settings::get().binding == Binding::Addresses,
            address_bits: 64,
            int8: on(f.small_types.shader_int8),
            int16: on(f.core.shader_int16),
            int64: on(f.core.shader_int64),
            int64_atomics: buffer_int64_atomics && on(f.atomics64.shader_shared_int64_atomics),
            buffer_int64_atomics,
            memory_model: on(f.memory_model.vulkan_memory_model)
                && on(f.memory_model.vulkan_memory_model_device_scope),
            fuses_floats,
            fuses_doubles,
            float32_atomic_add: on(f.float_atomics.shader_buffer_float32_atomic_add)
                && on(f.float_atomics.shader_shared_float32_atomic_add)
                && on(f.float_atomics.shader_buffer_float32_atomics)
                && on(f.float_atomics.shader_shared_float32_atomics),
            float64_atomic_add: on(f.float_atomics.shader_buffer_float64_atomic_add)
                && on(f.float_atomics.shader_shared_float64_atomic_add)
                && on(f.float_atomics.shader_buffer_float64_atomics)
                && on(f.float_atomics.shader_shared_float64_atomics),
            float16: on(f.small_types.shader_float16).then(|| {
                controls(
                    floats.shader_denorm_preserve_float16,
                    floats.shader_rounding_mode_rte_float16,
                    floats.shader_signed_zero_inf_nan_preserve_float16,
                )
            }),
            float32: controls(
                floats.shader_denorm_preserve_float32,
                floats.shader_rounding_mode_rte_float32,
                floats.shader_signed_zero_inf_nan_preserve_float32,
            ),
            float64: (on(f.core.shader_float64) && on(f.core.shader_int64) && doubles_suffice).then(|| {
                controls(
                    floats.shader_denorm_preserve_float64,
                    floats.shader_rounding_mode_rte_float64,
                    floats.shader_signed_zero_inf_nan_preserve_float64,
                )
            }),
            storage8: storage(
                f.storage8.storage_buffer8_bit_access,
                f.storage8.uniform_and_storage_buffer8_bit_access,
                f.storage8.storage_push_constant8,
            ),
            storage16: storage(
                f.storage16.storage_buffer16_bit_access,
                f.storage16.uniform_and_storage_buffer16_bit_access,
                f.storage16.storage_push_constant16,
            ),
            variable_pointers_storage_buffer: on(f.variable_pointers.variable_pointers_storage_buffer),
            variable_pointers: on(f.variable_pointers.variable_pointers),
            scalar_block_layout: on(f.scalar_layout.scalar_block_layout),
            std430_uniform_layout: on(f.std430_uniforms.uniform_buffer_standard_layout),
            explicit_local_layout: on(local.workgroup_memory_explicit_layout_scalar_block_layout)
                && on(local.workgroup_memory_explicit_layout8_bit_access)
                && on(local.workgroup_memory_explicit_layout16_bit_access),
            integer_dot_product: on(f.dot_product.shader_integer_dot_product),
            maximal_reconvergence: on(f.reconvergence.shader_maximal_reconvergence),
            image_read_without_format: on(f.core.shader_storage_image_read_without_format),
            sub_groups: self.sub_groups(),
            sub_group_clock: on(f.clock.shader_subgroup_clock),
            device_clock: on(f.clock.shader_device_clock),
            max_push_constant_bytes: self.limits().max_push_constants_size.min(256),
            max_uniform_bytes: self.limits().max_uniform_buffer_range.min(64 << 10),
            max_storage_buffers: self.limits().max_per_stage_descriptor_storage_buffers,
            driver,
            quirks: self.quirks,
            language: Language::default(),
        }
    }
}
