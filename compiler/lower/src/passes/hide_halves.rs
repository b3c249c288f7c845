//! For `Quirks::skips_half_rounding`: hides the result of each conversion to a half.

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Inst, Op, Spv, Type};

fn converts_to_half(inst: &Inst) -> bool {
    inst.ty == Type::F16 && matches!(inst.op, Op::Core(Spv::FConvert | Spv::ConvertSToF | Spv::ConvertUToF))
}

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    if !function.instructions().any(|(_, inst)| converts_to_half(inst)) {
        return Ok(());
    }
    function
        .expand(|b, inst| Ok(converts_to_half(inst).then(|| b.opaque(b.emit(inst.op, inst.ty, &inst.args)))))
}
