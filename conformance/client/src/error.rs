use std::fmt;

use crate::sys::{CL_SUCCESS, cl_int};

/// A call that did not return `CL_SUCCESS`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    pub call: &'static str,
    pub code: cl_int,
    /// The build log, where the call was a build.
    pub log: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} returned {}", self.call, self.code)?;
        if self.log.is_empty() { Ok(()) } else { write!(out, ":\n{}", self.log) }
    }
}

/// `unwrap` shows this form, and a build log is unreadable once escaped.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

pub fn check(call: &'static str, code: cl_int) -> Result<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(Error { call, code, log: String::new() }) }
}

/// Makes a call that reports through an `errcode_ret` argument.
pub fn create<T>(call: &'static str, make: impl FnOnce(*mut cl_int) -> T) -> Result<T> {
    // No OpenCL status, so that a driver which forgets to write one is caught.
    let mut code = cl_int::MAX;
    let made = make(&mut code);
    check(call, code).map(|()| made)
}
