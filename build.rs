fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Apple's linker knows neither flag.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos") {
        return;
    }
    // Our `cl*` names must never bind back to the loader's.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // Our threads and exit handler outlive a `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
