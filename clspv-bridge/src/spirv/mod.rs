//! A SPIR-V module from clspv, with what the passes need to look things up and to add to it.
//!
//! The module is not validated until the passes are done, so they take nothing in it on trust.

mod load;
mod reach;

use std::collections::HashMap;

pub use reach::EntryPoint;
use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};
use toolchain::Error;

use crate::marker::{Input, MAGIC, Marker};

/// SPIR-V's own limit on ids.
const MAX_BOUND: Word = 0x3f_ffff;

pub struct Shader {
    pub module: dr::Module,
    bound: Word,
    /// Where each type, constant and variable stands in `module.types_global_values`.
    positions: HashMap<Word, usize>,
    interned: HashMap<Instruction, Word>,
}

pub fn invalid(what: impl std::fmt::Display) -> Error {
    Error::failed(format!("clspv produced invalid SPIR-V: {what}"))
}

pub fn ids(ids: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    ids.into_iter().map(Operand::IdRef).collect()
}

pub trait Operands {
    fn op(&self) -> Op;
    fn id_at(&self, index: usize) -> Option<Word>;
    fn literal_at(&self, index: usize) -> Option<u32>;
    fn text_at(&self, index: usize) -> Option<&str>;
    fn id_operands(&self) -> impl Iterator<Item = Word>;
    /// Turns the instruction into another with the same result.
    fn turn_into(&mut self, op: Op, operands: Vec<Operand>);
}

impl Operands for Instruction {
    fn op(&self) -> Op {
        self.class.opcode
    }

    fn id_at(&self, index: usize) -> Option<Word> {
        self.operands.get(index)?.id_ref_any()
    }

    fn literal_at(&self, index: usize) -> Option<u32> {
        match self.operands.get(index)? {
            Operand::LiteralBit32(word) | Operand::LiteralExtInstInteger(word) => Some(*word),
            _ => None,
        }
    }

    fn text_at(&self, index: usize) -> Option<&str> {
        if let Operand::LiteralString(text) = self.operands.get(index)? { Some(text) } else { None }
    }

    fn id_operands(&self) -> impl Iterator<Item = Word> {
        self.operands.iter().filter_map(Operand::id_ref_any)
    }

    fn turn_into(&mut self, op: Op, operands: Vec<Operand>) {
        *self = Instruction::new(op, self.result_type, self.result_id, operands);
    }
}

impl Shader {
    /// Also returns the reflection, which it takes out.
    pub fn parse(bytes: &[u8]) -> Result<(Self, Vec<Instruction>), Error> {
        let (module, notes) = load::load(bytes)?;
        let bound = module.header.as_ref().map(|header| header.bound).filter(|&bound| bound < MAX_BOUND);
        let bound = bound.ok_or_else(|| invalid("it has too many ids"))?;
        let mut shader = Self { module, bound, positions: HashMap::new(), interned: HashMap::new() };
        shader.index_globals();
        Ok((shader, notes))
    }

    fn index_globals(&mut self) {
        self.positions.clear();
        self.interned.clear();
        for (position, global) in self.module.types_global_values.iter().enumerate() {
            let Some(id) = global.result_id else { continue };
            self.positions.insert(id, position);
            self.interned.entry(Instruction { result_id: None, ..global.clone() }).or_insert(id);
        }
    }

