//! For `Quirks::misrounds_unsigned_words`: converts each half of a word exactly, so that only their sum rounds.

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Op, Spv, Type};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    job.function.expand(|b, inst| {
        if (inst.op, inst.ty) != (Op::Core(Spv::ConvertUToF), Type::F32) || b.ty(inst.args[0]) != Type::I32 {
            return Ok(None);
        }
        let float = |half| b.core(Spv::ConvertSToF, Type::F32, &[half]);
        Ok(Some(b.fadd(b.fmul(float(b.shr(inst.args[0], 16)), 65536.0), float(b.and(inst.args[0], 0xffff)))))
    })
}
