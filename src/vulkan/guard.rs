//! The shader that runs before an indirect dispatch, since Vulkan leaves a count past its limit undefined.

use std::sync::Arc;

use kernel_interface::{Descriptor, Kernel, Resource};
use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, Operand};
use rspirv::spirv::*;

use super::{ComputeKernel, Device, Shader};
use crate::error::Result;

/// The guard's push constants. Its bindings are the application's counts, the three counts to dispatch, and a
/// word that it sets if it had to refuse.
pub struct GuardInputs {
    /// Where the counts start in their binding, in words.
    pub first: u32,
    pub dimensions: u32,
    pub limits: [u32; 3],
}

const INPUT_WORDS: u32 = 5;

impl GuardInputs {
    pub fn bytes(&self) -> [u8; 4 * INPUT_WORDS as usize] {
        let [x, y, z] = self.limits;
        bytemuck::cast([self.first, self.dimensions, x, y, z])
    }
}

impl Device {
    pub fn new_guard(self: &Arc<Self>) -> Result<Arc<ComputeKernel>> {
        let words = assemble().map_err(|cause| error!(CL_OUT_OF_RESOURCES, "an internal shader: {cause}"))?;
        let buffer = |argument| Descriptor { binding: argument, resource: Resource::Buffer { argument } };
        let interface = Kernel {
            name: "indirect dispatch guard".into(),
            entry_point: "main".into(),
            descriptors: (0..3).map(buffer).collect(),
            push_constant_bytes: 4 * INPUT_WORDS,
            ..Kernel::default()
        };
        ComputeKernel::new(&Shader::new(self, &words)?, &interface)
    }
}

/// An array of words in a block of its own.
#[derive(Clone, Copy)]
struct Words {
    variable: Word,
    element_pointer: Word,
}

fn declare(module: &mut Builder, class: StorageClass, array: Word) -> Words {
    let (uint, block) = (module.type_int(32, 0), module.id());
    module.type_struct_id(Some(block), [array]);
    module.decorate(block, Decoration::Block, []);
    module.member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);
    let pointer = module.type_pointer(None, class, block);
    let variable = module.variable(pointer, None, class, None);
    Words { variable, element_pointer: module.type_pointer(None, class, uint) }
}

fn assemble() -> std::result::Result<Vec<u32>, dr::Error> {
    let mut module = Builder::new();
    module.set_version(1, 3);
    module.capability(Capability::Shader);
    module.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, bool, uint) = (module.type_void(), module.type_bool(), module.type_int(32, 0));
    let numbers: Vec<_> = (0..=INPUT_WORDS).map(|number| module.constant_bit32(uint, number)).collect();
    let (zero, one, no) = (numbers[0], numbers[1], module.constant_false(bool));
    let arrays = [module.type_runtime_array(uint), module.type_array(uint, numbers[INPUT_WORDS as usize])];
    for array in arrays {
        module.decorate(array, Decoration::ArrayStride, [Operand::LiteralBit32(4)]);
    }
    let [counts, groups, error_flag] = [0, 1, 2].map(|binding| {
        let words = declare(&mut module, StorageClass::StorageBuffer, arrays[0]);
        module.decorate(words.variable, Decoration::DescriptorSet, [Operand::LiteralBit32(0)]);
        module.decorate(words.variable, Decoration::Binding, [Operand::LiteralBit32(binding)]);
        words
    });
    module.decorate(counts.variable, Decoration::NonWritable, []);
    let inputs = declare(&mut module, StorageClass::PushConstant, arrays[1]);
    let element = |module: &mut Builder, words: Words, index| {
        module.access_chain(words.element_pointer, None, words.variable, [zero, index])
    };
    let load = |module: &mut Builder, words, index| {
        element(module, words, index).and_then(|pointer| module.load(uint, None, pointer, None, []))
    };
    let store = |module: &mut Builder, words, index, value| {
        element(module, words, index).and_then(|pointer| module.store(pointer, value, None, []))
    };

    let signature = module.type_function(void, []);
    let main = module.begin_function(void, None, FunctionControl::NONE, signature)?;
    module.begin_block(None)?;
    let (first, dimensions) = (load(&mut module, inputs, zero)?, load(&mut module, inputs, one)?);
    let (mut wanted, mut is_over, mut is_empty) = (Vec::new(), no, no);
    for axis in 0..3 {
        // An unused axis reads the first count again, so that nothing past the last is touched.
        let is_used = module.u_less_than(bool, None, numbers[axis], dimensions)?;
        let step = module.select(uint, None, is_used, numbers[axis], zero)?;
        let index = module.i_add(uint, None, first, step)?;
        let count = load(&mut module, counts, index)?;
        let count = module.select(uint, None, is_used, count, one)?;
        let limit = load(&mut module, inputs, numbers[2 + axis])?;
        let (over, empty) =
            (module.u_greater_than(bool, None, count, limit)?, module.i_equal(bool, None, count, zero)?);
        is_over = module.logical_or(bool, None, is_over, over)?;
        is_empty = module.logical_or(bool, None, is_empty, empty)?;
        wanted.push(count);
    }
    for (axis, count) in wanted.into_iter().enumerate() {
        let allowed = module.select(uint, None, is_over, zero, count)?;
        store(&mut module, groups, numbers[axis], allowed)?;
    }
    let is_refused = module.select(bool, None, is_empty, no, is_over)?;
    let (refuse, end) = (module.id(), module.id());
    module.selection_merge(end, SelectionControl::NONE)?;
    module.branch_conditional(is_refused, refuse, end, [])?;
    module.begin_block(Some(refuse))?;
    store(&mut module, error_flag, zero, one)?;
    module.branch(end)?;
    module.begin_block(Some(end))?;
    module.ret()?;
    module.end_function()?;

    module.entry_point(ExecutionModel::GLCompute, main, "main", []);
    module.execution_mode(main, ExecutionMode::LocalSize, [1, 1, 1]);
    Ok(module.module().assemble())
}
