//! Hashes the compilers' source, so that nothing cached by one version of them is read by another.

use std::hash::{DefaultHasher, Hash, Hasher};

const FOLDERS: [&str; 9] = [
    "../clang/cl",
    "../clang/src",
    "../../clspv-bridge/src",
    "../builtins/cl",
    "../builtins/src",
    "../interface/src",
    "../builder/src",
    "../lower/src",
    "../toolchain/src",
];

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for folder in FOLDERS {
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
