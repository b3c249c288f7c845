//! Fits a kernel's buffers into fewer descriptors than there are of them.
//!
//! Small buffers share a `VkBuffer`, so one descriptor, a *window*, reaches them all. If that is not enough, the
//! lightest are copied together for the launch, and copied back if it may write them. All that lies in
//! one allocation moves together, so arguments that overlap still do.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use kernel_interface::{ArgumentKind, Resource, Source, Storage};

use super::Binder;
use crate::error::Result;
use crate::schedule::{Access, Command, Place, Step};
use crate::vulkan::{Buffer, Descriptor, Residence};

/// Enough for any type.
const ALIGNMENT: u64 = 128;

#[derive(Default)]
pub(super) struct Windows {
    descriptors: Vec<Descriptor>,
    /// The window of each storage, and the offset there.
    places: BTreeMap<Storage, (u64, u64)>,
}

pub(super) struct Stored {
    storage: Storage,
    buffer: Arc<Buffer>,
    pub bytes: Range<u64>,
    is_written: bool,
}

/// What the kernel reaches of one allocation.
struct Hull {
    buffer: Arc<Buffer>,
    bytes: Range<u64>,
    members: Vec<Stored>,
}

impl Windows {
    /// NULL is anywhere.
    pub fn place(&self, storage: Storage) -> (u64, u64) {
        self.places.get(&storage).copied().unwrap_or_default()
    }

    /// `start` is where the hull begins in the window that is added next.
    fn note(&mut self, hull: &Hull, start: u64) {
        let window = self.descriptors.len() as u64;
        let place =
            |member: &Stored| (member.storage, (window, start + member.bytes.start - hull.bytes.start));
        self.places.extend(hull.members.iter().map(place));
    }
}

impl Hull {
    fn length(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    fn room(&self) -> u64 {
        self.length().next_multiple_of(ALIGNMENT)
    }

    /// Its `VkBuffer`, and where it starts there.
    fn placement(&self) -> (u64, u64) {
        let (block, offset) = self.buffer.placement();
        (block, offset + self.bytes.start)
    }
}

/// In the order of their placements.
fn hulls(all: Vec<Stored>) -> Vec<Hull> {
    let mut hulls = BTreeMap::new();
    for stored in all {
        let first =
            || Hull { buffer: stored.buffer.clone(), bytes: stored.bytes.clone(), members: Vec::new() };
        let hull = hulls.entry(stored.buffer.placement()).or_insert_with(first);
        hull.bytes = hull.bytes.start.min(stored.bytes.start)..hull.bytes.end.max(stored.bytes.end);
        hull.members.push(stored);
    }
    hulls.into_values().collect()
}

/// Hulls that one descriptor of at most `reach` bytes covers where they are.
fn neighbours(hulls: Vec<Hull>, reach: u64) -> Vec<Vec<Hull>> {
    let mut groups: Vec<Vec<Hull>> = Vec::new();
    for hull in hulls {
        let (block, start) = hull.placement();
        let reaches =
            |(first_block, first_start)| first_block == block && start + hull.length() - first_start <= reach;
        match groups.last_mut().filter(|group| reaches(group[0].placement())) {
            Some(group) => group.push(hull),
            None => groups.push(vec![hull]),
        }
    }
    groups
}

/// Into few buffers of at most `most` bytes, the longest first.
fn pack<'h>(hulls: impl Iterator<Item = &'h Hull>, most: u64) -> Vec<Vec<&'h Hull>> {
    let mut hulls = Vec::from_iter(hulls);
    hulls.sort_by_key(|hull| Reverse(hull.length()));
    let mut arenas: Vec<Vec<&Hull>> = Vec::new();
    for hull in hulls {
        let has_room =
            |arena: &&mut Vec<&Hull>| arena.iter().map(|it| it.room()).sum::<u64>() + hull.room() <= most;
        match arenas.iter_mut().find(has_room) {
            Some(arena) => arena.push(hull),
            None => arenas.push(vec![hull]),
        }
    }
    arenas
}

