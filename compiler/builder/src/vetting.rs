//! Validates shaders that may not be ours before a Vulkan driver, which checks nothing, sees them.

use kernel_interface::{Executable, Target};
use toolchain::{Error, Key, Scratch, cache, tools};

/// A program binary must load where no tool is installed. There, only `consistent` has looked at its shaders.
pub fn validate(executable: &Executable, maker: &str, target: &Target) -> Result<(), Error> {
    if let (Err(remedy), None) = (tools::spirv_val(), &settings::get().spirv_val) {
        log::warn!("the program's shaders are not validated: {remedy}");
        return Ok(());
    }
    let scratch = Scratch::new()?;
    let check = |shader: &Vec<u32>| {
        toolchain::validate(&clang_bridge::for_old_validators(shader), maker, target, &scratch)
    };
    executable.shaders.iter().try_for_each(check)
}

fn key(checksum: &blake3::Hash) -> [u8; 32] {
    Key::of(("a binary with valid shaders", checksum.as_bytes())).bytes()
}

/// Spares the validator, a process for each shader, when this user opens the binary again.
pub fn remember(checksum: &blake3::Hash) {
    if !is_remembered(checksum) {
        cache::store(&key(checksum), &[]);
    }
}

pub fn is_remembered(checksum: &blake3::Hash) -> bool {
    cache::load(&key(checksum)).is_some()
}
