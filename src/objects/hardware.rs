//! What programs rank devices and size launches by, and core Vulkan does not tell: compute units, clock and cache.
//! Each comes from a vendor's extension or from the system's files, and else from an estimate for the vendor.

use std::path::{Path, PathBuf};

use super::vendor::{AMD, APPLE, ARM, BROADCOM, INTEL, NVIDIA, QUALCOMM};
use crate::vulkan::{Adapter, PhysicalDeviceType};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hardware {
    pub compute_units: u32,
    pub megahertz: u32,
    pub cache_bytes: u64,
}

impl Hardware {
    pub fn of(adapter: &Adapter) -> Self {
        let properties = &adapter.properties;
        let estimate = Self::estimate(properties.core.vendor_id, adapter.kind, &adapter.name);
        let system = Path::new("/");
        let (compute_units, megahertz, cache_bytes) = if adapter.is_cpu() {
            (Some(crate::process::cores() as u32), cpu_megahertz(system), cpu_cache_bytes(system))
        } else {
            let node = adapter
                .render_node()
                .map(|(major, minor)| system.join(format!("sys/dev/char/{major}:{minor}/device")));
            let on_board = || board_megahertz(system).filter(|_| !adapter.has_pci_address());
            (adapter.compute_units(), node.as_deref().and_then(card_megahertz).or_else(on_board), None)
        };
        Self {
            compute_units: compute_units.unwrap_or(estimate.compute_units),
            megahertz: megahertz.unwrap_or(estimate.megahertz),
            cache_bytes: cache_bytes.unwrap_or(estimate.cache_bytes),
        }
    }

    /// A common part of the family, in the units that the vendor's own OpenCL counts.
    fn estimate(vendor: u32, kind: PhysicalDeviceType, name: &str) -> Self {
        let is_discrete = kind == PhysicalDeviceType::DISCRETE_GPU;
        let mali_cores = name.rsplit_once(" MC").and_then(|(_, count)| count.parse().ok());
        let (compute_units, megahertz, cache_kib) = match vendor {
            _ if kind == PhysicalDeviceType::CPU => (1, 2000, 1024),
            AMD | NVIDIA if is_discrete => (32, 1700, 4096),
            AMD => (8, 1600, 1024),
            INTEL if is_discrete => (256, 2000, 8192),
            INTEL if name.contains("Xe") || name.contains("Arc") => (96, 1300, 2048),
            INTEL => (24, 1100, 512),
            APPLE => (8, 1300, 768),
            ARM => (mali_cores.unwrap_or(4), 800, 512),
            QUALCOMM if name.contains("(TM) 6") => (2, 650, 128),
            QUALCOMM => (6, 750, 512),
            BROADCOM if name.contains("V3D 4") => (2, 500, 128),
            BROADCOM => (3, 960, 256),
            _ => (4, 800, 256),
        };
        Self { compute_units, megahertz, cache_bytes: cache_kib << 10 }
    }
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The greatest whole number in a file.
fn greatest_in(file: PathBuf) -> Option<u64> {
    let text = std::fs::read_to_string(file).ok()?;
    text.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).max()
}

fn positive(megahertz: Option<u64>) -> Option<u32> {
    megahertz?.try_into().ok().filter(|&megahertz| megahertz > 0)
}

/// The files of amdgpu, xe and i915.
fn card_megahertz(device: &Path) -> Option<u32> {
    let of_i915 = entries(device.join("drm")).map(|card| card.join("gt_RP0_freq_mhz"));
    let mut files =
        [device.join("pp_dpm_sclk"), device.join("tile0/gt0/freq0/rp0_freq")].into_iter().chain(of_i915);
    positive(files.find_map(greatest_in))
}

/// A board has one GPU, whose render node may belong to its display controller.
fn board_megahertz(system: &Path) -> Option<u32> {
    let is_gpu = |folder: &PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        ["gpu", "mali", "kgsl-3d"].iter().any(|word| name.contains(word))
    };
    let mut gpus = entries(system.join("sys/class/devfreq")).filter(is_gpu);
    positive(
        gpus.find_map(|gpu| greatest_in(gpu.join("available_frequencies"))).map(|hertz| hertz / 1_000_000),
    )
}

/// A virtual machine has no limits to show, only the present rate.
fn cpu_megahertz(system: &Path) -> Option<u32> {
    let limit = greatest_in(system.join("sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"));
    let present = || {
        let text = std::fs::read_to_string(system.join("proc/cpuinfo")).ok()?;
        let line = text.lines().find(|line| line.starts_with("cpu MHz"))?;
        line.split([':', '.']).nth(1)?.trim().parse().ok()
    };
    positive(limit.map(|kilohertz| kilohertz / 1000).or_else(present))
}

fn cpu_cache_bytes(system: &Path) -> Option<u64> {
    let levels = entries(system.join("sys/devices/system/cpu/cpu0/cache"));
    levels.filter_map(|level| greatest_in(level.join("size"))).max().map(|kib| kib << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn system_with(file: &str, text: &str) -> tempfile::TempDir {
        let system = tempfile::tempdir().unwrap();
        let path = system.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        system
    }

    #[test]
    fn each_kernel_drivers_clock_is_read() {
        let card = |file, text| card_megahertz(system_with(file, text).path());
        assert_eq!(card("pp_dpm_sclk", "0: 500Mhz *\n1: 2575Mhz\n"), Some(2575));
        assert_eq!(card("drm/card1/gt_RP0_freq_mhz", "1350\n"), Some(1350));
        assert_eq!(card("tile0/gt0/freq0/rp0_freq", "2850\n"), Some(2850));
        assert_eq!(card("pp_dpm_sclk", "0: 0Mhz\n"), None);
        let board = |file| board_megahertz(system_with(file, "300000000 1000000000 700000000\n").path());
        assert_eq!(board("sys/class/devfreq/fb000000.gpu/available_frequencies"), Some(1000));
        assert_eq!(board("sys/class/devfreq/dmc/available_frequencies"), None);
    }

    #[test]
    fn a_processors_clock_and_cache_are_read() {
        let virtual_machine = system_with("proc/cpuinfo", "model\t: 85\ncpu MHz\t\t: 2499.998\n");
        assert_eq!(cpu_megahertz(virtual_machine.path()), Some(2499));
        let cache = system_with("sys/devices/system/cpu/cpu0/cache/index3/size", "36608K\n");
        assert_eq!(cpu_cache_bytes(cache.path()), Some(36608 << 10));
    }
}
