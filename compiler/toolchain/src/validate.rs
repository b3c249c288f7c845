use std::process::Command;

use kernel_interface::Target;

use crate::process::{self, Ending, Limits};
use crate::{Error, Scratch, tools};

/// Runs SPIRV-Tools' validator on a module that `compiler` made for Vulkan.
pub fn validate(module: &[u32], compiler: &str, target: &Target, scratch: &Scratch) -> Result<(), Error> {
    let bytes: Vec<u8> = module.iter().flat_map(|word| word.to_le_bytes()).collect();
    let environment = match target.spirv_minor {
        ..=3 => "vulkan1.1",
        4 => "vulkan1.1spv1.4",
        5 => "vulkan1.2",
        6.. => "vulkan1.3",
    };
    let mut command = Command::new(tools::spirv_val().map_err(tools::missing)?);
    command.args(["--target-env", environment]);
    for (allowed, flag) in [
        (target.scalar_block_layout, "--scalar-block-layout"),
        (target.std430_uniform_layout, "--uniform-buffer-standard-layout"),
        (target.explicit_local_layout, "--workgroup-scalar-block-layout"),
    ] {
        command.args(allowed.then_some(flag));
    }
    command.arg(scratch.write("validated.spv", &bytes)?);
    let finished = process::run(command, Limits::from_settings())?;
    match finished.ending {
        Ending::Exited(1..) | Ending::Unknown if !finished.messages.is_empty() => Err(Error::failed(
            format!("{compiler} produced invalid SPIR-V: {}", finished.messages.trim_end()),
        )),
        _ => finished.check("spirv-val").map(drop),
    }
}
