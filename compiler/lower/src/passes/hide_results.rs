//! For `Quirks::keeps_calls`: hides each result of a call.
//!
//! The driver gives a function's results the same registers at each call. It computes `a * 3 + b` of two of them after
//! the first call, and uses that sum again after the next.

use super::{Job, Shared};
use crate::Result;
use crate::ir::Op;

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    if job.callees.is_empty() {
        return Ok(());
    }
    job.function.expand(|b, inst| {
        let is_result = matches!(inst.op, Op::Extract(_)) && matches!(b.inst(inst.args[0]).op, Op::Call(_));
        Ok(is_result.then(|| b.opaque(b.emit(inst.op, inst.ty, &inst.args))))
    })
}
