use rspirv::dr::Operand;
use rspirv::spirv::{Op, StorageClass};

use crate::spirv::{Operands, Shader, ids};

/// Cuts 64-bit indices to 32 bits, except in physical pointers.
///
/// clspv zero-extends the constant part of an index, so `a[n - 1]` becomes `a[n + 0xffffffff]`. The low 32 bits
/// are right, and no variable or descriptor is longer than they reach.
pub fn narrow(shader: &mut Shader) {
    let types = shader.value_types();
    shader.rewrite(|shader, chain, before| {
        let class = chain.result_type.and_then(|ty| shader.pointee(ty)).map(|(class, _)| class);
        let is_chain = matches!(chain.op(), Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain);
        if !is_chain || class == Some(StorageClass::PhysicalStorageBuffer) {
            return;
        }
        for operand in chain.operands.iter_mut().skip(1) {
            let Operand::IdRef(index) = operand else { continue };
            if types.get(index).and_then(|&ty| shader.int_bits(ty)) == Some(64) {
                let word = shader.uint(32);
                *index = match shader.constant_value(*index) {
                    Some(value) => shader.constant(value as u32),
                    None => shader.emit(before, Op::UConvert, word, ids([*index])),
                };
            }
        }
    });
}
