//! Turns steps into Vulkan commands.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::command::texels;
use super::hazards::Hazards;
use super::staging::{Staged, Staging};
use super::{Launch, Place, Printf, Region, Resource, Step};
use crate::error::Result;
use crate::geometry::{Extent, Pitched, pieces, runs};
use crate::host_place::HostPlace;
use crate::process;
use crate::vulkan::{Buffer, Device, Image, Links, Queue, Recorder, Residence, TexelCopy};

/// Writes up to this size travel inside the command buffer.
const LARGEST_INLINE_WRITE: u64 = 4 << 10;
const FILL_TILE_BYTES: u64 = 64 << 10;

/// What the host does once the device has run a batch.
enum Readback {
    Copy { from: Staged, to: HostPlace, extent: Extent },
    Print(Printf),
}

pub(super) struct Encoder {
    device: Arc<Device>,
    recorder: Recorder,
    staging: Staging,
    downloads: Staging,
    readbacks: Vec<Readback>,
    /// Images whose first layout is set in this command buffer.
    introduced: Vec<Arc<Image>>,
    has_device_work: bool,
    /// A word that the batch's last command sets.
    seal: Option<Staged>,
    host_looks_afterwards: bool,
    printf_bytes: u64,
}

impl Encoder {
    pub fn new(queue: &Queue, is_reusable: bool) -> Result<Self> {
        Ok(Self {
            device: queue.device.clone(),
            recorder: Recorder::new(queue, is_reusable)?,
            staging: Staging::new(Residence::Host),
            downloads: Staging::new(Residence::Readback),
            readbacks: Vec::new(),
            introduced: Vec::new(),
            has_device_work: false,
            seal: None,
            host_looks_afterwards: false,
            printf_bytes: 0,
        })
    }

    /// Does ahead of time what the first command would otherwise wait for.
    pub fn warm_up(&mut self) -> Result<()> {
        self.staging.reserve(&self.device)?;
        self.downloads.reserve(&self.device)?;
        self.recorder.begin()
    }

    pub fn recorder(&mut self) -> Result<&mut Recorder> {
        self.recorder.begin()?;
        self.has_device_work = true;
        Ok(&mut self.recorder)
    }

    /// The mapped memory that stays taken until the batch has run.
    pub fn held_bytes(&self) -> u64 {
        self.staging.bytes() + self.downloads.bytes() + self.printf_bytes
    }

    /// Puts in the barrier that must come before `step`, if any.
    pub fn order(&mut self, step: &Step, hazards: &mut Hazards) -> Result<()> {
        let recorder = self.recorder()?;
        if step.with_accesses(|accesses| hazards.admit(accesses, step.reaches_everything())) {
            recorder.barrier();
        }
        Ok(())
    }

    /// The same with the layout changes, which belong to the batch that first runs a step.
    pub fn prepare(&mut self, step: &Step, hazards: &mut Hazards) -> Result<()> {
        self.order(step, hazards)?;
        self.host_looks_afterwards |= step.reaches_everything();
        step.with_accesses(|accesses| {
            for access in accesses {
                match &access.resource {
                    Resource::Buffer(buffer) => {
                        self.host_looks_afterwards |= access.writes && buffer.mapped().is_some()
                    }
                    Resource::Image(image) if !image.has_layout.swap(true, Ordering::Relaxed) => {
                        self.recorder.set_first_layout(image);
                        self.introduced.push(image.clone());
                    }
                    Resource::Image(_) => {}
                }
            }
        });
        Ok(())
    }

