//! Large transfers between the host's own memory and the device.
//!
//! One thread copies at a fraction of the bus's rate, so several each take a share of the pieces. Each has two
//! staging buffers, and fills or empties one while the device works on the other.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use super::batch::Observers;
use super::staging::Staged;
use super::stream::Stream;
use super::task::Ready;
use super::{Command, Completion, Engine, Place, Step, unless_exiting};
use crate::error::Result;
use crate::geometry::{Extent, Pitched, pieces, volume};
use crate::host_place::HostPlace;
use crate::vulkan::{Buffer, Device, Residence};
use crate::workers::Workers;
use crate::{process, trace};

/// A piece costs a submission, and those take turns.
const SMALLEST_PIECE: u64 = 512 << 10;
const LARGEST_PIECE: u64 = 2 << 20;
/// A thread is worth waking for this much.
const BYTES_A_THREAD: u64 = 1 << 20;
const MOST_THREADS: usize = 8;

static HELPERS: Workers = Workers::new("vulcl-mover", || MOST_THREADS - 1);

type Piece = ([u64; 3], Extent);

struct Transfer {
    vulkan: Arc<Device>,
    stream: Arc<Stream>,
    device: Place,
    host: HostPlace,
    is_upload: bool,
    piece_bytes: u64,
    remaining: Mutex<std::vec::IntoIter<Piece>>,
    /// Each thread reads this while it works, so whoever can write it knows that they have all done so.
    outcome: RwLock<Mutex<Result<()>>>,
}

/// A piece that the device is copying.
struct Moving {
    piece: Piece,
    staged: Staged,
    completion: Arc<Completion>,
}

fn most_threads() -> usize {
    (process::cores() / 2).clamp(1, MOST_THREADS)
}

/// Pinning memory takes longer than filling it, and the allocator keeps a block that was emptied.
fn reserve_staging(engine: &Engine) {
    let bytes = most_threads() as u64 * LARGEST_PIECE;
    engine.has_staging.get_or_init(|| drop(Buffer::new(&engine.device, Residence::Host, bytes)));
}

fn wants_staging(engine: &Engine, bytes: u64) -> bool {
    bytes >= 8 * LARGEST_PIECE
        && engine.has_staging.get().is_none()
        && engine.device.adapter.has_copy_engine()
}

/// A new buffer of this size is likely to be written soon.
pub(super) fn expect_transfer(engine: &Arc<Engine>, bytes: u64) {
    if wants_staging(engine, bytes) {
        let engine = engine.clone();
        HELPERS.run(move || unless_exiting(|| reserve_staging(&engine)));
    }
}

/// Runs an upload or a download to its end. The device must be done with the place on its side.
pub(super) fn transfer(engine: &Engine, stream: &Arc<Stream>, step: &Step) -> Result<()> {
    let (device, host, extent, is_upload) = match step {
        Step::Upload { from, to, extent } => (to, *from, *extent, true),
        Step::Download { from, to, extent } => (from, *to, *extent, false),
        _ => unreachable!("only host transfers come to the mover"),
    };
    let _span = trace::span("transfer", if is_upload { "write" } else { "read" });
    let bytes = volume(extent);
    if wants_staging(engine, bytes) {
        reserve_staging(engine);
    }
    let threads = ((bytes / BYTES_A_THREAD) as usize).clamp(1, most_threads());
    let piece_bytes = (bytes / threads as u64).next_power_of_two().clamp(SMALLEST_PIECE, LARGEST_PIECE);
    // Only buffers are shared with the copy engine.
    let copier = engine.transfer.as_ref().filter(|_| matches!(device, Place::Buffer(..)));
    let transfer = Arc::new(Transfer {
        vulkan: engine.device.clone(),
        stream: copier.unwrap_or(stream).clone(),
        device: device.clone(),
        host,
        is_upload,
        piece_bytes,
        remaining: Mutex::new(Vec::from_iter(pieces(extent, piece_bytes)).into_iter()),
        outcome: RwLock::new(Mutex::new(Ok(()))),
    });
    for _ in 1..threads {
        // A helper that comes late finds nothing to do.
        let transfer = Arc::downgrade(&transfer);
        HELPERS.run(move || transfer.upgrade().into_iter().for_each(|transfer| transfer.take_part()));
    }
    transfer.take_part();
    transfer.outcome.write().get_mut().clone()
}

impl Transfer {
    fn take_part(&self) {
        let outcome = self.outcome.read();
        let work = AssertUnwindSafe(|| self.work(std::iter::from_fn(|| self.remaining.lock().next())));
        let failed = |_| Err(error!(CL_OUT_OF_RESOURCES, "a transfer thread failed"));
        if let Err(error) = catch_unwind(work).unwrap_or_else(failed) {
            *self.remaining.lock() = Default::default();
            *outcome.lock() = Err(error);
        }
    }

    fn work(&self, mut pieces: impl Iterator<Item = Piece>) -> Result<()> {
        if let Some(mapped) = if self.is_upload { self.device.writable() } else { self.device.mapped() } {
            let (from, to) = if self.is_upload { (self.host, mapped) } else { (mapped, self.host) };
            pieces.for_each(|(origin, extent)| from.at(origin).copy_to(to.at(origin), extent));
            return Ok(());
        }
        let residence = if self.is_upload { Residence::Host } else { Residence::Readback };
        let mut moving = VecDeque::new();
        let started = pieces.try_for_each(|piece| {
            let buffer = match moving.len() {
                ..2 => Buffer::new(&self.vulkan, residence, self.piece_bytes)?,
                _ => self.finish(moving.pop_front().expect("two pieces are moving"))?,
            };
            moving.push_back(self.start(piece, buffer)?);
            Ok(())
        });
        // After a failure too, so that nothing is still moving when the command ends.
        moving.into_iter().map(|rest| self.finish(rest).map(drop)).fold(started, Result::and)
    }

    fn start(&self, piece @ (origin, extent): Piece, buffer: Arc<Buffer>) -> Result<Moving> {
        let staged = Staged { buffer, layout: Pitched::packed(0, extent) };
        let (from, to) = if self.is_upload {
            self.host.at(origin).copy_to(staged.host(), extent);
            (staged.device(), self.device.at(origin))
        } else {
            (self.device.at(origin), staged.device())
        };
        let stream = &self.stream;
        let completion = Completion::new(Some(stream.clone()), false, true);
        let observers = Observers { completion: Some(&completion), lane: None };
        let ticket = stream.record(&mut Command::of(Step::Copy { from, to, extent }), observers)?;
        completion.note_recorded(ticket, &mut Ready::default());
        stream.flush();
        Ok(Moving { piece, staged, completion })
    }

    /// Returns the staging buffer, free again.
    fn finish(&self, Moving { piece: (origin, extent), staged, completion }: Moving) -> Result<Arc<Buffer>> {
        completion.wait()?;
        if !self.is_upload {
            staged.read(self.host.at(origin), extent)?;
        }
        Ok(staged.buffer)
    }
}
