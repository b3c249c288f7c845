//! `vulcl trace`: runs a program with `VULCL_TRACE` set, and merges what its processes wrote.

mod summary;
mod timeline;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{AtPath, Result};
use crate::run::Program;

/// In the order of the timeline's tracks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Category {
    Compile,
    Pipeline,
    Submit,
    Transfer,
    Wait,
    Device,
}

impl Category {
    fn label(self) -> &'static str {
        match self {
            Self::Compile => "compiles",
            Self::Pipeline => "pipeline creation",
            Self::Submit => "submits",
            Self::Transfer => "transfers",
            Self::Wait => "waits",
            Self::Device => "device",
        }
    }
}

/// A complete event of Chrome's trace format. Times are microseconds.
#[derive(Deserialize)]
struct Event {
    name: String,
    cat: Category,
    ts: f64,
    dur: f64,
    pid: u32,
    tid: u64,
    #[serde(default)]
    args: Map<String, Value>,
}

pub fn trace(program: &Program, output: &Path) -> Result<ExitCode> {
    // Tried now so that a bad path costs no run, and emptied later so that a bad program costs no old trace.
    File::options().append(true).create(true).open(output).at(output)?;
    let folder = tempfile::tempdir().at(&std::env::temp_dir())?;
    let mut child = program
        .command()?
        .env("VULCL_TRACE", folder.path())
        .spawn()
        .map_err(|error| program.not_started(error))?;
    // Ctrl-C is for the program: what it did until then is still worth a timeline.
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    let status = child.wait().map_err(|error| program.not_started(error))?;

    let events = read_events(folder.path()).at(folder.path())?;
    let mut writer = BufWriter::new(File::create(output).at(output)?);
    timeline::write(&events, &mut writer).and_then(|()| writer.flush()).at(output)?;
    summary::write(&events, &mut io::stderr())?;
    eprintln!("vulcl: wrote {} events to {}; open it in Perfetto", events.len(), output.display());
    Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
}

/// In order of their start.
fn read_events(folder: &Path) -> io::Result<Vec<Event>> {
    let (mut events, mut damaged) = (Vec::<Event>::new(), 0);
    for entry in fs::read_dir(folder)? {
        for line in BufReader::new(File::open(entry?.path())?).split(b'\n') {
            match serde_json::from_slice(&line?) {
                Ok(event) => events.push(event),
                // A process that was killed leaves half a line.
                Err(_) => damaged += 1,
            }
        }
    }
    if damaged > 0 {
        eprintln!("vulcl: left out {damaged} incomplete events");
    }
    events.sort_by(|a, b| a.ts.total_cmp(&b.ts));
    Ok(events)
}
