//! Finds a clang that is new enough.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use toolchain::process::{self, Limits};
use toolchain::{Error, tools};

/// The versions that are looked for by name, the best first. Newer ones than were tested come last.
const VERSIONS: [u32; 10] = [23, 22, 21, 20, 19, 18, 17, 16, 24, 25];
/// Earlier ones write typed pointers.
const OLDEST: u32 = 16;

fn remedy(fault: impl std::fmt::Display) -> String {
    format!("{fault}: install clang {OLDEST} or later, or name one in VULCL_CLANG")
}

fn check_age(version: u32) -> Result<(), String> {
    if version < OLDEST { Err(remedy(format_args!("clang {version} is too old"))) } else { Ok(()) }
}

/// Runs no process. The error is a sentence that says how to get the tool.
pub fn clang() -> Result<PathBuf, String> {
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    tools::remembered(&FOUND, search)
}

fn search() -> Result<PathBuf, String> {
    let young = |path: PathBuf| version_in_path(&path).map_or(Ok(()), check_age).map(|()| path);
    if let Some(chosen) = tools::chosen("VULCL_CLANG", &settings::get().clang) {
        return young(chosen.map_err(remedy)?);
    }
    let names = VERSIONS.iter().map(|version| format!("clang-{version}")).chain(["clang".into()]);
    let found = names.filter_map(tools::on_path).find_map(|path| young(path).ok());
    found.ok_or_else(|| remedy("no usable clang was found"))
}

/// A plain `clang` is usually a link to a path that holds `llvm-14` or `clang-14`.
fn version_in_path(path: &Path) -> Option<u32> {
    let version = |part: &str| part.strip_prefix("llvm-").or(part.strip_prefix("clang-"))?.parse().ok();
    path.canonicalize().ok()?.iter().rev().find_map(|part| version(part.to_str()?))
}

fn version_in_text(text: &str) -> Option<u32> {
    text.rsplit_once("clang version ")?.1.split('.').next()?.parse().ok()
}

/// Like [`clang`], but asks a program whose path does not tell its version.
pub fn usable_clang() -> Result<PathBuf, String> {
    static USABLE: OnceLock<PathBuf> = OnceLock::new();
    tools::remembered(&USABLE, || {
        let path = clang()?;
        let version = version_in_path(&path).or_else(|| ask_version(&path));
        check_age(version.ok_or_else(|| remedy(format_args!("{} is not a working clang", path.display())))?)?;
        Ok(path)
    })
}

fn ask_version(path: &Path) -> Option<u32> {
    let mut command = Command::new(path);
    command.arg("--version");
    let limits = Limits { time: Duration::from_secs(10), ..Limits::from_settings() };
    version_in_text(&process::run(command, limits).ok()?.messages)
}

/// Clang signs its output, so a build that succeeds needs no further process.
pub fn check_signature(output: &str) -> Result<(), Error> {
    version_in_text(output).map_or(Ok(()), check_age).map_err(tools::missing)
}
