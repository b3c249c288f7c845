//! `vulcl report`: tests one device, and writes what happened into a file to attach to a bug.
//!
//! This process never loads the driver. Each check runs in a process of its own, and its name is on the disk before
//! it starts, so the report outlives a crash, a hang, and even a machine that freezes.

pub mod checks;
mod child;
mod self_checks;

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use crate::error::{AtPath, Error, Result};
use crate::{installation, run};
use child::Ending;

/// No check runs past this, so that a device on which all hang still gives its report in five minutes.
const TOTAL_TIME: Duration = Duration::from_secs(285);

#[derive(clap::Args)]
pub struct Request {
    /// Test the device with this index, or with this text in its name [default: the first]
    #[arg(short, long, value_name = "D")]
    device: Option<String>,
    /// Where the report goes
    #[arg(short, long, value_name = "FILE", default_value = "vulcl-report.txt")]
    output: PathBuf,
    /// The time after which one check is stopped
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// Run only the checks with one of these texts in their names
    #[arg(value_name = "CHECK")]
    filters: Vec<String>,
}

#[derive(Default)]
struct Tally {
    passed: u32,
    failed: u32,
    skipped: u32,
}

struct Report {
    request: Request,
    file: File,
    start: Instant,
    tally: Tally,
}

impl Report {
    fn record(&mut self, text: &str) -> Result<()> {
        self.file.write_all(text.as_bytes()).at(&self.request.output)?;
        // A pipe or a terminal cannot be synchronised, and has no need to be.
        _ = self.file.sync_data();
        Ok(())
    }

    /// The report goes on if nobody reads the output.
    fn record_and_show(&mut self, text: &str) -> Result<()> {
        _ = io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush());
        self.record(text)
    }

    fn command(&self, arguments: &[&str]) -> Result<Command> {
        let mut command = Command::new(installation::command()?);
        run::offer_only_vulcl(&mut command)?;
        // A cached kernel would hide a broken compiler.
        command.args(arguments).env("VULCL_CACHE_MB", "0").env("VULCL_LOG", "error");
        command.envs(self.request.device.iter().map(|device| ("VULCL_DEVICE", device)));
        Ok(command)
    }

    /// Runs this command again with `arguments`, and says whether that passed.
    fn check(&mut self, name: &str, arguments: &[&str]) -> Result<bool> {
        self.record_and_show(&format!("{name:32}"))?;
        let time_left = TOTAL_TIME.saturating_sub(self.start.elapsed());
        let limit = time_left.min(Duration::from_secs(self.request.seconds.into()));
        let (ending, printed) = child::run(self.command(arguments)?, limit)?;
        let (count, verdict) = match ending {
            Ending::Exited(0) => (&mut self.tally.passed, "ok".into()),
            Ending::Exited(checks::SKIPPED) => (&mut self.tally.skipped, "skipped".into()),
            Ending::Exited(_) => (&mut self.tally.failed, "FAILED".into()),
            Ending::Signalled(signal) => (&mut self.tally.failed, format!("CRASHED with signal {signal}")),
            Ending::TimedOut => (&mut self.tally.failed, format!("STOPPED after {} s", limit.as_secs())),
            Ending::NotStarted => (&mut self.tally.failed, "NOT RUN: the report's time is up".into()),
        };
        *count += 1;
        self.record_and_show(&format!("{verdict}\n"))?;
        let details: String = printed.lines().map(|line| format!("    {line}\n")).collect();
        let passed = ending == Ending::Exited(0);
        if passed { self.record(&details) } else { self.record_and_show(&details) }?;
        Ok(passed)
    }
}

fn chosen_checks(filters: &[String]) -> Result<Vec<String>> {
    let names = Vec::from_iter(checks::names());
    if let Some(idle) = filters.iter().find(|filter| !names.iter().any(|name| name.contains(*filter))) {
        return Err(Error::NoSuchCheck(idle.clone()));
    }
    let is_chosen = |name: &String| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    Ok(names.into_iter().filter(is_chosen).collect())
}

pub fn report(request: Request) -> Result<ExitCode> {
    let names = chosen_checks(&request.filters)?;
    let file = File::create(&request.output).at(&request.output)?;
    let mut report = Report { request, file, start: Instant::now(), tally: Tally::default() };
    let system = rustix::system::uname();
    let [os, release, processor] =
        [system.sysname(), system.release(), system.machine()].map(|text| text.to_string_lossy());
    report.record_and_show(&format!(
        "vulcl {} on {os} {release}, {processor}\n\n",
        env!("CARGO_PKG_VERSION")
    ))?;

    report.check("doctor", &["doctor"])?;
    if report.check("devices", &["devices"])? {
        for name in &names {
            report.check(name, &["check", name])?;
        }
    } else {
        report.record_and_show("\nWithout a device, no other check was run.\n")?;
    }
    let (Tally { passed, failed, skipped }, seconds) = (&report.tally, report.start.elapsed().as_secs());
    let status = ExitCode::from(u8::from(*failed > 0));
    report.record_and_show(&format!(
        "\n{passed} passed, {failed} failed, {skipped} skipped, in {seconds} s\n"
    ))?;
    eprintln!("vulcl: wrote {}", report.request.output.display());
    Ok(status)
}
