//! A memory object's copy on each device of its context, and which copies hold the current bytes.
//!
//! Currency is kept by range, so devices can write different sub-buffers of one buffer at once. It changes when
//! a command runs, not when it is enqueued, since events can reorder commands.

use std::ops::Range;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rangemap::RangeMap;
use smallvec::SmallVec;

use super::{Command, Engine, Place, Resource, Step, mover};
use crate::error::Result;
use crate::geometry::{Extent, Pitched, volume};
use crate::host_place::HostPlace;
use crate::vulkan::{Buffer, Image, ImageSpec, Residence};

#[derive(Clone, Copy)]
pub enum Contents {
    Bytes(u64),
    Texels(ImageSpec),
}

pub struct Replicas {
    contents: Contents,
    engines: Arc<[Arc<Engine>]>,
    copies: SmallVec<[OnceCell<Resource>; 1]>,
    /// False if there is one copy, or all are the same memory.
    can_differ: bool,
    /// For each range that was ever written, a bit for each device that has it.
    current: Mutex<RangeMap<u64, u64>>,
    /// Keeps two threads from fetching the same bytes, the slower over what has been written since.
    fetching: Mutex<()>,
}

/// A command's need for current bytes on one device.
#[derive(Clone)]
pub(super) struct Claim {
    replicas: Arc<Replicas>,
    device: usize,
    bytes: Range<u64>,
    writes: bool,
}

impl Replicas {
    /// A context has at most this many devices.
    pub const MOST: usize = u64::BITS as usize;

    pub fn new(engines: Arc<[Arc<Engine>]>, contents: Contents) -> Arc<Self> {
        let copies = engines.iter().map(|_| OnceCell::new()).collect();
        Self::of(engines.len() > 1, engines, contents, copies)
    }

    /// Copies that all have one address, which the host has too.
    pub fn shared(engines: Arc<[Arc<Engine>]>, residence: Residence, size: u64) -> Result<Arc<Self>> {
        // A GPU chooses its own addresses, and a CPU can take any.
        let owner = engines.iter().position(|engine| !engine.device.adapter.is_cpu()).unwrap_or(0);
        let first = Buffer::new(&engines[owner].device, residence, size)?;
        let copy = |(device, engine): (usize, &Arc<Engine>)| {
            let buffer = if device == owner { first.clone() } else { first.lend_to(&engine.device)? };
            Ok(OnceCell::with_value(Resource::Buffer(buffer)))
        };
        let copies = engines.iter().enumerate().map(copy).collect::<Result<_>>()?;
        Ok(Self::of(engines.len() > 1 && !first.is_coherent(), engines, Contents::Bytes(size), copies))
    }

    /// One copy whose address the host has too. Other devices get theirs elsewhere, if they ever use it.
    pub fn owned_by(
        engines: Arc<[Arc<Engine>]>,
        owner: usize,
        residence: Residence,
        size: u64,
    ) -> Result<Arc<Self>> {
        let buffer = Buffer::new(&engines[owner].device, residence, size)?;
        let mut copies: SmallVec<_> = engines.iter().map(|_| OnceCell::new()).collect();
        copies[owner] = OnceCell::with_value(Resource::Buffer(buffer));
        let replicas = Self::of(engines.len() > 1, engines, Contents::Bytes(size), copies);
        replicas.current.lock().insert(0..size, 1 << owner);
        Ok(replicas)
    }

    /// Memory from elsewhere, which is the same for each device that has it.
    pub fn imported(
        engines: Arc<[Arc<Engine>]>,
        contents: Contents,
        copies: Vec<Option<Resource>>,
    ) -> Arc<Self> {
        let cell = |copy: Option<_>| copy.map_or_else(OnceCell::new, OnceCell::with_value);
        Self::of(false, engines, contents, copies.into_iter().map(cell).collect())
    }

    /// Waits for the commands that devices have been given, and that may touch a copy.
    pub fn wait_until_unused(&self) {
        for (engine, copy) in self.engines.iter().zip(&self.copies) {
            copy.get().into_iter().for_each(|copy| engine.wait_until_unused(copy));
        }
    }

    fn of(
        can_differ: bool,
        engines: Arc<[Arc<Engine>]>,
        contents: Contents,
        copies: SmallVec<[OnceCell<Resource>; 1]>,
    ) -> Arc<Self> {
        let (current, fetching) = Default::default();
        Arc::new(Self { contents, engines, copies, can_differ, current, fetching })
    }

