//! For `Quirks::keeps_calls`: adds to each index of a private array a zero that seems to differ between work-items.
//!
//! Where functions share such an array, the driver takes what is loaded at a constant index to be the same for a whole
//! sub-group. It then waits for ever, on one side of a branch, for those that took the other.

use spirv::BuiltIn;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Input, Op, Space, Type};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    if job.callees.is_empty() {
        return Ok(());
    }
    let item = Input::BuiltIn(BuiltIn::LocalInvocationIndex, 0);
    let zero = job.function.prepend(|b| b.and(b.input(item, Type::I32), b.opaque_zero()));
    job.function.expand(|b, inst| {
        let (Op::LoadElement { array, .. } | Op::StoreElement { array, .. }) = inst.op else {
            return Ok(None);
        };
        let is_private = b.function().arrays[array as usize].space == Space::Private;
        Ok(is_private
            .then(|| b.emit(inst.op, inst.ty, &[&[b.add(zero, inst.args[0])], &inst.args[1..]].concat())))
    })
}
