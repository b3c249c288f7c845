//! `vulcl compile`: makes a program binary ahead of time.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use cl_client::Context;
use program_builder::Binary;
use rspirv::binary::Disassemble;

use crate::driver;
use crate::error::{AtPath, Error, Result};

#[derive(clap::Args)]
pub struct Request {
    /// OpenCL C source
    file: PathBuf,
    /// Where the binary goes [default: FILE with the extension .bin]
    #[arg(short, long, value_name = "BINARY")]
    output: Option<PathBuf>,
    /// Build options, as clBuildProgram takes them
    #[arg(long, allow_hyphen_values = true, default_value = "", hide_default_value = true)]
    options: OsString,
    /// Print where each argument of each kernel is bound
    #[arg(long)]
    bindings: bool,
    /// Print the SPIR-V
    #[arg(long)]
    spirv: bool,
}

pub fn compile(request: Request) -> Result<()> {
    let Request { file, output, options, bindings, spirv } = request;
    let source = fs::read(&file).at(&file)?;
    let output = output.unwrap_or_else(|| file.with_extension("bin"));
    if fs::canonicalize(&output).ok() == Some(fs::canonicalize(&file).at(&file)?) {
        return Err(Error::WouldOverwriteSource(output));
    }
    let program = Context::new(&driver::devices()?[..1])?.program(source)?;
    program.build(with_own_folder(&file, options))?;
    eprint!("{}", program.log()?);
    let binary = program.binaries()?.remove(0);
    fs::write(&output, &binary).at(&output)?;
    eprintln!("vulcl: wrote {}", output.display());
    show(&binary, bindings, spirv)
}

fn show(binary: &[u8], bindings: bool, spirv: bool) -> Result<()> {
    let (binary, _) = Binary::inspect(binary).map_err(|error| Error::UnreadableBinary(error.log))?;
    let Some(executable) = binary.executable() else { return Ok(()) };
    let mut out = io::stdout();
    if bindings {
        executable.kernels.iter().try_for_each(|kernel| crate::bindings::write(kernel, &mut out))?;
    }
    if spirv {
        for shader in &executable.shaders {
            let module =
                rspirv::dr::load_words(shader).map_err(|error| Error::UnreadableBinary(error.to_string()))?;
            writeln!(out, "{}", module.disassemble())?;
        }
    }
    Ok(())
}

/// Lets `#include "x.h"` find the file's neighbours, as with any compiler that is given a path.
fn with_own_folder(file: &Path, options: OsString) -> Vec<u8> {
    let mut line = b"-I \"".to_vec();
    for byte in file.with_file_name(".").into_os_string().into_vec() {
        if matches!(byte, b'"' | b'\\') {
            line.push(b'\\');
        }
        line.push(byte);
    }
    line.extend(b"\" ");
    line.extend(options.into_vec());
    line
}