    /// As `on`, for contents that are bytes.
    pub fn buffer_on(&self, device: usize) -> Result<&Arc<Buffer>> {
        match self.on(device)? {
            Resource::Buffer(buffer) => Ok(buffer),
            Resource::Image(_) => bail!(CL_INVALID_MEM_OBJECT, "an image is given where a buffer is needed"),
        }
    }

    /// The copy on the context's device with this index, made at its first use.
    pub fn on(&self, device: usize) -> Result<&Resource> {
        self.copies[device].get_or_try_init(|| {
            let engine = &self.engines[device];
            match self.contents {
                Contents::Bytes(size) => {
                    mover::expect_transfer(engine, size);
                    Buffer::new(&engine.device, Residence::Device, size).map(Resource::Buffer)
                }
                Contents::Texels(spec) => Image::new(&engine.device, spec).map(Resource::Image),
            }
        })
    }

    /// Has `command` bring a box up to date on `device` before it runs. An image is always claimed whole.
    pub fn claim(
        self: &Arc<Self>,
        command: &mut Command,
        device: usize,
        layout: Pitched,
        extent: Extent,
        writes: bool,
    ) {
        if self.can_differ {
            let bytes = if matches!(self.contents, Contents::Texels(_)) { 0..1 } else { layout.span(extent) };
            command.claims.push(Claim { replicas: self.clone(), device, bytes, writes });
        }
    }

    fn copy(&self, from: usize, to: usize, bytes: &Range<u64>) -> Result<()> {
        let levels = if let Contents::Texels(spec) = self.contents { spec.levels } else { 1 };
        (0..levels).try_for_each(|level| self.copy_level(from, to, bytes, level))
    }

    fn copy_level(&self, from: usize, to: usize, bytes: &Range<u64>, level: u64) -> Result<()> {
        let extent = match self.contents {
            Contents::Bytes(_) => [bytes.end - bytes.start, 1, 1],
            Contents::Texels(spec) => {
                let [width, rows, slices] = spec.size_at(level);
                [width * spec.texel_bytes, rows, slices]
            }
        };
        let place = |device| {
            self.on(device).map(|resource| match resource {
                Resource::Buffer(buffer) => Place::linear(buffer.clone(), bytes.start),
                Resource::Image(image) => Place::Image(image.clone(), [0, 0, 0, level]),
            })
        };
        let mut carrier = Vec::<u8>::new();
        carrier
            .try_reserve_exact(volume(extent) as usize)
            .map_err(|cause| error!(CL_OUT_OF_HOST_MEMORY, "cannot move memory between devices: {cause}"))?;
        // SAFETY: `carrier` has room for the box, and outlives both transfers.
        let host = unsafe { HostPlace::new(Pitched::packed(carrier.as_mut_ptr() as u64, extent), extent) };
        let (download, upload) = (
            Step::Download { from: place(from)?, to: host, extent },
            Step::Upload { from: host, to: place(to)?, extent },
        );
        for (device, step) in [(from, download), (to, upload)] {
            let (engine, command) = (&self.engines[device], Command::of(step));
            engine.wait_for_conflicts(&command, &Default::default());
            mover::transfer(engine, engine.first_stream(), &command.steps[0])?;
        }
        Ok(())
    }
}

impl Claim {
    /// The first claimed range that this device lacks, and the devices that have it.
    fn first_stale(&self) -> Option<(Range<u64>, u64)> {
        let current = self.replicas.current.lock();
        let (range, &holders) =
            current.overlapping(&self.bytes).find(|(_, holders)| *holders >> self.device & 1 == 0)?;
        Some((range.start.max(self.bytes.start)..range.end.min(self.bytes.end), holders))
    }

    pub fn is_stale(&self) -> bool {
        self.first_stale().is_some()
    }

    pub fn fetch(&self) -> Result<()> {
        let _alone = self.replicas.fetching.lock();
        while let Some((bytes, holders)) = self.first_stale() {
            self.replicas.copy(holders.trailing_zeros() as usize, self.device, &bytes)?;
            self.replicas.current.lock().insert(bytes, holders | 1 << self.device);
        }
        Ok(())
    }

    /// The command has run, or is in the stream.
    pub fn commit(&self) {
        if self.writes {
            self.replicas.current.lock().insert(self.bytes.clone(), 1 << self.device);
        }
    }
}
