//! Binds flat addresses to descriptors.
//!
//! Each buffer is given a made-up address. An access goes to the buffer that its address comes from, through
//! a variable of the access's own type. Where several buffers are possible, the address's high word chooses.
//! All functions have been inlined, so each belongs to one kernel.

use std::collections::{BTreeSet, HashMap};

use kernel_interface::{ProgramData, Resource, Target};
use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, MemorySemantics, Op, StorageClass, Word};
use toolchain::Error;

use super::descriptors::Descriptors;
use super::memory::Sizes;
use super::usage::{Flow, Origin};
use crate::marker::{FLAT_DATA, Input, InputKind};
use crate::spirv::{Operands, Shader, ids};

/// The input that stands for a buffer's address.
type Buffer = Input;

/// Addresses of 32 bits overlap, and differ only so that pointers to two buffers compare unequal.
fn start_of(buffer: Buffer, target: &Target) -> u64 {
    let number = if buffer.kind == InputKind::DataAddress { 1 } else { u64::from(buffer.index) + 2 };
    number << if target.address_bits == 64 { 32 } else { 12 }
}

/// Writes made-up addresses where the data holds pointers.
pub fn settle_pointers(data: &mut ProgramData, target: &Target) {
    let start = start_of(InputKind::DataAddress.of(FLAT_DATA), target);
    for pointer in data.pointers.drain(..) {
        let address = start
            .wrapping_add(pointer.offset)
            .to_le_bytes()
            .into_iter()
            .take(target.address_bits as usize / 8);
        data.initial
            .iter_mut()
            .skip(pointer.at as usize)
            .zip(address)
            .for_each(|(byte, value)| *byte = value);
    }
}

/// What one conversion of an address to a pointer may reach.
struct Reach {
    buffers: BTreeSet<Buffer>,
    /// The address may have come from memory, so these are all the buffers of the kernel.
    is_guessed: bool,
    coherent: bool,
}

pub fn bind(shader: &mut Shader, descriptors: &mut Descriptors, target: &Target) -> Result<(), Error> {
    let reaches = find_reaches(shader);
    if target.address_bits < 64 && reaches.values().any(|reach| reach.buffers.len() > 1) {
        return Err(Error::failed("a pointer may point into several buffers"));
    }
    // On such a device a stored pointer may be a real address, in shared virtual memory.
    if target.addresses && reaches.values().any(|reach| reach.is_guessed) {
        return Err(Error::failed("a stored pointer cannot be followed through descriptors"));
    }
    let mut binder = Binder { sizes: Sizes::new(shader), blocks: HashMap::new(), descriptors, target };
    shader.rewrite(|shader, instruction, before| {
        if let Some(buffer) = buffer_of(shader, instruction) {
            made_up_address(shader, buffer, target, instruction, before);
        } else if let Some(reach) = instruction.result_id.and_then(|id| reaches.get(&id)) {
            // A conversion that stays fails validation.
            binder.access(shader, reach, instruction, before);
        }
    });
    Ok(())
}

fn buffer_of(shader: &Shader, instruction: &Instruction) -> Option<Buffer> {
    shader
        .input(instruction)
        .filter(|input| matches!(input.kind, InputKind::BufferAddress | InputKind::DataAddress))
}

fn find_reaches(shader: &Shader) -> HashMap<Word, Reach> {
    let (flow, mut reaches) = (Flow::new(shader), HashMap::new());
    for function in &shader.module.functions {
        let all: BTreeSet<_> =
            function.all_inst_iter().filter_map(|instruction| buffer_of(shader, instruction)).collect();
        // Work-items share global memory only across a barrier or a fence that names it.
        let fences =
            function.all_inst_iter().filter(|it| matches!(it.op(), Op::ControlBarrier | Op::MemoryBarrier));
        let mut semantics = fences.filter_map(|fence| shader.word(fence.id_operands().last()?));
        let coherent = semantics.any(|bits| bits & MemorySemantics::UNIFORM_MEMORY.bits() != 0);
        for id in
            function.all_inst_iter().filter(|it| it.op() == Op::ConvertUToPtr).filter_map(|it| it.result_id)
        {
            let buffers = flow.origins(vec![id]).into_iter().map(|origin| match origin {
                Origin::Argument(index) => Some(InputKind::BufferAddress.of(index)),
                Origin::Constants => Some(InputKind::DataAddress.of(FLAT_DATA)),
                Origin::Variable(_) | Origin::Unknown => None,
            });
            let known = buffers.collect::<Option<_>>();
            let is_guessed = known.is_none();
            reaches.insert(id, Reach { buffers: known.unwrap_or_else(|| all.clone()), is_guessed, coherent });
        }
    }
    reaches
}

