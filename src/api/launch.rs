//! Launching kernels.

use opencl_sys::*;

use super::enqueue::Enqueue;
use super::{Handle, In, Out, Synchronization, buffer_commands};
use crate::error::Result;
use crate::objects::{Capabilities, Command, Groups, Kernel, Memory, NdRange, Queue, Value};

/// Three sizes from the `dimensions` that are given.
pub(super) fn padded(values: In<usize>, dimensions: u32, padding: u64) -> Option<[u64; 3]> {
    // SAFETY: the count is the one that the call gives for this pointer.
    let values = unsafe { values.slice(dimensions as usize) }?;
    Some(std::array::from_fn(|axis| values.get(axis).map_or(padding, |&value| value as u64)))
}

/// A range as the application gave it.
pub(super) struct Request {
    pub dimensions: u32,
    pub offset: Option<[u64; 3]>,
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
    /// Takes the place of `global`.
    pub groups: Option<Groups>,
}

impl Request {
    pub fn direct(dimensions: u32, offset: In<usize>, global: In<usize>, local: In<usize>) -> Result<Self> {
        check_dimensions(dimensions)?;
        // Since OpenCL 2.1 a missing or empty range is no work.
        let global = padded(global, dimensions, 1).unwrap_or_default();
        let (offset, local) = (padded(offset, dimensions, 0), padded(local, dimensions, 1));
        Ok(Self { dimensions, offset, global, local, groups: None })
    }

    pub fn indirect(
        enqueue: &Enqueue,
        dimensions: u32,
        counts: Handle<Memory>,
        offset: u64,
        local: In<usize>,
    ) -> Result<Self> {
        check_dimensions(dimensions)?;
        let buffer = buffer_commands::range(enqueue, &counts, offset, 4 * u64::from(dimensions))?.memory;
        ensure!(
            (buffer.start | offset).is_multiple_of(4),
            CL_INVALID_VALUE,
            "the counts at offset {offset} are not aligned to 4 bytes"
        );
        let (local, groups) = (padded(local, dimensions, 1), Some(Groups { buffer: buffer.share(), offset }));
        Ok(Self { dimensions, offset: None, global: [0; 3], local, groups })
    }

    pub fn check(&self, interface: &kernel_interface::Kernel, device: &Capabilities) -> Result<NdRange> {
        let global = if self.groups.is_some() {
            let one_group = self.local.or(interface.required_local_size.map(|size| size.map(u64::from)));
            one_group
                .ok_or_else(|| error!(CL_INVALID_WORK_GROUP_SIZE, "an indirect launch needs a local size"))?
        } else {
            self.global
        };
        check_range(interface, device, self.dimensions, self.offset, global, self.local)
    }
}

fn check_range(
    interface: &kernel_interface::Kernel,
    device: &Capabilities,
    dimensions: u32,
    offset: Option<[u64; 3]>,
    global: [u64; 3],
    local: Option<[u64; 3]>,
) -> Result<NdRange> {
    let (offset, largest_id) = (offset.unwrap_or_default(), u64::MAX >> (64 - device.target.address_bits));
    for axis in 0..3 {
        ensure!(
            global[axis] <= largest_id,
            CL_INVALID_GLOBAL_WORK_SIZE,
            "global_work_size {global:?} is past the device's size_t"
        );
        ensure!(
            offset[axis] <= largest_id - global[axis],
            CL_INVALID_GLOBAL_OFFSET,
            "global_work_offset {offset:?} takes the range past the device's size_t"
        );
    }
    let required = interface.required_local_size.map(|size| size.map(u64::from));
    let local = local
        .or(required)
        .unwrap_or_else(|| NdRange::choose_local_size(global, device, interface.uniform_groups_only));
    let name = &interface.name;
    ensure!(
        required.is_none_or(|size| size == local),
        CL_INVALID_WORK_GROUP_SIZE,
        "kernel {name} requires a local size of {:?}, not {local:?}",
        required.unwrap_or_default()
    );
    ensure!(!local.contains(&0), CL_INVALID_WORK_GROUP_SIZE, "local_work_size {local:?} has a side of 0");
    let fits = (0..3).all(|axis| local[axis] <= device.max_local_size[axis].into());
    ensure!(
        fits,
        CL_INVALID_WORK_ITEM_SIZE,
        "local_work_size {local:?} is past the device's {:?}",
        device.max_local_size
    );
    let items: u64 = local.iter().product();
    ensure!(
        items <= device.max_group_size.into(),
        CL_INVALID_WORK_GROUP_SIZE,
        "a group of {items} is past the device's {}",
        device.max_group_size
    );
    let range = NdRange { dimensions, offset, global, local };
    ensure!(
        !interface.uniform_groups_only || range.is_uniform(),
        CL_INVALID_WORK_GROUP_SIZE,
        "the local size {local:?} does not divide {global:?}, and kernel {name} needs uniform groups"
    );
    Ok(range)
}

