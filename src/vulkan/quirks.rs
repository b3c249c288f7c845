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

/// The same for floats, which the accuracy tests of the maths library prove. Mesa 25.0's lavapipe keeps them;
/// that of 26.2 has the processor flush them.
pub(super) fn keeps_float_denormals(driver: Driver, version: u32) -> bool {
    driver == Driver::Lavapipe && version < vk::make_api_version(0, 25, 1, 0)
}
