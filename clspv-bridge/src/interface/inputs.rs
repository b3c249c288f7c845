//! Gives each input that a kernel still reads a place, and makes the shader read it from there.
//!
//! Every kernel has its own layout. Its entry point loads all of its inputs first, and hands those that other
//! functions read to them in private variables. Vulkan's compiler inlines all that away.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use kernel_interface::{
    ArgumentKind, Descriptor, Kernel, Place, RangeValue, Resource, Source, Target, Value,
};
use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use toolchain::Error;

use crate::marker::{FLAT_DATA, Input, InputKind, TYPED_DATA};
use crate::spirv::{EntryPoint, Operands, Shader, ids, invalid};

/// An input and its width in bits.
type Read = (Input, u32);

pub struct Inputs<'a> {
    target: &'a Target,
    /// What each function reads.
    reads: Vec<BTreeSet<Read>>,
    shared: HashMap<Read, Word>,
    block_binding: u32,
    plain_spec_id: u32,
    plain_constant: Option<Word>,
}

impl<'a> Inputs<'a> {
    /// Points the functions that are not entry points at the private variables.
    pub fn new(shader: &mut Shader, entries: &[EntryPoint], block_binding: u32, target: &'a Target) -> Self {
        let reads = shader.module.functions.iter().map(|function| {
            function.all_inst_iter().filter_map(|instruction| read_by(shader, instruction)).collect()
        });
        let spec_ids = shader.decorated(Decoration::SpecId).into_values();
        let mut inputs = Self {
            target,
            reads: reads.collect(),
            shared: HashMap::new(),
            block_binding,
            plain_spec_id: spec_ids.max().map_or(0, |last| last.saturating_add(1)),
            plain_constant: None,
        };
        let helpers: BTreeSet<usize> =
            entries.iter().flat_map(|entry| &entry.functions[1..]).copied().collect();
        for &read in helpers.iter().flat_map(|&helper| &inputs.reads[helper]) {
            let ty = shader.uint(read.1);
            inputs.shared.entry(read).or_insert_with(|| shader.add_variable(StorageClass::Private, ty));
        }
        for helper in helpers {
            replace_reads(shader, helper, Op::Load, &inputs.shared);
        }
        inputs
    }

    pub fn place(
        &mut self,
        shader: &mut Shader,
        entry: &EntryPoint,
        kernel: &mut Kernel,
    ) -> Result<(), Error> {
        let all: BTreeSet<Read> =
            entry.functions.iter().flat_map(|&index| &self.reads[index]).copied().collect();
        let (mut pushed, mut block) = (Layout::default(), Layout::default());
        for &read in all.iter().filter(|read| read.0.kind != InputKind::IsPlain) {
            let fits = pushed.offset_for(read) + read.1 / 8 <= self.target.max_push_constant_bytes;
            let (input, bits) = read;
            let bytes =
                supplied_bytes(input, bits, kernel).ok_or_else(|| invalid("it reads no known argument"))?;
            let place = match fits {
                true => Place::PushConstant { offset: pushed.add(read), bytes },
                false => Place::Block { offset: block.add(read), bytes },
            };
            add_value(&mut kernel.values, Value { source: input.source(), place });
        }
        (kernel.push_constant_bytes, kernel.block_bytes) = (pushed.bytes, block.bytes);

        let (mut code, mut values) = (Vec::new(), HashMap::new());
        pushed.load(shader, StorageClass::PushConstant, &mut code, &mut values);
        let uniform = block.bytes <= self.target.max_uniform_bytes;
        let class = if uniform { StorageClass::Uniform } else { StorageClass::StorageBuffer };
        if let Some(variable) = block.load(shader, class, &mut code, &mut values) {
            shader.bind(variable, self.block_binding);
            let resource = Resource::ArgumentBlock { uniform };
            kernel.descriptors.push(Descriptor { binding: self.block_binding, resource });
        }
        for &read in &all {
            let value = *values.entry(read).or_insert_with(|| self.plain_flag(shader, kernel));
            code.extend(
                self.shared
                    .get(&read)
                    .map(|&variable| Instruction::new(Op::Store, None, None, ids([variable, value]))),
            );
        }

        replace_reads(shader, entry.functions[0], Op::CopyObject, &values);
        let first = shader.module.functions[entry.functions[0]].blocks.first_mut();
        let first = &mut first.ok_or_else(|| invalid("a kernel has no body"))?.instructions;
        let start = first.iter().take_while(|instruction| instruction.op() == Op::Variable).count();
        first.splice(start..start, code);
        Ok(())
    }

