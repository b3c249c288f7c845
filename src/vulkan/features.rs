//! The optional Vulkan features that vulcl uses: read from the device, cut by `VULCL_MASK`, then enabled.

use std::ffi::CStr;

use ash::{ext, khr, vk};
use settings::Feature;

use super::Checked;
use crate::error::Result;

const NEVER_CORE: u32 = u32::MAX;

/// What a physical device offers, in its core version or as an extension.
pub(super) struct Offer {
    pub api_version: u32,
    extensions: Vec<vk::ExtensionProperties>,
}

impl Offer {
    pub fn read(instance: &ash::Instance, device: vk::PhysicalDevice, api_version: u32) -> Result<Self> {
        // SAFETY: `device` belongs to `instance`.
        let extensions = unsafe { instance.enumerate_device_extension_properties(device) }
            .checked("vkEnumerateDeviceExtensionProperties")?;
        Ok(Self { api_version, extensions })
    }

    pub fn lists(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|listed| listed.extension_name_as_c_str() == Ok(extension))
    }

    pub fn has(&self, extension: &CStr, core_since: u32) -> bool {
        self.api_version >= core_since || self.lists(extension)
    }
}

macro_rules! feature_sets {
    ($($field:ident: $type:ident, $extension:expr, $core_since:expr;)*) => {
        /// A set that the device lacks stays all false.
        #[derive(Clone, Copy, Default)]
        pub(super) struct Features {
            pub core: vk::PhysicalDeviceFeatures,
            $(pub $field: vk::$type<'static>,)*
        }

        impl Features {
            pub fn chain(&mut self, offer: &Offer) -> vk::PhysicalDeviceFeatures2<'_> {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                $(if offer.has($extension, $core_since) {
                    self.$field.p_next = std::ptr::null_mut();
                    chain = chain.push_next(&mut self.$field);
                })*
                chain
            }
        }

        const FEATURE_EXTENSIONS: &[(&CStr, u32)] = &[$(($extension, $core_since),)*];
    };
}

feature_sets! {
    storage16: PhysicalDevice16BitStorageFeatures, khr::_16bit_storage::NAME, vk::API_VERSION_1_1;
    variable_pointers: PhysicalDeviceVariablePointersFeatures, khr::variable_pointers::NAME, vk::API_VERSION_1_1;
    timeline: PhysicalDeviceTimelineSemaphoreFeatures, khr::timeline_semaphore::NAME, vk::API_VERSION_1_2;
    addresses: PhysicalDeviceBufferDeviceAddressFeatures, khr::buffer_device_address::NAME, vk::API_VERSION_1_2;
    small_types: PhysicalDeviceShaderFloat16Int8Features, khr::shader_float16_int8::NAME, vk::API_VERSION_1_2;
    storage8: PhysicalDevice8BitStorageFeatures, khr::_8bit_storage::NAME, vk::API_VERSION_1_2;
    scalar_layout: PhysicalDeviceScalarBlockLayoutFeatures, ext::scalar_block_layout::NAME, vk::API_VERSION_1_2;
    std430_uniforms: PhysicalDeviceUniformBufferStandardLayoutFeatures,
        khr::uniform_buffer_standard_layout::NAME, vk::API_VERSION_1_2;
    atomics64: PhysicalDeviceShaderAtomicInt64Features, khr::shader_atomic_int64::NAME, vk::API_VERSION_1_2;
    sub_group_types: PhysicalDeviceShaderSubgroupExtendedTypesFeatures,
        khr::shader_subgroup_extended_types::NAME, vk::API_VERSION_1_2;
    memory_model: PhysicalDeviceVulkanMemoryModelFeatures, khr::vulkan_memory_model::NAME, vk::API_VERSION_1_2;
    sub_group_size: PhysicalDeviceSubgroupSizeControlFeatures, ext::subgroup_size_control::NAME, vk::API_VERSION_1_3;
    dot_product: PhysicalDeviceShaderIntegerDotProductFeatures,
        khr::shader_integer_dot_product::NAME, vk::API_VERSION_1_3;
    maintenance4: PhysicalDeviceMaintenance4Features, khr::maintenance4::NAME, vk::API_VERSION_1_3;
    float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT, ext::shader_atomic_float::NAME, NEVER_CORE;
    clock: PhysicalDeviceShaderClockFeaturesKHR, khr::shader_clock::NAME, NEVER_CORE;
    placed_maps: PhysicalDeviceMapMemoryPlacedFeaturesEXT, ext::map_memory_placed::NAME, NEVER_CORE;
    local_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR,
        khr::workgroup_memory_explicit_layout::NAME, NEVER_CORE;
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR,
        khr::shader_maximal_reconvergence::NAME, NEVER_CORE;
}