fn check_dimensions(dimensions: u32) -> Result<()> {
    ensure!((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION, "work_dim is {dimensions}");
    Ok(())
}

pub fn range(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    events: Synchronization,
) -> Result<()> {
    let (enqueue, kernel) = (Enqueue::new(&queue, events)?, kernel.get()?);
    launch(&enqueue, CL_COMMAND_NDRANGE_KERNEL, kernel, &Request::direct(dimensions, offset, global, local)?)
}

pub fn indirect(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: u32,
    counts: Handle<Memory>,
    offset: u64,
    local: In<usize>,
    events: Synchronization,
) -> Result<()> {
    let (enqueue, kernel) = (Enqueue::new(&queue, events)?, kernel.get()?);
    let request = Request::indirect(&enqueue, dimensions, counts, offset, local)?;
    launch(&enqueue, CL_COMMAND_NDRANGE_KERNEL, kernel, &request)
}

pub fn task(queue: Handle<Queue>, kernel: Handle<Kernel>, events: Synchronization) -> Result<()> {
    let request = Request { dimensions: 1, offset: None, global: [1; 3], local: Some([1; 3]), groups: None };
    launch(&Enqueue::new(&queue, events)?, CL_COMMAND_TASK, kernel.get()?, &request)
}

fn launch(enqueue: &Enqueue, command_type: u32, kernel: &Kernel, request: &Request) -> Result<()> {
    let queue = enqueue.queue;
    enqueue.check_context(&kernel.program.context, "the kernel")?;
    let code = kernel.code(queue.device)?;
    let range = request.check(code.interface(), queue.capabilities())?;
    let mut command = Command::default();
    code.launch(&mut command, queue, &kernel.arguments(), &range, request.groups.as_ref())?;
    enqueue.submit(command_type, &mut command)
}

pub fn suggest_local_size(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: Out<usize>,
) -> Result<()> {
    let (enqueue, kernel) = (Enqueue::alone(&queue)?, kernel.get()?);
    enqueue.check_context(&kernel.program.context, "the kernel")?;
    let interface = kernel.code(enqueue.queue.device)?.interface();
    ensure!(
        !kernel.arguments().values.iter().any(|value| matches!(value, Value::Unset)),
        CL_INVALID_KERNEL_ARGS,
        "not all of the kernel's arguments are set"
    );
    check_dimensions(dimensions)?;
    let global = padded(global, dimensions, 1).filter(|global| !global.contains(&0));
    let global = global
        .ok_or_else(|| error!(CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is NULL or has a side of 0"))?;
    ensure!(!local.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is NULL");
    let range = check_range(
        interface,
        enqueue.queue.capabilities(),
        dimensions,
        padded(offset, dimensions, 0),
        global,
        None,
    )?;
    // SAFETY: the call promises room for these.
    unsafe { local.fill(&range.local.map(|side| side as usize)[..dimensions as usize]) };
    Ok(())
}
