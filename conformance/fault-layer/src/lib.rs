//! A Vulkan layer for tests, steered by the environment variables below.

mod calls;
mod chain;
mod fault;

pub use calls::can_lose_device;

pub const NAME: &str = "VK_LAYER_VULCL_faults";

/// `FUNCTION:N:RESULT`, such as `vkAllocateMemory:3:-2`: the Nth call of that function, from 1, returns that
/// `VkResult` and does nothing. Out-of-memory strikes once. After `VK_ERROR_DEVICE_LOST`, the device stays lost.
pub const INJECT: &str = "VULCL_FAULT_INJECT";

/// A file that gets a line with the name of each dispatch, barrier and call that can fail, and the line
/// [`INJECTED`] when one is made to fail.
pub const CALL_LOG: &str = "VULCL_FAULT_CALL_LOG";
pub const INJECTED: &str = "injected";

/// When this is set, pipeline barriers do nothing.
pub const DROP_BARRIERS: &str = "VULCL_FAULT_DROP_BARRIERS";
