//! Loads Vulkan and lists the devices that can carry OpenCL.

use ash::vk;

use super::{Adapter, Checked, quirks};
use crate::error::Result;

/// The newest version whose rules this driver was written against.
pub(super) const NEWEST_API: u32 = vk::API_VERSION_1_3;

/// Real GPUs first. Without Vulkan the list is empty.
pub fn adapters() -> Vec<Adapter> {
    let mut adapters =
        list().inspect_err(|error| log::warn!("no devices: {}", error.cause())).unwrap_or_default();
    adapters.sort_by_key(|adapter| match adapter.kind {
        vk::PhysicalDeviceType::DISCRETE_GPU => 0,
        vk::PhysicalDeviceType::INTEGRATED_GPU => 1,
        vk::PhysicalDeviceType::CPU => 3,
        _ => 2,
    });
    adapters.iter().for_each(|adapter| quirks::guard_forked_children(adapter.properties.driver.driver_id));
    adapters
}

fn has_portability_enumeration(entry: &ash::Entry) -> Result<bool> {
    // SAFETY: the call takes no handle.
    let offered = unsafe { entry.enumerate_instance_extension_properties(None) }
        .checked("vkEnumerateInstanceExtensionProperties")?;
    Ok(offered.iter().any(|one| one.extension_name_as_c_str() == Ok(ash::khr::portability_enumeration::NAME)))
}

fn list() -> Result<Vec<Adapter>> {
    // SAFETY: the system's Vulkan loader is trusted, and is kept so that its functions stay valid.
    let entry = unsafe { ash::Entry::load() }
        .map_err(|cause| error!(CL_DEVICE_NOT_FOUND, "the Vulkan loader cannot be opened: {cause}"))?;
    static LOADER: std::sync::OnceLock<ash::Entry> = std::sync::OnceLock::new();
    let entry = LOADER.get_or_init(|| entry);
    let application = vk::ApplicationInfo::default().engine_name(c"vulcl").api_version(NEWEST_API);
    let mut create = vk::InstanceCreateInfo::default().application_info(&application);
    // The loader hides drivers such as MoltenVK from a program that does not ask for them.
    let portability = [ash::khr::portability_enumeration::NAME.as_ptr()];
    if has_portability_enumeration(entry)? {
        create = create
            .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR)
            .enabled_extension_names(&portability);
    }
    // SAFETY: `create` is complete, and the instance is never destroyed.
    let (instance, handles) = unsafe {
        let instance =
            &*Box::leak(Box::new(entry.create_instance(&create, None).checked("vkCreateInstance")?));
        (instance, instance.enumerate_physical_devices().checked("vkEnumeratePhysicalDevices")?)
    };
    let usable =
        |handle| Adapter::new(instance, handle).inspect_err(|error| log::warn!("{}", error.cause())).ok();
    Ok(handles.into_iter().filter_map(usable).collect())
}
