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
        let driver = installation::driver()?;
        let mut command = Command::new(&self.words[0]);
        // ocl-icd takes a library's path for its vendor directory. Khronos's loader finds no vendor file
        // there, and reads the second variable. So no file has to be written.
        command.args(&self.words[1..]).env("OCL_ICD_VENDORS", &driver).env("OCL_ICD_FILENAMES", &driver);
        Ok(command)
    }

    pub fn not_started(&self, source: std::io::Error) -> Error {
        Error::Start { program: self.words[0].clone(), source }
    }
}

/// Returns only if the program could not take this process's place.
pub fn run(program: &Program) -> Result<()> {
    Err(program.not_started(program.command()?.exec()))
}
