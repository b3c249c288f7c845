//! For `Quirks::widens_sub_group_barriers`: makes each sub-group barrier a fence. On such a device a sub-group is
//! one vector, whose work-items never run apart.

use spirv::Scope;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Op, Type};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    job.function.expand(|b, inst| match inst.op {
        Op::Barrier(Scope::Subgroup, fence) => Ok(Some(b.emit(Op::Fence(fence), Type::Void, &[]))),
        _ => Ok(None),
    })
}