impl Binder<'_> {
    /// `None` for NULL.
    pub(super) fn stored(&self, storage: Storage) -> Result<Option<Stored>> {
        let (found, is_written) = match storage {
            Storage::Argument(argument) => {
                let kind = self.interface.arguments[argument as usize].kind;
                let through_any = self.interface.follows_stored_pointers && kind != ArgumentKind::Constant;
                (self.buffer(argument), through_any || kind == ArgumentKind::Global { written: true })
            }
            Storage::Data(data) => {
                let (loaded, data) = (&self.code.loaded, data as usize);
                let buffer = &loaded.data()?[data];
                (Some((buffer, 0, buffer.size)), loaded.executable.data[data].writable)
            }
        };
        Ok(found.map(|(buffer, start, size)| Stored {
            storage,
            buffer: buffer.clone(),
            bytes: start..start + size,
            is_written,
        }))
    }

    pub(super) fn window(&mut self, command: &mut Command, index: u32) -> Result<Descriptor> {
        if self.windows.descriptors.is_empty() {
            self.arrange_windows(command)?;
        }
        let descriptors = &self.windows.descriptors;
        Ok(descriptors[(index as usize).min(descriptors.len() - 1)])
    }

    fn arrange_windows(&mut self, command: &mut Command) -> Result<()> {
        let is_window = |resource| matches!(resource, Resource::Window { .. });
        let count = self.interface.descriptors.iter().filter(|it| is_window(it.resource)).count();
        let mut all = Vec::new();
        for value in &self.interface.values {
            if let Source::WindowIndex(storage) = value.source {
                all.extend(self.stored(storage)?);
            }
        }
        let mut groups = neighbours(hulls(all), self.queue.capabilities().max_descriptor_bytes);
        let (mut copied, most) = (Vec::new(), self.queue.capabilities().max_buffer_bytes);
        if groups.len() > count {
            groups.sort_by_key(|group| Reverse(group.iter().map(Hull::length).sum::<u64>()));
            let fits = |&kept: &usize| kept + pack(groups[kept..].iter().flatten(), most).len() <= count;
            let Some(kept) = (0..count).rev().find(fits) else {
                bail!(
                    CL_OUT_OF_RESOURCES,
                    "the buffers of kernel {} do not fit the device's {count} descriptors of {most} bytes",
                    self.interface.name
                );
            };
            copied = groups.split_off(kept);
        }
        for group in groups {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let start_of = |hull: &Hull| hull.placement().1 - first.placement().1;
            group.iter().for_each(|hull| self.windows.note(hull, start_of(hull)));
            self.windows
                .descriptors
                .push(first.buffer.descriptor(first.bytes.start, start_of(last) + last.length()));
        }
        for arena in pack(copied.iter().flatten(), most) {
            self.gather(command, &arena)?;
        }
        if self.windows.descriptors.is_empty() {
            let placeholder = self.placeholder()?;
            self.windows.descriptors.push(placeholder);
        }
        // To Vulkan the launch touches all that lies in its windows.
        self.launch.reaches_everything = true;
        Ok(())
    }

    fn gather(&mut self, command: &mut Command, hulls: &[&Hull]) -> Result<()> {
        let size = hulls.iter().map(|hull| hull.room()).sum();
        let arena = Buffer::new(self.queue.vulkan(), Residence::Device, size)?;
        let mut start = 0;
        for hull in hulls {
            let ends = |bytes: &Range<u64>| {
                let home = Place::linear(hull.buffer.clone(), bytes.start);
                (
                    home,
                    Place::linear(arena.clone(), start + bytes.start - hull.bytes.start),
                    [bytes.end - bytes.start, 1, 1],
                )
            };
            let (from, to, extent) = ends(&hull.bytes);
            command.steps.push(Step::Copy { from, to, extent });
            for (to, from, extent) in hull.members.iter().filter(|it| it.is_written).map(|it| ends(&it.bytes))
            {
                self.afterwards.push(Step::Copy { from, to, extent });
            }
            self.windows.note(hull, start);
            start += hull.room();
        }
        self.windows.descriptors.push(arena.descriptor(0, size));
        self.launch.accesses.push(Access::whole_buffer(&arena, true));
        Ok(())
    }
}
