use kernel_interface::Resource;
use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Op, Scope, StorageClass, Word};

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
        let block = *block.get_or_insert_with(|| block_of_words(shader));
        let buffer = descriptors.variable(shader, Resource::Printf, StorageClass::StorageBuffer, block, None);
        let (word, zero) = (shader.uint(32), shader.constant(0));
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

fn block_of_words(shader: &mut Shader) -> Word {
    let word = shader.uint(32);
    let array = shader.add_global(Op::TypeRuntimeArray, None, ids([word]));
    shader.decorate(array, Decoration::ArrayStride, Some(4));
    shader.add_block(&[(array, 0)])
}
