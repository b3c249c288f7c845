//! The boundary with C. Raw arguments become the typed values of this module on the way in, on the strength of
//! OpenCL's contract with the application, so the functions of `api/` are safe Rust.

#[macro_use]
mod entry;
mod handle;
mod info;
mod pointer;
mod table;

pub use entry::{Recording, SyncPoints, Synchronization};
pub use handle::{Handle, Kind, Object, Shared};
pub use info::Info;
pub use pointer::{Callback, Host, In, Out, UserData};
pub use table::extension_function;

/// Wraps one raw argument.
trait FromC<Raw> {
    /// # Safety
    /// `raw` is what the application passed for a parameter of this meaning, in the call that is running.
    unsafe fn from_c(raw: Raw) -> Self;
}

macro_rules! passed_as_they_are {
    ($($type:ty),*) => {$(
        impl FromC<$type> for $type {
            unsafe fn from_c(raw: $type) -> Self {
                raw
            }
        }
    )*};
}

passed_as_they_are!(i32, u32, u64, usize);

impl FromC<u32> for bool {
    unsafe fn from_c(raw: u32) -> Self {
        raw != 0
    }
}

/// Sizes are 64 bits wide inside the driver.
impl FromC<usize> for u64 {
    unsafe fn from_c(raw: usize) -> Self {
        raw as u64
    }
}