    pub fn encode(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Copy { from, to, extent } => self.copy(from, to, *extent),
            Step::Upload { from, to, extent } => self.upload(*from, to, *extent)?,
            Step::Download { from, to, extent } => {
                let staged = self.downloads.take(&self.device, *extent)?;
                self.copy(from, &staged.device(), *extent);
                self.readbacks.push(Readback::Copy { from: staged, to: *to, extent: *extent });
            }
            Step::Fill { to: Place::Buffer(buffer, layout), extent, pattern } => {
                self.fill_buffer(buffer, *layout, *extent, pattern)?
            }
            Step::Fill { to, extent, pattern } => {
                let tile = self.tile(pattern, extent.iter().product())?;
                for (origin, piece) in pieces(*extent, FILL_TILE_BYTES) {
                    let tile = Place::Buffer(tile.buffer.clone(), Pitched::packed(tile.layout.offset, piece));
                    self.copy(&tile, &to.at(origin), piece);
                }
            }
            Step::Handover { resource: Resource::Buffer(buffer), acquires } => {
                self.recorder.hand_over_buffer(buffer, *acquires)
            }
            Step::Handover { resource: Resource::Image(image), acquires } => {
                self.recorder.hand_over_image(image, *acquires)
            }
            // It belongs to the submission.
            Step::Semaphore { .. } => {}
            Step::Launch(launch) => self.launch(launch)?,
            Step::Guard(guard) => guard.encode(&mut self.recorder)?,
            Step::Replay(replay) => self.recorder.run(&replay.encoder().recorder),
        }
        Ok(())
    }

    fn copy(&mut self, from: &Place, to: &Place, extent: Extent) {
        let texel_copy = |layout: &Pitched, image: &Image, origin| TexelCopy {
            offset: layout.offset,
            row_pitch: layout.row,
            slice_pitch: layout.slice,
            part: texels(image, origin, extent),
        };
        match (from, to) {
            (Place::Buffer(from, source), Place::Buffer(to, target)) => {
                self.recorder.copy(from, to, runs(*source, *target, extent))
            }
            (Place::Buffer(from, layout), Place::Image(to, origin)) => {
                self.recorder.copy_to_image(from, to, texel_copy(layout, to, *origin));
            }
            (Place::Image(from, origin), Place::Buffer(to, layout)) => {
                self.recorder.copy_from_image(from, to, texel_copy(layout, from, *origin));
            }
            (Place::Image(from, source), Place::Image(to, target)) => {
                self.recorder.copy_image(
                    from,
                    texels(from, *source, extent),
                    to,
                    texels(to, *target, extent),
                );
            }
        }
    }

    fn upload(&mut self, from: HostPlace, to: &Place, extent: Extent) -> Result<()> {
        if let (Place::Buffer(buffer, layout), [length @ ..=LARGEST_INLINE_WRITE, 1, 1]) = (to, extent)
            && (layout.offset | length).is_multiple_of(4)
        {
            from.with_bytes(length, |bytes| self.recorder.update(buffer, layout.offset, bytes));
        } else {
            let staged = self.staging.take(&self.device, extent)?;
            from.copy_to(staged.host(), extent);
            self.copy(&staged.device(), to, extent);
        }
        Ok(())
    }

    /// Stages the pattern, repeated for `bytes` or for a whole tile.
    fn tile(&mut self, pattern: &[u8], bytes: u64) -> Result<Staged> {
        let bytes = bytes.min(FILL_TILE_BYTES);
        let staged = self.staging.take(&self.device, [bytes, 1, 1])?;
        staged.host().with_bytes_mut(bytes, |tile| {
            tile.chunks_exact_mut(pattern.len()).for_each(|cell| cell.copy_from_slice(pattern))
        });
        Ok(staged)
    }

    fn fill_buffer(
        &mut self,
        buffer: &Buffer,
        layout: Pitched,
        extent: Extent,
        pattern: &[u8],
    ) -> Result<()> {
        let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
        let is_one_word = pattern.chunks(4).all(|chunk| word.starts_with(chunk));
        let runs = || runs(layout, layout, extent).map(|(start, _, length)| (start, length));
        if is_one_word && runs().all(|(start, length)| (start | length).is_multiple_of(4)) {
            runs().for_each(|(start, length)| {
                self.recorder.fill(buffer, start, length, u32::from_ne_bytes(word))
            });
            return Ok(());
        }
        // Seed each run from a tile, then double what is filled: only the tile crosses the bus.
        let length = runs().next().map_or(0, |(_, length)| length);
        let tile = self.tile(pattern, length)?;
        let mut filled = length.min(FILL_TILE_BYTES);
        self.recorder.copy(
            &tile.buffer,
            buffer,
            runs().map(|(start, _)| (tile.layout.offset, start, filled)),
        );
        while filled < length {
            let more = filled.min(length - filled);
            self.recorder.barrier();
            self.recorder.copy(buffer, buffer, runs().map(|(start, _)| (start, start + filled, more)));
            filled += more;
        }
        Ok(())
    }

    fn launch(&mut self, launch: &Launch) -> Result<()> {
        self.begin_launch(launch)?;
        // Groups of one launch are unordered, so its regions need no barrier between them.
        launch.regions.iter().for_each(|region| self.dispatch(launch, region));
        self.end_launch(launch);
        Ok(())
    }

    pub fn begin_launch(&mut self, launch: &Launch) -> Result<()> {
        if let Some(printf) = &launch.printf {
            printf_memory(printf).with_bytes_mut(4, |count| count.fill(0));
        }
        self.bind_descriptors(launch)
    }

    pub fn bind_descriptors(&mut self, launch: &Launch) -> Result<()> {
        if let Some((position, bytes)) = &launch.block {
            let size = (bytes.len() as u64).next_multiple_of(16);
            let staged = self.staging.take(&self.device, [size, 1, 1])?;
            staged.host().with_bytes_mut(bytes.len() as u64, |block| block.copy_from_slice(bytes));
            let mut descriptors = SmallVec::<[_; 8]>::from_slice(&launch.descriptors);
            descriptors.insert(*position, staged.buffer.descriptor(staged.layout.offset, size));
            self.recorder.bind_descriptors(&launch.kernel, &descriptors)?;
        } else if !launch.descriptors.is_empty() {
            self.recorder.bind_descriptors(&launch.kernel, &launch.descriptors)?;
        }
        Ok(())
    }

    pub fn dispatch(&mut self, launch: &Launch, region: &Region) {
        self.recorder.bind_pipeline(&launch.kernel, region.pipeline, &region.push_constants);
        match &launch.groups {
            Some(groups) => self.recorder.dispatch_indirect(groups),
            None => self.recorder.dispatch(region.groups),
        }
    }

    pub fn end_launch(&mut self, launch: &Launch) {
        if let Some(printf) = &launch.printf {
            self.printf_bytes += printf.buffer.size;
            self.readbacks.push(Readback::Print(printf.clone()));
        }
    }

    /// lavapipe compiles a pipeline at its first dispatch. This makes that an empty one, and returns the timestamps
    /// around it.
    pub fn dispatch_nothing(&mut self, launch: &Launch) -> Result<Option<(usize, usize)>> {
        let mut span = None;
        for region in launch.regions.iter().filter(|region| launch.kernel.is_first_dispatch(region.pipeline))
        {
            let start = self.recorder.timestamp()?;
            self.bind_descriptors(launch)?;
            self.recorder.bind_pipeline(&launch.kernel, region.pipeline, &region.push_constants);
            self.recorder.dispatch([0; 3]);
            self.recorder.barrier();
            span = span.map(|(first, _)| first).or(start).zip(self.recorder.timestamp()?);
        }
        Ok(span)
    }

    /// After a reset, Mesa signals the semaphores of the work that it dropped, and may say nothing until later.
    fn add_seal(&mut self) -> Result<()> {
        let seal = self.staging.take(&self.device, [4, 1, 1])?;
        seal.host().with_bytes_mut(4, |word| word.fill(0));
        self.recorder.barrier();
        self.recorder.fill(&seal.buffer, seal.layout.offset, 4, u32::MAX);
        (self.seal, self.host_looks_afterwards) = (Some(seal), true);
        Ok(())
    }

    /// For a batch that the device has signalled.
    pub fn was_cut_short(&self) -> bool {
        self.seal.as_ref().is_some_and(|seal| seal.host().with_bytes(4, |word| word != [u8::MAX; 4]))
    }

    /// Returns the timeline value that marks the end, or None if the device has nothing to do.
    pub fn submit(&mut self, queue: &Queue, links: &mut Links) -> Result<Option<u64>> {
        if !std::mem::take(&mut self.has_device_work) {
            return Ok(None);
        }
        let sealed = if self.device.adapter.watchdog.is_some() { self.add_seal() } else { Ok(()) };
        if self.host_looks_afterwards || !self.readbacks.is_empty() {
            self.recorder.host_barrier();
        }
        let submitted = match sealed {
            Ok(()) => queue.submit(&mut self.recorder, links),
            Err(error) => self.recorder.end().and(Err(error)),
        };
        submitted.map(Some).inspect_err(|_| {
            self.introduced.iter().for_each(|image| image.has_layout.store(false, Ordering::Relaxed));
        })
    }

    /// Does the host's part once the device has done its own, and returns the timestamps.
    pub fn conclude(&mut self) -> Result<Vec<u64>> {
        for readback in self.readbacks.drain(..) {
            match readback {
                Readback::Copy { from, to, extent } => from.read(to, extent)?,
                Readback::Print(printf) => printf_memory(&printf).with_bytes(printf.buffer.size, |records| {
                    process::print(&printf_records::format(records, &printf.program.printf_strings));
                }),
            }
        }
        Ok(self.recorder.take_timestamps().inspect_err(|error| log::warn!("{error}")).unwrap_or_default())
    }

    pub fn reset(&mut self) {
        self.recorder.forget_timestamps();
        self.staging.reset();
        self.downloads.reset();
        self.readbacks.clear();
        self.introduced.clear();
        (self.seal, self.host_looks_afterwards, self.printf_bytes) = (None, false, 0);
    }
}

fn printf_memory(printf: &Printf) -> HostPlace {
    Staged { buffer: printf.buffer.clone(), layout: Pitched::packed(0, [printf.buffer.size, 1, 1]) }.host()
}
