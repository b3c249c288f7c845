//! Rewrites what cannot be done a word at a time into what can.

use crate::Result;
use crate::builtins::Combiner;
use crate::ir::{Builder, ExitKind, Function, Op, Spv, Type};

/// Has each switch on 64 bits test a word.
pub fn switches(function: &mut Function) {
    for block in function.graph().order {
        let mut exit = function.blocks[block].exit.clone();
        let ExitKind::Switch(cases) = &mut exit.kind else { continue };
        let (b, selector) = (Builder::new(function, block), exit.args[0]);
        if b.ty(selector) != Type::I64 {
            continue;
        }
        let no_case = u32::MAX.into();
        exit.args[0] = if cases.iter().all(|case| case.0 < no_case) {
            b.select(b.below(selector, no_case), b.low(selector), no_case)
        } else {
            let mut position = b.word(no_case);
            for (number, case) in (0..).zip(cases) {
                position = b.select(b.eq(selector, case.0), b.word(number), position);
                case.0 = number;
            }
            position
        };
        b.end_block(exit);
    }
}

/// Makes each reduction or scan whose words depend on each other a loop over the sub-group's lanes.
pub fn collectives(function: &mut Function, size: u32) -> Result<()> {
    function.expand(|b, inst| {
        let (Op::SubGroup(op, Some(operation)), Type::I64) = (inst.op, inst.ty) else { return Ok(None) };
        let is_bitwise = matches!(
            op,
            Spv::GroupNonUniformBitwiseAnd | Spv::GroupNonUniformBitwiseOr | Spv::GroupNonUniformBitwiseXor
        );
        let combiner = Combiner::of(op, inst.ty).filter(|_| !is_bitwise);
        Ok(combiner.map(|combiner| combiner.by_shuffles(b, operation, &inst.args, b.word(0), size)))
    })
}
