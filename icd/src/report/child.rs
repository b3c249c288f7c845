//! Runs a process that may crash or hang.

use std::io::{Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::error::{AtPath, Error, Result};

const CHECK_EVERY: Duration = Duration::from_millis(10);
/// What a process prints beyond this is dropped.
const MAX_PRINTED_BYTES: u64 = 32 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    /// There was no time at all.
    NotStarted,
}

/// Also gives what the process printed.
pub fn run(mut command: Command, limit: Duration) -> Result<(Ending, String)> {
    if limit.is_zero() {
        return Ok((Ending::NotStarted, String::new()));
    }
    // Unlike a pipe, a file is not held open by a process that cannot be killed.
    let folder = std::env::temp_dir();
    let mut output = tempfile::tempfile().at(&folder)?;
    command
        .stdin(Stdio::null())
        .stdout(output.try_clone().at(&folder)?)
        .stderr(output.try_clone().at(&folder)?);
    let ending = wait(&mut command, limit)
        .map_err(|source| Error::Start { program: command.get_program().into(), source })?;
    let mut printed = Vec::new();
    output.rewind().and_then(|()| output.take(MAX_PRINTED_BYTES).read_to_end(&mut printed)).at(&folder)?;
    Ok((ending, String::from_utf8_lossy(&printed).into()))
}

fn wait(command: &mut Command, limit: Duration) -> std::io::Result<Ending> {
    let (mut child, start) = (command.spawn()?, Instant::now());
    while start.elapsed() < limit {
        match child.try_wait()? {
            Some(status) => {
                return Ok(status
                    .code()
                    .map_or_else(|| Ending::Signalled(status.signal().unwrap_or(0)), Ending::Exited));
            }
            None => std::thread::sleep(CHECK_EVERY),
        }
    }
    // It is not waited for: a process that is stuck in a GPU's kernel driver never ends.
    child.kill().map(|()| Ending::TimedOut)
}
