//! What is known of particular Vulkan drivers beyond their own answers.

use std::time::Duration;

use ash::vk::{self, DriverId as Id};
use kernel_interface::{Driver, Quirks};

use super::features::Offer;
use super::properties::Properties;

/// Older lavapipe ends any loop after 65,535 turns, and says nothing.
const OLDEST_LAVAPIPE: u32 = 25;

pub(super) fn driver(id: Id) -> Driver {
    match id {
        Id::MESA_LLVMPIPE => Driver::Lavapipe,
        Id::NVIDIA_PROPRIETARY => Driver::Nvidia,
        _ => Driver::Other,
    }
}

/// The major version, for any of Mesa's drivers. Old lavapipe gives it only in words.
fn mesa_version(properties: &Properties) -> Option<u32> {
    let release = properties.driver.driver_info_as_c_str().ok()?.to_str().ok()?;
    release.strip_prefix("Mesa ")?.split('.').next()?.parse().ok()
}

fn nvidia_version(properties: &Properties) -> u32 {
    properties.core.driver_version >> 22
}

pub(super) fn of_compiler(properties: &Properties, filters_floats: bool) -> Quirks {
    let driver = driver(properties.driver.driver_id);
    let (nvidia, lavapipe) = (driver == Driver::Nvidia, driver == Driver::Lavapipe);
    let id = properties.driver.driver_id;
    let quirks = Quirks {
        merges_wide_divisions: nvidia,
        miscompiles_short_integers: nvidia,
        miscompiles_variable_pointers: nvidia,
        miscompiles_longs: nvidia,
        skips_half_rounding: nvidia,
        miscompiles_bit_products: nvidia,
        merges_nested_loops: nvidia,
        starves_lock_holders: nvidia,
        crashes_on_repeated_loads: nvidia,
        starts_groups_slowly: nvidia,
        keeps_calls: nvidia && nvidia_version(properties) >= 560,
        confuses_signed_zeros: lavapipe || mesa_version(properties).is_some(),
        widens_sub_group_barriers: lavapipe,
        limits_nesting: lavapipe,
        loses_loop_invariants: lavapipe,
        misrounds_doubles: lavapipe,
        misrounds_unsigned_words: id == Id::GOOGLE_SWIFTSHADER,
        spins_on_twin_branches: id == Id::MESA_V3DV,
        cannot_filter_floats: !filters_floats,
        divides_by_reciprocal: !lavapipe,
        misrounds_double_quotients: !lavapipe && !nvidia,
        has_high_addresses: matches!(
            id,
            Id::MESA_RADV | Id::AMD_OPEN_SOURCE | Id::AMD_PROPRIETARY | Id::INTEL_OPEN_SOURCE_MESA
        ),
    };
    let mut quirks = quirks.with(|name| settings::get().assumes_quirk(name));
    quirks.starts_groups_slowly &= properties.core.limits.max_compute_work_group_invocations >= 1024;
    quirks
}

/// Whether `Fma` of floats, and of doubles, is one instruction that rounds once. Mesa splits it for the Raspberry Pi and
/// for AMD's floats before RDNA 2, and Adreno's instruction rounds twice.
pub(super) fn fuses(id: Id, offer: &Offer) -> (bool, bool) {
    match id {
        Id::NVIDIA_PROPRIETARY | Id::MESA_NVK | Id::INTEL_OPEN_SOURCE_MESA | Id::MESA_PANVK => (true, true),
        // RADV offers this extension on the very chips whose floats it fuses.
        Id::MESA_RADV => (offer.lists(ash::khr::fragment_shading_rate::NAME), true),
        _ => (false, false),
    }
}

/// Vulkan does not promise that a sub-group which spins lets the others of its group run. These chips keep all of a
/// group resident and take turns, which AMD's and Intel's own OpenCL promise too.
pub(super) fn schedules_sub_groups_fairly(id: Id) -> bool {
    matches!(id, Id::MESA_RADV | Id::AMD_OPEN_SOURCE | Id::AMD_PROPRIETARY | Id::INTEL_OPEN_SOURCE_MESA)
}

/// Turnip may run a shader in waves half as wide as the size that it was asked for, unless that is its least.
pub(super) fn narrows_sub_groups(id: Id) -> bool {
    id == Id::MESA_TURNIP
}

/// Adreno's instruction takes one distance for all lanes, so Turnip loops over the distances.
pub(super) fn shuffles_in_turns(id: Id) -> bool {
    id == Id::MESA_TURNIP
}

/// `DenormPreserve` does not cover divisions, roots and logarithms. RADV scales their operands, and so keeps denormals there too.
pub(super) fn preserves_denormals_everywhere(id: Id) -> bool {
    id == Id::MESA_RADV
}

/// Independent launches take 1.7 times as long on NVIDIA's compute-only family, and its chips preempt a long kernel.
/// Each queue adds 10 to 35 ms to opening the device.
pub(super) fn starts_on_graphics(id: Id) -> bool {
    id == Id::NVIDIA_PROPRIETARY
}

/// If NVIDIA's OpenGL waits for a semaphore that Vulkan has yet to signal, the GPU stands still for milliseconds.
pub(super) fn stalls_on_early_waits(id: Id) -> bool {
    id == Id::NVIDIA_PROPRIETARY
}

/// On NVIDIA 580's graphics queue, `vkCmdCopyImage` gets several layers of an image with mipmaps wrong. After the driver
/// has had to stop another process's kernel, it has also hung, or copied one layer, for other images.
pub(super) fn miscopies_images(id: Id) -> bool {
    id == Id::NVIDIA_PROPRIETARY
}

/// Once NVIDIA 580 has refused to import the host's memory as the device's, every allocation of the device's memory in
/// the process fails. A refusal for the type that is both the device's and mappable does no harm.
pub(super) fn gives_up_refused_memory_types(id: Id) -> bool {
    id == Id::NVIDIA_PROPRIETARY
}

/// Linux's amdgpu waits for 2 s, and its panfrost, v3d and msm for half a second.
pub(super) fn watchdog(properties: &Properties) -> Option<Duration> {
    let usual = match properties.driver.driver_id {
        _ if properties.core.device_type == vk::PhysicalDeviceType::CPU => 0,
        Id::NVIDIA_PROPRIETARY => 0,
        Id::MESA_RADV | Id::AMD_OPEN_SOURCE | Id::AMD_PROPRIETARY | Id::MESA_NVK => 2000,
        _ => 500,
    };
    Some(Duration::from_millis(settings::get().watchdog_ms.unwrap_or(usual))).filter(|limit| !limit.is_zero())
}

/// Why the driver is not to be used at all, with the remedy.
pub(super) fn fatal_fault(properties: &Properties) -> Option<String> {
    let is_lavapipe = driver(properties.driver.driver_id) == Driver::Lavapipe;
    let version = mesa_version(properties).filter(|&version| is_lavapipe && version < OLDEST_LAVAPIPE)?;
    Some(format!(
        "the lavapipe of Mesa {version} ends long loops early, and so gives wrong results; install Mesa \
         {OLDEST_LAVAPIPE} or later (Debian 12: mesa-vulkan-drivers from backports)"
    ))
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
pub(super) fn guard_forked_children(id: Id) {
    if driver(id) == Driver::Nvidia {
        #[cfg(target_env = "gnu")]
        crate::process::cut_short_exits_of_forked_children();
    }
}
