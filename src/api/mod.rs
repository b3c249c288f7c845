//! The `cl*` calls by topic. Each checks all its arguments, in the specification's terms, before it changes
//! anything, and then calls `objects/`.

#![expect(clippy::too_many_arguments, reason = "the signatures are OpenCL's")]

pub mod absent;
pub mod buffer;
pub mod buffer_commands;
pub mod build;
pub mod command_buffer;
pub mod context;
pub mod device;
pub mod device_info;
mod enqueue;
pub mod event;
pub mod external_memory;
mod from_c;
pub mod gl;
mod handle;
pub mod image;
pub mod image_commands;
pub mod image_info;
mod info;
pub mod kernel;
pub mod kernel_info;
pub mod launch;
pub mod memory;
mod memory_flags;
pub mod mutable_dispatch;
pub mod platform;
mod pointer;
pub mod program;
pub mod queue;
pub mod rectangles;
pub mod sampler;
pub mod semaphore;
mod sharing_properties;
mod spirv_info;
pub mod svm;
pub mod usm;
mod vendor_info;

use std::ffi::c_void;

pub use from_c::{FromC, Recording, SyncPoints, Synchronization};
pub use handle::Handle;
use info::Info;
use pointer::{Callback, Host, UserData};
pub use pointer::{In, Out};

use crate::error::{Error, Result};

/// A handle on its way to the application.
type Raw = *mut c_void;
type ObjectCallback = Option<Callback<unsafe extern "C" fn(Raw, *mut c_void)>>;

fn unknown_query(name: u32) -> Error {
    error!(CL_INVALID_VALUE, "param_name {name:#x} is not a query that this object answers")
}

fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is NULL"))
}

/// The names and values of a property list; `repeated` is the error for a name that comes twice.
fn property_pairs<T: Copy + PartialEq>(list: &[T], repeated: impl Fn(T) -> Error) -> Result<&[[T; 2]]> {
    let (pairs, _) = list.as_chunks();
    // Every list that is accepted is short, so a repeat shows early or an unknown name is refused anyway.
    match (0..pairs.len().min(32))
        .find(|&index| pairs[..index].iter().any(|earlier: &[T; 2]| earlier[0] == pairs[index][0]))
    {
        Some(index) => Err(repeated(pairs[index][0])),
        None => Ok(pairs),
    }
}
