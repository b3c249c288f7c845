//! Several queues over a device's one. Each is a thread, which passes its submissions on after a random delay, and
//! only when their semaphores have been reached.

use std::ffi::c_void;
use std::sync::mpsc::{Sender, channel};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use ash::vk::{self, Handle};

use crate::chain::{device_of, erase, next};

const COUNT: u32 = 8;

pub(crate) static FIRST_DELAY: LazyLock<Option<Duration>> = LazyLock::new(|| {
    let text = std::env::var(crate::SEVERAL_QUEUES).ok()?;
    Some(Duration::from_millis(text.parse().expect(crate::SEVERAL_QUEUES)))
});
static REAL_QUEUE: Mutex<()> = Mutex::new(());

#[repr(C)]
struct Queue {
    /// What every dispatchable handle starts with.
    dispatch_key: usize,
    jobs: Sender<Box<dyn FnOnce(vk::Queue) + Send>>,
}

pub(crate) fn multiply(families: &mut [vk::QueueFamilyProperties]) {
    families.iter_mut().for_each(|family| family.queue_count = COUNT);
}

unsafe extern "system" fn get_queue(device: *mut c_void, family: u32, index: u32, out: *mut *mut Queue) {
    let (mut real, (jobs, arriving)) = (vk::Queue::null(), channel::<Box<dyn FnOnce(vk::Queue) + Send>>());
    // SAFETY: the caller's device has the family's first queue, and a layer that fetches one must give it its key.
    unsafe {
        let dispatch_key = *device.cast::<usize>();
        next::<vk::PFN_vkGetDeviceQueue>(device, "vkGetDeviceQueue")(
            device_of(device).handle,
            family,
            0,
            &mut real,
        );
        *(real.as_raw() as *mut usize) = dispatch_key;
        *out = Box::into_raw(Box::new(Queue { dispatch_key, jobs }));
    }
    let least = FIRST_DELAY.filter(|_| index == 0).unwrap_or_default();
    std::thread::spawn(move || {
        let mut random = fastrand::Rng::with_seed(index.into());
        for job in arriving {
            std::thread::sleep(
                least + Duration::from_micros(if random.bool() { 0 } else { random.u64(..600) }),
            );
            job(real);
        }
    });
}

unsafe fn list<T: Clone>(start: *const T, count: u32) -> Vec<T> {
    // SAFETY: the caller passes a list of Vulkan's with its count.
    (0..count as usize).map(|index| unsafe { (*start.add(index)).clone() }).collect()
}

/// Takes one submission of timeline semaphores, which is all that vulcl makes here.
unsafe extern "system" fn submit(
    queue: &Queue,
    count: u32,
    info: &vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    assert!(count == 1 && fence.is_null());
    // SAFETY: the lists are the caller's, and its chain starts with the semaphores' values.
    let (commands, mut waits, mut wait_values, signals, signal_values) = unsafe {
        let values = &*info.p_next.cast::<vk::TimelineSemaphoreSubmitInfo>();
        (
            list(info.p_command_buffers, info.command_buffer_count),
            list(info.p_wait_semaphores, info.wait_semaphore_count),
            list(values.p_wait_semaphore_values, info.wait_semaphore_count),
            list(info.p_signal_semaphores, info.signal_semaphore_count),
            list(values.p_signal_semaphore_values, info.signal_semaphore_count),
        )
    };
    if std::env::var_os(crate::DROP_WAITS).is_some() {
        (waits, wait_values) = Default::default();
    }
    let job = move |real: vk::Queue| {
        let (handle, stages) =
            (real.as_raw() as *mut c_void, vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&wait_values)
            .signal_semaphore_values(&signal_values);
        let info = vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&signals);
        let info = info.wait_semaphores(&waits).wait_dst_stage_mask(&stages).push_next(&mut values);
        // SAFETY: the objects live until the signal, and the lock guards the queue.
        unsafe {
            if !waits.is_empty() {
                let wait = vk::SemaphoreWaitInfo::default().semaphores(&waits).values(&wait_values);
                let block = next::<vk::PFN_vkWaitSemaphores>(handle, "vkWaitSemaphores");
                assert!(block(device_of(handle).handle, &wait, u64::MAX) == vk::Result::SUCCESS);
            }
            let _alone = REAL_QUEUE.lock().unwrap();
            assert!(
                next::<vk::PFN_vkQueueSubmit>(handle, "vkQueueSubmit")(real, 1, &info, fence)
                    == vk::Result::SUCCESS
            );
        }
    };
    queue.jobs.send(Box::new(job)).unwrap();
    vk::Result::SUCCESS
}

pub(crate) fn hook(core_name: &str) -> vk::PFN_vkVoidFunction {
    match core_name {
        _ if FIRST_DELAY.is_none() => None,
        "vkGetDeviceQueue" => erase(get_queue as *const ()),
        "vkQueueSubmit" => erase(submit as *const ()),
        _ => None,
    }
}
