//! Lets a fence across the device order plain accesses too.
//!
//! In Vulkan's older memory model a fence covers only coherent memory, and NVIDIA otherwise keeps serving a
//! load from one multiprocessor's cache. An access by address is coherent only if it is volatile.

use spirv::Scope;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Access, Fence, Op, Space};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let crosses_groups = |op| matches!(op, Op::Fence(fence) | Op::Barrier(_, fence) if matches!(fence, Fence { scope: Scope::Device, global: true, .. }));
    if !job.function.instructions().any(|(_, inst)| crosses_groups(inst.op)) {
        return Ok(());
    }
    let is_shared =
        |access: Access| !access.volatile && matches!(access.space, Space::Global | Space::Generic);
    job.function.expand(|b, inst| {
        let op = match inst.op {
            Op::Load(access) if is_shared(access) => Op::Load(Access { volatile: true, ..access }),
            Op::Store(access) if is_shared(access) => Op::Store(Access { volatile: true, ..access }),
            _ => return Ok(None),
        };
        Ok(Some(b.emit(op, inst.ty, &inst.args)))
    })
}
