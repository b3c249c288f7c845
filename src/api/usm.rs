//! `cl_intel_unified_shared_memory`, on which SYCL's pointers rest.

use opencl_sys::*;

use super::{
    Handle, Host, In, Info, Raw, Synchronization, buffer, memory, property_pairs, svm, unknown_query,
};
use crate::error::Result;
use crate::objects::svm::{Unified, UnifiedKind};
use crate::objects::{Command, Context, Device, Queue};

const PLACEMENTS: u64 =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

/// Atomics across a bus are not promised by Vulkan, and none is atomic with the host's.
pub(super) fn capabilities(device: &Device, kind: UnifiedKind) -> u64 {
    let (access, atomic) =
        (CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL, CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL);
    let (needed, offered) = match kind {
        UnifiedKind::Device => (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, access | atomic),
        _ if device.adapter.is_unified() => (CL_DEVICE_SVM_FINE_GRAIN_BUFFER, access | atomic),
        _ => (CL_DEVICE_SVM_FINE_GRAIN_BUFFER, access),
    };
    if device.svm_capabilities() & needed != 0 { offered } else { 0 }
}

pub fn allocate_on_host(
    context: Handle<Context>,
    properties: In<u64>,
    size: u64,
    alignment: u32,
) -> Result<Raw> {
    allocate(context, UnifiedKind::Host, None, properties, size, alignment)
}

pub fn allocate_on_device(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
    size: u64,
    alignment: u32,
) -> Result<Raw> {
    allocate(context, UnifiedKind::Device, Some(device), properties, size, alignment)
}

pub fn allocate_shared(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
    size: u64,
    alignment: u32,
) -> Result<Raw> {
    allocate(context, UnifiedKind::Shared, (!device.is_null()).then_some(device), properties, size, alignment)
}

fn allocate(
    context: Handle<Context>,
    kind: UnifiedKind,
    device: Option<Handle<Device>>,
    properties: In<u64>,
    size: u64,
    alignment: u32,
) -> Result<Raw> {
    let context = context.get()?;
    let device = device.map(|device| context.index_of(device.get()?)).transpose()?;
    let users = device.map_or(&context.devices[..], |index| &context.devices[index..=index]);
    ensure!(
        users.iter().all(|user| capabilities(user, kind) != 0),
        CL_INVALID_OPERATION,
        "a device lacks this kind of unified shared memory"
    );
    svm::check_alignment(alignment)?;
    let flags = flags_of(properties.properties(), kind)?;
    buffer::check_size(size, users.iter().map(|user| user.capabilities.max_buffer_bytes).min().unwrap_or(0))?;
    let allocated =
        context.allocate_svm(size, kind != UnifiedKind::Device, Some(Unified { kind, device, flags }));
    allocated.map(|address| address as Raw).map_err(|error| error!(CL_OUT_OF_RESOURCES, "{}", error.cause()))
}

fn flags_of(properties: &[u64], kind: UnifiedKind) -> Result<u64> {
    let pairs =
        property_pairs(properties, |name| error!(CL_INVALID_PROPERTY, "property {name:#x} is given twice"))?;
    let placements = if kind == UnifiedKind::Shared { PLACEMENTS } else { 0 };
    for &[name, flags] in pairs {
        ensure!(name == CL_MEM_ALLOC_FLAGS_INTEL, CL_INVALID_PROPERTY, "property {name:#x} is not supported");
        ensure!(
            flags & !(CL_MEM_ALLOC_WRITE_COMBINED_INTEL | placements) == 0
                && flags & PLACEMENTS != PLACEMENTS,
            CL_INVALID_PROPERTY,
            "the flags {flags:#x} are unknown, exclude each other, or are for shared allocations only"
        );
    }
    Ok(pairs.first().map_or(0, |pair| pair[1]))
}

pub fn free_when_unused(context: Handle<Context>, pointer: Host) -> Result<()> {
    let context = context.get()?;
    if pointer.address() != 0 {
        context.free_svm_when_unused(&svm::allocation(context, pointer.address())?.span);
    }
    Ok(())
}

pub fn info(context: Handle<Context>, pointer: Host, name: u32) -> Result<Info> {
    let context = context.get()?;
    let found = context.addresses.find_svm(pointer.address()).filter(|found| found.room() > 0);
    let unified = found.as_ref().and_then(|found| found.span.unified());
    let found = found.filter(|_| unified.is_some());
    Ok(match name {
        CL_MEM_ALLOC_TYPE_INTEL => match unified.map(|unified| unified.kind) {
            None => CL_MEM_TYPE_UNKNOWN_INTEL,
            Some(UnifiedKind::Host) => CL_MEM_TYPE_HOST_INTEL,
            Some(UnifiedKind::Device) => CL_MEM_TYPE_DEVICE_INTEL,
            Some(UnifiedKind::Shared) => CL_MEM_TYPE_SHARED_INTEL,
        }
        .into(),
        CL_MEM_ALLOC_BASE_PTR_INTEL => Info::size(found.map_or(0, |found| pointer.address() - found.offset)),
        CL_MEM_ALLOC_SIZE_INTEL => Info::size(found.map_or(0, |found| found.span.size)),
        CL_MEM_ALLOC_DEVICE_INTEL => {
            let device = unified.and_then(|unified| unified.device);
            device.map_or(std::ptr::null_mut(), |index| context.devices[index].handle()).into()
        }
        _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => unified.map_or(0, |unified| unified.flags).into(),
        _ => return Err(unknown_query(name)),
    })
}

pub fn fill(
    queue: Handle<Queue>,
    to: Host,
    pattern: In<u8>,
    pattern_size: usize,
    size: u64,
    events: Synchronization,
) -> Result<()> {
    svm::submit_fill(&svm::open(&queue, events)?, CL_COMMAND_MEMFILL_INTEL, to, pattern, pattern_size, size)
}

pub fn copy(
    queue: Handle<Queue>,
    blocking: bool,
    to: Host,
    from: Host,
    size: u64,
    events: Synchronization,
) -> Result<()> {
    svm::copy_anywhere(
        &svm::open(&queue, events)?.blocking(blocking),
        CL_COMMAND_MEMCPY_INTEL,
        to,
        from,
        size,
    )
}

/// A shared allocation stays in the host's memory, which the specification allows.
pub fn migrate(
    queue: Handle<Queue>,
    pointer: Host,
    size: u64,
    flags: u64,
    events: Synchronization,
) -> Result<()> {
    let enqueue = svm::open(&queue, events)?;
    memory::migration_moves_data(flags)?;
    svm::find(&enqueue, pointer.address(), size)?;
    enqueue.submit(CL_COMMAND_MIGRATEMEM_INTEL, &mut Command::default())
}

pub fn advise(
    queue: Handle<Queue>,
    pointer: Host,
    size: u64,
    advice: u32,
    events: Synchronization,
) -> Result<()> {
    let enqueue = svm::open(&queue, events)?;
    ensure!(advice == 0, CL_INVALID_VALUE, "advice {advice:#x} is unknown: the extension defines none");
    svm::find(&enqueue, pointer.address(), size)?;
    enqueue.submit(CL_COMMAND_MEMADVISE_INTEL, &mut Command::default())
}
