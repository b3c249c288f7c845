//! Extends a byte's sign by arithmetic where the result is then taken as unsigned.
//!
//! NVIDIA 580 gets `(float)(uint)v.z` wrong for a negative lane of a `char4`, and divides by way of that conversion.

use std::collections::{HashMap, HashSet};

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};

use crate::spirv::{Operands, Shader, ids};

pub fn extend_by_arithmetic(shader: &mut Shader) {
    let extensions = taken_as_unsigned(shader);
    if extensions.is_empty() {
        return;
    }
    let types = shader.value_types();
    shader.rewrite(|shader, instruction, before| {
        if instruction.result_id.is_some_and(|id| extensions.contains(&id)) {
            extend_one(shader, instruction, before, &types);
        }
    });
}

/// The sign extensions whose results reach an unsigned division or conversion unchanged.
fn taken_as_unsigned(shader: &Shader) -> HashSet<Word> {
    let users = shader.code().filter(|it| matches!(it.op(), Op::UDiv | Op::UMod | Op::ConvertUToF));
    let mut pending: Vec<Word> = users.flat_map(Operands::id_operands).collect();
    let is_on_the_way = |it: &&Instruction| {
        use Op::*;
        matches!(
            it.op(),
            SConvert
                | CopyObject
                | Select
                | Phi
                | CompositeExtract
                | CompositeInsert
                | CompositeConstruct
                | VectorShuffle
        )
    };
    let mut unvisited: HashMap<Word, &Instruction> =
        shader.code().filter(is_on_the_way).filter_map(|it| Some((it.result_id?, it))).collect();
    let mut extensions = HashSet::new();
    while let Some(value) = pending.pop() {
        match unvisited.remove(&value) {
            Some(source) if source.op() == Op::SConvert => _ = extensions.insert(value),
            source => pending.extend(source.into_iter().flat_map(Operands::id_operands)),
        }
    }
    extensions
}

fn extend_one(
    shader: &mut Shader,
    extension: &mut Instruction,
    before: &mut Vec<Instruction>,
    types: &HashMap<Word, Word>,
) -> Option<()> {
    let (ty, byte) = (extension.result_type?, extension.id_at(0)?);
    let ((bits, lanes), (8, _)) = (shader.int_shape(ty)?, shader.int_shape(*types.get(&byte)?)?) else {
        return None;
    };
    let [top_bit, one] = [128, 1].map(|number| shader.splat(before, bits, lanes, number));
    let unsigned = shader.emit(before, Op::UConvert, ty, ids([byte]));
    let sign = shader.emit(before, Op::BitwiseAnd, ty, ids([unsigned, top_bit]));
    let excess = shader.emit(before, Op::ShiftLeftLogical, ty, ids([sign, one]));
    extension.turn_into(Op::ISub, ids([unsigned, excess]));
    Some(())
}
