//! Finds clang and writes its command line.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use kernel_interface::{Driver, Target};
use toolchain::{Error, Options, Standard, tools};

/// The versions that are looked for by name, the best first. Newer ones than were tested come last.
const VERSIONS: [u32; 9] = [22, 21, 20, 19, 18, 17, 16, 23, 24];
/// Earlier ones write typed pointers.
const OLDEST: u32 = 16;

/// The error is a sentence that says how to get the tool.
pub fn clang() -> Result<PathBuf, String> {
    static FOUND: OnceLock<PathBuf> = OnceLock::new();
    tools::remembered(&FOUND, search)
}

fn search() -> Result<PathBuf, String> {
    tools::chosen("VULCL_CLANG", &settings::get().clang).unwrap_or_else(|| {
        let names = VERSIONS.iter().map(|version| format!("clang-{version}")).chain(["clang".into()]);
        names.filter_map(tools::on_path).find(|path| !is_known_to_be_old(path)).ok_or_else(|| {
            format!("clang was not found: install clang {OLDEST} or later, or name one in VULCL_CLANG")
        })
    })
}

/// A plain `clang` is usually a link to a path that holds `llvm-14` or `clang-14`.
fn is_known_to_be_old(path: &Path) -> bool {
    let real = path.canonicalize().unwrap_or_default();
    let version =
        |part: &str| part.strip_prefix("llvm-").or(part.strip_prefix("clang-"))?.parse::<u32>().ok();
    real.iter().filter_map(|part| version(part.to_str()?)).any(|version| version < OLDEST)
}

/// Clang signs its output, so asking for its version takes no process.
pub fn check_version(output: &str) -> Result<(), Error> {
    let signed = output
        .rsplit_once("clang version ")
        .and_then(|(_, rest)| rest.split('.').next()?.parse::<u32>().ok());
    match signed {
        Some(version @ ..OLDEST) => Err(tools::missing(format!(
            "clang {version} is too old: install clang {OLDEST} or later, or name one in VULCL_CLANG"
        ))),
        _ => Ok(()),
    }
}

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
    Off,
    On,
    /// The text is made ready for [`optimiser`].
    Deferred,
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
    command.args(if optimiser == Optimiser::Off { &["-O0"] } else { OPTIMISER_FLAGS });
    // Else the optimiser turns a test of a float's bits into a comparison, which such a device flushes.
    if !target.float32.denorm_preserve && target.driver != Driver::Lavapipe {
        command.args(["-Xclang", "-fdenormal-fp-math-f32=preserve-sign"]);
    }
    if optimiser == Optimiser::Deferred {
        command.args(["-Xclang", "-disable-llvm-passes"]);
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

/// The macros that clang leaves to the driver, and then the user's.
pub fn preamble(options: &Options, target: &Target) -> Vec<u8> {
    let language = &target.language;
    // Extensions bring their features to the earlier languages too.
    let of_extension = |name: &str| name.contains("dot_product") || name.starts_with("__opencl_c_ext_");
    let features =
        language.features.iter().filter(|name| options.standard == Standard::Cl30 || of_extension(name));
    let mut lines = vec!["#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ 300".to_string()];
    lines.extend(
        language.extensions.iter().chain(features).map(|name| format!("#undef {name}\n#define {name} 1")),
    );
    lines.extend((!language.has("__opencl_c_images")).then(|| "#undef __IMAGE_SUPPORT__".into()));
    lines.extend(language.embedded_profile.then(|| "#define __EMBEDDED_PROFILE__ 1".into()));
    lines.push("#line 1 \"<options>\"\n".into());
    [lines.join("\n").into_bytes(), options.macro_directives()].concat()
}
