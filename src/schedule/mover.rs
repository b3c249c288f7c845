//! Large transfers between the host's own memory and the device.
//!
//! One thread copies at a fraction of the bus's rate, so several each take a share of the pieces. Each has two
//! staging buffers, and fills or empties one while the device works on the other.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::batch::Observers;
use super::staging::Staged;
use super::stream::Stream;
use super::task::Ready;
use super::{Command, Completion, Engine, Place, Step};
use crate::error::Result;
use crate::geometry::{Extent, Pitched, pieces, volume};
use crate::host_place::HostPlace;
use crate::vulkan::{Buffer, Residence};
use crate::{process, trace};

const SMALLEST_PIECE: u64 = 256 << 10;
const LARGEST_PIECE: u64 = 4 << 20;
/// A thread is worth starting for this much.
const BYTES_A_THREAD: u64 = 1 << 20;
const MOST_THREADS: usize = 8;

type Piece = ([u64; 3], Extent);

struct Transfer<'a> {
    engine: &'a Engine,
    device: &'a Place,
    host: HostPlace,
    is_upload: bool,
    piece_bytes: u64,
}

/// A piece that the device is copying.
struct Moving {
    piece: Piece,
    staged: Staged,
    completion: Arc<Completion>,
}

/// Runs an upload or a download to its end. The device must be done with the place on its side.
pub(super) fn transfer(engine: &Engine, step: &Step) -> Result<()> {
    let (device, host, extent, is_upload) = match step {
        Step::Upload { from, to, extent } => (to, *from, *extent, true),
        Step::Download { from, to, extent } => (from, *to, *extent, false),
        _ => unreachable!("only host transfers come to the mover"),
    };
    let _span = trace::span("transfer", if is_upload { "write" } else { "read" });
    let bytes = volume(extent);
    let threads = ((bytes / BYTES_A_THREAD) as usize).min(process::cores() / 2).clamp(1, MOST_THREADS);
    let piece_bytes = (bytes / (8 * threads as u64)).next_power_of_two().clamp(SMALLEST_PIECE, LARGEST_PIECE);
    let transfer = Transfer { engine, device, host, is_upload, piece_bytes };
    let remaining = Mutex::new(pieces(extent, piece_bytes));
    let work = || transfer.work(std::iter::from_fn(|| remaining.lock().next()));
    std::thread::scope(|scope| {
        // A helper that cannot be started only leaves more pieces to the others.
        let helpers: Vec<_> =
            (1..threads).flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, work)).collect();
        let joined = |helper: std::thread::ScopedJoinHandle<_>| {
            helper.join().unwrap_or_else(|_| Err(error!(CL_OUT_OF_RESOURCES, "a transfer thread failed")))
        };
        let own = work();
        helpers.into_iter().map(joined).fold(own, Result::and)
    })
}

impl Transfer<'_> {
    fn work(&self, mut pieces: impl Iterator<Item = Piece>) -> Result<()> {
        if let Some(mapped) = self.device.mapped() {
            let (from, to) = if self.is_upload { (self.host, mapped) } else { (mapped, self.host) };
            pieces.for_each(|(origin, extent)| from.at(origin).copy_to(to.at(origin), extent));
            return Ok(());
        }
        let residence = if self.is_upload { Residence::Host } else { Residence::Readback };
        let mut moving = VecDeque::new();
        let started = pieces.try_for_each(|piece| {
            let buffer = match moving.len() {
                ..2 => Buffer::new(&self.engine.device, residence, self.piece_bytes)?,
                _ => self.finish(moving.pop_front().expect("two pieces are moving"))?,
            };
            moving.push_back(self.start(piece, buffer)?);
            Ok(())
        });
        // After a failure too, so that nothing is still moving when the command ends.
        moving.into_iter().map(|rest| self.finish(rest).map(drop)).fold(started, Result::and)
    }

    /// Images belong to the compute queue; buffers are shared with the copy engines.
    fn stream(&self) -> &Arc<Stream> {
        self.engine
            .transfer
            .as_ref()
            .filter(|_| matches!(self.device, Place::Buffer(..)))
            .unwrap_or(&self.engine.compute)
    }

    fn start(&self, piece @ (origin, extent): Piece, buffer: Arc<Buffer>) -> Result<Moving> {
        let staged = Staged { buffer, layout: Pitched::packed(0, extent) };
        let (from, to) = if self.is_upload {
            self.host.at(origin).copy_to(staged.host(), extent);
            (staged.device(), self.device.at(origin))
        } else {
            (self.device.at(origin), staged.device())
        };
        let stream = self.stream();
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
