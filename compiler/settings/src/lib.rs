//! Every setting that vulcl reads, in one table. Each is an environment variable, read once a process.
//!
//! A value that cannot be read leaves the default in force and is listed in [`Settings::faults`].

#![forbid(unsafe_code)]

mod values;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;

use values::Parse;
pub use values::{Binding, Compiler, Feature, LogLevel, Specialising};

/// One row of the table, for the manual and for `vulcl doctor`.
pub struct Description {
    pub variable: &'static str,
    pub default: &'static str,
    pub meaning: &'static str,
}

macro_rules! settings {
    ($($variable:literal => $field:ident: $type:ty = $default:expr, $shown:literal, $meaning:literal;)*) => {
        pub struct Settings {
            $(#[doc = $meaning] pub $field: $type,)*
            /// A sentence for each variable whose value was not understood.
            pub faults: Vec<String>,
        }

        pub const TABLE: &[Description] =
            &[$(Description { variable: $variable, default: $shown, meaning: $meaning },)*];

        impl Settings {
            pub fn read(lookup: impl Fn(&str) -> Option<OsString>) -> Self {
                let mut faults = Vec::new();
                Self {
                    $($field: parse($variable, lookup($variable), &mut faults).unwrap_or_else(|| $default),)*
                    faults,
                }
            }
        }
    };
}

settings! {
    "VULCL_DEVICE" => device: Option<String> = None, "all devices",
        "Offer only the device with this index, or those whose name contains this text.";
    "VULCL_CPU_AS_GPU" => cpu_as_gpu: bool = false, "0",
        "With 1, a CPU device says that it is a GPU, for trying programs that refuse CPUs.";
    "VULCL_LOG" => log: LogLevel = LogLevel::Off, "`off`",
        "Print to stderr: `error` (or `1`) explains each error code, `info` adds builds and devices, `debug` adds more.";
    "VULCL_TRACE" => trace: Option<PathBuf> = None, "none",
        "Write a timeline of each process into this directory. `vulcl trace` sets it.";
    "VULCL_COMPILER" => compiler: Compiler = Compiler::Native, "`auto`",
        "The compiler: `native`, which `auto` means too, or `clspv`.";
    "VULCL_CLSPV" => clspv: Option<PathBuf> = None, "`clspv` on PATH, then the copy from set-up",
        "The clspv executable.";
    "VULCL_CLANG" => clang: Option<PathBuf> = None, "the newest usable clang on PATH",
        "The front end of the native compiler.";
    "VULCL_SPIRV_VAL" => spirv_val: Option<PathBuf> = None, "`spirv-val` on PATH",
        "The SPIRV-Tools validator. If this is set, it checks every shader.";
    "VULCL_COMPILE_SECONDS" => compile_seconds: u64 = 120, "120",
        "The time after which a compiler is stopped.";
    "VULCL_COMPILE_MEMORY_MB" => compile_memory_mb: u64 = 8192, "8192",
        "The address space that a compiler may use, in MiB.";
    "VULCL_DATA_DIR" => data_dir: Option<PathBuf> = own_folder(dirs::data_dir()), "`~/.local/share/vulcl`",
        "Where set-up puts clspv.";
    "VULCL_CACHE_DIR" => cache_dir: Option<PathBuf> = own_folder(dirs::cache_dir()), "`~/.cache/vulcl`",
        "Where compiled programs and pipelines are kept.";
    "VULCL_CACHE_MB" => cache_mb: u64 = 1024, "1024",
        "The cache's size limit in MiB; 0 turns the cache off.";
    "VULCL_DUMP_DIR" => dump_dir: Option<PathBuf> = None, "none",
        "Keep each build's input, command line and intermediate code in this directory.";
    "VULCL_BINDING" => binding: Binding = Binding::Addresses, "`addresses`",
        "How kernels reach buffers: `addresses`, where the device has them, or `descriptors`.";
    "VULCL_SPECIALISE" => specialise: Specialising = Specialising::Hot, "`hot`",
        "Which kernels get [special pipelines](specialising.md): `hot` ones, in the background; `none`; or `all`, before their first launch.";
    "VULCL_STAGING" => staging: bool = false, "0",
        "With 1, never map buffers directly, and move data as on a discrete GPU.";
    "VULCL_HOLD_CLOCK" => hold_clock: bool = true, "1",
        "With 0, an NVIDIA GPU is left to [lower its clock](queues.md#nvidias-clock) under light use.";
    "VULCL_WATCHDOG_MS" => watchdog_ms: Option<u64> = None, "by the driver",
        "The time after which the system resets a busy GPU, so that [long work is cut](queues.md#watchdogs) to fit; 0 for none.";
    "VULCL_MASK" => mask: Vec<Feature> = Vec::new(), "none",
        "Vulkan features to hide, with commas between: `addresses`, `int8`, `int16`, `int64`, `short-arithmetic` or `short-storage` (of 8 and 16 bits), `fp16`, `fp64`, `images`, `sub-groups`, `push-descriptors`, `push-constants` (128 B remain), `local-memory` (16 KiB remain), `storage-buffers` (8 descriptors remain), `group-count` (255 groups an axis remain), `allocation-size` (128 MiB remain), `memory-model`, `local-int64-atomics`, `formatless-images`, `coherent-cache`, `gl-memory` (OpenGL objects go through the host), or `small-device` for those that a small phone lacks. The name of a [quirk](native-compiler.md#quirks) turns its workaround on, and `quirks` turns on all. `as-amd`, `as-intel` and `as-nvidia` change the device's maker.";
}

pub fn get() -> &'static Settings {
    get_from(|name| std::env::var_os(name))
}

/// The settings of this process. If they have not been read yet, `lookup` stands for the environment.
pub fn get_from(lookup: impl Fn(&str) -> Option<OsString>) -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(|| Settings::read(lookup))
}

impl Settings {
    pub fn masks(&self, feature: Feature) -> bool {
        self.mask.contains(&feature)
    }

    pub fn assumes_quirk(&self, name: &str) -> bool {
        self.mask.iter().any(|feature| matches!(feature, Feature::Quirk(masked) if *masked == name))
    }
}

fn own_folder(base: Option<PathBuf>) -> Option<PathBuf> {
    Some(base?.join("vulcl"))
}

fn parse<T: Parse>(variable: &str, value: Option<OsString>, faults: &mut Vec<String>) -> Option<T> {
    let value = value.filter(|value| !value.is_empty())?;
    T::parse(&value)
        .map_err(|expected| {
            faults.push(format!("{variable}={} is ignored: expected {expected}", value.display()))
        })
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(variable: &str, value: &str) -> Settings {
        Settings::read(|name| (name == variable).then(|| value.into()))
    }

    #[test]
    fn a_bad_value_keeps_the_default_and_is_named() {
        let settings = with("VULCL_COMPILE_SECONDS", "soon");
        assert_eq!(settings.compile_seconds, 120);
        assert_eq!(settings.faults, ["VULCL_COMPILE_SECONDS=soon is ignored: expected a whole number"]);
    }

    #[test]
    fn words_are_read_in_any_case_and_spacing() {
        assert_eq!(with("VULCL_BINDING", " Descriptors\r").binding, Binding::Descriptors);
        assert_eq!(with("VULCL_MASK", "fp64, INT64,").mask, [Feature::Fp64, Feature::Int64]);
    }

    #[test]
    fn the_small_device_mask_stands_for_several() {
        let settings = with("VULCL_MASK", "small-device");
        assert!(settings.masks(Feature::Addresses) && settings.masks(Feature::LocalMemory));
        assert!(!settings.masks(Feature::Images));
    }
}
