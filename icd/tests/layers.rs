//! Calls go one way: no layer of the driver, and no crate, imports one that it may not.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 5] = ["ffi", "api", "objects", "schedule", "vulkan"];
const COMPILERS: [&str; 5] = ["program_builder", "toolchain", "clang_bridge", "clspv_bridge", "spirv_lower"];

/// What each module of the driver may name, beside those that serve every layer.
fn allowed(module: &str) -> &'static [&'static str] {
    match module {
        "ffi" => &["api", "objects"],
        "api" => &["objects", "program_builder"],
        "objects" => &["schedule", "vulkan", "program_builder"],
        "schedule" => &["vulkan"],
        "vulkan" => &["ash"],
        _ => &[],
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The layers and guarded crates that a path or a `use` in this code starts with.
fn imports(code: &str) -> Vec<&str> {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let is_in_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
    let paths = lines.flat_map(|line| {
        let is_group = line.contains("crate::{");
        line.split(move |c| !is_in_path(c)).filter(move |path| is_group || path.contains("::"))
    });
    let firsts = paths.filter_map(|path| path.split("::").find(|part| !["crate", "super"].contains(part)));
    firsts.filter(|first| LAYERS.contains(first) || COMPILERS.contains(first) || *first == "ash").collect()
}

fn forbidden<'a>(module: &str, code: &'a str) -> Vec<&'a str> {
    imports(code).into_iter().filter(|name| *name != module && !allowed(module).contains(name)).collect()
}

#[test]
fn each_layer_names_only_those_below_it() {
    let source = root().join("src");
    let files = walkdir::WalkDir::new(&source).into_iter().map(|file| file.unwrap().into_path());
    let files: Vec<_> = files.filter(|path| path.is_file()).collect();
    assert!(files.len() > 50);
    for path in files {
        let module = path.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        assert_eq!(forbidden(module, &fs::read_to_string(&path).unwrap()), [""; 0], "{}", path.display());
    }
}

#[test]
fn each_way_to_import_is_seen() {
    for (module, code, name) in [
        ("objects", "use crate::ffi::Shared;", "ffi"),
        ("api", "use crate::{process, schedule};", "schedule"),
        ("api", "let x = super::super::vulkan::adapters();", "vulkan"),
        ("vulkan", "use program_builder::cache;", "program_builder"),
        ("schedule", "use ash::vk;", "ash"),
    ] {
        assert_eq!(forbidden(module, code), [name]);
    }
}

#[test]
fn the_compilers_know_neither_vulkan_nor_the_driver() {
    let crates = fs::read_dir(root().join("compiler")).unwrap().map(|folder| folder.unwrap().path());
    for folder in crates.chain([root().join("clspv-bridge")]) {
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        let needed = manifest.split("[dependencies]").nth(1).unwrap().split("\n[").next().unwrap();
        let may_choose = folder.ends_with("builder");
        for name in needed.lines().filter_map(|line| line.split(['.', ' ']).next()) {
            let is_forbidden = ["ash", "vulcl", "opencl-sys", "cl-client", "program-builder"].contains(&name)
                || (!may_choose && name.ends_with("-bridge"));
            assert!(!is_forbidden, "{} depends on {name}", folder.display());
        }
    }
}
