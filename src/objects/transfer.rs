//! The commands that move data: reads, writes, copies and fills, for buffers and images alike.

use std::sync::Arc;

use super::{Part, Queue};
use crate::error::Result;
use crate::geometry::{Extent, Pitched, pieces, volume};
use crate::host_place::HostPlace;
use crate::schedule::{Command, Place, Step};
use crate::vulkan::{Buffer, Residence};

/// A copy that needs a buffer on its way passes through it in pieces of this size.
const SCRATCH_BYTES: u64 = 16 << 20;

/// Host memory that the device can reach, and that other commands may therefore be using.
fn pinned(queue: &Queue, host: HostPlace, extent: Extent) -> Option<Place> {
    queue.context.pins.find(host, extent).or_else(|| queue.context.find_coherent(queue.device, host, extent))
}

/// A read to a program's pointer, which may be a unified allocation on a device, as in SYCL's copies.
pub fn read(queue: &Queue, part: Part, to: HostPlace) -> Result<Command> {
    let Some(pointer) = queue.context.addresses.find_on_device(to.layout().offset) else {
        return read_to_host(queue, part, to);
    };
    let mut command = Command::default();
    let from = part.place(&mut command, queue.device, false)?;
    let to = pointer.place_box(&mut command, queue.device, to.layout(), part.extent, true)?;
    copy_places(queue, &mut command, from, to, part.extent).map(|()| command)
}

/// The counterpart of [`read`].
pub fn write(queue: &Queue, part: Part, from: HostPlace) -> Result<Command> {
    let Some(pointer) = queue.context.addresses.find_on_device(from.layout().offset) else {
        return write_from_host(queue, part, from);
    };
    let mut command = Command::default();
    let from = pointer.place_box(&mut command, queue.device, from.layout(), part.extent, false)?;
    let to = part.place(&mut command, queue.device, true)?;
    copy_places(queue, &mut command, from, to, part.extent).map(|()| command)
}

pub(super) fn read_to_host(queue: &Queue, part: Part, to: HostPlace) -> Result<Command> {
    let mut command = Command::default();
    let from = part.place(&mut command, queue.device, false)?;
    download(queue, &mut command, from, to, part.extent).map(|()| command)
}

pub(super) fn write_from_host(queue: &Queue, part: Part, from: HostPlace) -> Result<Command> {
    let mut command = Command::default();
    let to = part.place(&mut command, queue.device, true)?;
    upload(queue, &mut command, from, to, part.extent).map(|()| command)
}

pub(super) fn download(
    queue: &Queue,
    command: &mut Command,
    from: Place,
    to: HostPlace,
    extent: Extent,
) -> Result<()> {
    match pinned(queue, to, extent) {
        Some(pinned) => copy_places(queue, command, from, pinned, extent)?,
        None => command.steps.push(Step::Download { from, to, extent }),
    }
    Ok(())
}

pub(super) fn upload(
    queue: &Queue,
    command: &mut Command,
    from: HostPlace,
    to: Place,
    extent: Extent,
) -> Result<()> {
    match pinned(queue, from, extent) {
        Some(pinned) => copy_places(queue, command, pinned, to, extent)?,
        None => command.steps.push(Step::Upload { from, to, extent }),
    }
    Ok(())
}

/// The parts hold as many rows. Between a 1D array and a 2D image, the layers of one are the rows of the other.
pub fn copy(queue: &Queue, from: Part, to: Part) -> Result<Command> {
    let mut command = Command::default();
    let source = from.place(&mut command, queue.device, false)?;
    let target = to.place(&mut command, queue.device, true)?;
    if from.extent == to.extent {
        copy_places(queue, &mut command, source, target, from.extent)?;
    } else {
        let scratch = Buffer::new(queue.vulkan(), Residence::Device, volume(from.extent))?;
        command.steps.extend(copy_through(&scratch, (source, from.extent), (target, to.extent)));
    }
    Ok(command)
}

pub fn fill(queue: &Queue, part: Part, pattern: Vec<u8>) -> Result<Command> {
    let mut command = Command::default();
    let to = part.place(&mut command, queue.device, true)?;
    command.steps.push(Step::Fill { to, extent: part.extent, pattern });
    Ok(command)
}

fn copy_places(queue: &Queue, command: &mut Command, from: Place, to: Place, extent: Extent) -> Result<()> {
    let is_direct = match (&from, &to) {
        // A buffer that is mapped directly is its own host copy.
        (Place::Buffer(a, source), Place::Buffer(b, target)) if Arc::ptr_eq(a, b) && source == target => {
            return Ok(());
        }
        (Place::Buffer(..), Place::Buffer(..)) => true,
        (Place::Image(a, _), Place::Image(b, _)) => a.copies_directly_to(b),
        (Place::Buffer(_, layout), Place::Image(image, _))
        | (Place::Image(image, _), Place::Buffer(_, layout)) => {
            (layout.offset | layout.row).is_multiple_of(image.spec.texel_bytes)
                && layout.slice.is_multiple_of(layout.row)
        }
    };
    if is_direct {
        command.steps.push(Step::Copy { from, to, extent });
        return Ok(());
    }
    let scratch = Buffer::new(queue.vulkan(), Residence::Device, volume(extent).min(SCRATCH_BYTES))?;
    for (origin, piece) in pieces(extent, SCRATCH_BYTES) {
        command.steps.extend(copy_through(&scratch, (from.at(origin), piece), (to.at(origin), piece)));
    }
    Ok(())
}

/// For what Vulkan cannot copy in one step.
fn copy_through(scratch: &Arc<Buffer>, from: (Place, Extent), to: (Place, Extent)) -> [Step; 2] {
    let packed = |extent| Place::Buffer(scratch.clone(), Pitched::packed(0, extent));
    [
        Step::Copy { from: from.0, to: packed(from.1), extent: from.1 },
        Step::Copy { from: packed(to.1), to: to.0, extent: to.1 },
    ]
}
