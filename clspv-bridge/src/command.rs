//! clspv's two command lines.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use kernel_interface::Target;
use toolchain::{Error, Options, Standard, tools};

use crate::Strategy;

/// The features that change how clang parses, and not only which macros it defines.
const PARSED_FEATURES: [&str; 6] = [
    "__opencl_c_generic_address_space",
    "__opencl_c_3d_image_writes",
    "__opencl_c_images",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_int64",
];

fn common(target: &Target, output: &Path) -> Result<Command, Error> {
    let mut command = Command::new(tools::clspv().map_err(tools::missing)?);
    command.arg(if target.address_bits == 64 { "-arch=spir64" } else { "-arch=spir" });
    command.arg(format!("-spv-version=1.{}", target.spirv_minor.clamp(3, 5)));
    command.args(["-long-vector", "-o"]).arg(output);
    Ok(command)
}

/// OpenCL C to LLVM text.
pub fn front_end(source: &Path, output: &Path, options: &Options, target: &Target) -> Result<Command, Error> {
    if options.standard > Standard::Cl30 {
        return Err(Error::failed(format!(
            "clspv does not build {}: see VULCL_COMPILER",
            options.standard.name()
        )));
    }
    let mut command = common(target, output)?;
    let language = &target.language;
    // Both lift checks on layouts and pointers, which flat addresses do not need. Only our launcher reads the first.
    command.env("CLSPV_WITHOUT_PLUGINS", "1").arg("-rewrite-packed-structs");
    command.args(["-output-format=ll", "-enable-printf"]).arg(format!("-cl-std={}", options.standard.name()));
    command.arg(format!("-fp64={}", language.has("cl_khr_fp64")));
    command.arg(format!("-fp16={}", language.has("cl_khr_fp16")));
    command.arg(format!("-images={}", language.has("__opencl_c_images")));
    if options.standard == Standard::Cl30 {
        let features: Vec<_> = PARSED_FEATURES.into_iter().filter(|name| language.has(name)).collect();
        command
            .args((!features.is_empty()).then(|| format!("-enable-feature-macros={}", features.join(","))));
    }
    for (wanted, flag) in [
        (options.standard >= Standard::Cl20, "-inline-entry-points"),
        (options.single_precision_constant, "-cl-single-precision-constant"),
        (options.mad_enable, "-cl-mad-enable"),
        (options.unsafe_math, "-cl-unsafe-math-optimizations"),
        (options.finite_math_only, "-cl-finite-math-only"),
        (options.fast_relaxed_math, "-cl-fast-relaxed-math"),
    ] {
        command.args(wanted.then_some(flag));
    }
    let folders = source.parent().into_iter().chain(options.include_dirs.iter().map(AsRef::as_ref));
    for folder in folders.chain([Path::new(".")]) {
        let mut flag = OsString::from("-I");
        flag.push(Path::new(".").join(folder));
        command.arg(flag);
    }
    command.arg(source);
    Ok(command)
}

/// LLVM text to SPIR-V. The caller adds the input files.
///
/// No option that relaxes maths is given here: it would reach the built-in functions too.
pub fn back_end(output: &Path, strategy: Strategy, target: &Target) -> Result<Command, Error> {
    let mut command = common(target, output)?;
    command.args([
        "-x",
        "ir",
        "-w",
        "-module-constants-in-storage-buffer",
        "-use-native-builtins=fabs,mad",
        "-hack-logical-ptrtoint",
        // That pass takes every even part of a lane for its lowest, as in `(uchar)(v.x >> 16)`.
        "-opt-disable=undo-instcombine",
        // Once a `memset` is cut down to part of an array, clspv turns the array into bytes, and drops a zero's sign.
        "-enable-dse-partial-overwrite-tracking=false",
    ]);
    let binds_flat_addresses = strategy.flat && !strategy.addresses;
    command.args(strategy.generic.then_some("-cl-std=CL2.0"));
    command.args((strategy.generic || binds_flat_addresses).then_some("-inline-entry-points"));
    command.args(strategy.addresses.then_some("-physical-storage-buffers"));
    for (bits, storage_buffer) in
        [(8, target.storage8.storage_buffer), (16, target.int16 && target.storage16.storage_buffer)]
    {
        command.args((!storage_buffer).then(|| format!("-no-{bits}bit-storage=ssbo")));
    }
    Ok(command)
}
