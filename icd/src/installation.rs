//! Finds the files that come with this command, wherever it was built, installed or moved to.

use std::path::{Path, PathBuf};

use crate::error::{AtPath, Error, Result};

pub fn command() -> Result<PathBuf> {
    std::env::current_exe().at(Path::new("/proc/self/exe"))
}

pub fn driver() -> Result<PathBuf> {
    find(if cfg!(target_os = "macos") { "libvulcl.dylib" } else { "libvulcl.so" })
}

pub fn clspv_launcher() -> Result<PathBuf> {
    find("clspv-launcher")
}

/// A build keeps everything in one folder; an installation has `bin/` and `lib/vulcl/`.
fn find(name: &'static str) -> Result<PathBuf> {
    let command = command()?;
    let built = command.with_file_name(name);
    let folder = command.ancestors().nth(2).unwrap_or(Path::new("/")).join("lib/vulcl");
    [built, folder.join(name)]
        .into_iter()
        .find(|path| path.is_file())
        .ok_or(Error::NotInstalled { name, folder })
}
