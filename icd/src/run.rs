//! `vulcl run`: starts a program that sees vulcl as the only OpenCL platform.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::error::{Error, Result};
use crate::installation;

#[derive(clap::Args)]
pub struct Program {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    words: Vec<OsString>,
}

impl Program {
    pub fn command(&self) -> Result<Command> {
        let mut command = Command::new(&self.words[0]);
        offer_only_vulcl(command.args(&self.words[1..]))?;
        Ok(command)
    }

    pub fn not_started(&self, source: std::io::Error) -> Error {
        Error::Start { program: self.words[0].clone(), source }
    }
}

pub fn offer_only_vulcl(command: &mut Command) -> Result<()> {
    let driver = installation::driver()?;
    // ocl-icd takes a library's path for its vendor directory. Khronos's loader finds no vendor file
    // there, and reads the second variable. So no file has to be written.
    command.env("OCL_ICD_VENDORS", &driver).env("OCL_ICD_FILENAMES", &driver);
    Ok(())
}

/// Returns only if the program could not take this process's place.
pub fn run(program: &Program) -> Result<()> {
    Err(program.not_started(program.command()?.exec()))
}
