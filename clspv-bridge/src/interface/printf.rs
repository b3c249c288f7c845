use kernel_interface::Resource;
use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Scope, StorageClass};

use super::descriptors::Descriptors;
use crate::marker::Marker;
use crate::spirv::{Operands, Shader, ids};

/// Turns the markers of `prepare::printf` into accesses to the printf buffer.
pub fn expand(shader: &mut Shader, descriptors: &mut Descriptors) {
    let mut block = None;
    shader.rewrite(|shader, instruction, before| {
        let (index, value) =
            match shader.marker(instruction).as_ref().map(|(marker, operands)| (marker, &operands[..])) {
                Some((Marker::PrintfReserve, &[words])) => (None, words),
                Some((Marker::PrintfStore, &[index, word])) => (Some(index), word),
                _ => return,
            };
        let (word, zero) = (shader.uint(32), shader.constant(0));
        let block = *block.get_or_insert_with(|| shader.add_array_block(word, 4));
        let buffer = descriptors.variable(shader, Resource::Printf, StorageClass::StorageBuffer, block, &[]);

        let pointer = shader.pointer(StorageClass::StorageBuffer, word);
        let pointer =
            shader.emit(before, Op::AccessChain, pointer, ids([buffer, zero, index.unwrap_or(zero)]));
        match index {
            Some(_) => *instruction = Instruction::new(Op::Store, None, None, ids([pointer, value])),
            None => instruction.turn_into(
                Op::AtomicIAdd,
                ids([pointer, shader.constant(Scope::Device as u32), zero, value]),
            ),
        }
    });
}
