//! The one error type: an OpenCL code, and a sentence that names the cause.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// Boxed, so that a `Result` is small on the paths where nothing fails.
#[derive(Clone, Debug)]
pub struct Error(Box<Fault>);

#[derive(Clone, Debug)]
struct Fault {
    code: i32,
    code_name: &'static str,
    cause: String,
}

impl Error {
    #[cold]
    pub fn new(code: i32, code_name: &'static str, cause: fmt::Arguments) -> Self {
        Self(Box::new(Fault { code, code_name, cause: cause.to_string() }))
    }

    /// Says what the cause is about.
    #[cold]
    pub fn about(mut self, subject: fmt::Arguments) -> Self {
        self.0.cause = format!("{subject}: {}", self.0.cause);
        self
    }

    pub fn code(&self) -> i32 {
        self.0.code
    }

    pub fn cause(&self) -> &str {
        &self.0.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.0.code_name, self.0.cause)
    }
}

macro_rules! error {
    ($code:ident, $($cause:tt)+) => {
        $crate::error::Error::new(opencl_sys::$code, stringify!($code), format_args!($($cause)+))
    };
}

macro_rules! bail {
    ($($error:tt)+) => {
        return Err(error!($($error)+))
    };
}

macro_rules! ensure {
    ($rule:expr, $($error:tt)+) => {
        if !$rule {
            bail!($($error)+);
        }
    };
}
