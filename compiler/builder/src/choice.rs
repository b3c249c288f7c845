//! Which compiler builds, and what it offers on a device.

use kernel_interface::Target;
use toolchain::tools;

use crate::compiler::Compiler;

/// The OpenCL C and the IL that work on a device.
pub struct Abilities {
    pub extensions: Vec<&'static str>,
    pub features: Vec<&'static str>,
    pub il_minor_versions: Vec<u32>,
    /// It can declare the formats of images, filter them itself, and translate shared addresses.
    pub adapts_to_devices: bool,
}

/// Depends on the setting alone: never on the program, the device, or which tools are installed.
fn chosen() -> Compiler {
    match settings::get().compiler {
        settings::Compiler::Clspv => Compiler::Clspv,
        settings::Compiler::Native => Compiler::Native,
    }
}

/// What the compiler can use of a device. clspv's pointers are the device's own integers.
pub fn usable_part(target: Target) -> Target {
    match chosen() {
        Compiler::Clspv if !target.int64 => Target { addresses: false, address_bits: 32, ..target },
        _ => target,
    }
}

/// Runs no process. A missing tool takes away only IL, since program binaries still use all the rest.
pub fn abilities(target: &Target) -> Abilities {
    match chosen() {
        Compiler::Clspv => {
            let (extensions, features) = clspv_bridge::abilities(target);
            Abilities { extensions, features, il_minor_versions: Vec::new(), adapts_to_devices: false }
        }
        Compiler::Native => {
            let clang_bridge::Abilities { extensions, features, mut il_minor_versions } =
                clang_bridge::abilities(target);
            if find_compiler().is_err() {
                il_minor_versions.clear();
            }
            Abilities { extensions, features, il_minor_versions, adapts_to_devices: true }
        }
    }
}

/// Runs no process. The error is a sentence with the remedy.
pub(crate) fn find_compiler() -> Result<Compiler, String> {
    match chosen() {
        Compiler::Clspv => tools::clspv().and(tools::spirv_val()),
        Compiler::Native => clang_bridge::clang(),
    }?;
    Ok(chosen())
}

/// Whether source can be built. This may ask clang for its version. The error is a sentence with the remedy.
pub fn check_compiler() -> Result<(), String> {
    match find_compiler()? {
        Compiler::Clspv => Ok(()),
        Compiler::Native => clang_bridge::usable_clang().map(drop),
    }
}
