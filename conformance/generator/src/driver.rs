//! A driver in a process of its own, which runs one program after another and is replaced when it dies.

use std::fmt::{self, Display};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use cl_client::{Device, Info, sys};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::launch::Session;

/// Compilers leak, so a process is not kept for longer.
const PROGRAMS_A_PROCESS: u32 = 200;
const DOUBLES: &str = "cl_khr_fp64";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// One for each kernel, with spaces between.
    Digest(String),
    /// A call failed, with this message.
    Refused(String),
    Died(String),
    /// The program needs this extension, which the device lacks.
    Lacks(String),
}

impl Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Digest(text) | Self::Refused(text) | Self::Died(text) | Self::Lacks(text)) = self;
        out.write_str(text.trim_end())
    }
}

/// The body of such a process. It reads a program from each line, and writes its name and then each outcome.
pub fn serve(seconds: u32) -> Result<()> {
    let device = Device::first()?;
    let session = Session::open(device)?;
    let name =
        format!("{:.40} on {}", device.platform()?.info_string(sys::CL_PLATFORM_VERSION)?, device.name()?);
    println!("{}", serde_json::to_string(&name)?);
    for line in std::io::stdin().lines() {
        let source: String = serde_json::from_str(&line?)?;
        // SAFETY: `alarm` only sets a timer, whose signal ends the process.
        let limit = |seconds| unsafe { libc::alarm(seconds) };
        limit(seconds);
        let outcome = match session.run(&source) {
            Err(_) if source.contains("double") && !device.supports(DOUBLES)? => {
                Outcome::Lacks(DOUBLES.into())
            }
            Ok(digests) => Outcome::Digest(digests.join(" ")),
            Err(error) => Outcome::Refused(error.to_string()),
        };
        limit(0);
        println!("{}", serde_json::to_string(&outcome)?);
    }
    Ok(())
}

struct Process {
    child: Child,
    output: BufReader<std::process::ChildStdout>,
    programs: u32,
    _cache: TempDir,
}

impl Process {
    /// `None` once the process has ended. A driver may print lines of its own.
    fn receive<T: for<'a> Deserialize<'a>>(&mut self) -> Option<T> {
        (&mut self.output).lines().map_while(Result::ok).find_map(|line| serde_json::from_str(&line).ok())
    }
}

impl Drop for Process {
    /// `wait` closes the input first, which ends the process.
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}

pub struct Driver {
    role: &'static str,
    /// A folder of vendor files. Without one, the environment's driver is used.
    vendors: Option<PathBuf>,
    seconds: u32,
    process: Option<Process>,
    named: bool,
}

impl Driver {
    pub fn new(role: &'static str, vendors: Option<PathBuf>, seconds: u32) -> Self {
        Self { role, vendors, seconds, process: None, named: false }
    }

    fn start(&mut self) -> Result<Process> {
        let (mut command, cache) = (Command::new(std::env::current_exe()?), TempDir::new()?);
        command
            .args(["--seconds", &self.seconds.to_string(), "serve"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        // Each program is seen once, and its result must be this build's.
        command.env("POCL_CACHE_DIR", cache.path()).env("VULCL_CACHE_DIR", cache.path());
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        // PoCL's usual way with barriers overflows its stack on a loop with several entries, and it repeats
        // loads after the stores that follow them.
        command.env("POCL_WORK_GROUP_METHOD", "cbs").env("POCL_PREGION_VALUE_REMAT", "0");
        if let Some(vendors) = &self.vendors {
            command.env("OCL_ICD_VENDORS", vendors.join("")).env_remove("OCL_ICD_FILENAMES");
        }
        let mut child = command.spawn()?;
        let output = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let mut process = Process { child, output, programs: 0, _cache: cache };
        let role = self.role;
        let name: String = process.receive().with_context(|| format!("the driver ({role}) did not open"))?;
        if !std::mem::replace(&mut self.named, true) {
            eprintln!("{role}: {name}");
        }
        Ok(process)
    }

    pub fn run(&mut self, source: &str) -> Result<Outcome> {
        let mut process = match self.process.take().filter(|process| process.programs < PROGRAMS_A_PROCESS) {
            Some(process) => process,
            None => self.start()?,
        };
        let input = process.child.stdin.as_mut().expect("stdin is piped");
        writeln!(input, "{}", serde_json::to_string(source)?)?;
        if let Some(outcome) = process.receive() {
            process.programs += 1;
            self.process = Some(process);
            return Ok(outcome);
        }
        let status = process.child.wait()?;
        Ok(Outcome::Died(match status.signal() {
            Some(libc::SIGALRM) => format!("stopped after {} s", self.seconds),
            _ => format!("the process ended with {status}"),
        }))
    }
}
