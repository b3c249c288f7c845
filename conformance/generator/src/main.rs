//! Makes random well-defined kernels, compares two OpenCL drivers on them, and shrinks those that differ.

mod answers;
mod compare;
mod draft;
mod driver;
mod generate;
mod launch;

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};

use answers::Answers;
use driver::{Driver, Outcome};
use generate::generate;

/// Tests the OpenCL driver that the environment selects on random programs. See docs/generator.md.
#[derive(Parser)]
struct Arguments {
    /// The folder that holds the reference driver's vendor file
    #[arg(long, global = true, value_name = "DIR")]
    reference: Option<PathBuf>,
    /// Where the reference's results are kept between runs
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
    },
    /// Only store the reference's results
    Record {
        #[arg(value_parser = seeds)]
        seeds: Range<u64>,
    },
    /// Print a seed's program
    Show { seed: u64 },
    /// Print a smaller program that fails as this seed's does
    Reduce { seed: u64 },
    /// Run a saved or edited program on both drivers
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
fn run(Arguments { reference, answers, seconds, action }: Arguments) -> Result<bool> {
    let mut answers = Answers::open(answers, reference.map(|vendors| Driver::new(Some(vendors), seconds)))?;
    let mut subject = Driver::new(None, seconds);
    match action {
        Action::Check { seeds } => return compare::check(seeds, &mut subject, &mut answers),
        Action::Record { seeds } => {
            for seed in seeds.clone() {
                answers.prepare_ahead(seed, &seeds)?;
                if let outcome @ (Outcome::Refused(_) | Outcome::Died(_)) =
                    answers.get(seed, &generate(seed).source())?
                {
                    println!("seed {seed}: no reference result: {outcome}");
                }
            }
        }
        Action::Show { seed } => print!("{}", generate(seed).source()),
        Action::Reduce { seed } => print!("{}", compare::reduce(seed, &mut subject, &mut answers)?),
        Action::Try { file } => {
            let source = std::fs::read(&file).with_context(|| format!("reading {}", file.display()))?;
            let source = String::from_utf8_lossy(&source);
            let expected = answers.reference().context("this needs --reference")?.run(&source)?;
            let actual = subject.run(&source)?;
            println!("reference: {expected}\nunder test: {actual}");
            return Ok(matches!(actual, Outcome::Digest(_)) && actual == expected);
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