const PLAIN_EXTENSIONS: &[(&CStr, u32)] = &[
    (khr::shader_float_controls::NAME, vk::API_VERSION_1_2),
    (khr::spirv_1_4::NAME, vk::API_VERSION_1_2),
    (khr::push_descriptor::NAME, NEVER_CORE),
    // A driver that lists it, as MoltenVK does, requires it.
    (khr::portability_subset::NAME, NEVER_CORE),
    (khr::map_memory2::NAME, NEVER_CORE),
    (ext::external_memory_host::NAME, NEVER_CORE),
    (khr::external_memory_fd::NAME, NEVER_CORE),
    (ext::external_memory_dma_buf::NAME, NEVER_CORE),
    (khr::image_format_list::NAME, vk::API_VERSION_1_2),
    (ext::image_drm_format_modifier::NAME, NEVER_CORE),
    (khr::external_semaphore_fd::NAME, NEVER_CORE),
];

pub(super) fn extensions_to_enable(offer: &Offer) -> Vec<&'static CStr> {
    let known = FEATURE_EXTENSIONS.iter().chain(PLAIN_EXTENSIONS);
    known
        .filter(|(name, core_since)| offer.api_version < *core_since && offer.lists(name))
        .map(|e| e.0)
        .collect()
}

impl Features {
    pub fn read(instance: &ash::Instance, device: vk::PhysicalDevice, offer: &Offer) -> Self {
        let mut features = Self::default();
        let mut chain = features.chain(offer);
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { instance.get_physical_device_features2(device, &mut chain) };
        let core = chain.features;
        // The others, robust buffer access above all, cost speed or serve graphics.
        features.core = vk::PhysicalDeviceFeatures {
            sparse_binding: core.sparse_binding,
            shader_int16: core.shader_int16,
            shader_int64: core.shader_int64,
            shader_float64: core.shader_float64,
            shader_storage_image_extended_formats: core.shader_storage_image_extended_formats,
            shader_storage_image_read_without_format: core.shader_storage_image_read_without_format,
            shader_storage_image_write_without_format: core.shader_storage_image_write_without_format,
            ..Default::default()
        };
        features.addresses.buffer_device_address_capture_replay = vk::FALSE;
        features.addresses.buffer_device_address_multi_device = vk::FALSE;
        for &masked in &settings::get().mask {
            features.hide(masked);
        }
        features
    }

    /// A hidden feature is not enabled either, so the validation layer catches any use of it.
    fn hide(&mut self, feature: Feature) {
        match feature {
            Feature::Addresses => self.addresses = Default::default(),
            Feature::Int8 => (self.small_types.shader_int8, self.storage8) = Default::default(),
            Feature::Int16 => (self.core.shader_int16, self.storage16) = Default::default(),
            Feature::Int64 => (self.core.shader_int64, self.atomics64) = Default::default(),
            Feature::ShortArithmetic => {
                (self.small_types.shader_int8, self.core.shader_int16) = Default::default()
            }
            Feature::ShortStorage => (self.storage8, self.storage16) = Default::default(),
            Feature::Fp16 => self.small_types.shader_float16 = vk::FALSE,
            Feature::Fp64 => self.core.shader_float64 = vk::FALSE,
            Feature::MemoryModel => self.memory_model = Default::default(),
            Feature::LocalInt64Atomics => self.atomics64.shader_shared_int64_atomics = vk::FALSE,
            Feature::FormatlessImages => {
                self.core.shader_storage_image_read_without_format = vk::FALSE;
                self.core.shader_storage_image_write_without_format = vk::FALSE;
            }
            Feature::Images
            | Feature::CoherentCache
            | Feature::GlMemory
            | Feature::SubGroups
            | Feature::PushDescriptors
            | Feature::PushConstants
            | Feature::LocalMemory
            | Feature::StorageBuffers
            | Feature::GroupCount
            | Feature::AllocationSize
            | Feature::Vendor(_)
            | Feature::Quirk(_) => {}
        }
    }
}
