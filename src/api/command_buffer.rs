//! `cl_khr_command_buffer`. The calls that record a copy or a fill are those that enqueue one, given a `Recording`.

use opencl_sys::*;

use super::FromC;
use super::enqueue::{Enqueue, Sink};
use super::{Handle, In, Info, Raw, Recording, SyncPoints, Synchronization, property_pairs, unknown_query};
use crate::error::Result;
use crate::objects::{Command, CommandBuffer, Object, Queue};

/// `opencl-sys` has 0x1287 for this.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: u64 = 0x12b7;

/// Reads a list of properties that are sets of flags: for each that is `known` with its bits, the value given.
pub(super) fn flag_properties<const N: usize>(
    list: &[u64],
    known: [(u64, u64); N],
) -> Result<[Option<u64>; N]> {
    let mut values = [None; N];
    for &[name, value] in
        property_pairs(list, |name| error!(CL_INVALID_VALUE, "property {name:#x} is given twice"))?
    {
        let Some(index) = known.iter().position(|&(known, _)| known == name) else {
            bail!(CL_INVALID_VALUE, "property {name:#x} is unknown");
        };
        ensure!(
            value & !known[index].1 == 0,
            CL_INVALID_VALUE,
            "property {name:#x} has unknown bits in {value:#x}"
        );
        values[index] = Some(value);
    }
    Ok(values)
}

pub fn create(count: u32, queues: In<Handle<Queue>>, properties: In<u64>) -> Result<Raw> {
    ensure!(count == 1, CL_INVALID_VALUE, "num_queues is {count}, but a command buffer has one queue");
    // SAFETY: the count is the one that the call gives for this list.
    let (queue, properties) = (unsafe { queues.list(count, "queues") }?[0].get()?, properties.properties());
    let valid = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
    let [flags, asserts] = flag_properties(
        properties,
        [
            (CL_COMMAND_BUFFER_FLAGS_KHR, valid | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR),
            (
                CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR,
                CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR,
            ),
        ],
    )?
    .map(Option::unwrap_or_default);
    ensure!(
        flags & !valid == 0,
        CL_INVALID_PROPERTY,
        "device-side sync needs command buffers of several devices"
    );
    let is_mutable = flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0;
    Ok(Object::new(CommandBuffer::new(queue.share(), properties.to_vec(), is_mutable, asserts != 0)).retain())
}

pub fn finalize(buffer: Handle<CommandBuffer>) -> Result<()> {
    buffer.get()?.finalize()
}

pub fn enqueue(
    count: u32,
    queues: In<Handle<Queue>>,
    buffer: Handle<CommandBuffer>,
    events: Synchronization,
) -> Result<()> {
    let buffer = buffer.get()?;
    // SAFETY: the application gave this handle, or keeps its object alive, for this call.
    let own = unsafe { Handle::from_c(buffer.queue.handle()) };
    // SAFETY: the count is the one that the call gives for this list.
    let queue = match unsafe { queues.optional_list(count, "queues") }? {
        [] => &own,
        [other] => other,
        _ => bail!(CL_INVALID_VALUE, "num_queues is {count}, but the command buffer has one queue"),
    };
    let enqueue = Enqueue::new(queue, events)?;
    enqueue.check_context(&buffer.queue.context, "the command buffer")?;
    ensure!(
        enqueue.queue.device == buffer.queue.device,
        CL_INVALID_DEVICE,
        "the queue is of another device than the command buffer"
    );
    enqueue.submit(CL_COMMAND_COMMAND_BUFFER_KHR, &mut buffer.replay(enqueue.queue)?)
}

impl Recording {
    /// Checks what every recording call has, but for the properties and the handle.
    pub(super) fn begin(&self, SyncPoints { count, waits, point, .. }: SyncPoints) -> Result<Enqueue<'_>> {
        let buffer = self.buffer.get()?;
        ensure!(self.queue.is_null(), CL_INVALID_COMMAND_QUEUE, "command_queue must be NULL");
        let recorded = buffer.recording()?.sync_points();
        ensure!(
            waits.is_null() == (count == 0),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "sync_point_wait_list must be NULL exactly when its count is 0"
        );
        // SAFETY: the count is the one that the call gives for this pointer.
        for point in unsafe { waits.slice(count as usize) }.unwrap_or_default() {
            ensure!(
                (1..=recorded).contains(point),
                CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
                "{point} is not a sync point of this command buffer"
            );
        }
        Ok(Enqueue::recording(buffer, point))
    }
}

impl Sink for Recording {
    type Ending = SyncPoints;

    fn open(&self, points: SyncPoints) -> Result<Enqueue<'_>> {
        let enqueue = self.begin(points)?;
        flag_properties(self.properties.properties(), [])?;
        ensure!(points.handle.is_null(), CL_INVALID_VALUE, "mutable_handle must be NULL, but for a launch");
        Ok(enqueue)
    }
}

pub fn barrier(recording: Recording, points: SyncPoints) -> Result<()> {
    recording.open(points)?.submit(CL_COMMAND_BARRIER, &mut Command::default())
}

pub fn info(buffer: Handle<CommandBuffer>, name: u32) -> Result<Info> {
    let buffer = buffer.get()?;
    Ok(match name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => 1u32.into(),
        CL_COMMAND_BUFFER_QUEUES_KHR => buffer.queue.handle().into(),
        CL_COMMAND_BUFFER_CONTEXT_KHR => buffer.queue.context.handle().into(),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => buffer.references().into(),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => Info::list(&buffer.properties),
        CL_COMMAND_BUFFER_STATE_KHR => match buffer.contents() {
            contents if contents.is_executable() => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            contents if contents.is_finalized => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
            _ => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
        }
        .into(),
        _ => return Err(unknown_query(name)),
    })
}
