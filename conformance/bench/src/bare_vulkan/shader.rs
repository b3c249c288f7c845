//! `kernels/step.cl` as Vulkan SPIR-V, with the buffer at binding 0 and the input in a push constant.

use anyhow::Result;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Operand};
use rspirv::spirv::*;

use crate::workloads::launches::ITEMS;

pub fn advance() -> Result<Vec<u32>> {
    let mut module = Builder::new();
    module.set_version(1, 3);
    module.capability(Capability::Shader);
    module.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);

    let (void, uint) = (module.type_void(), module.type_int(32, 0));
    let (uint3, words) = (module.type_vector(uint, 3), module.type_runtime_array(uint));
    module.decorate(words, Decoration::ArrayStride, [Operand::LiteralBit32(4)]);
    let [state_block, input_block] = [words, uint].map(|member| {
        let block = module.type_struct([member]);
        module.decorate(block, Decoration::Block, []);
        module.member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);
        block
    });
    let globals = [
        (StorageClass::StorageBuffer, state_block),
        (StorageClass::PushConstant, input_block),
        (StorageClass::Input, uint3),
    ];
    let [(state, state_word), (input, input_word), (id, id_word)] = globals.map(|(class, pointee)| {
        let pointer = module.type_pointer(None, class, pointee);
        (module.variable(pointer, None, class, None), module.type_pointer(None, class, uint))
    });
    module.decorate(state, Decoration::DescriptorSet, [Operand::LiteralBit32(0)]);
    module.decorate(state, Decoration::Binding, [Operand::LiteralBit32(0)]);
    module.decorate(id, Decoration::BuiltIn, [Operand::BuiltIn(BuiltIn::GlobalInvocationId)]);
    let [zero, three] = [0, 3].map(|value| module.constant_bit32(uint, value));

    let signature = module.type_function(void, []);
    let main = module.begin_function(void, None, FunctionControl::NONE, signature)?;
    module.begin_block(None)?;
    let mut load = |pointer_type, base, indexes: &[Word]| -> Result<(Word, Word)> {
        let pointer = module.access_chain(pointer_type, None, base, indexes.iter().copied())?;
        Ok((pointer, module.load(uint, None, pointer, None, [])?))
    };
    let (_, index) = load(id_word, id, &[zero])?;
    let (_, input) = load(input_word, input, &[zero])?;
    let (word, old) = load(state_word, state, &[zero, index])?;
    let tripled = module.i_mul(uint, None, old, three)?;
    let new = module.i_add(uint, None, tripled, input)?;
    module.store(word, new, None, [])?;
    module.ret()?;
    module.end_function()?;

    module.entry_point(ExecutionModel::GLCompute, main, "main", [id]);
    module.execution_mode(main, ExecutionMode::LocalSize, [ITEMS as u32, 1, 1]);
    Ok(module.module().assemble())
}
