//! Who made a device, in the words of that maker's own OpenCL. Programs choose their tuning by them.

pub const AMD: u32 = 0x1002;
pub const IMAGINATION: u32 = 0x1010;
pub const APPLE: u32 = 0x106b;
pub const NVIDIA: u32 = 0x10de;
pub const ARM: u32 = 0x13b5;
pub const BROADCOM: u32 = 0x14e4;
pub const QUALCOMM: u32 = 0x5143;
pub const INTEL: u32 = 0x8086;

/// A device in software has no maker but us.
pub fn name(id: u32) -> &'static str {
    match id {
        AMD => "Advanced Micro Devices, Inc.",
        IMAGINATION => "Imagination Technologies",
        APPLE => "Apple",
        NVIDIA => "NVIDIA Corporation",
        ARM => "ARM",
        BROADCOM => "Broadcom",
        QUALCOMM => "QUALCOMM",
        INTEL => "Intel(R) Corporation",
        _ => "vulcl",
    }
}

/// Vulkan does not tell it, but each generation of NVIDIA's chips has its own range of PCI ids.
pub fn compute_capability(device_id: u32) -> (u32, u32) {
    match device_id {
        ..0x1340 => (3, 5),
        0x15f0..0x1600 => (6, 0),
        0x1340..0x1b00 => (5, 2),
        0x1b00..0x1d80 => (6, 1),
        0x1d80..0x1e00 => (7, 0),
        0x2080..0x2100 => (8, 0),
        0x1e00..0x2200 => (7, 5),
        0x2300..0x2380 => (9, 0),
        0x2200..0x2600 => (8, 6),
        0x2600..0x2900 => (8, 9),
        0x2900..0x2b00 => (10, 0),
        0x2b00.. => (12, 0),
    }
}
