//! Gives each 64-bit division a short cut for operands of 32 bits, as ids and sizes nearly always are.
//!
//! GPUs divide in software, and several times faster at 32 bits. No 64-bit `OpUMod` by a variable is left:
//! with two of them by one divisor, NVIDIA 580 has been seen to give the first one's result for both.

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Op, Spv, Type};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    job.function.expand(|b, inst| {
        let (Op::Core(op @ (Spv::UDiv | Spv::SDiv | Spv::UMod)), Type::I64, &[x, y]) =
            (inst.op, inst.ty, &inst.args[..])
        else {
            return Ok(None);
        };
        if b.known(y).is_some() {
            return Ok(None);
        }
        let narrow = |value| b.unsigned(value, Type::I32);
        let result = b.branch(b.eq(narrow(b.shr(b.or(x, y), 32)), 0), |fits| {
            vec![match (fits, op) {
                (true, Spv::UMod) => b.unsigned(b.binary(op, narrow(x), narrow(y)), Type::I64),
                (true, _) => b.unsigned(b.binary(Spv::UDiv, narrow(x), narrow(y)), Type::I64),
                (false, Spv::UMod) => b.sub(x, b.mul(b.binary(Spv::UDiv, x, y), y)),
                (false, _) => b.binary(op, x, y),
            }]
        });
        Ok(result.first().copied())
    })
}
