//! The settings under which tests run.

pub struct Config {
    pub name: &'static str,
    pub settings: &'static [(&'static str, &'static str)],
}

const BY_DESCRIPTOR: (&str, &str) = ("VULCL_BINDING", "descriptors");
const WITH_STAGING: (&str, &str) = ("VULCL_STAGING", "1");

pub const DEFAULT: Config = Config { name: "default", settings: &[] };
/// Validation follows a shader's accesses only through descriptors.
pub const DESCRIPTORS: Config = Config { name: "descriptors", settings: &[BY_DESCRIPTOR] };
pub const STAGED: Config = Config { name: "staged", settings: &[WITH_STAGING] };
pub const STAGED_DESCRIPTORS: Config =
    Config { name: "staged-descriptors", settings: &[WITH_STAGING, BY_DESCRIPTOR] };
const SMALL: (&str, &str) = ("VULCL_MASK", "small-device,int8,group-count");
pub const SMALL_DEVICE: Config = Config { name: "small-device", settings: &[SMALL] };
/// Addresses and short storage, but no arithmetic other than 32 bits wide.
pub const WORDS_ONLY: Config =
    Config { name: "words-only", settings: &[("VULCL_MASK", "short-arithmetic,int64")] };
/// Every driver's workarounds.
pub const QUIRKS: Config = Config { name: "quirks", settings: &[("VULCL_MASK", "quirks")] };
/// What GPUs lack that lavapipe has, beyond what the small device does.
pub const OTHER_GPUS: Config = Config {
    name: "other-gpus",
    settings: &[(
        "VULCL_MASK",
        "memory-model,local-int64-atomics,formatless-images,coherent-cache,has_high_addresses",
    )],
};
/// Each launch waits for a special pipeline.
pub const SPECIAL: Config = Config { name: "special", settings: &[("VULCL_SPECIALISE", "all")] };
pub const BY_CLSPV: (&str, &str) = ("VULCL_COMPILER", "clspv");
pub const CLSPV: Config = Config { name: "clspv", settings: &[BY_CLSPV] };
/// Descriptors and 32-bit pointers.
pub const SMALL_CLSPV: Config =
    Config { name: "small-clspv", settings: &[BY_CLSPV, ("VULCL_MASK", "addresses,int64")] };

pub const EVERYWHERE: &[Config] =
    &[DEFAULT, DESCRIPTORS, STAGED, STAGED_DESCRIPTORS, SMALL_DEVICE, OTHER_GPUS, CLSPV];
/// For what depends on how kernels are compiled and bound.
pub const EACH_BINDING: &[Config] =
    &[DEFAULT, SPECIAL, DESCRIPTORS, SMALL_DEVICE, OTHER_GPUS, CLSPV, SMALL_CLSPV];
/// For what depends on how code is lowered.
pub const EACH_LOWERING: &[Config] =
    &[DEFAULT, SPECIAL, QUIRKS, DESCRIPTORS, SMALL_DEVICE, WORDS_ONLY, OTHER_GPUS, CLSPV];
/// For what depends on how data moves.
pub const EACH_MEMORY: &[Config] = &[DEFAULT, STAGED, STAGED_DESCRIPTORS, SMALL_DEVICE, OTHER_GPUS];
/// For what needs device addresses, such as SVM.
pub const BY_ADDRESS: &[Config] = &[DEFAULT, SPECIAL, STAGED, OTHER_GPUS];
pub const EACH_COMPILER: &[Config] = &[DEFAULT, CLSPV];
/// For what clspv lacks or gets wrong.
pub const NATIVE: &[Config] = &[DEFAULT, SPECIAL, QUIRKS, DESCRIPTORS, SMALL_DEVICE, WORDS_ONLY, OTHER_GPUS];
/// Two that differ in both binding and memory, for costly tests.
pub const OPPOSITES: &[Config] = &[DEFAULT, STAGED_DESCRIPTORS];
pub const ONCE: &[Config] = &[DEFAULT];
