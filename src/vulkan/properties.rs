//! A physical device's properties, with the limits that `VULCL_MASK` lowers.

use ash::{amd, arm, ext, khr, nv, vk};
use settings::Feature;

use super::features::Offer;

macro_rules! property_sets {
    ($offer:ident; $($field:ident: $type:ident if $offered:expr;)*) => {
        /// A set that the device lacks stays all zero.
        #[derive(Default)]
        pub struct Properties {
            pub core: vk::PhysicalDeviceProperties,
            $(pub $field: vk::$type<'static>,)*
        }

        impl Properties {
            fn chain(&mut self, $offer: &Offer) -> vk::PhysicalDeviceProperties2<'_> {
                let mut chain = vk::PhysicalDeviceProperties2::default();
                $(if $offered {
                    chain = chain.push_next(&mut self.$field);
                })*
                chain
            }
        }
    };
}

property_sets! {
    offer;
    ids: PhysicalDeviceIDProperties if true;
    sub_groups: PhysicalDeviceSubgroupProperties if true;
    allocation: PhysicalDeviceMaintenance3Properties if true;
    driver: PhysicalDeviceDriverProperties if offer.has(khr::driver_properties::NAME, vk::API_VERSION_1_2);
    floats: PhysicalDeviceFloatControlsProperties if offer.has(khr::shader_float_controls::NAME, vk::API_VERSION_1_2);
    buffers: PhysicalDeviceMaintenance4Properties if offer.has(khr::maintenance4::NAME, vk::API_VERSION_1_3);
    sub_group_size: PhysicalDeviceSubgroupSizeControlProperties
        if offer.has(ext::subgroup_size_control::NAME, vk::API_VERSION_1_3);
    dot_product: PhysicalDeviceShaderIntegerDotProductProperties
        if offer.has(khr::shader_integer_dot_product::NAME, vk::API_VERSION_1_3);
    push_descriptors: PhysicalDevicePushDescriptorPropertiesKHR if offer.lists(khr::push_descriptor::NAME);
    placed_maps: PhysicalDeviceMapMemoryPlacedPropertiesEXT if offer.lists(ext::map_memory_placed::NAME);
    host_imports: PhysicalDeviceExternalMemoryHostPropertiesEXT if offer.lists(ext::external_memory_host::NAME);
    pci: PhysicalDevicePCIBusInfoPropertiesEXT if offer.lists(ext::pci_bus_info::NAME);
    drm: PhysicalDeviceDrmPropertiesEXT if offer.lists(ext::physical_device_drm::NAME);
    nvidia_cores: PhysicalDeviceShaderSMBuiltinsPropertiesNV if offer.lists(nv::shader_sm_builtins::NAME);
    amd_cores: PhysicalDeviceShaderCoreProperties2AMD if offer.lists(amd::shader_core_properties2::NAME);
    amd_layout: PhysicalDeviceShaderCorePropertiesAMD if offer.lists(amd::shader_core_properties::NAME);
    arm_cores: PhysicalDeviceShaderCoreBuiltinsPropertiesARM if offer.lists(arm::shader_core_builtins::NAME);
}

impl Properties {
    pub(super) fn read(instance: &ash::Instance, device: vk::PhysicalDevice, offer: &Offer) -> Self {
        let mut properties = Self::default();
        let mut chain = properties.chain(offer);
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { instance.get_physical_device_properties2(device, &mut chain) };
        properties.core = chain.properties;
        for &masked in &settings::get().mask {
            properties.lower(masked);
        }
        properties
    }

    fn lower(&mut self, feature: Feature) {
        let limits = &mut self.core.limits;
        match feature {
            Feature::SubGroups => self.sub_groups.supported_stages = vk::ShaderStageFlags::empty(),
            Feature::PushDescriptors => self.push_descriptors.max_push_descriptors = 0,
            // These two are the least that Vulkan allows.
            Feature::PushConstants => limits.max_push_constants_size = 128,
            Feature::LocalMemory => limits.max_compute_shared_memory_size = 16 << 10,
            Feature::StorageBuffers => limits.max_per_stage_descriptor_storage_buffers = 8,
            Feature::GroupCount => limits.max_compute_work_group_count = [255; 3],
            Feature::AllocationSize => self.allocation.max_memory_allocation_size = 128 << 20,
            Feature::Vendor(id) => self.core.vendor_id = id,
            _ => {}
        }
    }
}