fn made_up_address(
    shader: &mut Shader,
    buffer: Buffer,
    target: &Target,
    instruction: &mut Instruction,
    before: &mut Vec<Instruction>,
) {
    let [start, null] =
        [start_of(buffer, target), 0].map(|value| shader.wide_constant(target.address_bits, value));
    if buffer.kind == InputKind::DataAddress {
        return instruction.turn_into(Op::CopyObject, ids([start]));
    }
    let (word, boolean, zero) = (shader.uint(32), shader.boolean(), shader.constant(0));
    let flag = shader.input_operands(InputKind::BufferIsNull.of(buffer.index));
    let flag = shader.emit(before, Op::CompositeConstruct, word, flag);
    let is_null = shader.emit(before, Op::INotEqual, boolean, ids([flag, zero]));
    instruction.turn_into(Op::Select, ids([is_null, null, start]));
}

struct Binder<'a> {
    sizes: Sizes,
    /// For each element type, a block that holds an array of it.
    blocks: HashMap<Word, Word>,
    descriptors: &'a mut Descriptors,
    target: &'a Target,
}

impl Binder<'_> {
    fn access(
        &mut self,
        shader: &mut Shader,
        reach: &Reach,
        conversion: &mut Instruction,
        before: &mut Vec<Instruction>,
    ) -> Option<()> {
        let (address, pointer_type) = (conversion.id_at(0)?, conversion.result_type?);
        let (_, element) = shader.pointee(pointer_type)?;
        let stride = self.sizes.of(element)?;
        let block = *self.blocks.entry(element).or_insert_with(|| shader.add_array_block(element, stride));
        let (word, boolean, zero, stride) =
            (shader.uint(32), shader.boolean(), shader.constant(0), shader.constant(stride));
        // A pointer that can only be NULL is in code that never runs.
        let null = [InputKind::DataAddress.of(FLAT_DATA)].into();
        let buffers = if reach.buffers.is_empty() { &null } else { &reach.buffers };
        let mut chosen = None;
        for &buffer in buffers {
            let (resource, start) = (resource_of(buffer), start_of(buffer, self.target));
            let decorations = &[Decoration::Aliased, Decoration::Coherent][..1 + usize::from(reach.coherent)];
            let variable =
                self.descriptors.variable(shader, resource, StorageClass::StorageBuffer, block, decorations);
            let offset = match self.target.address_bits {
                64 => shader.emit(before, Op::UConvert, word, ids([address])),
                _ => {
                    let start = shader.constant(start as u32);
                    shader.emit(before, Op::ISub, word, ids([address, start]))
                }
            };
            let index = shader.emit(before, Op::UDiv, word, ids([offset, stride]));
            let pointer = shader.emit(before, Op::AccessChain, pointer_type, ids([variable, zero, index]));
            chosen = Some(chosen.map_or(pointer, |otherwise| {
                let (long, start, high) =
                    (shader.uint(64), shader.wide_constant(64, start), shader.wide_constant(64, !0 << 32));
                let high = shader.emit(before, Op::BitwiseAnd, long, ids([address, high]));
                let here = shader.emit(before, Op::IEqual, boolean, ids([high, start]));
                shader.emit(before, Op::Select, pointer_type, ids([here, pointer, otherwise]))
            }));
        }
        conversion.turn_into(Op::CopyObject, ids([chosen?]));
        Some(())
    }
}

fn resource_of(buffer: Buffer) -> Resource {
    match buffer.kind {
        InputKind::DataAddress => Resource::Data { data: buffer.index },
        _ => Resource::Buffer { argument: buffer.index },
    }
}
