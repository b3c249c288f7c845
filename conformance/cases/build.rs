//! Lists the files of the cases, so that the library holds each one.

use std::path::Path;
use std::{env, fs, io};

const FOLDER: &str = "../loader-tests/cases";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut rows = Vec::new();
    for entry in fs::read_dir(FOLDER)? {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".cl")) {
            let file = format!("/{FOLDER}/{name}.cl");
            rows.push(format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {file:?})))"));
        }
    }
    rows.sort();
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join("sources.rs"), format!("&[{}]", rows.join(",\n")))
}
