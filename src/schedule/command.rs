//! Commands as plain data: what to do, what it touches, and what must stay alive meanwhile.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use kernel_interface::Executable;
use smallvec::SmallVec;

use super::holdings::Owner;
use super::indirect::ErrorFlag;
use super::replicas::Claim;
use super::{Guard, Metered, Replay};
use crate::error::Result;
use crate::geometry::{Extent, Pitched, volume};
use crate::host_place::HostPlace;
use crate::vulkan::{
    Buffer, ComputeKernel, Descriptor, Image, Pipeline, Semaphore, TexelBox, TexelOrigin, Usage,
};

/// Larger host transfers go through the mover instead of a batch's staging memory.
const LARGEST_STAGED_TRANSFER: u64 = 1 << 20;

#[derive(Default)]
pub struct Command {
    /// None for a marker. A transfer to or from the host is a command's only step.
    pub steps: SmallVec<[Step; 1]>,
    pub(super) owners: SmallVec<[Owner; 4]>,
    /// Empty unless the context has several devices.
    pub(super) claims: Vec<Claim>,
    /// What the host does when the command's turn has come, in place of any step.
    pub(super) host_function: Option<Box<dyn FnOnce() -> Result<()> + Send + Sync>>,
}

#[expect(
    clippy::large_enum_variant,
    reason = "a launch is the common step, and a box would cost it an allocation"
)]
pub enum Step {
    Copy {
        from: Place,
        to: Place,
        extent: Extent,
    },
    Upload {
        from: HostPlace,
        to: Place,
        extent: Extent,
    },
    Download {
        from: Place,
        to: HostPlace,
        extent: Extent,
    },
    /// The pattern's length is a power of two that divides each row.
    Fill {
        to: Place,
        extent: Extent,
        pattern: Vec<u8>,
    },
    Launch(Launch),
    Guard(Box<Guard>),
    Replay(Arc<Replay>),
    /// Takes memory over from another API, or gives it back.
    Handover {
        resource: Resource,
        acquires: bool,
    },
    /// A wait comes before a command's other steps, and a signal after them.
    Semaphore {
        semaphore: Arc<Semaphore>,
        signals: bool,
    },
}

#[derive(Clone)]
pub enum Resource {
    Buffer(Arc<Buffer>),
    Image(Arc<Image>),
}

/// The corner of a box on the device. An image's origin is in texels.
#[derive(Clone)]
pub enum Place {
    Buffer(Arc<Buffer>, Pitched),
    Image(Arc<Image>, TexelOrigin),
}

#[derive(Clone)]
pub struct Access {
    pub resource: Resource,
    pub bytes: Range<u64>,
    pub writes: bool,
}

pub struct Launch {
    pub kernel: Arc<ComputeKernel>,
    pub regions: SmallVec<[Region; 1]>,
    /// In the order of the kernel's bindings, but for the argument block.
    pub descriptors: SmallVec<[Descriptor; 3]>,
    /// The block's position among the bindings, and its bytes.
    pub block: Option<(usize, Vec<u8>)>,
    pub accesses: SmallVec<[Access; 4]>,
    /// The kernel may touch memory that `accesses` does not list.
    pub reaches_everything: bool,
    pub printf: Option<Printf>,
    /// Where a `Guard` leaves the one region's counts of groups.
    pub groups: Option<Arc<Buffer>>,
    /// Only on a device with a watchdog.
    pub metered: Option<Metered>,
}

/// One dispatch.
pub struct Region {
    pub pipeline: Pipeline,
    pub groups: [u32; 3],
    pub push_constants: SmallVec<[u8; 128]>,
}

#[derive(Clone)]
pub struct Printf {
    pub buffer: Arc<Buffer>,
    pub program: Arc<Executable>,
}

impl Resource {
    pub(super) fn usage(&self) -> &Usage {
        match self {
            Self::Buffer(buffer) => &buffer.usage,
            Self::Image(image) => &image.usage,
        }
    }
}

