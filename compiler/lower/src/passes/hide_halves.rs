//! For `Quirks::skips_half_rounding`: hides the result of each conversion to a half.

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Op, Spv, Type};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    job.function.expand(|b, inst| {
        let converts = matches!(inst.op, Op::Core(Spv::FConvert | Spv::ConvertSToF | Spv::ConvertUToF));
        Ok((converts && inst.ty == Type::F16).then(|| b.opaque(b.emit(inst.op, inst.ty, &inst.args))))
    })
}
