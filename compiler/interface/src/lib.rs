//! Where the compile chain meets the submit chain.
//!
//! A compiler is given a [`Target`] and returns an [`Executable`]: Vulkan SPIR-V, and for each kernel a
//! [`Kernel`] that says where every input goes. The submit chain reads nothing else.

#![forbid(unsafe_code)]

mod argument;
mod executable;
mod facts;
mod kernel;
mod quirks;
mod target;

pub use argument::*;
pub use executable::*;
pub use facts::*;
pub use kernel::*;
pub use quirks::*;
pub use target::*;
