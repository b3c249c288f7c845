//! The symbols of the driver's library, which may stand in for the loader.

use std::collections::BTreeSet;
use std::process::Command;

use crate::harness::prelude::*;

tests! {
    ONCE => the_library_exports_the_loaders_entry_points_and_nothing_else;
}

/// The functions and data that the loaded library with this name defines.
fn exports(name: &str) -> BTreeSet<String> {
    let maps = std::fs::read_to_string("/proc/self/maps").expect("procfs");
    let line = maps.lines().find(|line| line.contains(name)).expect("the library is loaded");
    let mut nm = Command::new("nm");
    nm.args(["--dynamic", "--defined-only", "--format=just-symbols", "--without-symbol-versions"]);
    let listed = nm.arg(&line[line.find('/').unwrap()..]).output().expect("nm is installed");
    String::from_utf8(listed.stdout).unwrap().lines().map(Into::into).collect()
}

fn the_library_exports_the_loaders_entry_points_and_nothing_else() -> Outcome {
    Device::first()?;
    let (ours, loaders) = (exports("/libvulcl.so"), exports("/libOpenCL.so"));
    assert!(ours.contains("clIcdGetPlatformIDsKHR") && loaders.contains("clCreateProgramWithIL"));
    let strangers: Vec<_> = ours.iter().filter(|name| !name.starts_with("cl")).collect();
    assert!(strangers.is_empty(), "these could replace a symbol of the host: {strangers:?}");
    let missing: Vec<_> = loaders.difference(&ours).filter(|name| name.starts_with("cl")).collect();
    assert!(missing.is_empty(), "a program that links with these cannot use the stand-in: {missing:?}");
    Ok(())
}
