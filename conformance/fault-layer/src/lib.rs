//! A Vulkan layer for tests, steered by the environment variables below.

mod calls;
mod chain;
mod fault;
mod queues;

pub use calls::can_lose_device;

pub const NAME: &str = "VK_LAYER_VULCL_faults";

/// `FUNCTION:N:RESULT`, such as `vkAllocateMemory:3:-2`: the Nth call of that function, from 1, returns that
/// `VkResult` and does nothing. Out-of-memory strikes once. After `VK_ERROR_DEVICE_LOST`, the device stays lost.
pub const INJECT: &str = "VULCL_FAULT_INJECT";

/// A file that gets a line with the name of each dispatch, barrier and call that can fail, and the line
/// [`INJECTED`] when one is made to fail.
pub const CALL_LOG: &str = "VULCL_FAULT_CALL_LOG";
pub const INJECTED: &str = "injected";

/// The making of each pipeline but the first takes this many seconds longer.
pub const SLOW_PIPELINES: &str = "VULCL_FAULT_SLOW_PIPELINES";

/// When this is set, pipeline barriers do nothing.
pub const DROP_BARRIERS: &str = "VULCL_FAULT_DROP_BARRIERS";

/// From the submission with this number on, semaphores are signalled but nothing runs, and no call says so. That
/// is how Mesa's drivers look after the kernel has reset the GPU.
pub const RESET_AT: &str = "VULCL_FAULT_RESET_AT";

/// When this is set, the device has several queues, which run in any order that their semaphores allow. The first
/// holds each submission back for this many milliseconds.
pub const SEVERAL_QUEUES: &str = "VULCL_FAULT_SEVERAL_QUEUES";

/// When this is set too, those queues do not wait for semaphores.
pub const DROP_WAITS: &str = "VULCL_FAULT_DROP_WAITS";
