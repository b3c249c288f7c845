//! The rules for `cl_mem_flags` and `cl_map_flags`.

use opencl_sys::*;

use super::Host;
use crate::error::Result;
use crate::objects::Memory;

const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub(super) const HOST_POINTER: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub(super) fn check(flags: u64) -> Result<()> {
    ensure!(
        flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0,
        CL_INVALID_VALUE,
        "flags {flags:#x} have unknown bits"
    );
    let is_contradictory = (flags & KERNEL_ACCESS).count_ones() > 1
        || (flags & HOST_ACCESS).count_ones() > 1
        || (flags & CL_MEM_USE_HOST_PTR != 0 && flags & HOST_POINTER != CL_MEM_USE_HOST_PTR);
    ensure!(!is_contradictory, CL_INVALID_VALUE, "flags {flags:#x} exclude each other");
    Ok(())
}

/// Returns whether the new object starts with the host's bytes.
pub(super) fn takes_host_pointer(flags: u64, host: Host) -> Result<bool> {
    let takes = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    ensure!(
        takes == (host.address() != 0),
        CL_INVALID_HOST_PTR,
        "host_ptr must be given exactly when flags use or copy it"
    );
    Ok(takes)
}

/// The flags of an object inside `parent`: it may narrow the parent's access, and inherits what it leaves out.
pub(super) fn inherit(flags: u64, parent: &Memory) -> Result<u64> {
    check(flags)?;
    ensure!(
        flags & HOST_POINTER == 0,
        CL_INVALID_VALUE,
        "an object inside another takes no host pointer flags"
    );
    let narrowed = |group: u64, widest: u64, narrowest: u64| {
        let (own, parents) = (flags & group, parent.flags & group);
        let is_allowed = own == 0 || own == parents || own == narrowest || parents & !widest == 0;
        ensure!(
            is_allowed,
            CL_INVALID_VALUE,
            "flags {flags:#x} allow more than the parent's {:#x}",
            parent.flags
        );
        Ok(if own == 0 { parents } else { own })
    };
    Ok(narrowed(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)?
        | narrowed(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)?
        | parent.flags & HOST_POINTER)
}

pub(super) fn check_host_reads(memory: &Memory) -> Result<()> {
    ensure!(
        memory.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) == 0,
        CL_INVALID_OPERATION,
        "the object's flags forbid the host to read it"
    );
    Ok(())
}

pub(super) fn check_host_writes(memory: &Memory) -> Result<()> {
    ensure!(
        memory.flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0,
        CL_INVALID_OPERATION,
        "the object's flags forbid the host to write it"
    );
    Ok(())
}

pub(super) fn check_map_flags(flags: u64) -> Result<()> {
    let is_valid = flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    ensure!(is_valid, CL_INVALID_VALUE, "map_flags {flags:#x} are not valid");
    Ok(())
}

pub(super) fn check_map(flags: u64, memory: &Memory) -> Result<()> {
    check_map_flags(flags)?;
    if flags & CL_MAP_READ != 0 {
        check_host_reads(memory)?;
    }
    if flags & !CL_MAP_READ != 0 {
        check_host_writes(memory)?;
    }
    Ok(())
}
