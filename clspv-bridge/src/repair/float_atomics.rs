//! Mends atomics through a pointer that was cast from a float to an integer, as in a compare-and-swap loop.
//!
//! clspv keeps such a variable as floats, which no atomic instruction takes. It becomes integers here, and
//! its other loads and stores cast their values.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, Word};

use crate::spirv::{Operands, Shader, ids};

pub fn retype_variables(shader: &mut Shader) {
    let types = shader.value_types();
    let pointee = |shader: &Shader, pointer: Word| Some(shader.pointee(*types.get(&pointer)?)?.1);
    // Definitions come before their uses, so one pass finds the variable under each chain.
    let mut roots: HashMap<Word, Word> = HashMap::new();
    let mut mistyped = HashSet::new();
    for instruction in shader.code() {
        let Some(base) = instruction.id_at(0) else { continue };
        let root = roots.get(&base).copied().unwrap_or(base);
        if matches!(instruction.op(), Op::AccessChain | Op::PtrAccessChain) {
            roots.extend(instruction.result_id.map(|id| (id, root)));
        } else if instruction.class.opname.starts_with("Atomic") && shader.variable(root).is_some() {
            let is_float = pointee(shader, base)
                .and_then(|ty| shader.global(ty))
                .is_some_and(|ty| ty.op() == Op::TypeFloat);
            mistyped.extend(is_float.then_some(root));
        }
    }
    if mistyped.is_empty() {
        return;
    }

    let mut twins = Twins::default();
    for &variable in &mistyped {
        let ty = twins.of(shader, types[&variable]);
        shader.retype_variable(variable, ty);
    }
    shader.rewrite(|shader, instruction, before| {
        let Some(pointer) = instruction.id_at(0).filter(|id| mistyped.contains(roots.get(id).unwrap_or(id)))
        else {
            return;
        };
        let Some(old) = pointee(shader, pointer) else { return };
        match (instruction.op(), twins.of(shader, old)) {
            (Op::AccessChain | Op::PtrAccessChain, _) => {
                instruction.result_type = instruction.result_type.map(|ty| twins.of(shader, ty));
            }
            (Op::Load, new) if new != old => {
                let bits = shader.emit(before, Op::Load, new, instruction.operands.clone());
                instruction.turn_into(Op::Bitcast, ids([bits]));
            }
            (Op::Store, new) if new != old => {
                let value = instruction.operands[1].clone();
                instruction.operands[1] = Operand::IdRef(shader.emit(before, Op::Bitcast, new, vec![value]));
            }
            _ => {}
        }
    });
}

/// For each type, the one with integers in place of its floats.
#[derive(Default)]
struct Twins(HashMap<Word, Word>);

impl Twins {
    fn of(&mut self, shader: &mut Shader, ty: Word) -> Word {
        // A type stands for itself meanwhile, so one that contains itself ends the descent.
        if let Some(&twin) = self.0.get(&ty) {
            return twin;
        }
        self.0.insert(ty, ty);
        let Some(old) = shader.global(ty).filter(|old| old.result_type.is_none()).cloned() else { return ty };
        let mut operands = old.operands.clone();
        operands
            .iter_mut()
            .filter_map(Operand::id_ref_any_mut)
            .for_each(|part| *part = self.of(shader, *part));
        let twin = match old.op() {
            Op::TypeFloat => old.literal_at(0).map_or(ty, |bits| shader.uint(bits)),
            _ if operands == old.operands => ty,
            Op::TypeVector | Op::TypePointer => shader.intern(old.op(), None, operands),
            _ => {
                let twin = shader.add_global(old.op(), None, operands);
                let notes = shader.module.annotations.iter().filter(|note| note.id_at(0) == Some(ty));
                let copy = |note: &Instruction| Instruction {
                    operands: [&ids([twin]), &note.operands[1..]].concat(),
                    ..note.clone()
                };
                shader.module.annotations.extend(notes.map(copy).collect::<Vec<_>>());
                twin
            }
        };
        self.0.insert(ty, twin);
        twin
    }
}
