//! Lets barriers and fences order plain accesses to global memory and images.
//!
//! In Vulkan's older memory model they cover only coherent memory: NVIDIA otherwise keeps serving a load from one
//! multiprocessor's cache, and RDNA has two caches even within a work-group. A kernel that needs the order is
//! written for the newer model, or on a device without it has every such access made volatile, and so coherent.

use spirv::Scope;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Access, Function, ImageOp, Op, Space};

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    if !passes_values(&job.function) {
        return Ok(());
    }
    if shared.target.memory_model {
        job.uses_memory_model = true;
        return Ok(());
    }
    let is_plain = |access: Access| !access.volatile && may_be_global(access.space);
    job.function.expand(|b, inst| {
        let op = match inst.op {
            Op::Load(access) if is_plain(access) => Op::Load(Access { volatile: true, ..access }),
            Op::Store(access) if is_plain(access) => Op::Store(Access { volatile: true, ..access }),
            _ => return Ok(None),
        };
        Ok(Some(b.emit(op, inst.ty, &inst.args)))
    })
}

fn may_be_global(space: Space) -> bool {
    matches!(space, Space::Global | Space::Generic)
}

fn writes(op: Op) -> bool {
    match op {
        Op::Store(Access { space, .. }) | Op::Atomic(_, space) => may_be_global(space),
        Op::BoundImage(op, ..) => matches!(op, ImageOp::Write(_)),
        _ => false,
    }
}

/// Whether a fence reaches other groups, or may come after a write. Many kernels name global memory in a barrier
/// and write it only at their end.
fn passes_values(function: &Function) -> bool {
    let mut waiting = vec![(crate::ir::ENTRY, false)];
    let mut seen = vec![[false; 2]; function.blocks.len()];
    while let Some((block, mut has_written)) = waiting.pop() {
        if std::mem::replace(&mut seen[block][usize::from(has_written)], true) {
            continue;
        }
        for &value in &function.blocks[block].body {
            match function[value].op {
                Op::Fence(fence) | Op::Barrier(_, fence) if fence.global || fence.image => {
                    if has_written || fence.scope == Scope::Device {
                        return true;
                    }
                }
                other => has_written |= writes(other),
            }
        }
        waiting.extend(function.blocks[block].exit.edges.iter().map(|edge| (edge.target, has_written)));
    }
    false
}
