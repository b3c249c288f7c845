//! Has the kernel kill a tool's process group when the host dies, in whatever way.
//!
//! `PR_SET_PDEATHSIG` would need a `fork` of the host, and would spare the tool's own children. Instead the tool
//! holds one end of a pipe that nobody uses, set to signal its group when the host's end closes.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;

use rustix::process::Pid;

/// Linux's number on every processor that vulcl runs on. The `libc` crate lacks it.
const F_SETSIG: libc::c_int = 10;

pub(crate) struct Lifeline {
    /// Shares its settings with the tool's copy. It is closed first, so that a normal end signals nobody.
    tool_end: PipeWriter,
    _host_end: PipeReader,
}

impl Lifeline {
    /// Also gives the tool's end. As standard input it can only be written, so a read fails and never blocks.
    pub fn new() -> io::Result<(Self, PipeWriter)> {
        let (host_end, tool_end) = io::pipe()?;
        let copy = tool_end.try_clone()?;
        Ok((Self { tool_end, _host_end: host_end }, copy))
    }

    #[expect(unsafe_code, reason = "rustix has no call for a file's owner or its signal")]
    pub fn tie_to(&self, group: Pid) {
        // macOS cannot choose the signal, and the default one is ignored.
        if cfg!(target_os = "macos") {
            return;
        }
        let steps = [
            (libc::F_SETOWN, -group.as_raw_pid()),
            (F_SETSIG, libc::SIGKILL),
            (libc::F_SETFL, libc::O_ASYNC),
        ];
        for (step, value) in steps {
            // SAFETY: the descriptor is open, and each of these steps takes an integer.
            if unsafe { libc::fcntl(self.tool_end.as_raw_fd(), step, value) } < 0 {
                return log::debug!("the tool may outlive the host: {}", io::Error::last_os_error());
            }
        }
    }
}
