//! Runs the same checked workloads on vulcl and on every other installed OpenCL driver, each in its own process.

mod bare_vulkan;
mod drivers;
mod report;
mod table;
mod timing;
mod worker;
mod workloads;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use report::Report;

/// Compares vulcl with the other OpenCL drivers, and with bare Vulkan. Every workload checks its result.
///
/// Drivers are those in OCL_ICD_VENDORS, then those in /etc/OpenCL/vendors; each runs on its first device. The exit
/// status is 1 if a workload failed on vulcl. A missed target is marked, and is no failure.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// Workloads or groups to run, with commas between (see --list)
    #[arg(
        short,
        long,
        value_delimiter = ',',
        default_value = "launches,throughput,use,kernels,builds,programs"
    )]
    workloads: Vec<String>,
    /// Run only the drivers whose name contains one of these, such as vulcl,nvidia,bare
    #[arg(short, long, value_delimiter = ',')]
    drivers: Vec<String>,
    /// A further driver's library, such as libnvidia-opencl.so.1
    #[arg(long, value_name = "LIBRARY")]
    icd: Vec<String>,
    /// Use sizes that suit a CPU device
    #[arg(long)]
    small: bool,
    /// Stop a workload after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    limit: u32,
    /// Run everything in this many processes, and give their median and their spread
    #[arg(long, value_name = "COUNT", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    processes: u32,
    /// Also write the results to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// List the workloads and their groups
    #[arg(long)]
    list: bool,
    #[command(subcommand)]
    child: Option<Child>,
}

/// What the benchmark's own child processes do.
#[derive(Subcommand)]
enum Child {
    #[command(hide = true)]
    Identify,
    #[command(hide = true)]
    Work(worker::Job),
    #[command(hide = true)]
    BuildOnce { constant: u32 },
}

fn compare(options: &Options) -> Result<ExitCode> {
    let workloads = table::select(&options.workloads)?;
    let drivers = drivers::find(&options.icd, &options.drivers)?;
    let mut outcomes = vec![Vec::new(); drivers.len()];
    for _ in 0..options.processes {
        for (driver, runs) in drivers.iter().zip(&mut outcomes) {
            runs.push(driver.run(&workloads, options.small, options.limit)?);
        }
    }
    let identities = drivers.iter().map(|driver| driver.identity.clone()).collect();
    let report = Report::new(identities, &workloads, &outcomes, options.small);
    print!("{report}");
    if let Some(path) = &options.json {
        let text = serde_json::to_string_pretty(&report)?;
        std::fs::write(path, text + "\n").with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(if report.vulcl_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    match &options.child {
        Some(Child::Identify) => worker::identify()?,
        Some(Child::Work(job)) => job.run()?,
        Some(Child::BuildOnce { constant }) => workloads::builds::build_once_and_print(*constant)?,
        None if options.list => table::print_list(),
        None => return compare(&options),
    }
    Ok(ExitCode::SUCCESS)
}
