//! A Vulkan queue and its timeline semaphore, which counts the submissions that have completed.

use std::slice::from_ref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ash::vk;
use smallvec::{SmallVec, smallvec};

use super::waiters::Waiters;
use super::{Checked, Device, Recorder, Semaphore, failure};
use crate::error::Result;

/// A blocking wait wakes some 30 µs late on a GPU, which matters little to work that is longer than this.
/// On NVIDIA no fence, `VkEvent` or word of mapped memory tells of completion sooner than polling the semaphore.
const GPU_POLL: Duration = Duration::from_millis(3);
/// How often a query of the semaphore may run out of memory in a row before the device counts as lost.
const QUERY_TRIES: u32 = 100;

pub struct Queue {
    pub device: Arc<Device>,
    /// Its place in the adapter's plan.
    pub index: usize,
    pub family: u32,
    /// The last value that it was told to signal. It changes under the device's lock of the queue.
    submitted: AtomicU64,
    semaphore: vk::Semaphore,
    waiters: Waiters,
    lost: AtomicBool,
}

/// What a submission waits for, and what it signals beside its queue's timeline.
#[derive(Default)]
pub struct Links {
    /// A binary semaphore has the value 0.
    waits: Vec<(vk::Semaphore, u64)>,
    signals: Vec<vk::Semaphore>,
}

impl Links {
    /// The other queue has been told to signal `value`, and outlives the submission.
    pub fn follow(&mut self, other: &Queue, value: u64) {
        self.waits.push((other.semaphore, value));
    }

    /// The submission's commands keep the semaphore alive.
    pub fn add(&mut self, semaphore: &Semaphore, signals: bool) {
        if signals { self.signals.push(semaphore.handle) } else { self.waits.push((semaphore.handle, 0)) }
    }

    /// After a failed submission. Later commands still count on the waits for other queues.
    pub fn drop_binary(&mut self) {
        self.waits.retain(|wait| wait.1 != 0);
        self.signals.clear();
    }
}

impl Queue {
    pub fn transfer(device: &Arc<Device>) -> Result<Option<Self>> {
        device.adapter.queues.transfer.map(|index| Self::new(device, index)).transpose()
    }

    /// A device has one of each index at a time.
    pub fn new(device: &Arc<Device>, index: usize) -> Result<Self> {
        let mut timeline = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let create = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
        // SAFETY: the device was opened with timeline semaphores.
        let semaphore = unsafe { device.raw.create_semaphore(&create, None) }.checked("vkCreateSemaphore")?;
        Ok(Self {
            device: device.clone(),
            index,
            family: device.adapter.queues.slots[index].family,
            submitted: AtomicU64::new(0),
            semaphore,
            waiters: Waiters::default(),
            lost: false.into(),
        })
    }

    pub fn is_compute(&self) -> bool {
        self.index < self.device.adapter.queues.compute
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

    /// Returns the value that the semaphore reaches when the recorded commands have run. That uses up `links`.
    pub fn submit(&self, recorder: &mut Recorder, links: &mut Links) -> Result<u64> {
        let commands = recorder.end()?;
        self.check()?;
        let queue = self.device.queues[self.index].lock();
        let value = self.submitted.load(Ordering::Relaxed) + 1;
        let (waits, wait_values): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) = links.waits.iter().copied().unzip();
        let stages: SmallVec<[_; 4]> = smallvec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()];
        let signals: SmallVec<[_; 4]> = links.signals.iter().copied().chain([self.semaphore]).collect();
        let signal_values: SmallVec<[_; 4]> = smallvec![value; signals.len()];
        let mut timeline = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&wait_values)
            .signal_semaphore_values(&signal_values);
        let submit = vk::SubmitInfo::default()
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&stages)
            .command_buffers(from_ref(&commands))
            .signal_semaphores(&signals)
            .push_next(&mut timeline);
        // SAFETY: the lock guards the queue, and the caller keeps the recorder until `value` is reached.
        let submitted = unsafe { self.device.raw.queue_submit(*queue, &[submit], vk::Fence::null()) };
        if submitted.is_ok() {
            self.submitted.store(value, Ordering::Relaxed);
            links.waits.clear();
            links.signals.clear();
        }
        drop(queue);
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
    pub fn lose(&self) {
        let queue = self.device.queues[self.index].lock();
        // SAFETY: the lock guards the queue. On a lost device the call returns in finite time.
        let _ = unsafe { self.device.raw.queue_wait_idle(*queue) };
        self.lost.store(true, Ordering::Release);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: the queue's owner outlives every submission to it.
        self.device.destroy(|raw| unsafe { raw.destroy_semaphore(self.semaphore, None) });
    }
}
