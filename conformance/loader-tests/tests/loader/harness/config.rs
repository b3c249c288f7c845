//! The settings under which tests run.

pub struct Config {
    pub name: &'static str,
    pub settings: &'static [(&'static str, &'static str)],
}

const BY_DESCRIPTOR: (&str, &str) = ("VULCL_BINDING", "descriptors");
const STAGED: (&str, &str) = ("VULCL_STAGING", "1");
const BY_CLSPV: (&str, &str) = ("VULCL_COMPILER", "clspv");

pub const ADDRESSES: Config = Config { name: "addresses", settings: &[BY_CLSPV] };
/// Validation follows a shader's accesses only through descriptors.
pub const DESCRIPTORS: Config = Config { name: "descriptors", settings: &[BY_CLSPV, BY_DESCRIPTOR] };
pub const STAGED_ADDRESSES: Config = Config { name: "staged-addresses", settings: &[BY_CLSPV, STAGED] };
pub const STAGED_DESCRIPTORS: Config =
    Config { name: "staged-descriptors", settings: &[BY_CLSPV, STAGED, BY_DESCRIPTOR] };
pub const SMALL_DEVICE: Config =
    Config { name: "small-device", settings: &[BY_CLSPV, ("VULCL_MASK", "small-device,group-count")] };
pub const NATIVE: Config = Config { name: "native", settings: &[("VULCL_COMPILER", "native")] };
/// The defaults.
pub const AUTO: Config = Config { name: "auto", settings: &[("VULCL_COMPILER", "auto")] };
pub const STAGED_AUTO: Config =
    Config { name: "staged-auto", settings: &[("VULCL_COMPILER", "auto"), STAGED] };

pub const EVERYWHERE: &[Config] =
    &[ADDRESSES, DESCRIPTORS, STAGED_ADDRESSES, STAGED_DESCRIPTORS, SMALL_DEVICE, NATIVE];
/// For what depends on how kernels are compiled and bound.
pub const EACH_BINDING: &[Config] = &[ADDRESSES, DESCRIPTORS, SMALL_DEVICE, NATIVE];
/// For what depends on how data moves.
pub const EACH_MEMORY: &[Config] = &[ADDRESSES, STAGED_ADDRESSES, STAGED_DESCRIPTORS, SMALL_DEVICE];
/// For what needs device addresses, such as SVM.
pub const BY_ADDRESS: &[Config] = &[AUTO, STAGED_AUTO, NATIVE];
pub const EACH_COMPILER: &[Config] = &[ADDRESSES, NATIVE];
/// Two that differ in both binding and memory, for costly tests.
pub const OPPOSITES: &[Config] = &[ADDRESSES, STAGED_DESCRIPTORS];
pub const ONCE: &[Config] = &[ADDRESSES];
