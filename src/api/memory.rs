//! What buffers and images have in common: queries, destructor callbacks, mappings and migration.

use opencl_sys::*;

use super::enqueue::Enqueue;
use super::{
    Handle, Host, In, Info, ObjectCallback, Raw, Synchronization, UserData, buffer, memory_flags, required,
    unknown_query,
};
use crate::error::Result;
use crate::geometry::Pitched;
use crate::objects::{Backing, Command, Memory, Part, Queue};

pub fn info(memory: Handle<Memory>, name: u32) -> Result<Info> {
    let memory = memory.get()?;
    Ok(match name {
        CL_MEM_TYPE => memory.object_type().into(),
        CL_MEM_FLAGS => memory.flags.into(),
        CL_MEM_SIZE => Info::size(memory.size),
        CL_MEM_HOST_PTR => Info::size(memory.host.map_or(0, |host| host.layout().offset)),
        CL_MEM_MAP_COUNT => memory.mappings.open.count().into(),
        CL_MEM_REFERENCE_COUNT => memory.references().into(),
        CL_MEM_CONTEXT => memory.context.handle().into(),
        CL_MEM_ASSOCIATED_MEMOBJECT => {
            memory.parent.as_ref().map_or(std::ptr::null_mut(), |parent| parent.handle()).into()
        }
        CL_MEM_OFFSET => Info::size(if memory.image.is_none() { memory.origin() } else { 0 }),
        CL_MEM_USES_SVM_POINTER => (memory.image.is_none() && memory.root().backing == Backing::Svm).into(),
        CL_MEM_DEVICE_ADDRESS_EXT => {
            ensure!(
                buffer::has_address(memory),
                CL_INVALID_OPERATION,
                "the buffer was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
            );
            Info::list(&memory.device_addresses()?)
        }
        CL_MEM_PROPERTIES => Info::list(&memory.properties),
        _ => return Err(unknown_query(name)),
    })
}

pub fn on_destruction(memory: Handle<Memory>, notify: ObjectCallback, data: UserData) -> Result<()> {
    let memory = memory.get()?;
    let (notify, handle) = (required(notify, "pfn_notify")?, memory.handle() as usize);
    memory.destructors.add(move || notify.call(handle as Raw, data));
    Ok(())
}

/// Returns the mapping's address and pitches.
pub(super) fn map(enqueue: &Enqueue, command_type: u32, part: Part, flags: u64) -> Result<Pitched> {
    memory_flags::check_map(flags, part.memory)?;
    let (mapping, mut command) = part.map(enqueue.queue, flags)?;
    enqueue.submit(command_type, &mut command)?;
    let layout = mapping.host.layout();
    part.memory.mappings.open.add(mapping);
    Ok(layout)
}

pub fn unmap(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    mapped: Host,
    events: Synchronization,
) -> Result<()> {
    let enqueue = Enqueue::new(&queue, events)?;
    let memory = enqueue.memory(&memory)?;
    let Some(mapping) = memory.mappings.open.take(mapped.address()) else {
        bail!(CL_INVALID_VALUE, "mapped_ptr is not an open mapping of this memory object");
    };
    let submitted = mapping
        .unmap(enqueue.queue, memory)
        .and_then(|mut command| enqueue.submit(CL_COMMAND_UNMAP_MEM_OBJECT, &mut command));
    submitted.inspect_err(|_| memory.mappings.open.add(mapping))
}

/// The host keeps no copy, and undefined contents need no moving.
pub(super) fn migration_moves_data(flags: u64) -> Result<bool> {
    ensure!(
        flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0,
        CL_INVALID_VALUE,
        "flags {flags:#x} have unknown bits"
    );
    Ok(flags == 0)
}

pub fn migrate(
    queue: Handle<Queue>,
    count: u32,
    objects: In<Handle<Memory>>,
    flags: u64,
    events: Synchronization,
) -> Result<()> {
    let enqueue = Enqueue::new(&queue, events)?;
    // SAFETY: the count is the one that the call gives for this list.
    let objects = unsafe { objects.list(count, "mem_objects") }?
        .iter()
        .map(|object| enqueue.memory(object))
        .collect::<Result<Vec<_>>>()?;
    let moves = migration_moves_data(flags)?;
    let mut command = Command::default();
    for object in objects.into_iter().filter(|_| moves) {
        Part::whole(object).place(&mut command, enqueue.queue.device, false)?;
    }
    enqueue.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, &mut command)
}
