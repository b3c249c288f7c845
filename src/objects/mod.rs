//! OpenCL's objects. They take arguments that `api/` has checked, and turn requests into commands.

mod addresses;
mod capabilities;
mod command_buffer;
mod context;
mod destructors;
mod device;
mod event;
pub mod gl_sharing;
mod hardware;
mod image;
mod image_format;
mod imports;
mod kernel;
mod launch;
mod loaded;
mod mapping;
mod memory;
mod object;
mod open_maps;
mod platform;
mod program;
mod queue;
mod range;
mod sampler;
mod semaphore;
pub mod svm;
pub mod transfer;
mod variants;
pub mod vendor;

use std::ffi::c_void;

pub use addresses::Pointer;
pub use capabilities::{Capabilities, ImageLimits, version};
pub use command_buffer::{CommandBuffer, Dispatch, Entry, MutableCommand};
pub use context::Context;
pub use device::Device;
pub use event::{Event, WaitList};
pub use image::Image;
pub use image_format::ImageFormat;
pub use imports::Import;
pub use kernel::{Arguments, Kernel, Value};
pub use launch::Groups;
pub use memory::{Backing, Corner, Memory, Origin, Part};
pub use object::{Kind, Object, Shared, dispatch_through};
pub use platform::Platform;
pub use program::{Job, Program, Source};
pub use queue::Queue;
pub use range::NdRange;
pub use sampler::Sampler;
pub use semaphore::{External, Semaphore};

use crate::error::Error;
/// What `api` carries from the object that makes a command to the queue that takes it, and cannot look into.
pub use crate::schedule::{Command, Order};
pub use crate::vulkan::{MemoryHandle, Priority, SemaphoreHandle};

macro_rules! kinds {
    ($($type:ident: $tag:literal, $code:ident, $name:literal;)*) => {$(
        impl Kind for $type {
            const TAG: u32 = u32::from_le_bytes(*$tag);

            fn invalid(cause: &str) -> Error {
                error!($code, "the {} {cause}", $name)
            }
        }
    )*};
}

kinds! {
    Platform: b"vPLT", CL_INVALID_PLATFORM, "platform";
    Device: b"vDEV", CL_INVALID_DEVICE, "device";
    Context: b"vCTX", CL_INVALID_CONTEXT, "context";
    Queue: b"vQUE", CL_INVALID_COMMAND_QUEUE, "command queue";
    Memory: b"vMEM", CL_INVALID_MEM_OBJECT, "memory object";
    Sampler: b"vSMP", CL_INVALID_SAMPLER, "sampler";
    Program: b"vPRG", CL_INVALID_PROGRAM, "program";
    Kernel: b"vKRN", CL_INVALID_KERNEL, "kernel";
    Event: b"vEVT", CL_INVALID_EVENT, "event";
    Semaphore: b"vSEM", CL_INVALID_SEMAPHORE_KHR, "semaphore";
    CommandBuffer: b"vCMB", CL_INVALID_COMMAND_BUFFER_KHR, "command buffer";
    MutableCommand: b"vMUT", CL_INVALID_MUTABLE_COMMAND_KHR, "mutable command";
}

/// Calls `act` if `handle` is a context or belongs to one.
///
/// # Safety
/// As for [`Object::from_handle`].
pub unsafe fn with_context_of(handle: *mut c_void, act: impl Fn(&Context)) {
    // SAFETY: the caller's promise.
    let context = unsafe {
        (Object::<Context>::from_handle(handle))
            .or_else(|| Some(&*Object::<Queue>::from_handle(handle)?.context))
            .or_else(|| Some(&*Object::<Memory>::from_handle(handle)?.context))
            .or_else(|| Some(&*Object::<Sampler>::from_handle(handle)?.context))
            .or_else(|| Some(&*Object::<Semaphore>::from_handle(handle)?.context))
            .or_else(|| Some(&*Object::<Program>::from_handle(handle)?.context))
            .or_else(|| Some(&*Object::<Kernel>::from_handle(handle)?.program.context))
            .or_else(|| Some(Object::<Event>::from_handle(handle)?.context()))
            .or_else(|| Some(&*Object::<CommandBuffer>::from_handle(handle)?.queue.context))
    };
    context.into_iter().for_each(|context| act(context));
}
