use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    InvalidOptions,
    Failed,
    InvalidBinary,
    InvalidIl,
    NoCompiler,
}

/// Why there is no program. `log` becomes the build log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub log: String,
}

impl Error {
    /// An error whose log is the one line `error: <cause>`.
    pub fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self { kind, log: format!("error: {cause}\n") }
    }

    pub fn failed(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Failed, cause)
    }

    /// Puts what a compiler said earlier in front of the log.
    pub fn after(mut self, earlier: &str) -> Self {
        self.log.insert_str(0, earlier);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.log.trim_end())
    }
}

impl std::error::Error for Error {}
