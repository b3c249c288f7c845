//! Which compiler serves a device, and what it then offers.

use kernel_interface::Target;
use settings::Compiler as Wanted;
use toolchain::tools;

use crate::compiler::Compiler;

/// The OpenCL C and the IL that work on a device.
pub struct Abilities {
    pub extensions: Vec<&'static str>,
    pub features: Vec<&'static str>,
    pub il_minor_versions: Vec<u32>,
}

/// Depends on the setting and the device alone: never on the program, or on which tools are installed.
pub(crate) fn compiler_for(target: &Target) -> Compiler {
    match settings::get().compiler {
        Wanted::Clspv => Compiler::Clspv,
        Wanted::Auto if clang_bridge::missing_feature(target).is_some() => Compiler::Clspv,
        Wanted::Auto | Wanted::Native => Compiler::Native,
    }
}

/// Runs no process. A missing tool takes away only IL, since program binaries still use all the rest.
pub fn abilities(target: &Target) -> Abilities {
    match compiler_for(target) {
        Compiler::Clspv => {
            let (extensions, features) = clspv_bridge::abilities(target);
            Abilities { extensions, features, il_minor_versions: Vec::new() }
        }
        Compiler::Native => {
            let clang_bridge::Abilities { extensions, features, mut il_minor_versions } =
                clang_bridge::abilities(target);
            il_minor_versions.retain(|_| find_compiler(target).is_ok());
            Abilities { extensions, features, il_minor_versions }
        }
    }
}

/// Runs no process. The error is a sentence with the remedy.
pub(crate) fn find_compiler(target: &Target) -> Result<Compiler, String> {
    let compiler = compiler_for(target);
    match (compiler, clang_bridge::missing_feature(target)) {
        (Compiler::Clspv, _) => tools::clspv().and(tools::spirv_val()),
        (Compiler::Native, None) => clang_bridge::clang(),
        (Compiler::Native, Some(feature)) => Err(format!(
            "VULCL_COMPILER names the native compiler, which needs {feature}: unset it, or VULCL_BINDING and VULCL_MASK"
        )),
    }?;
    Ok(compiler)
}

/// Whether the device can build source. This may ask clang for its version. The error is a sentence with the remedy.
pub fn check_compiler(target: &Target) -> Result<(), String> {
    match find_compiler(target)? {
        Compiler::Clspv => Ok(()),
        Compiler::Native => clang_bridge::usable_clang().map(drop),
    }
}