    fn plain_flag(&mut self, shader: &mut Shader, kernel: &mut Kernel) -> Word {
        let id = self.plain_spec_id;
        let place = Place::SpecConstant { id };
        kernel.values.push(Value { source: Source::Range(RangeValue::IsPlain), place });
        *self.plain_constant.get_or_insert_with(|| {
            let word = shader.uint(32);
            let constant = shader.add_global(Op::SpecConstant, Some(word), vec![0u32.into()]);
            shader.decorate(constant, Decoration::SpecId, Some(id));
            constant
        })
    }
}

fn read_by(shader: &Shader, instruction: &Instruction) -> Option<Read> {
    let input = shader.input(instruction)?;
    Some((input, shader.int_bits(instruction.result_type?).filter(|bits| matches!(bits, 32 | 64))?))
}

fn replace_reads(shader: &mut Shader, function: usize, op: Op, operands: &HashMap<Read, Word>) {
    let mut blocks = std::mem::take(&mut shader.module.functions[function].blocks);
    for instruction in blocks.iter_mut().flat_map(|block| &mut block.instructions) {
        if let Some(&operand) = read_by(shader, instruction).and_then(|read| operands.get(&read)) {
            instruction.turn_into(op, ids([operand]));
        }
    }
    shader.module.functions[function].blocks = blocks;
}

/// The bytes that the driver writes for an input; `None` if the kernel has no such thing.
fn supplied_bytes(input: Input, bits: u32, kernel: &Kernel) -> Option<u32> {
    use ArgumentKind::{Constant, Global, Image, Sampler};
    let argument = kernel.arguments.get(input.index as usize).map(|argument| argument.kind);
    let exists = match (input.kind, argument) {
        (InputKind::ArgumentBytes, Some(ArgumentKind::Value { bytes })) => {
            return Some(bytes.checked_sub(input.from)?.min(bits / 8));
        }
        (InputKind::BufferAddress | InputKind::BufferIsNull, Some(Global { .. } | Constant)) => true,
        (InputKind::ImageChannelOrder | InputKind::ImageChannelType, Some(Image { .. })) => true,
        (InputKind::SamplerFlags, Some(Sampler)) => true,
        (InputKind::DataAddress, _) => [TYPED_DATA, FLAT_DATA].contains(&input.index),
        _ => matches!(input.source(), Source::Range(_)) && input.index < 3,
    };
    exists.then_some(bits / 8)
}

/// Neighbouring words of one argument become one value.
fn add_value(values: &mut Vec<Value>, value: Value) {
    use Place::{Block, PushConstant};
    if let Some(last) = values.last_mut()
        && let Source::ArgumentBytes { argument, from } = last.source
        && let (PushConstant { bytes, .. }, PushConstant { bytes: more, .. })
        | (Block { bytes, .. }, Block { bytes: more, .. }) = (&mut last.place, value.place)
        && value.source == (Source::ArgumentBytes { argument, from: from + *bytes })
    {
        *bytes += more;
    } else {
        values.push(value);
    }
}

#[derive(Default)]
struct Layout {
    members: BTreeMap<u32, Read>,
    bytes: u32,
}

impl Layout {
    fn offset_for(&self, (_, bits): Read) -> u32 {
        self.bytes.next_multiple_of(bits / 8)
    }

    fn add(&mut self, read: Read) -> u32 {
        let offset = self.offset_for(read);
        self.members.insert(offset, read);
        self.bytes = offset + read.1 / 8;
        offset
    }

    /// Declares a variable with this layout, unless it is empty, and loads all its members.
    fn load(
        &self,
        shader: &mut Shader,
        class: StorageClass,
        code: &mut Vec<Instruction>,
        values: &mut HashMap<Read, Word>,
    ) -> Option<Word> {
        if self.members.is_empty() {
            return None;
        }
        let members: Vec<_> =
            self.members.iter().map(|(&offset, &(_, bits))| (shader.uint(bits), offset)).collect();
        let block = shader.add_block(&members);
        let variable = shader.add_variable(class, block);
        for ((member, (ty, _)), &read) in (0u32..).zip(members).zip(self.members.values()) {
            let (pointer, index) = (shader.pointer(class, ty), shader.constant(member));
            let pointer = shader.emit(code, Op::AccessChain, pointer, ids([variable, index]));
            values.insert(read, shader.emit(code, Op::Load, ty, ids([pointer])));
        }
        Some(variable)
    }
}
