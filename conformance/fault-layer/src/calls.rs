//! The device's functions that the layer stands in front of.

use std::ffi::{CStr, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use ash::vk;

use crate::chain::{device_of, erase, next};
use crate::fault::{log, strike};

/// Any pointer or dispatchable handle.
type Ptr = *mut c_void;

/// Whether Vulkan lets this function of a device return `VK_ERROR_DEVICE_LOST`.
pub fn can_lose_device(function: &str) -> bool {
    const STEMS: [&str; 7] = [
        "Submit",
        "WaitIdle",
        "WaitSemaphores",
        "WaitForFences",
        "CounterValue",
        "FenceStatus",
        "QueryPoolResults",
    ];
    STEMS.iter().any(|stem| function.contains(stem))
}

/// Keeps submits away from the moment of loss, when the layer itself uses the queues.
static QUEUES: Mutex<()> = Mutex::new(());

fn is_lost(handle: Ptr) -> bool {
    // SAFETY: the handle is the one that a hook was called with.
    unsafe { device_of(handle) }.is_lost.load(SeqCst)
}

fn strike_device(function: &str, handle: Ptr) -> Option<vk::Result> {
    if can_lose_device(function) && is_lost(handle) {
        return Some(vk::Result::ERROR_DEVICE_LOST);
    }
    let result = strike(function)?;
    if result == vk::Result::ERROR_DEVICE_LOST {
        // A lost device runs nothing more, so the application may free what its work was using.
        // SAFETY: the handle is the one that a hook was called with, and `QUEUES` keeps other threads off the queues.
        unsafe {
            let device = device_of(handle);
            assert!(
                next::<vk::PFN_vkDeviceWaitIdle>(handle, "vkDeviceWaitIdle")(device.handle)
                    == vk::Result::SUCCESS
            );
            device.is_lost.store(true, SeqCst);
        }
    }
    Some(result)
}

/// Waits in slices, since a real wait ends when the device is lost, also for work that was never submitted.
fn wait(function: &str, device: Ptr, nanoseconds: u64, slice: impl Fn(u64) -> vk::Result) -> vk::Result {
    let queues = QUEUES.lock().unwrap();
    if let Some(result) = strike_device(function, device) {
        return result;
    }
    drop(queues);
    let start = Instant::now();
    loop {
        let left = Duration::from_nanos(nanoseconds).saturating_sub(start.elapsed());
        match slice(left.min(Duration::from_millis(20)).as_nanos() as u64) {
            vk::Result::TIMEOUT if is_lost(device) => return vk::Result::ERROR_DEVICE_LOST,
            vk::Result::TIMEOUT if !left.is_zero() => {}
            result => return result,
        }
    }
}

unsafe extern "system" fn wait_semaphores(device: Ptr, info: Ptr, nanoseconds: u64) -> vk::Result {
    type Next = unsafe extern "system" fn(Ptr, Ptr, u64) -> vk::Result;
    // SAFETY: the caller's arguments go on unchanged, but for a shorter time.
    wait("vkWaitSemaphores", device, nanoseconds, |slice| unsafe {
        next::<Next>(device, "vkWaitSemaphores")(device, info, slice)
    })
}

unsafe extern "system" fn wait_for_fences(
    device: Ptr,
    count: u32,
    fences: Ptr,
    all: u32,
    nanoseconds: u64,
) -> vk::Result {
    type Next = unsafe extern "system" fn(Ptr, u32, Ptr, u32, u64) -> vk::Result;
    // SAFETY: the caller's arguments go on unchanged, but for a shorter time.
    wait("vkWaitForFences", device, nanoseconds, |slice| unsafe {
        next::<Next>(device, "vkWaitForFences")(device, count, fences, all, slice)
    })
}

/// Defines `$lookup`, which finds by name a hook that runs `$around` with the name, the handle and the real call.
///
/// Each entry gives the arguments after the dispatchable handle; `u64` also stands for the other handles.
macro_rules! hooks {
    ($lookup:ident, $around:ident -> $result:ty; $($function:ident($($argument:ident: $type:ty),*);)*) => {
        fn $lookup(name: &str) -> vk::PFN_vkVoidFunction {
            $(if name == stringify!($function) {
                unsafe extern "system" fn hook(handle: Ptr, $($argument: $type),*) -> $result {
                    type Next = unsafe extern "system" fn(Ptr, $($type),*) -> $result;
                    const NAME: &str = stringify!($function);
                    // SAFETY: the caller's arguments go on unchanged, to a function of this type.
                    $around(NAME, handle, || unsafe { next::<Next>(handle, NAME)(handle, $($argument),*) })
                }
                return erase(hook as *const ());
            })*
            None
        }
    };
}

fn record(function: &str, _: Ptr, call: impl FnOnce()) {
    if !function.contains("Barrier") || std::env::var_os(crate::DROP_BARRIERS).is_none() {
        log(function);
        call();
    }
}

hooks! {
    recording, record -> ();
    vkCmdDispatch(x: u32, y: u32, z: u32);
    vkCmdDispatchBase(from_x: u32, from_y: u32, from_z: u32, x: u32, y: u32, z: u32);
    vkCmdDispatchIndirect(buffer: u64, offset: u64);
    vkCmdPipelineBarrier(from: u32, to: u32, flags: u32, a: u32, all: Ptr, b: u32, buffers: Ptr, i: u32, images: Ptr);
    vkCmdPipelineBarrier2(info: Ptr);
}

fn fail_or_call(function: &str, handle: Ptr, call: impl FnOnce() -> vk::Result) -> vk::Result {
    let _queues = can_lose_device(function).then(|| QUEUES.lock().unwrap());
    strike_device(function, handle).unwrap_or_else(call)
}

unsafe extern "system" fn submit(queue: Ptr, count: u32, info: &vk::SubmitInfo, fence: u64) -> vk::Result {
    type Next = unsafe extern "system" fn(Ptr, u32, &vk::SubmitInfo, u64) -> vk::Result;
    static SUBMISSIONS: AtomicU64 = AtomicU64::new(0);
    let number = SUBMISSIONS.fetch_add(1, SeqCst) + 1;
    let is_reset =
        std::env::var(crate::RESET_AT).is_ok_and(|at| number >= at.parse().expect(crate::RESET_AT));
    let emptied = vk::SubmitInfo { command_buffer_count: 0, ..*info };
    // SAFETY: the caller's arguments go on, unchanged or with no commands.
    fail_or_call("vkQueueSubmit", queue, || unsafe {
        let submit = next::<Next>(queue, "vkQueueSubmit");
        if is_reset { submit(queue, 1, &emptied, fence) } else { submit(queue, count, info, fence) }
    })
}

hooks! {
    fallible, fail_or_call -> vk::Result;
    vkAllocateCommandBuffers(info: Ptr, out: Ptr);
    vkAllocateDescriptorSets(info: Ptr, out: Ptr);
    vkAllocateMemory(info: Ptr, allocator: Ptr, out: Ptr);
    vkBeginCommandBuffer(info: Ptr);
    vkBindBufferMemory(buffer: u64, memory: u64, offset: u64);
    vkBindBufferMemory2(count: u32, infos: Ptr);
    vkBindImageMemory(image: u64, memory: u64, offset: u64);
    vkBindImageMemory2(count: u32, infos: Ptr);
    vkCreateBuffer(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateBufferView(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateCommandPool(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateComputePipelines(cache: u64, count: u32, infos: Ptr, allocator: Ptr, out: Ptr);
    vkCreateDescriptorPool(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateDescriptorSetLayout(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateDescriptorUpdateTemplate(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateEvent(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateFence(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateImage(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateImageView(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreatePipelineCache(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreatePipelineLayout(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateQueryPool(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateSampler(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateSemaphore(info: Ptr, allocator: Ptr, out: Ptr);
    vkCreateShaderModule(info: Ptr, allocator: Ptr, out: Ptr);
    vkDeviceWaitIdle();
    vkEndCommandBuffer();
    vkFlushMappedMemoryRanges(count: u32, ranges: Ptr);
    vkGetCalibratedTimestamps(count: u32, infos: Ptr, out: Ptr, deviation: Ptr);
    vkGetFenceStatus(fence: u64);
    vkGetMemoryHostPointerProperties(kind: u32, host: Ptr, out: Ptr);
    vkGetPipelineCacheData(cache: u64, size: Ptr, out: Ptr);
    vkGetQueryPoolResults(pool: u64, first: u32, count: u32, size: usize, out: Ptr, stride: u64, flags: u32);
    vkGetSemaphoreCounterValue(semaphore: u64, out: Ptr);
    vkInvalidateMappedMemoryRanges(count: u32, ranges: Ptr);
    vkMapMemory(memory: u64, offset: u64, size: u64, flags: u32, out: Ptr);
    vkMergePipelineCaches(cache: u64, count: u32, sources: Ptr);
    vkQueueSubmit2(count: u32, submits: Ptr, fence: u64);
    vkQueueWaitIdle();
    vkResetCommandBuffer(flags: u32);
    vkResetCommandPool(pool: u64, flags: u32);
    vkResetFences(count: u32, fences: Ptr);
    vkSignalSemaphore(info: Ptr);
}

/// An extension's function shares the hook of the core function that it became.
pub(crate) fn core_name(name: &CStr) -> &str {
    name.to_str().unwrap_or_default().trim_end_matches("KHR").trim_end_matches("EXT")
}

pub(crate) fn hook(core_name: &str) -> vk::PFN_vkVoidFunction {
    match core_name {
        "vkQueueSubmit" => erase(submit as *const ()),
        "vkWaitSemaphores" => erase(wait_semaphores as *const ()),
        "vkWaitForFences" => erase(wait_for_fences as *const ()),
        other => fallible(other).or(recording(other)),
    }
}
