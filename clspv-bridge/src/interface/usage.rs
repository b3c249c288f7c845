//! Finds out which buffers a kernel may write, by following each store's pointer back to an argument.

use std::collections::{HashMap, HashSet};

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, StorageClass, Word};

use crate::marker::InputKind;
use crate::spirv::{EntryPoint, Operands, Shader};

/// Where a pointer into a buffer can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Argument(u32),
    Variable(Word),
    Constants,
    /// Loaded from memory, or made from a number.
    Unknown,
}

/// How values flow through a whole module.
pub struct Flow<'a> {
    shader: &'a Shader,
    definitions: HashMap<Word, &'a Instruction>,
    /// For a parameter, its arguments. For a function, what it returns.
    passed: HashMap<Word, Vec<Word>>,
    /// Values that are computed from a buffer's address.
    addresses: HashSet<Word>,
}

impl<'a> Flow<'a> {
    pub fn new(shader: &'a Shader) -> Self {
        let definitions =
            shader.module.all_inst_iter().filter_map(|value| Some((value.result_id?, value))).collect();
        let mut flow = Self { shader, definitions, passed: HashMap::new(), addresses: HashSet::new() };
        let functions = shader.module.functions.iter();
        let functions: HashMap<_, _> =
            functions.filter_map(|function| Some((function.def_id()?, function))).collect();
        for (&id, function) in &functions {
            for instruction in function.all_inst_iter() {
                let mut operands = instruction.id_operands();
                match instruction.op() {
                    Op::ReturnValue => flow.passed.entry(id).or_default().extend(operands),
                    Op::FunctionCall => {
                        let callee = operands.next().and_then(|callee| functions.get(&callee));
                        let parameters = callee.iter().flat_map(|callee| &callee.parameters);
                        for (parameter, argument) in parameters.filter_map(|it| it.result_id).zip(operands) {
                            flow.passed.entry(parameter).or_default().push(argument);
                        }
                    }
                    _ => {}
                }
            }
        }
        flow.find_addresses();
        flow
    }

    fn find_addresses(&mut self) {
        let mut users: HashMap<Word, Vec<Word>> = HashMap::new();
        let mut pending = Vec::new();
        for &id in self.definitions.keys() {
            match self.step(id) {
                Step::Origin(Origin::Unknown) => {}
                Step::Origin(_) => pending.push(id),
                Step::AnyOf(sources) | Step::Sum(sources) => {
                    sources.into_iter().for_each(|source| users.entry(source).or_default().push(id));
                }
            }
        }
        while let Some(id) = pending.pop() {
            self.addresses.insert(id);
            pending.extend(users.remove(&id).unwrap_or_default());
        }
    }

    fn step(&self, id: Word) -> Step {
        let Some(value) = self.definitions.get(&id) else { return Step::Origin(Origin::Unknown) };
        let operands = || value.id_operands();
        match value.op() {
            Op::Variable => Step::Origin(Origin::Variable(id)),
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::CopyObject
            | Op::Bitcast
            | Op::ConvertUToPtr
            | Op::ConvertPtrToU
            | Op::ISub
            | Op::FunctionCall => Step::AnyOf(operands().take(1).collect()),
            Op::Phi => Step::AnyOf(operands().step_by(2).collect()),
            Op::Select => Step::AnyOf(operands().skip(1).collect()),
            Op::Function | Op::FunctionParameter => {
                Step::AnyOf(self.passed.get(&id).cloned().unwrap_or_default())
            }
            Op::IAdd | Op::BitwiseOr | Op::BitwiseAnd => Step::Sum(operands().collect()),
            Op::Undef => Step::AnyOf(Vec::new()),
            _ if self.shader.constant_value(id) == Some(0) => Step::AnyOf(Vec::new()),
            _ => Step::Origin(match self.shader.input(value) {
                Some(input) if input.kind == InputKind::BufferAddress => Origin::Argument(input.index),
                Some(input) if input.kind == InputKind::DataAddress => Origin::Constants,
                _ => Origin::Unknown,
            }),
        }
    }

    pub fn origins(&self, mut pending: Vec<Word>) -> HashSet<Origin> {
        let (mut origins, mut seen) = (HashSet::new(), HashSet::new());
        while let Some(id) = pending.pop() {
            match seen.insert(id).then(|| self.step(id)) {
                None => {}
                Some(Step::Origin(origin)) => _ = origins.insert(origin),
                Some(Step::AnyOf(sources)) => pending.extend(sources),
                Some(Step::Sum(mut terms)) => {
                    terms.retain(|term| self.addresses.contains(term));
                    origins.extend(terms.is_empty().then_some(Origin::Unknown));
                    pending.extend(terms);
                }
            }
        }
        origins
    }

    /// The origins of all that an entry point may write, and of all that it may read.
    pub fn written_and_read(&self, entry: &EntryPoint) -> (HashSet<Origin>, HashSet<Origin>) {
        let (mut written, mut read) = (Vec::new(), Vec::new());
        for instruction in self.shader.reached_code(entry) {
            let pointers = instruction.id_operands().filter(|&id| self.points_into_buffer(id));
            match instruction.op() {
                Op::Load | Op::AtomicLoad => read.extend(pointers),
                Op::Store | Op::CopyMemory => {
                    written.extend(instruction.id_at(0).filter(|&id| self.points_into_buffer(id)))
                }
                Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::CopyObject
                | Op::Bitcast
                | Op::ConvertPtrToU
                | Op::Phi
                | Op::Select
                | Op::FunctionCall
                | Op::ReturnValue
                | Op::PtrEqual
                | Op::PtrNotEqual
                | Op::PtrDiff => {}
                _ => written.extend(pointers),
            }
            if instruction.op() == Op::CopyMemory {
                read.extend(instruction.id_at(1).filter(|&id| self.points_into_buffer(id)));
            }
        }
        (self.origins(written), self.origins(read))
    }

    fn points_into_buffer(&self, id: Word) -> bool {
        let pointer = self.definitions.get(&id).and_then(|value| self.shader.pointee(value.result_type?));
        matches!(pointer, Some((StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer, _)))
    }
}

enum Step {
    Origin(Origin),
    AnyOf(Vec<Word>),
    /// An address and an offset, in either order.
    Sum(Vec<Word>),
}
