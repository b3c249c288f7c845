//! Hashes the compilers' source, so that nothing cached by one version of them is read by another.

use std::hash::{DefaultHasher, Hash, Hasher};

const CRATES: [&str; 7] = [
    "clang-bridge",
    "clspv-bridge",
    "device-library",
    "kernel-interface",
    "program-builder",
    "spirv-lower",
    "toolchain",
];

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for folder in CRATES
        .map(|name| format!("../{name}/src"))
        .iter()
        .filter(|folder| std::path::Path::new(folder).exists())
    {
        println!("cargo::rerun-if-changed={folder}");
        for file in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let file = file?;
            if file.file_type().is_file() {
                std::fs::read(file.path())?.hash(&mut hasher);
            }
        }
    }
    println!("cargo::rustc-env=CODE_VERSION={:016x}", hasher.finish());
    Ok(())
}
