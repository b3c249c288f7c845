//! Finds the programs that a build runs.

use std::hash::Hash;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::{Error, ErrorKind};

/// The error is a sentence that says how to get the tool.
pub fn clspv() -> Result<PathBuf, String> {
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    remembered(&FOUND, search_clspv)
}

pub fn spirv_val() -> Result<PathBuf, String> {
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    remembered(&FOUND, search_spirv_val)
}

/// The first program that `search` found, while it is there. Searches would be much of a cached build's time.
pub fn remembered(
    found: &OnceLock<PathBuf>,
    search: impl FnOnce() -> Result<PathBuf, String>,
) -> Result<PathBuf, String> {
    match found.get().filter(|path| is_program(path)) {
        Some(path) => Ok(path.clone()),
        None => search().inspect(|path| _ = found.set(path.clone())),
    }
}

fn search_clspv() -> Result<PathBuf, String> {
    let settings = settings::get();
    let installed = || Some(settings.data_dir.as_ref()?.join("clspv/clspv")).filter(|path| is_program(path));
    chosen("VULCL_CLSPV", &settings.clspv).unwrap_or_else(|| {
        on_path("clspv")
            .or_else(installed)
            .ok_or_else(|| "clspv was not found: run `vulcl setup`, or name one in VULCL_CLSPV".into())
    })
}

fn search_spirv_val() -> Result<PathBuf, String> {
    chosen("VULCL_SPIRV_VAL", &settings::get().spirv_val).unwrap_or_else(|| {
        on_path("spirv-val").ok_or_else(|| {
            "spirv-val was not found: install the package spirv-tools, or name one in VULCL_SPIRV_VAL".into()
        })
    })
}

/// The program that a setting names, by path or by its name on `PATH`; `None` if it is not set.
pub fn chosen(variable: &str, value: &Option<PathBuf>) -> Option<Result<PathBuf, String>> {
    let value = value.as_ref()?;
    let bare = value.components().count() == 1;
    let found = bare.then(|| on_path(value)).flatten();
    let found = found.or_else(|| std::path::absolute(value).ok().filter(|path| is_program(path)));
    Some(found.ok_or_else(|| format!("{variable}={} is not an executable file", value.display())))
}

pub fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    let folders = std::env::split_paths(&folders).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&name)).find(|path| is_program(path))
}

/// Turns the sentence of a failed search into a build error.
pub fn missing(sentence: String) -> Error {
    Error::new(ErrorKind::NoCompiler, sentence)
}

/// Changes when the file is replaced or edited. For cache keys.
pub fn identity(path: &Path) -> impl Hash + use<> {
    let file = path.metadata().ok();
    (path.to_owned(), file.map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec())))
}

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_searched_for_until_it_is_found_and_again_once_it_is_gone() {
        let (folder, found) = (tempfile::tempdir().unwrap(), OnceLock::new());
        let link = folder.path().join("tool");
        std::os::unix::fs::symlink("/bin/sh", &link).unwrap();
        assert_eq!(remembered(&found, || Err("absent".into())), Err("absent".into()));
        assert_eq!(remembered(&found, || Ok(link.clone())), Ok(link.clone()));
        assert_eq!(remembered(&found, || Ok("/bin/sh".into())), Ok(link.clone()));
        std::fs::remove_file(&link).unwrap();
        assert_eq!(remembered(&found, || Ok("/bin/sh".into())), Ok("/bin/sh".into()));
    }
}
