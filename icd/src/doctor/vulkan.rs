//! What Vulkan offers, seen without the driver, which hides the devices that it cannot use.

use std::mem::ManuallyDrop;

use ash::khr::portability_enumeration;
use ash::{Entry, Instance, vk};

use super::Report;

const TOPIC: &str = "Vulkan";
const GET_A_DRIVER: &str = "install your GPU's Vulkan driver (Debian: mesa-vulkan-drivers, which also has \
                            lavapipe for the CPU), and check VK_DRIVER_FILES if it is set";
/// Older lavapipe ends long loops early, and says nothing.
const OLDEST_LAVAPIPE: u32 = 25;

pub(super) fn check(report: &mut Report) {
    // SAFETY: the Vulkan loader's initialisers ask nothing of us, and it is never unloaded.
    let entry = match unsafe { Entry::load() } {
        Ok(entry) => ManuallyDrop::new(entry),
        Err(error) => return report.fault(TOPIC, error, "install the Vulkan loader (Debian: libvulkan1)"),
    };
    let instance = match start(&entry) {
        Ok(instance) => instance,
        Err(error) => return report.fault(TOPIC, format_args!("no driver starts ({error:?})"), GET_A_DRIVER),
    };
    // SAFETY: the instance is alive.
    let devices = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
    if devices.into_iter().filter(|&device| check_device(report, &instance, device)).count() == 0 {
        report.fault(TOPIC, "no device can carry OpenCL", GET_A_DRIVER);
    }
    // SAFETY: nothing was made from the instance.
    unsafe { instance.destroy_instance(None) };
}

/// Asks for portability drivers too, as the driver does.
fn start(entry: &Entry) -> Result<Instance, vk::Result> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    let names = [portability_enumeration::NAME.as_ptr()];
    // SAFETY: the call takes no handle.
    let offered = unsafe { entry.enumerate_instance_extension_properties(None) }?;
    if offered.iter().any(|one| one.extension_name_as_c_str() == Ok(portability_enumeration::NAME)) {
        info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR).enabled_extension_names(&names);
    }
    // SAFETY: the create info is complete, and outlives the call.
    unsafe { entry.create_instance(&info, None) }
}

/// Whether the device can be used.
fn check_device(report: &Report, instance: &Instance, device: vk::PhysicalDevice) -> bool {
    // SAFETY: the device is this instance's.
    let (properties, queues) = unsafe {
        (
            instance.get_physical_device_properties(device),
            instance.get_physical_device_queue_family_properties(device),
        )
    };
    let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy();
    let lacks = |what| {
        report.warn(TOPIC, format_args!("{name} is left out: it lacks {what}"), "update its driver");
        false
    };
    if properties.api_version < vk::API_VERSION_1_1 {
        return lacks("Vulkan 1.1");
    }
    if !queues.iter().any(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE)) {
        return lacks("a compute queue");
    }
    let mut timeline = vk::PhysicalDeviceTimelineSemaphoreFeatures::default();
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    // SAFETY: the device has Vulkan 1.1, and a driver skips the structures that it does not know.
    unsafe {
        instance.get_physical_device_features2(
            device,
            &mut vk::PhysicalDeviceFeatures2::default().push_next(&mut timeline),
        );
        instance.get_physical_device_properties2(
            device,
            &mut vk::PhysicalDeviceProperties2::default().push_next(&mut driver),
        );
    }
    if timeline.timeline_semaphore == vk::FALSE {
        return lacks("timeline semaphores");
    }

    let release = driver.driver_info_as_c_str().unwrap_or_default().to_string_lossy();
    let mesa: Option<u32> =
        release.strip_prefix("Mesa ").and_then(|rest| rest.split('.').next()?.parse().ok());
    if driver.driver_id == vk::DriverId::MESA_LLVMPIPE && mesa.is_some_and(|major| major < OLDEST_LAVAPIPE) {
        report.warn(
            TOPIC,
            format_args!(
                "{name} is left out: in {release} it ends long loops early, and so gives wrong results"
            ),
            format_args!(
                "install Mesa {OLDEST_LAVAPIPE} or later (Debian 12: mesa-vulkan-drivers from backports)"
            ),
        );
        return false;
    }
    let (major, minor) =
        (vk::api_version_major(properties.api_version), vk::api_version_minor(properties.api_version));
    report.fine(TOPIC, format_args!("{name}, Vulkan {major}.{minor}, driver {release}"));
    true
}
