//! The `vulcl` command.

mod bindings;
mod cache;
mod compile;
mod devices;
mod doctor;
mod driver;
mod error;
mod installation;
mod report;
mod run;
mod setup;
mod trace;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};

use error::{Error, Result};
use run::Program;

/// Sets up, checks, runs and traces vulcl, the OpenCL driver on Vulkan
#[derive(Parser)]
#[command(name = "vulcl", version)]
enum Action {
    /// Check everything that the driver needs, and say how to mend each fault
    Doctor,
    /// Test a device for up to five minutes, and write a report to attach to a bug
    Report(report::Request),
    /// Run one check of a report
    #[command(hide = true)]
    Check { name: String },
    /// List the OpenCL devices
    Devices,
    /// Run a program with vulcl as the only OpenCL platform
    Run {
        #[command(flatten)]
        device: DeviceChoice,
        #[command(flatten)]
        program: Program,
    },
    /// Run a program, write a timeline for Perfetto, and print the time by kernel
    Trace {
        #[command(flatten)]
        device: DeviceChoice,
        /// Where the timeline goes
        #[arg(short, long, value_name = "FILE", default_value = "vulcl-trace.json")]
        output: PathBuf,
        #[command(flatten)]
        program: Program,
    },
    /// Make a program binary, which loads with no compiler installed
    Compile {
        #[command(flatten)]
        device: DeviceChoice,
        #[command(flatten)]
        request: compile::Request,
    },
    /// Show the size of the cache of compiled programs, or clear it
    Cache {
        #[arg(default_value = "size")]
        request: cache::Request,
    },
    /// Fetch clspv, the OpenCL C compiler
    Setup {
        /// Fetch it even if it is there
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
struct DeviceChoice {
    /// Use only the device with this index, or with this text in its name
    #[arg(short, long, value_name = "D")]
    device: Option<String>,
}

impl DeviceChoice {
    /// Makes the choice for this process and its children. It must come before the settings are read.
    fn apply(&self) -> Result<()> {
        if let Some(device) = &self.device {
            // SAFETY: no library is loaded yet, so this is the only thread.
            unsafe { std::env::set_var("VULCL_DEVICE", device) };
            driver::devices()?;
        }
        Ok(())
    }
}

fn perform(action: Action) -> Result<ExitCode> {
    match action {
        Action::Doctor => return Ok(doctor::doctor()),
        Action::Report(request) => return report::report(request),
        Action::Check { name } => return report::checks::check(&name),
        Action::Compile { device, request } => device.apply().and_then(|()| compile::compile(request))?,
        Action::Devices => devices::devices()?,
        Action::Run { device, program } => device.apply().and_then(|()| run::run(&program))?,
        Action::Trace { device, output, program } => {
            return device.apply().and_then(|()| trace::trace(&program, &output));
        }
        Action::Cache { request } => cache::cache(request)?,
        Action::Setup { force } => setup::setup(force)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    perform(Action::parse()).unwrap_or_else(|error| {
        if !matches!(&error, Error::Output(cause) if cause.kind() == io::ErrorKind::BrokenPipe) {
            eprintln!("vulcl: {error}");
        }
        ExitCode::from(error.exit_code())
    })
}
