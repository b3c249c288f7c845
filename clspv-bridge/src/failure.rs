//! Why one attempt at a link gave no executable.

use toolchain::Error;

#[derive(Debug)]
pub enum Failure {
    /// A loop lost its way back. The same program may build once its loops have single exits.
    BrokenLoop,
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::BrokenLoop => {
                Self::failed("clspv miscompiled a loop that has several exits, and would run it only once")
            }
            Failure::Other(error) => error,
        }
    }
}
