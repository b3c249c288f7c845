//! Every Vulkan call. Objects here destroy themselves when dropped; whoever records a command with one keeps
//! it alive until the command completes.

mod adapter;
mod allocator;
mod block;
mod buffer;
mod descriptors;
mod device;
mod external;
mod features;
mod guard;
mod host_window;
mod image;
mod instance;
mod memory_types;
mod pipeline;
mod properties;
mod queue;
mod queue_plan;
mod quirks;
mod recorder;
mod semaphore;
mod shared;
mod sparse;
mod timestamps;
mod usage;
mod waiters;

pub use adapter::Adapter;
pub use ash::vk::{ComponentSwizzle, Format, FormatFeatureFlags, PhysicalDeviceType};
pub use buffer::{Buffer, Residence};
pub use descriptors::{Descriptor, DescriptorKind};
pub use device::Device;
pub use external::MemoryHandle;
pub use guard::GuardInputs;
pub use image::{Image, ImageSpec, TexelBox, TexelOrigin, View, ViewFormat};
pub use instance::adapters;
pub use pipeline::{ComputeKernel, Pipeline, PipelineStore, Shader};
pub use queue::{Links, Queue};
pub use queue_plan::{MOST_QUEUES, Priority};
pub use recorder::{Recorder, TexelCopy};
pub use semaphore::{Semaphore, SemaphoreHandle};
pub use timestamps::DeviceClock;
pub use usage::Usage;

use ash::vk;

use crate::error::{Error, Result};

/// Turns a Vulkan failure into the OpenCL error for it.
trait Checked<T> {
    fn checked(self, call: &str) -> Result<T>;
}

impl<T> Checked<T> for std::result::Result<T, vk::Result> {
    fn checked(self, call: &str) -> Result<T> {
        self.map_err(|result| failure(call, result))
    }
}

fn failure(call: &str, result: vk::Result) -> Error {
    match result {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
            error!(CL_OUT_OF_HOST_MEMORY, "{call} ran out of host memory")
        }
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
            error!(CL_OUT_OF_RESOURCES, "{call} ran out of device memory")
        }
        vk::Result::ERROR_DEVICE_LOST => error!(CL_OUT_OF_RESOURCES, "{call} found that the device was lost"),
        other => error!(CL_OUT_OF_RESOURCES, "{call} failed with VK_{other:?}"),
    }
}