    /// Keeps the first of each set of scalar, vector and function types that have become the same.
    pub fn merge_equal_types(&mut self) {
        fn rename(instruction: &mut Instruction, merged: &HashMap<Word, Word>) {
            let operands = instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut);
            operands.chain(&mut instruction.result_type).for_each(|id| *id = *merged.get(id).unwrap_or(id));
        }
        let (mut merged, mut first) = (HashMap::new(), HashMap::new());
        self.module.types_global_values.retain_mut(|ty| {
            rename(ty, &merged);
            let (Some(id), Op::TypeInt | Op::TypeVector | Op::TypeFunction) = (ty.result_id, ty.op()) else {
                return true;
            };
            let kept = *first.entry(Instruction { result_id: None, ..ty.clone() }).or_insert(id);
            merged.insert(id, kept);
            kept == id
        });
        self.module.all_inst_iter_mut().for_each(|instruction| rename(instruction, &merged));
        self.index_globals();
    }

    pub fn assemble(mut self) -> Vec<Word> {
        self.module.header.iter_mut().for_each(|header| header.bound = self.bound);
        self.module.assemble()
    }

    /// Whether entry points list all the variables that they use, as they do from SPIR-V 1.4 on.
    pub fn lists_all_variables(&self) -> bool {
        self.module.header.as_ref().is_some_and(|header| header.version() >= (1, 4))
    }

    pub fn fresh(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    pub fn global(&self, id: Word) -> Option<&Instruction> {
        self.module.types_global_values.get(*self.positions.get(&id)?)
    }

    pub fn add_global(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.fresh();
        self.positions.insert(id, self.module.types_global_values.len());
        self.module.types_global_values.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    /// A type or constant, added if it is not there yet.
    pub fn intern(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = Instruction::new(op, ty, None, operands);
        self.interned.get(&key).copied().unwrap_or_else(|| {
            let id = self.add_global(op, ty, key.operands.clone());
            self.interned.insert(key, id);
            id
        })
    }

    pub fn uint(&mut self, bits: u32) -> Word {
        self.intern(Op::TypeInt, None, vec![bits.into(), 0u32.into()])
    }

    /// With one lane, the lane's own type.
    pub fn vector(&mut self, lane: Word, count: usize) -> Word {
        if count == 1 {
            lane
        } else {
            self.intern(Op::TypeVector, None, vec![Operand::IdRef(lane), (count as u32).into()])
        }
    }

    /// A vector of `lanes`, or the one lane itself.
    pub fn gather(&mut self, code: &mut Vec<Instruction>, lane_type: Word, lanes: &[Word]) -> Word {
        if let [scalar] = lanes {
            return *scalar;
        }
        let ty = self.vector(lane_type, lanes.len());
        self.emit(code, Op::CompositeConstruct, ty, ids(lanes.iter().copied()))
    }

    /// An integer of `bits` in each of `lanes`.
    pub fn splat(&mut self, code: &mut Vec<Instruction>, bits: u32, lanes: usize, value: u64) -> Word {
        let (lane_type, lane) = (self.uint(bits), self.wide_constant(bits, value));
        self.gather(code, lane_type, &vec![lane; lanes])
    }

    pub fn boolean(&mut self) -> Word {
        self.intern(Op::TypeBool, None, Vec::new())
    }

    pub fn constant(&mut self, value: u32) -> Word {
        let ty = self.uint(32);
        self.intern(Op::Constant, Some(ty), vec![value.into()])
    }

    /// An integer of any width.
    pub fn wide_constant(&mut self, bits: u32, value: u64) -> Word {
        let ty = self.uint(bits);
        self.intern(
            Op::Constant,
            Some(ty),
            vec![if bits == 64 { value.into() } else { (value as u32).into() }],
        )
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.intern(Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    pub fn add_variable(&mut self, class: StorageClass, pointee: Word) -> Word {
        let pointer = self.pointer(class, pointee);
        self.add_global(Op::Variable, Some(pointer), vec![class.into()])
    }

    /// The variable moves to the end, after its new type, and an unused value fills its old place.
    pub fn retype_variable(&mut self, variable: Word, ty: Word) {
        let (word, spare) = (self.uint(32), self.fresh());
        let globals = &mut self.module.types_global_values;
        let Some(position) = self.positions.insert(variable, globals.len()) else { return };
        let old = std::mem::replace(
            &mut globals[position],
            Instruction::new(Op::Undef, Some(word), Some(spare), Vec::new()),
        );
        globals.push(Instruction { result_type: Some(ty), ..old });
    }

    /// Appends an instruction with a result to `code`.
    pub fn emit(&mut self, code: &mut Vec<Instruction>, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.fresh();
        code.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    pub fn constant_value(&self, id: Word) -> Option<u64> {
        let constant = self.global(id)?;
        match (constant.op(), constant.operands.first()) {
            (Op::Constant, Some(Operand::LiteralBit32(value))) => Some(u64::from(*value)),
            (Op::Constant, Some(Operand::LiteralBit64(value))) => Some(*value),
            (Op::ConstantNull, _) => Some(0),
            _ => None,
        }
    }

    pub fn word(&self, id: Word) -> Option<u32> {
        self.constant_value(id)?.try_into().ok()
    }

    /// The width of an integer type.
    pub fn int_bits(&self, ty: Word) -> Option<u32> {
        self.global(ty).filter(|ty| ty.op() == Op::TypeInt)?.literal_at(0)
    }

    /// The width and the number of lanes of an integer type or a vector of one.
    pub fn int_shape(&self, ty: Word) -> Option<(u32, usize)> {
        match self.global(ty).filter(|ty| ty.op() == Op::TypeVector) {
            Some(vector) => Some((self.int_bits(vector.id_at(0)?)?, vector.literal_at(1)?.min(4) as usize)),
            None => Some((self.int_bits(ty)?, 1)),
        }
    }

    /// The storage class and pointee of a pointer type.
    pub fn pointee(&self, ty: Word) -> Option<(StorageClass, Word)> {
        match self.global(ty).filter(|ty| ty.op() == Op::TypePointer)?.operands[..] {
            [Operand::StorageClass(class), Operand::IdRef(pointee)] => Some((class, pointee)),
            _ => None,
        }
    }

    /// The storage class and pointee of a variable outside functions.
    pub fn variable(&self, id: Word) -> Option<(StorageClass, Word)> {
        self.pointee(self.global(id).filter(|global| global.op() == Op::Variable)?.result_type?)
    }

    /// The type of every value.
    pub fn value_types(&self) -> HashMap<Word, Word> {
        self.module.all_inst_iter().filter_map(|value| value.result_id.zip(value.result_type)).collect()
    }

    pub fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.module.functions.iter().flat_map(dr::Function::all_inst_iter)
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, value: Option<u32>) {
        let operands = [Operand::IdRef(id), decoration.into()].into_iter().chain(value.map(Operand::from));
        self.module.annotations.push(Instruction::new(Op::Decorate, None, None, operands.collect()));
    }

    /// Puts a variable at `binding` of set 0.
    pub fn bind(&mut self, variable: Word, binding: u32) {
        self.decorate(variable, Decoration::DescriptorSet, Some(0));
        self.decorate(variable, Decoration::Binding, Some(binding));
    }

    /// A new struct type for a buffer or for push constants, given each member's type and offset.
    pub fn add_block(&mut self, members: &[(Word, u32)]) -> Word {
        let block = self.add_global(Op::TypeStruct, None, ids(members.iter().map(|&(ty, _)| ty)));
        self.decorate(block, Decoration::Block, None);
        for (member, &(_, offset)) in (0u32..).zip(members) {
            let note = vec![Operand::IdRef(block), member.into(), Decoration::Offset.into(), offset.into()];
            self.module.annotations.push(Instruction::new(Op::MemberDecorate, None, None, note));
        }
        block
    }

    /// A new block that is one array of unknown length.
    pub fn add_array_block(&mut self, element: Word, stride: u32) -> Word {
        let array = self.add_global(Op::TypeRuntimeArray, None, ids([element]));
        self.decorate(array, Decoration::ArrayStride, Some(stride));
        self.add_block(&[(array, 0)])
    }

    /// Each id that has `decoration`, with its number, or zero if it takes none.
    pub fn decorated(&self, decoration: Decoration) -> HashMap<Word, u32> {
        let notes =
            self.module.annotations.iter().filter(|note| note.operands.get(1) == Some(&decoration.into()));
        notes.filter_map(|note| Some((note.id_at(0)?, note.literal_at(2).unwrap_or(0)))).collect()
    }

    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.module.capabilities.iter().filter_map(|declaration| match declaration.operands.first()? {
            Operand::Capability(capability) => Some(*capability),
            _ => None,
        })
    }

    pub fn require(&mut self, capability: Capability, extension: Option<&str>) {
        let add = |list: &mut Vec<Instruction>, op, operand: Operand| {
            let declaration = Instruction::new(op, None, None, vec![operand]);
            list.extend(Some(declaration).filter(|declaration| !list.contains(declaration)));
        };
        add(&mut self.module.capabilities, Op::Capability, capability.into());
        extension.into_iter().for_each(|name| add(&mut self.module.extensions, Op::Extension, name.into()));
    }

    /// Offers each instruction of each function to `edit`, which may change it and put others before it.
    pub fn rewrite(&mut self, mut edit: impl FnMut(&mut Self, &mut Instruction, &mut Vec<Instruction>)) {
        let mut functions = std::mem::take(&mut self.module.functions);
        for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
            for mut instruction in std::mem::take(&mut block.instructions) {
                edit(self, &mut instruction, &mut block.instructions);
                block.instructions.push(instruction);
            }
        }
        self.module.functions = functions;
    }

    /// The marker that an instruction stands for, and its own operands.
    pub fn marker(&self, instruction: &Instruction) -> Option<(Marker, Vec<Word>)> {
        if instruction.op() != Op::CompositeConstruct || self.word(instruction.id_at(0)?)? != MAGIC {
            return None;
        }
        let marker = Marker::from_number(self.word(instruction.id_at(1)?)?)?;
        Some((marker, instruction.id_operands().skip(2).collect()))
    }

    pub fn input(&self, instruction: &Instruction) -> Option<Input> {
        let (_, words) = self.marker(instruction).filter(|(marker, _)| *marker == Marker::Input)?;
        let [kind, index, from] = words[..] else { return None };
        Input::from_words([self.word(kind)?, self.word(index)?, self.word(from)?])
    }

    /// The operands that make an `OpCompositeConstruct` read `input`.
    pub fn input_operands(&mut self, input: Input) -> Vec<Operand> {
        ids([MAGIC, Marker::Input as u32, input.kind as u32, input.index, input.from]
            .map(|word| self.constant(word)))
    }
}
