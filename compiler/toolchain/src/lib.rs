//! What both of vulcl's compilers need around them.

#![deny(unsafe_code)]

pub mod cache;
mod error;
pub mod includes;
mod key;
mod lifeline;
mod options;
mod orphans;
pub mod process;
mod scratch;
pub mod tools;
mod validate;

pub use error::{Error, ErrorKind};
pub use key::Key;
pub use options::{Macro, Options, Stage, Standard};
pub use scratch::{Header, Scratch};
pub use validate::validate;
