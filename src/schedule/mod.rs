//! Runs commands in the right order.
//!
//! Each OpenCL queue is a [`Lane`], and all the lanes of a device feed one [`Stream`]: a Vulkan queue's
//! sequence of batches. A command enters the stream as soon as all that it waits for is in that stream or
//! complete; from there on barriers, placed by hazard, keep the order. Until then it waits on the host as a
//! `Task`. Work that the host must do itself, such as a large transfer, runs when its turn has come.
//!
//! Locks are taken in the order lane, retirement, stream, completion.

mod batch;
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

pub use command::{Access, Command, Launch, Place, Printf, Region, Resource, Step};
pub use completion::{Completion, Times};
pub use engine::{Engine, unless_exiting};
pub use indirect::Guard;
pub use lane::{Lane, Order};
pub use replay::Replay;
pub use replicas::{Contents, Replicas};
