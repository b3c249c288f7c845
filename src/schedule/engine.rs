//! An opened device with its streams. Every context on the device shares it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::batch::Observers;
use super::clock_hold::ClockHold;
use super::holdings::Owner;
use super::stream::{Stream, Tickets};
use super::{Command, Resource};
use crate::error::Result;
use crate::vulkan::{Adapter, ComputeKernel, Device, MOST_QUEUES, PipelineStore, Priority, Queue};
use crate::{float_mode, process};

/// What is left of the time that an exit may wait for kernels, on all devices together.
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
    /// Those that run kernels. All but the first are made when a lane first needs them.
    streams: [OnceCell<Arc<Stream>>; MOST_QUEUES],
    /// How many of the application's queues feed each.
    lanes: Mutex<[usize; MOST_QUEUES]>,
    /// For each stream, how far it is known to come after each other one. Held while a command is recorded, so that
    /// a stream only ever waits for what was submitted before, and no two wait for each other.
    followed: Mutex<[Tickets; MOST_QUEUES]>,
    pub(super) transfer: Option<Arc<Stream>>,
    clock_hold: Option<Arc<ClockHold>>,
    /// Whether staging memory has been set aside for large transfers.
    pub(super) has_staging: OnceCell<()>,
    guard: OnceCell<Arc<ComputeKernel>>,
}

impl Engine {
    pub fn open(adapter: &'static Adapter, pipeline_store: PipelineStore) -> Result<Arc<Self>> {
        let device = Device::open(adapter, pipeline_store)?;
        let transfer = Queue::transfer(&device)?.map(Stream::new);
        let (streams, lanes, followed, has_staging, guard) = Default::default();
        let clock_hold = ClockHold::new(adapter);
        let engine =
            Arc::new(Self { device, streams, lanes, followed, transfer, clock_hold, has_staging, guard });
        engine.open_stream(0)?;
        OPENED.lock().push(Arc::downgrade(&engine));
        process::at_exit(settle_at_exit);
        let _ = EARLY_DRAIN.try_with(|_| ());
        Ok(engine)
    }

    fn open_stream(&self, index: usize) -> Result<&Arc<Stream>> {
        self.streams[index].get_or_try_init(|| {
            let stream = Stream::new(Queue::new(&self.device, index)?);
            stream.warm_up();
            Ok(stream)
        })
    }

    pub(super) fn first_stream(&self) -> &Arc<Stream> {
        self.streams[0].get().expect("an engine opens with its first stream")
    }

    pub(super) fn streams(&self) -> impl Iterator<Item = &Arc<Stream>> {
        self.streams.iter().filter_map(OnceCell::get)
    }

    /// The stream with the fewest lanes among those of this priority, or else of the usual one.
    pub(super) fn lend_stream(&self, wanted: Priority) -> Result<Arc<Stream>> {
        let mut lanes = self.lanes.lock();
        let rank = |&(index, priority): &(usize, Priority)| {
            (
                priority != wanted,
                priority != Priority::Medium,
                wanted == Priority::High && index == 0,
                lanes[index],
            )
        };
        let best = self.device.adapter.queue_priorities().enumerate().min_by_key(rank);
        let stream = self.open_stream(best.map_or(0, |(index, _)| index))?;
        lanes[stream.index()] += 1;
        Ok(stream.clone())
    }

    pub(super) fn take_back_stream(&self, stream: &Stream) {
        self.lanes.lock()[stream.index()] -= 1;
    }

    /// Adds a command to `stream`, behind `after` and behind what other streams do to its resources.
    pub(super) fn record(
        &self,
        stream: &Arc<Stream>,
        command: &mut Command,
        observers: Observers,
        after: &Tickets,
    ) -> Result<u64> {
        self.clock_hold.iter().for_each(ClockHold::note_use);
        let followed = &mut self.followed.lock()[stream.index()];
        for other in self.streams().filter(|other| other.index() != stream.index()) {
            let ticket = after[other.index()].max(command.last_hazard(other.index()));
            if ticket > followed[other.index()] && !other.has_ended(ticket) {
                stream.follow(other, ticket)?;
                followed[other.index()] = ticket;
            }
        }
        stream.record(command, observers)
    }

    /// Waits until the host may take a command's part: do its transfer, or read its source.
    pub(super) fn wait_for_conflicts(&self, command: &Command, after: &Tickets) {
        self.streams()
            .for_each(|stream| stream.wait(after[stream.index()].max(stream.last_conflict(command))));
    }

    pub(super) fn wait_until_unused(&self, resource: &Resource) {
        let after = std::array::from_fn(|stream| resource.usage().last_hazard(stream, true));
        self.wait_for_conflicts(&Command::default(), &after);
    }

    /// Keeps `owner` until the kernels that may follow stored pointers have ended.
    pub fn keep_for_stored_pointers(&self, owner: Owner) {
        for stream in
            self.streams().filter(|stream| !stream.has_ended(stream.last_conflict(&Command::default())))
        {
            let mut keeper = Command::default();
            keeper.own(owner.clone());
            // It fails only on a device that runs nothing any more.
            let _ = stream.record(&mut keeper, Observers::default());
        }
    }

    pub(super) fn guard(&self) -> Result<&Arc<ComputeKernel>> {
        self.guard.get_or_try_init(|| self.device.new_guard())
    }

    pub fn is_lost(&self) -> bool {
        self.streams().chain(&self.transfer).any(|stream| stream.is_lost())
    }
}

/// A software driver would crash if it unloaded its compiler under a running kernel, and printf output that is
/// still on its way would be lost.
fn drain_all() {
    if process::is_forked() || process::is_exiting() {
        return;
    }
    let engines: Vec<_> = OPENED.lock().iter().filter_map(Weak::upgrade).collect();
    let streams = engines.iter().flat_map(|engine| engine.transfer.iter().chain(engine.streams()));
    let deadline = Instant::now() + *PATIENCE_AT_EXIT.lock();
    let _host_mode = float_mode::enter_default();
    let has_waited = IS_ENDING.swap(true, Ordering::SeqCst);
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        streams.for_each(|stream| stream.drain(deadline));
    }));
    // A Vulkan driver's compiler cannot be stopped, and crashes if its exit handlers run beside it.
    if !has_waited {
        drop(BACKGROUND.try_lock_for(Duration::from_secs(settings::get().compile_seconds)));
    }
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
