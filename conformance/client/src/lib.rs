//! The application's side of OpenCL: a thin wrapper over `opencl-sys`.
//! Calls go through the system's ICD loader, unless the process chooses another [`Library`].
//!
//! One method is one `cl*` call, so a test or a benchmark sees what a C program would. Handles release themselves,
//! and [`sys`] has the raw calls. Kernels are trusted to stay inside their buffers.

mod command_buffer;
mod context;
mod enqueue;
mod error;
mod event;
mod extensions;
mod geometry;
mod handle;
mod library;
mod memory;
mod platform;
mod program;
mod sharing;
mod svm;
pub mod sys;
mod unwaited;

pub use command_buffer::{Command, CommandBuffer, Recorder, Update};
pub use context::{Context, Queue};
pub use enqueue::{Enqueue, Tracked};
pub use error::{Error, Result, check, create};
pub use event::Event;
pub use geometry::{Groups, Range, Rect};
pub use handle::{Info, query_bytes};
pub use library::Library;
pub use memory::{ImageShape, Mapping, Mem, Pending, Sampler};
pub use platform::{Device, Platform};
pub use program::{Arg, Kernel, Local, Null, Program};
pub use sharing::{EnqueueShared, Semaphore};
pub use svm::{EnqueueSvm, Svm};
