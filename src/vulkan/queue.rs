//! A Vulkan queue and its timeline semaphore, which counts the submissions that have completed.

use std::slice::from_ref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::Mutex;

use super::waiters::Waiters;
use super::{Checked, Device, Recorder, failure};
use crate::error::Result;

/// A blocking wait wakes some 30 µs late on a GPU, which matters little to work that is longer than this.
/// On NVIDIA no fence, `VkEvent` or word of mapped memory tells of completion sooner than polling the semaphore.
const GPU_POLL: Duration = Duration::from_millis(3);
/// How often a query of the semaphore may run out of memory in a row before the device counts as lost.
const QUERY_TRIES: u32 = 100;

pub struct Queue {
    pub device: Arc<Device>,
    pub(super) family: u32,
    /// The queue, and the last value that it was told to signal.
    submissions: Mutex<(vk::Queue, u64)>,
    semaphore: vk::Semaphore,
    waiters: Waiters,
    lost: AtomicBool,
}

impl Queue {
    pub fn compute(device: &Arc<Device>) -> Result<Self> {
        Self::new(device, device.adapter.compute_family)
    }

    pub fn transfer(device: &Arc<Device>) -> Result<Option<Self>> {
        device.adapter.transfer_family.map(|family| Self::new(device, family)).transpose()
    }

    fn new(device: &Arc<Device>, family: u32) -> Result<Self> {
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let create = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
        // SAFETY: the device was opened with one queue of this family, and with timeline semaphores.
        let (queue, semaphore) =
            unsafe { (device.raw.get_device_queue(family, 0), device.raw.create_semaphore(&create, None)) };
        let semaphore = semaphore.checked("vkCreateSemaphore")?;
        Ok(Self {
            device: device.clone(),
            family,
            submissions: Mutex::new((queue, 0)),
            semaphore,
            waiters: Waiters::default(),
            lost: false.into(),
        })
    }

    pub fn is_compute(&self) -> bool {
        self.family == self.device.adapter.compute_family
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Acquire)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.is_lost(),
            CL_OUT_OF_RESOURCES,
            "the Vulkan device was lost; a new context opens it again"
        );
        Ok(())
    }

    /// Returns the value that the semaphore reaches when the recorded commands have run.
    pub fn submit(&self, recorder: &mut Recorder) -> Result<u64> {
        let commands = recorder.end()?;
        self.check()?;
        let mut submissions = self.submissions.lock();
        let value = submissions.1 + 1;
        let mut timeline =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(from_ref(&value));
        let submit = vk::SubmitInfo::default()
            .command_buffers(from_ref(&commands))
            .signal_semaphores(from_ref(&self.semaphore))
            .push_next(&mut timeline);
        // SAFETY: the lock guards the queue, and the caller keeps the recorder until `value` is reached.
        let submitted = unsafe { self.device.raw.queue_submit(submissions.0, &[submit], vk::Fence::null()) };
        if submitted.is_ok() {
            submissions.1 = value;
        }
        drop(submissions);
        if submitted == Err(vk::Result::ERROR_DEVICE_LOST) {
            self.lose();
        }
        submitted.checked("vkQueueSubmit").map(|()| value)
    }

    /// An error means that the device is lost and runs nothing any more.
    pub fn completed(&self) -> Result<u64> {
        let mut value = 0;
        let query = self.device.timeline.get_semaphore_counter_value_khr;
        // SAFETY: the semaphore is a live timeline of this device.
        self.query("vkGetSemaphoreCounterValue", || unsafe {
            query(self.device.raw.handle(), self.semaphore, &mut value)
        })?;
        Ok(value)
    }

    pub fn wait(&self, value: u64) -> Result<()> {
        self.waiters.in_turn(value, || self.wait_alone(value))
    }

    /// Polls briefly, then blocks. A CPU device needs the core more than the waiter does.
    fn wait_alone(&self, value: u64) -> Result<()> {
        if !self.device.adapter.is_cpu() {
            let start = Instant::now();
            while start.elapsed() < GPU_POLL {
                if self.completed()? >= value {
                    return Ok(());
                }
                std::hint::spin_loop();
            }
        }
        while !self.block(value, Duration::from_millis(200))? {}
        Ok(())
    }

    /// Returns whether `value` was reached in time.
    pub fn block(&self, value: u64, limit: Duration) -> Result<bool> {
        let wait =
            vk::SemaphoreWaitInfo::default().semaphores(from_ref(&self.semaphore)).values(from_ref(&value));
        let (block, nanoseconds) = (self.device.timeline.wait_semaphores_khr, limit.as_nanos() as u64);
        // SAFETY: the semaphore is a live timeline of this device.
        self.query("vkWaitSemaphores", || unsafe { block(self.device.raw.handle(), &wait, nanoseconds) })
    }

    /// Returns false for a time-out.
    fn query(&self, name: &str, mut call: impl FnMut() -> vk::Result) -> Result<bool> {
        self.check()?;
        let mut tries = 0;
        loop {
            match call() {
                result @ (vk::Result::SUCCESS | vk::Result::TIMEOUT) => {
                    return Ok(result == vk::Result::SUCCESS);
                }
                vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
                    if tries < QUERY_TRIES =>
                {
                    tries += 1;
                    std::thread::sleep(Duration::from_millis(1));
                }
                result => {
                    self.lose();
                    return Err(failure(name, result));
                }
            }
        }
    }

    /// Memory is freed once its commands have failed, so whatever still runs must stop first.
    fn lose(&self) {
        let submissions = self.submissions.lock();
        // SAFETY: the lock guards the queue. On a lost device the call returns in finite time.
        let _ = unsafe { self.device.raw.queue_wait_idle(submissions.0) };
        self.lost.store(true, Ordering::Release);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: the queue's owner outlives every submission to it.
        self.device.destroy(|raw| unsafe { raw.destroy_semaphore(self.semaphore, None) });
    }
}
