//! Makes random well-defined kernels, compares two OpenCL drivers on them, and shrinks those that differ.

mod answers;
mod compare;
mod draft;
mod driver;
mod generate;
mod known;
mod launch;

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};

use answers::Answers;
use driver::Driver;
use generate::generate;
use known::KnownFailures;

/// Tests the OpenCL driver that the environment selects on random programs. See docs/generator.md.
#[derive(Parser)]
struct Arguments {
    /// The folder that holds the reference driver's vendor file
    #[arg(long, global = true, value_name = "DIR")]
    reference: Option<PathBuf>,
    /// The same for a driver that is asked where the other two differ
    #[arg(long, global = true, value_name = "DIR")]
    arbiter: Option<PathBuf>,
    /// Where their results are kept between runs
    #[arg(long, global = true, value_name = "FILE")]
    answers: Option<PathBuf>,
    /// The time limit of one program on one driver
    #[arg(long, global = true, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Compare with the reference on seeds such as 0..200
    Check {
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
        /// Seeds that must fail, one to a line: SEED VERDICT CAUSE
        #[arg(long, value_name = "FILE")]
        known_failures: Option<PathBuf>,
    },
    /// Print a seed's program
    Show { seed: u64 },
    /// Print a smaller program that fails as this seed's does
    Reduce { seed: u64 },
    /// Run a saved or edited program on every driver
    Try { file: PathBuf },
    #[command(hide = true)]
    Serve,
}

fn seeds(text: &str) -> Result<Range<u64>> {
    let (start, end) = text.split_once("..").context("expected FIRST..END, such as 0..200")?;
    let seeds = start.parse()?..end.parse()?;
    ensure!(!seeds.is_empty(), "the range holds no seed");
    Ok(seeds)
}

/// Gives whether no difference was found.
fn run(Arguments { reference, arbiter, answers, seconds, action }: Arguments) -> Result<bool> {
    let other =
        |role, vendors: Option<PathBuf>| vendors.map(|vendors| Driver::new(role, Some(vendors), seconds));
    let mut answers = Answers::open(answers, other("reference", reference), other("arbiter", arbiter))?;
    let mut subject = Driver::new("under test", None, seconds);
    match action {
        Action::Check { seeds, known_failures } => {
            let known = known_failures.as_deref().map(KnownFailures::read).transpose()?;
            return compare::check(seeds, known.as_ref(), &mut subject, &mut answers);
        }
        Action::Show { seed } => print!("{}", generate(seed).source()),
        Action::Reduce { seed } => print!("{}", compare::reduce(seed, &mut subject, &mut answers)?),
        Action::Try { file } => {
            let source = std::fs::read(&file).with_context(|| format!("reading {}", file.display()))?;
            return compare::try_source(&String::from_utf8_lossy(&source), &mut subject, &mut answers);
        }
        Action::Serve => driver::serve(seconds)?,
    }
    Ok(true)
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(agreed) => ExitCode::from(u8::from(!agreed)),
        Err(error) => {
            eprintln!("vulcl-generator: {error:#}");
            ExitCode::from(2)
        }
    }
}
