//! Clang's command lines.

use std::path::Path;
use std::process::Command;

use kernel_interface::{Driver, Target};
use toolchain::{Error, Options, Standard, tools};

use crate::preamble::SUB_GROUPS;
use crate::search::clang;

pub const SOURCE_FLAGS: &[&str] = &[
    "-xcl",
    "-nostdlibinc",
    "-cl-kernel-arg-info",
    // Programs pun types as other OpenCL compilers let them.
    "-fno-strict-aliasing",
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
    if options.standard == Standard::Cl31 && language.minor_version() == 0 {
        return Err(Error::failed("OpenCL C 3.1 needs sub-groups, which the device lacks"));
    }
    // 3.1 adds only macros, and functions that extensions declare.
    let standard = if options.standard == Standard::Cl31 { Standard::Cl30 } else { options.standard };
    command.args(SOURCE_FLAGS).arg(format!("-cl-std={}", standard.name()));
    // No kernel could see what a destructor does. In C, `inline` means what it does to other OpenCL compilers.
    command.arg(if standard.is_cxx() { "-fno-c++-static-destructors" } else { "-fgnu89-inline" });
    command.arg("-Wno-unknown-warning-option").args(&options.warnings);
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
    if !standard.has_optional_features() && language.has(SUB_GROUPS) {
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
        (options.no_contraction, "-ffp-contract=off"),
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
