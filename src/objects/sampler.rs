//! A sampler is only its state; the Vulkan samplers belong to the device.

use kernel_interface::SamplerState;

use super::{Context, Shared};

pub struct Sampler {
    pub context: Shared<Context>,
    pub state: SamplerState,
    pub properties: Vec<u64>,
}
