//! An opened device with its streams. Every context on the device shares it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::encoder::Encoder;
use super::stream::Stream;
use crate::error::Result;
use crate::vulkan::{Adapter, ComputeKernel, Device, PipelineStore, Queue};
use crate::{float_mode, process};

/// What is left of the time that an exit may wait, for all devices together. The process is gone within 3 s.
static PATIENCE_AT_EXIT: Mutex<Duration> = Mutex::new(Duration::from_millis(2750));

static OPENED: Mutex<Vec<Weak<Engine>>> = Mutex::new(Vec::new());

static IS_ENDING: AtomicBool = AtomicBool::new(false);
/// Held by the work in the background that exit must wait for.
static BACKGROUND: Mutex<()> = Mutex::new(());

/// For a thread of ours that calls Vulkan for no command's sake.
pub fn unless_exiting(work: impl FnOnce()) {
    let _running = BACKGROUND.lock();
    if !IS_ENDING.load(Ordering::SeqCst) {
        work();
    }
}

pub struct Engine {
    pub device: Arc<Device>,
    pub(super) compute: Arc<Stream>,
    pub(super) transfer: Option<Arc<Stream>>,
    /// Those of replays that are gone.
    pub(super) spare_encoders: Mutex<Vec<Encoder>>,
    guard: OnceCell<Arc<ComputeKernel>>,
}

impl Engine {
    pub fn open(adapter: &'static Adapter, pipeline_store: PipelineStore) -> Result<Arc<Self>> {
        let device = Device::open(adapter, pipeline_store)?;
        let compute = Stream::new(Queue::compute(&device)?);
        compute.warm_up();
        let transfer = Queue::transfer(&device)?.map(Stream::new);
        let (spare_encoders, guard) = Default::default();
        let engine = Arc::new(Self { device, compute, transfer, spare_encoders, guard });
        OPENED.lock().push(Arc::downgrade(&engine));
        process::at_exit(settle_at_exit);
        let _ = EARLY_DRAIN.try_with(|_| ());
        Ok(engine)
    }

    pub(super) fn guard(&self) -> Result<&Arc<ComputeKernel>> {
        self.guard.get_or_try_init(|| self.device.new_guard())
    }

    /// Whether a kernel that may follow stored pointers has yet to end.
    pub fn may_touch_anything(&self) -> bool {
        !self.compute.has_ended(self.compute.last_conflict(&super::Command::default()))
    }

    pub(super) fn wait_until_unused(&self, resource: &super::Resource) {
        let unbounded = self.compute.last_conflict(&super::Command::default());
        self.compute.wait(unbounded.max(resource.usage().newest_batch()));
    }

    pub fn is_lost(&self) -> bool {
        self.compute.is_lost() || self.transfer.as_ref().is_some_and(|stream| stream.is_lost())
    }
}

/// A software driver would crash if it unloaded its compiler under a running kernel, and printf output that is
/// still on its way would be lost.
fn drain_all() {
    if process::is_forked() || process::is_exiting() {
        return;
    }
    let engines: Vec<_> = OPENED.lock().iter().filter_map(Weak::upgrade).collect();
    let streams = engines.iter().flat_map(|engine| engine.transfer.iter().chain([&engine.compute]));
    let deadline = Instant::now() + *PATIENCE_AT_EXIT.lock();
    let _host_mode = float_mode::enter_default();
    IS_ENDING.store(true, Ordering::SeqCst);
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        streams.for_each(|stream| stream.drain(deadline));
    }));
    drop(BACKGROUND.try_lock_until(deadline));
    *PATIENCE_AT_EXIT.lock() = deadline.saturating_duration_since(Instant::now());
}

extern "C" fn settle_at_exit() {
    drain_all();
    process::mark_exiting();
}

/// Statics that the Vulkan driver makes on first use are destroyed before `settle_at_exit` runs. The main thread's
/// local storage goes before any of them.
struct DrainBeforeExitHandlers;

impl Drop for DrainBeforeExitHandlers {
    fn drop(&mut self) {
        if process::is_main_thread() {
            drain_all();
        }
    }
}

thread_local!(static EARLY_DRAIN: DrainBeforeExitHandlers = const { DrainBeforeExitHandlers });
