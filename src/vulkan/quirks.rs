//! What is known of particular Vulkan drivers beyond their own answers.

use ash::vk;
use kernel_interface::Driver;

pub(super) fn driver(id: vk::DriverId) -> Driver {
    match id {
        vk::DriverId::MESA_LLVMPIPE => Driver::Lavapipe,
        vk::DriverId::NVIDIA_PROPRIETARY => Driver::Nvidia,
        _ => Driver::Other,
    }
}

/// `cl_khr_fp64` needs denormals. These drivers keep them without offering the execution mode, which the
/// loader tests prove on whichever device they run.
pub(super) fn keeps_double_denormals(driver: Driver) -> bool {
    matches!(driver, Driver::Lavapipe | Driver::Nvidia)
}
