//! Removes the temporary folders of hosts that were killed during a build.

use std::fs::{self, DirEntry, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Locked while its folder's owner lives. It is empty until it has been locked.
const CLAIM: &str = "vulcl.claim";

/// The folder is an orphan once the file is closed.
pub fn claim(folder: &Path) -> io::Result<File> {
    let file = File::create_new(folder.join(CLAIM))?;
    file.lock()?;
    file.set_len(1)?;
    Ok(file)
}

/// Looks only at the folders whose names start with `prefix`.
pub fn remove(parent: &Path, prefix: &str) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(prefix) && is_orphan(&entry).unwrap_or(false) {
            // Another process may be removing it too.
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_orphan(entry: &DirEntry) -> io::Result<bool> {
    let folder = entry.metadata()?;
    if !folder.is_dir() || folder.uid() != rustix::process::geteuid().as_raw() {
        return Ok(false);
    }
    let claim = File::options().write(true).open(entry.path().join(CLAIM))?;
    Ok(claim.metadata()?.len() > 0 && claim.try_lock().is_ok())
}
