# shellcheck shell=bash
# Cross-builds for arm64 on an x86-64 Debian 12. Part of setup.sh.
# shellcheck disable=SC2034,SC2154

arm64_target=aarch64-unknown-linux-gnu
arm64_release=$root/target/arm64/$arm64_target/release
qemu=$data/arm64/qemu/usr/bin/qemu-aarch64

# The backport is static, and runs Mesa's drivers.
need_qemu() {
    unpack_debian "$data/arm64/qemu" amd64 "$(debian_codename) $(debian_codename)-backports" qemu-user
}

# Debian's own rustc, since Debian has the standard library of every architecture for that one.
need_arm64_compiler() {
    local suites
    suites="$(debian_codename) $(debian_codename)-security"
    need_packages "${build_packages[@]}" gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    unpack_debian "$data/arm64/rustc" amd64 "$suites" rustc-web rust-web-src
    unpack_debian "$data/arm64/rust-std" arm64 "$suites" libstd-rust-web-dev
    ln -sfn "$data/arm64/rust-std/usr/lib/rustlib/$arm64_target" "$data/arm64/rustc/usr/lib/rustlib/$arm64_target"
}

run_debian_cargo() {
    local compiler=$data/arm64/rustc/usr
    RUSTC=$compiler/bin/rustc LD_LIBRARY_PATH=$compiler/lib/x86_64-linux-gnu run_cargo "$@"
}

# Builds the driver, its tools, and the further packages that are named, into `arm64_release`.
build_arm64() {
    local packages=("${products[@]}" "$@")
    need_arm64_compiler
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
        run_debian_cargo build --release --target "$arm64_target" --target-dir "$root/target/arm64" \
        "${packages[@]/#/--package=}" >&2 </dev/null
}
