//! Launching kernels.

use opencl_sys::*;

use super::enqueue::Enqueue;
use crate::error::Result;
use crate::ffi::{Handle, In, Out, Synchronization};
use crate::objects::{Capabilities, Kernel, NdRange, Queue, Value};
use crate::schedule::Command;

/// Three sizes from the `dimensions` that are given.
fn padded(values: In<usize>, dimensions: u32, padding: u64) -> Option<[u64; 3]> {
    let values = values.slice(dimensions as usize)?;
    Some(std::array::from_fn(|axis| values.get(axis).map_or(padding, |&value| value as u64)))
}

pub(super) fn check_range(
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
    let divides = || (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
    ensure!(
        !interface.uniform_groups_only || divides(),
        CL_INVALID_WORK_GROUP_SIZE,
        "the local size {local:?} does not divide {global:?}, and kernel {name} needs uniform groups"
    );
    Ok(NdRange { dimensions, offset, global, local })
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
    check_dimensions(dimensions)?;
    // Since OpenCL 2.1 a missing or empty range is no work.
    let global = padded(global, dimensions, 1).unwrap_or_default();
    launch(
        &enqueue,
        CL_COMMAND_NDRANGE_KERNEL,
        kernel,
        dimensions,
        padded(offset, dimensions, 0),
        global,
        padded(local, dimensions, 1),
    )
}

pub fn task(queue: Handle<Queue>, kernel: Handle<Kernel>, events: Synchronization) -> Result<()> {
    launch(&Enqueue::new(&queue, events)?, CL_COMMAND_TASK, kernel.get()?, 1, None, [1; 3], Some([1; 3]))
}

fn launch(
    enqueue: &Enqueue,
    command_type: u32,
    kernel: &Kernel,
    dimensions: u32,
    offset: Option<[u64; 3]>,
    global: [u64; 3],
    local: Option<[u64; 3]>,
) -> Result<()> {
    let (queue, device) = (enqueue.queue, enqueue.queue.capabilities());
    enqueue.check_context(&kernel.program.context, "the kernel")?;
    let code = kernel.code(queue.device)?;
    let range = check_range(code.interface(), device, dimensions, offset, global, local)?;
    let mut command = Command::default();
    {
        let arguments = kernel.arguments.lock();
        let local_bytes = code.local_bytes(&arguments);
        ensure!(
            local_bytes <= device.local_bytes,
            CL_OUT_OF_RESOURCES,
            "kernel {} needs {local_bytes} bytes of local memory, and the device has {}",
            code.interface().name,
            device.local_bytes
        );
        code.launch(&mut command, queue, &arguments, &range)?;
    }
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
        !kernel.arguments.lock().iter().any(|value| matches!(value, Value::Unset)),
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
    local.fill(&range.local.map(|side| side as usize)[..dimensions as usize]);
    Ok(())
}
