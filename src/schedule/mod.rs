//! Runs commands in the right order.
//!
//! Each OpenCL queue is a [`Lane`], which feeds one of its device's [`Stream`]s: a Vulkan queue's sequence of
//! batches. A command enters its stream as soon as all that it waits for is in a stream of the device, or complete.
//! From there on the order is kept by barriers, placed by hazard, and between streams by their semaphores. Until
//! then it waits on the host as a `Task`. Work that the host must do itself, such as a large transfer, runs when
//! its turn has come.
//!
//! Locks are taken in the order lane, the engine's `followed`, retirement, stream, completion. No thread holds the
//! locks of two streams.

mod batch;
mod clock_hold;
mod command;
mod completion;
mod encoder;
mod engine;
mod hazards;
mod holdings;
mod indirect;
mod lane;
mod mover;
mod pacing;
mod replay;
mod replicas;
mod staging;
mod stream;
mod task;
mod watchdog;

pub use command::{Access, Command, Launch, Place, Printf, Region, Resource, Step};
pub use completion::{Completion, Times};
pub use engine::{Engine, unless_exiting};
pub use indirect::Guard;
pub use lane::{Lane, Order};
pub use replay::Replay;
pub use replicas::{Contents, Replicas};
pub use watchdog::{Metered, Watchdog};