impl Place {
    pub fn linear(buffer: Arc<Buffer>, offset: u64) -> Self {
        Self::Buffer(buffer, Pitched { offset, row: 0, slice: 0 })
    }

    /// `origin` is in bytes along a row.
    pub fn at(&self, origin: [u64; 3]) -> Self {
        match self {
            Self::Buffer(buffer, layout) => Self::Buffer(buffer.clone(), layout.at(origin)),
            Self::Image(image, [x, y, z, level]) => Self::Image(
                image.clone(),
                [x + origin[0] / image.spec.texel_bytes, y + origin[1], z + origin[2], *level],
            ),
        }
    }

    pub fn access(&self, extent: Extent, writes: bool) -> Access {
        match self {
            Self::Buffer(buffer, layout) => {
                Access { resource: Resource::Buffer(buffer.clone()), bytes: layout.span(extent), writes }
            }
            Self::Image(image, _) => Access::whole_image(image, writes),
        }
    }

    /// The same box as the host sees it, if it is mapped.
    pub fn mapped(&self) -> Option<HostPlace> {
        self.seen_through(Buffer::mapped)
    }

    /// The same for a write, which may also go straight across the bus.
    pub(super) fn writable(&self) -> Option<HostPlace> {
        self.seen_through(Buffer::window)
    }

    fn seen_through(&self, address: fn(&Buffer) -> Option<usize>) -> Option<HostPlace> {
        let Self::Buffer(buffer, layout) = self else { return None };
        // SAFETY: the whole buffer is mapped there, and the command that uses the place owns the buffer.
        Some(unsafe { HostPlace::of_bytes(address(buffer)? as u64, buffer.size) }.within(*layout))
    }
}

pub(super) fn texels(image: &Image, origin: TexelOrigin, [width, rows, slices]: Extent) -> TexelBox {
    TexelBox { origin, size: [width / image.spec.texel_bytes, rows, slices] }
}

impl Access {
    /// An image's first use sets its layout, which others must wait for as for a write.
    pub(super) fn changes(&self) -> bool {
        self.writes
            || matches!(&self.resource, Resource::Image(image) if !image.has_layout.load(Ordering::Relaxed))
    }

    pub fn whole_buffer(buffer: &Arc<Buffer>, writes: bool) -> Self {
        Self { resource: Resource::Buffer(buffer.clone()), bytes: 0..buffer.size, writes }
    }

    pub fn whole_image(image: &Arc<Image>, writes: bool) -> Self {
        Self { resource: Resource::Image(image.clone()), bytes: 0..u64::MAX, writes }
    }
}

impl Step {
    pub(super) fn with_accesses<T>(&self, look: impl FnOnce(&[Access]) -> T) -> T {
        match self {
            Self::Copy { from, to, extent } => look(&[from.access(*extent, false), to.access(*extent, true)]),
            Self::Upload { to, extent, .. } | Self::Fill { to, extent, .. } => {
                look(&[to.access(*extent, true)])
            }
            Self::Download { from, extent, .. } => look(&[from.access(*extent, false)]),
            Self::Launch(launch) => look(&launch.accesses),
            Self::Guard(guard) => look(&guard.accesses),
            Self::Replay(replay) => look(&replay.accesses),
            Self::Handover { resource, .. } => {
                look(&[Access { resource: resource.clone(), bytes: 0..u64::MAX, writes: true }])
            }
            Self::Semaphore { .. } => look(&[]),
        }
    }

    /// Whether it may touch memory that its accesses do not list.
    pub(super) fn reaches_everything(&self) -> bool {
        match self {
            Self::Launch(launch) => launch.reaches_everything,
            Self::Replay(replay) => replay.reaches_everything,
            Self::Semaphore { .. } => true,
            _ => false,
        }
    }

