//! Raw arguments become typed values on the way in, on the strength of OpenCL's contract with the application.

use std::ffi::c_void;

use super::{Handle, In, Out};
use crate::objects::{CommandBuffer, Event, Queue};

/// Wraps one raw argument.
pub trait FromC<Raw> {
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

/// The wait list and the event that close every `clEnqueue*` call.
#[derive(Clone, Copy)]
pub struct Synchronization {
    pub count: u32,
    pub waits: In<Handle<Event>>,
    pub event: Out<*mut c_void>,
}

/// The three arguments that open every `clCommand*` call.
pub struct Recording {
    pub buffer: Handle<CommandBuffer>,
    pub queue: Handle<Queue>,
    pub properties: In<u64>,
}

/// The four that close it.
#[derive(Clone, Copy)]
pub struct SyncPoints {
    pub count: u32,
    pub waits: In<u32>,
    pub point: Out<u32>,
    pub handle: Out<*mut c_void>,
}
