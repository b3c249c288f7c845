//! Divides 8- and 16-bit integers, and counts their bits, at 32 bits.
//!
//! GPUs widen these themselves, so it costs next to nothing. On NVIDIA 580, kernels that had them at a shorter
//! width gave wrong answers; some had counted the bits of a byte as if it were signed.

use std::collections::HashSet;

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use crate::spirv::{Operands, Shader, ids};

/// Above any short value, so that a driver cannot narrow the count again.
const MARK: u64 = 1 << 16;

pub fn widen(shader: &mut Shader) {
    let types = shader.value_types();
    let is_short =
        |value| types.get(&value).is_some_and(|&ty| matches!(shader.int_shape(ty), Some((8 | 16, _))));
    let were_short: HashSet<Word> = (shader.code())
        .filter(|conversion| conversion.op() == Op::UConvert && conversion.id_at(0).is_some_and(is_short))
        .filter_map(|conversion| conversion.result_id)
        .collect();
    shader.rewrite(|shader, instruction, before| _ = widen_one(shader, instruction, before, &were_short));
}

fn widen_one(
    shader: &mut Shader,
    instruction: &mut Instruction,
    before: &mut Vec<Instruction>,
    were_short: &HashSet<Word>,
) -> Option<()> {
    let (op, ty, first) = (instruction.op(), instruction.result_type?, instruction.id_at(0)?);
    match (op, shader.int_shape(ty)?) {
        (Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod, (8 | 16, lanes)) => {
            let extend = if matches!(op, Op::UDiv | Op::UMod) { Op::UConvert } else { Op::SConvert };
            let word = shader.uint(32);
            let wide = shader.vector(word, lanes);
            let operands = [first, instruction.id_at(1)?]
                .map(|operand| shader.emit(before, extend, wide, ids([operand])));
            instruction.turn_into(Op::UConvert, ids([shader.emit(before, op, wide, ids(operands))]));
        }
        (Op::BitCount, (32, lanes)) if were_short.contains(&first) => {
            let [mark, one] = [MARK, 1].map(|number| shader.splat(before, 32, lanes, number));
            let marked = shader.emit(before, Op::BitwiseOr, ty, ids([first, mark]));
            instruction.turn_into(Op::ISub, ids([shader.emit(before, op, ty, ids([marked])), one]));
        }
        _ => {}
    }
    Some(())
}
