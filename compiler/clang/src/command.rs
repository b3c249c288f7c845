//! Clang's command lines.

use std::path::Path;
use std::process::Command;

use kernel_interface::{Driver, Target};
use toolchain::{Error, Options, Standard, tools};

use crate::search::clang;

const SUB_GROUPS: &str = "__opencl_c_subgroups";

pub const SOURCE_FLAGS: &[&str] = &[
    "-xcl",
    "-nostdlibinc",
    "-cl-kernel-arg-info",
    // Programs pun types and define `inline` functions as other OpenCL compilers let them.
    "-fno-strict-aliasing",
    "-fgnu89-inline",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
];

/// Leaves out what helps a CPU and harms a GPU: loops turned into byte copies, vectors, and 64-bit counters.
pub const OPTIMISER_FLAGS: &[&str] = &[
    "-O2",
    "-Wno-pass-failed",
    "-fno-builtin",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-mllvm",
    "-indvars-widen-indvars=false",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Optimiser {
    On,
    /// The text is ready for [`optimiser`]. Unlike that of `-O0`, it has the bodies of `extern inline` functions.
    Off,
}

fn common(output: &Path) -> Result<Command, Error> {
    let mut command = Command::new(clang().map_err(tools::missing)?);
    command.args([
        "--target=spirv64",
        "-S",
        "-emit-llvm",
        "-fno-color-diagnostics",
        "-fno-crash-diagnostics",
    ]);
    command.arg("-o").arg(output);
    // These would add to the search path or the options behind the cache's back.
    for variable in ["CPATH", "C_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS"] {
        command.env_remove(variable);
    }
    Ok(command)
}

/// LLVM text to LLVM text.
pub fn optimiser(input: &Path, output: &Path) -> Result<Command, Error> {
    let mut command = common(output)?;
    command.args(OPTIMISER_FLAGS).arg(input);
    Ok(command)
}

/// OpenCL C to LLVM text.
pub fn front_end(
    source: &Path,
    output: &Path,
    options: &Options,
    optimiser: Optimiser,
    target: &Target,
) -> Result<Command, Error> {
    let mut command = common(output)?;
    let language = &target.language;
    command.args(SOURCE_FLAGS).arg(format!("-cl-std={}", options.standard.name()));
    command.args(OPTIMISER_FLAGS);
    // Else the optimiser turns a test of a float's bits into a comparison, which such a device flushes.
    if !target.float32.denorm_preserve && target.driver != Driver::Lavapipe {
        command.args(["-Xclang", "-fdenormal-fp-math-f32=preserve-sign"]);
    }
    if optimiser == Optimiser::Off {
        command.args(["-Xclang", "-disable-llvm-passes"]);
    }
    // Without the optimiser these only tangle the control flow.
    if options.opt_disable {
        command.args(["-Xclang", "-disable-lifetime-markers"]);
    }
    // Clang's header, which comes before the preamble, declares the sub-group functions by this macro.
    if options.standard != Standard::Cl30 && language.has(SUB_GROUPS) {
        command.arg(format!("-D{SUB_GROUPS}"));
    }
    let offered: String =
        language.extensions.iter().chain(&language.features).map(|name| format!(",+{name}")).collect();
    command.arg("-Xclang").arg(format!("-cl-ext=-all{offered},+__cl_clang_bitfields"));
    for (wanted, flag) in [
        (options.single_precision_constant, "-cl-single-precision-constant"),
        (options.mad_enable, "-cl-mad-enable"),
        (options.no_signed_zeros, "-cl-no-signed-zeros"),
        (options.unsafe_math, "-cl-unsafe-math-optimizations"),
        (options.finite_math_only, "-cl-finite-math-only"),
        (options.fast_relaxed_math, "-cl-fast-relaxed-math"),
        (options.no_warnings, "-w"),
        (options.warnings_are_errors, "-Werror"),
    ] {
        command.args(wanted.then_some(flag));
    }
    let folders = source.parent().into_iter().chain(options.include_dirs.iter().map(AsRef::as_ref));
    for folder in folders.chain([Path::new(".")]) {
        command.arg("-I").arg(Path::new(".").join(folder));
    }
    command.arg(source);
    Ok(command)
}

/// What the header of an older clang defines whatever `-cl-ext` says.
fn presumed_macros(standard: Standard) -> Vec<String> {
    let with =
        |start: &str, ends: &str| Vec::from_iter(ends.split_whitespace().map(|end| format!("{start}{end}")));
    let mut names = with("cl_", "khr_extended_bit_ops khr_integer_dot_product ext_float_atomics");
    names.extend(with(
        "cl_khr_subgroup_",
        "extended_types non_uniform_vote ballot non_uniform_arithmetic shuffle shuffle_relative clustered_reduce rotate",
    ));
    names.extend(with("__opencl_c_integer_dot_product_input_", "4x8bit 4x8bit_packed"));
    for width in with("__opencl_c_ext_fp", "16 32 64") {
        names.extend(with(&format!("{width}_global_atomic_"), "load_store add min_max"));
        names.extend(with(&format!("{width}_local_atomic_"), "load_store add min_max"));
    }
    if standard == Standard::Cl30 {
        names.extend(with("__opencl_c_", "work_group_collective_functions read_write_images"));
        names.extend(with("__opencl_c_atomic_", "order_seq_cst scope_device scope_all_devices"));
    }
    names
}

/// The macros that clang leaves to the driver, and then the user's.
pub fn preamble(options: &Options, target: &Target) -> Vec<u8> {
    let language = &target.language;
    // Extensions bring their features to the earlier languages too.
    let of_extension = |name: &str| name.contains("dot_product") || name.starts_with("__opencl_c_ext_");
    let features =
        language.features.iter().filter(|name| options.standard == Standard::Cl30 || of_extension(name));
    let mut lines = vec!["#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ 300".to_string()];
    // Clang's own cannot initialise a variable at program scope.
    lines.push("#undef NAN\n#define NAN __builtin_nanf(\"0x3fffff\")".into());
    lines.push(format!("#undef {SUB_GROUPS}"));
    lines.extend(presumed_macros(options.standard).iter().map(|name| format!("#undef {name}")));
    lines.extend(
        language.extensions.iter().chain(features).map(|name| format!("#undef {name}\n#define {name} 1")),
    );
    lines.extend((!language.has("__opencl_c_images")).then(|| "#undef __IMAGE_SUPPORT__".into()));
    lines.extend(language.embedded_profile.then(|| "#define __EMBEDDED_PROFILE__ 1".into()));
    lines.push("#line 1 \"<options>\"\n".into());
    [lines.join("\n").into_bytes(), options.macro_directives()].concat()
}