    pub(super) fn error_flags(&self) -> &[Arc<ErrorFlag>] {
        match self {
            Self::Guard(guard) => std::slice::from_ref(&guard.error_flag),
            Self::Replay(replay) => &replay.error_flags,
            _ => &[],
        }
    }

    /// The newest batch of the stream with this index that the step clashes with, as far as accesses tell.
    pub(super) fn last_hazard(&self, stream: usize) -> u64 {
        let of_access = |access: &Access| access.resource.usage().last_hazard(stream, access.writes);
        self.with_accesses(|accesses| accesses.iter().map(of_access).max().unwrap_or(0))
    }
}

impl Command {
    pub fn own(&mut self, owner: Owner) {
        self.owners.push(owner);
    }

    pub fn disown(&mut self) {
        self.owners.clear();
    }

    pub fn of(step: Step) -> Self {
        Self { steps: [step].into(), ..Self::default() }
    }

    pub fn on_host(host_function: impl FnOnce() -> Result<()> + Send + Sync + 'static) -> Self {
        Self { host_function: Some(Box::new(host_function)), ..Self::default() }
    }

    pub fn add_replay(&mut self, replay: Arc<Replay>) {
        self.claims.extend(replay.claims.iter().cloned());
        self.steps.push(Step::Replay(replay));
    }

    /// Gives each flag with the number of this run.
    pub(super) fn arm_error_flags(&self) -> Vec<(Arc<ErrorFlag>, u64)> {
        self.steps.iter().flat_map(Step::error_flags).map(|flag| (flag.clone(), flag.arm())).collect()
    }

    pub(super) fn last_hazard(&self, stream: usize) -> u64 {
        self.steps.iter().map(|step| step.last_hazard(stream)).max().unwrap_or(0)
    }

    /// The command's one step, if that is a transfer too large to stage at once.
    pub(super) fn bulk_transfer(&self) -> Option<&Step> {
        match &self.steps[..] {
            [step @ (Step::Upload { extent, .. } | Step::Download { extent, .. })] => {
                (volume(*extent) > LARGEST_STAGED_TRANSFER).then_some(step)
            }
            _ => None,
        }
    }

    /// The host memory that a transfer reads or writes.
    pub(super) fn host_bytes(&self) -> Option<Range<u64>> {
        match &self.steps[..] {
            [Step::Upload { from: host, extent, .. } | Step::Download { to: host, extent, .. }] => {
                Some(host.layout().span(*extent))
            }
            _ => None,
        }
    }

    pub(super) fn host_source(&self) -> Option<Range<u64>> {
        self.host_bytes().filter(|_| matches!(self.steps[0], Step::Upload { .. }))
    }

    /// A rough measure of the device's work, in plain commands.
    pub(super) fn weight(&self) -> usize {
        let of_step = |step: &Step| if let Step::Replay(replay) = step { replay.weight } else { 0 };
        self.steps.iter().map(of_step).sum::<usize>().max(1)
    }

    /// Whether it is worth a submission of its own to an idle device.
    pub(super) fn keeps_device_busy(&self) -> bool {
        self.steps.iter().any(|step| !matches!(step, Step::Upload { .. } | Step::Download { .. }))
    }

    /// The name for a trace, and whether it is a kernel's.
    pub(super) fn label(&self) -> Option<(&str, bool)> {
        let launch = self.steps.iter().find(|step| matches!(step, Step::Launch(_) | Step::Replay(_)));
        Some(match launch.or(self.steps.first())? {
            Step::Launch(launch) => (&launch.kernel.name, true),
            Step::Replay(_) => ("command buffer", true),
            Step::Copy { .. } | Step::Guard(_) => ("copy", false),
            Step::Upload { .. } => ("write", false),
            Step::Download { .. } => ("read", false),
            Step::Fill { .. } => ("fill", false),
            Step::Handover { .. } | Step::Semaphore { .. } => ("sharing", false),
        })
    }
}
