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
pub(super) fn keeps_double_denormals(driver: Driver, version: u32) -> bool {
    driver == Driver::Nvidia || keeps_float_denormals(driver, version)
}

/// lavapipe's doubles are the processor's own, and right in all else. So a version that flushes their denormals
/// still gets `cl_khr_fp64`, without `CL_FP_DENORM`.
pub(super) fn has_doubles_without_denormals(driver: Driver) -> bool {
    driver == Driver::Lavapipe
}

/// The accuracy tests of the maths library prove this. Mesa 25.0's lavapipe keeps float denormals; that of 26.2
/// has the processor flush them.
pub(super) fn keeps_float_denormals(driver: Driver, version: u32) -> bool {
    driver == Driver::Lavapipe && version < vk::make_api_version(0, 25, 1, 0)
}

/// NVIDIA 580's exit handler crashes in a forked child, in a program that uses nothing but Vulkan too. Call this
/// after each step that may have registered it.
pub(super) fn guard_forked_children(id: vk::DriverId) {
    if driver(id) == Driver::Nvidia {
        #[cfg(target_env = "gnu")]
        crate::process::cut_short_exits_of_forked_children();
    }
}
