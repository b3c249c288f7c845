//! Runs a tool from inside someone else's program.
//!
//! The host may be huge, have many threads, have closed its standard streams, ignore `SIGCHLD` or reap every
//! child itself. So the tool is started by `posix_spawn`, gets its limits from outside, leads a process group
//! that is killed at the end, and may end without an exit status.

use std::io::{self, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

use crate::lifeline::Lifeline;
use crate::{Error, ErrorKind};

/// What a tool prints beyond this is dropped.
const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// How soon an exit is noticed when a grandchild keeps the pipe open.
const CHECK_EVERY: Duration = Duration::from_millis(10);
/// A short compile spends much of its time in page faults.
const HEAP_IN_HUGE_PAGES: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216";

/// A tool that has run for this long is slow enough that a check of its input costs little beside it.
const SLOW_AFTER: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    pub memory_bytes: u64,
}

impl Limits {
    pub fn from_settings() -> Self {
        let settings = settings::get();
        Self {
            time: Duration::from_secs(settings.compile_seconds),
            memory_bytes: settings.compile_memory_mb.saturating_mul(1 << 20),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut(Duration),
    /// The host took the exit status. Judge the tool by what it wrote.
    Unknown,
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    /// Standard output and standard error together.
    pub messages: String,
}

impl Finished {
    /// The tool's messages, or an error with them and a line on how it ended. `Ending::Unknown` passes.
    pub fn check(self, tool: &str) -> Result<String, Error> {
        let cause = match self.ending {
            Ending::Exited(0) | Ending::Unknown => return Ok(self.messages),
            Ending::Exited(_) if self.messages.contains("error:") => {
                return Err(Error { kind: ErrorKind::Failed, log: self.messages });
            }
            Ending::Exited(status) => format!("{tool} failed with exit status {status}"),
            Ending::Signalled(signal) => format!("{tool} crashed with signal {signal}"),
            Ending::TimedOut(time) => format!(
                "{tool} timed out: it was stopped after {:.0} s (see VULCL_COMPILE_SECONDS)",
                time.as_secs_f64()
            ),
        };
        Err(Error::failed(cause).after(&self.messages))
    }
}

/// Runs `command` with no input. When this returns, or the host dies, no process of its group is left.
pub fn run(command: Command, limits: Limits) -> Result<Finished, Error> {
    run_watched(command, limits, || Ok(()))
}

/// Like [`run`], and calls `if_slow` once beside a tool that is slow. An error from that stops the tool.
pub fn run_watched(
    mut command: Command,
    limits: Limits,
    if_slow: impl FnOnce() -> Result<(), Error>,
) -> Result<Finished, Error> {
    let program = command.get_program().to_owned();
    let cannot_run =
        |error| Error::new(ErrorKind::NoCompiler, format!("cannot run {}: {error}", program.display()));
    log::debug!("running {command:?}");
    let (reader, writer) = io::pipe().map_err(cannot_run)?;
    let (lifeline, tool_end) = Lifeline::new().map_err(cannot_run)?;
    // What the host preloads, such as a sanitizer or a tracer, is not meant for a compiler.
    command.env_remove("LD_PRELOAD").process_group(0).stdin(tool_end);
    command.env("GLIBC_TUNABLES", HEAP_IN_HUGE_PAGES);
    command.stdout(writer.try_clone().map_err(cannot_run)?).stderr(writer);
    let group = Group(command.spawn().map_err(cannot_run)?);
    drop(command);
    // macOS cannot limit another process, so there only the time is watched.
    #[cfg(not(target_os = "macos"))]
    group.limit(limits);
    lifeline.tie_to(group.leader());

    let mut pipe = Pipe { reader: Some(reader), bytes: Vec::new() };
    let (start, mut if_slow) = (Instant::now(), Some(if_slow));
    let ending = loop {
        if let Some(check) = if_slow.take_if(|_| start.elapsed() > SLOW_AFTER) {
            check()?;
        }
        match group.ending() {
            Some(ending) => break ending,
            None if start.elapsed() > limits.time => break Ending::TimedOut(limits.time),
            None if pipe.reader.is_some() => _ = pipe.read(CHECK_EVERY),
            // The pipe closes a moment before the exit can be seen.
            None => std::thread::sleep((start.elapsed() / 200).min(CHECK_EVERY)),
        }
    };
    drop(group);
    while pipe.bytes.len() < MAX_MESSAGE_BYTES && pipe.read(Duration::ZERO) {}
    let mut messages = String::from_utf8_lossy(&pipe.bytes).replace('\0', " ");
    if !messages.is_empty() && !messages.ends_with('\n') {
        messages.push('\n');
    }
    Ok(Finished { ending, messages })
}

struct Group(Child);

impl Group {
    fn leader(&self) -> Pid {
        Pid::from_child(&self.0)
    }

    #[cfg(not(target_os = "macos"))]
    fn limit(&self, limits: Limits) {
        use rustix::process::{Resource, Rlimit};
        const MAX_FILE_BYTES: u64 = 1 << 30;
        for (resource, wanted) in [
            (Resource::As, limits.memory_bytes),
            (Resource::Core, 0),
            (Resource::Fsize, MAX_FILE_BYTES),
            // Ends a spinning tool even if a fork of the host keeps the lifeline open.
            (Resource::Cpu, limits.time.as_secs().saturating_add(2)),
        ] {
            let value = Some(wanted.min(rustix::process::getrlimit(resource).current.unwrap_or(u64::MAX)));
            let limit = Rlimit { current: value, maximum: value };
            if let Err(error) = rustix::process::prlimit(Some(self.leader()), resource, limit) {
                log::debug!("cannot limit {resource:?}: {error}");
            }
        }
    }

    /// Leaves the leader unreaped, so that its id still names this group when the group is killed.
    fn ending(&self) -> Option<Ending> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        match rustix::process::waitid(WaitId::Pid(self.leader()), options) {
            Ok(None) | Err(Errno::INTR) => None,
            Ok(Some(status)) => status
                .exit_status()
                .map(Ending::Exited)
                .or(status.terminating_signal().map(Ending::Signalled)),
            Err(_) => Some(Ending::Unknown),
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Both fail harmlessly when the host has already reaped the leader.
        _ = rustix::process::kill_process_group(self.leader(), Signal::KILL);
        _ = self.0.wait();
    }
}

struct Pipe {
    reader: Option<PipeReader>,
    bytes: Vec<u8>,
}

impl Pipe {
    /// Whether anything came within `patience`.
    fn read(&mut self, patience: Duration) -> bool {
        let Some(reader) = &mut self.reader else { return false };
        let patience = Timespec::try_from(patience).unwrap_or_default();
        if poll(&mut [PollFd::new(reader, PollFlags::IN)], Some(&patience)) != Ok(1) {
            return false;
        }
        let mut chunk = [0; 4096];
        let count = reader.read(&mut chunk).unwrap_or(0);
        self.bytes.extend(&chunk[..count.min(MAX_MESSAGE_BYTES - self.bytes.len())]);
        if count == 0 {
            self.reader = None;
        }
        count > 0
    }
}
