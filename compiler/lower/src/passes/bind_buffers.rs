//! Reaches global memory through descriptors, on a device without addresses.
//!
//! Pointers stay 64-bit numbers, since the driver makes addresses up. An access whose pointer has one origin is an
//! index into that descriptor, and the pointer is then dead code. Any other looks at run time for the buffer whose
//! range holds its address. With more buffers than descriptors, a specialisation constant names each one's window.

use std::collections::BTreeSet;
use std::rc::Rc;

use kernel_interface::{ArgumentKind, Resource, Storage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Flow;
use super::{Job, Shared};
use crate::Result;
use crate::error::ensure;
use crate::ir::{Access, Builder, Function, Input, Inst, Linear, Op, Type, Value};

/// What a pointer may point into.
#[derive(Default)]
struct Origins {
    known: BTreeSet<Storage>,
    /// It came from memory or from an integer, and so may also point to nothing that the launch was given.
    is_unknown: bool,
}

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let is_buffer = |kind| matches!(kind, ArgumentKind::Global { .. } | ArgumentKind::Constant);
    let arguments = (0..).zip(&job.kernel.arguments).filter(|(_, argument)| is_buffer(argument.kind));
    let data = (0..shared.data.buffers.len() as u32).map(Storage::Data);
    let everything: Vec<Storage> = arguments.map(|(index, _)| Storage::Argument(index)).chain(data).collect();
    let origins = origins_of_accesses(&job.function, &everything);
    let used: FxHashSet<Storage> = origins.values().flat_map(|origins| &origins.known).copied().collect();
    let free = shared.target.max_storage_buffers.saturating_sub(other_descriptors(shared, job));
    ensure!(free > 0 || used.is_empty(), Unsupported, "buffers on a device with no descriptor to spare");
    let binder = Binder { windows: (used.len() > free as usize).then_some(free) };
    job.function.rewrite(&job.function.graph(), |b, _, value, inst| {
        Ok(origins.get(&value).map(|origins| b.lanes(&binder.access(b, inst, origins))))
    })
}

/// For printf, and for arguments that no uniform buffer has room for.
fn other_descriptors(shared: &Shared, job: &Job) -> u32 {
    const MOST_FOR_A_BUFFER: u32 = 16;
    let size = |kind| if let ArgumentKind::Value { bytes } = kind { bytes + 4 } else { MOST_FOR_A_BUFFER };
    let argument_bytes: u32 = job.kernel.arguments.iter().map(|argument| size(argument.kind)).sum();
    let prints = job.function.uses().any(|value| job.function[value].op == Op::Input(Input::PrintfAddress));
    u32::from(prints) + u32::from(argument_bytes > shared.target.max_uniform_bytes)
}

fn storage_at(op: Op) -> Option<Storage> {
    match op {
        Op::Input(Input::BufferAddress(argument)) => Some(Storage::Argument(argument)),
        Op::Input(Input::DataAddress(data)) => Some(Storage::Data(data)),
        _ => None,
    }
}

fn address_of(b: &Builder, storage: Storage) -> Value {
    match storage {
        Storage::Argument(argument) => b.input(Input::BufferAddress(argument), Type::I64),
        Storage::Data(data) => b.input(Input::DataAddress(data), Type::I64),
    }
}

fn origins_of_accesses(function: &Function, everything: &[Storage]) -> FxHashMap<Value, Rc<Origins>> {
    let flow = Flow::new(function);
    let mut of_root: FxHashMap<Value, Rc<Origins>> = FxHashMap::default();
    let mut of_access = FxHashMap::default();
    for (access, inst) in function.instructions().filter(|(_, inst)| inst.op.space().is_some()) {
        let root = function.root(inst.args[0]);
        if let Some(origins) = of_root.get(&root) {
            of_access.insert(access, origins.clone());
            continue;
        }
        let (mut waiting, mut seen, mut origins) = (vec![root], FxHashSet::default(), Origins::default());
        while let Some(pointer) = waiting.pop() {
            if let Some(earlier) = of_root.get(&pointer) {
                origins.known.extend(&earlier.known);
                origins.is_unknown |= earlier.is_unknown;
            } else if let Some(choices) = flow.choices(function, pointer) {
                waiting.extend(
                    choices.iter().map(|&choice| function.root(choice)).filter(|&it| seen.insert(it)),
                );
            } else if let Some(storage) = storage_at(function[pointer].op) {
                origins.known.insert(storage);
            } else {
                let is_null = pointer != root && function[pointer].op == Op::Const(0);
                origins.is_unknown |= !is_null && function[pointer].op != Op::Input(Input::PrintfAddress);
            }
        }
        origins.known.extend(everything.iter().filter(|_| origins.is_unknown));
        of_access.insert(access, of_root.entry(root).or_insert_with(|| Rc::new(origins)).clone());
    }
    of_access
}

struct Binder {
    /// How many there are, if the buffers have to share them.
    windows: Option<u32>,
}

/// A byte offset into a descriptor, as a sum of 32-bit values with factors.
struct Offset {
    terms: Vec<(Value, u32)>,
    constant: u32,
}

impl Offset {
    /// Keeps the constant apart, and shifts only if it must, so that the device can fold both into its access.
    fn index(&self, b: &Builder, element: u32) -> Value {
        let is_whole =
            self.terms.iter().map(|term| term.1).chain([self.constant]).all(|it| it % element == 0);
        let divided =
            |factor: u32| (i64::from(factor as i32) / i64::from(if is_whole { element } else { 1 })) as u64;
        let add = |sum, &(value, factor): &(Value, u32)| b.add(sum, b.mul(value, divided(factor)));
        let sum = b.add(self.terms.iter().fold(b.word(0), add), divided(self.constant));
        if is_whole { sum } else { b.shr(sum, u64::from(element.ilog2())) }
    }
}

impl Binder {
    fn access(&self, b: &Builder, inst: &Inst, origins: &Origins) -> Vec<Value> {
        let Linear { root, terms, constant, .. } = Linear::of(&b.function(), inst.args[0]);
        let mut offset =
            Offset { terms: terms.iter().map(|&(value, by)| (b.low(value), by)).collect(), constant };
        if b.inst(root).op == Op::Input(Input::PrintfAddress) {
            return through(b, inst, Resource::Printf, &offset);
        }
        let choice = match origins.known.first().filter(|_| origins.known.len() == 1 && !origins.is_unknown) {
            Some(&only) => {
                let start = address_of(b, only);
                offset.terms.extend((root != start).then(|| (b.sub(b.low(root), b.low(start)), 1)));
                offset.terms.extend(self.windows.map(|_| (b.shr(self.start(b, only), 4), 16)));
                self.slot(b, only, 0)
            }
            None => {
                let (choice, bytes) = self.search(b, inst, &origins.known);
                offset = Offset { terms: vec![(bytes, 1)], constant: 0 };
                choice
            }
        };
        let resources: Vec<Resource> = match self.windows {
            Some(count) => (0..count).map(|index| Resource::Window { index }).collect(),
            None => origins.known.iter().map(|&storage| own_descriptor(storage)).collect(),
        };
        let count = if inst.ty == Type::Void { 0 } else { inst.op.lanes() };
        let mut results = vec![b.constant(inst.ty, 0); count];
        for (slot, resource) in (0..).zip(resources) {
            let arm = |is_it| if is_it { through(b, inst, resource, &offset) } else { results.clone() };
            results = b.branch(b.eq(choice, slot), arm);
        }
        results
    }

    /// Which of the access's descriptors holds the storage that comes at `position` among its origins.
    fn slot(&self, b: &Builder, storage: Storage, position: u64) -> Value {
        if self.windows.is_some() {
            b.input(Input::WindowIndex(storage), Type::I32)
        } else {
            b.word(position)
        }
    }

    /// Where the storage starts in its descriptor.
    fn start(&self, b: &Builder, storage: Storage) -> Value {
        if self.windows.is_some() { b.input(Input::WindowOffset(storage), Type::I32) } else { b.word(0) }
    }

    /// The slot of a storage that holds all the accessed bytes, or no slot; and the offset there.
    fn search(&self, b: &Builder, inst: &Inst, candidates: &BTreeSet<Storage>) -> (Value, Value) {
        let lanes = if let Op::Load(access) | Op::Store(access) = inst.op { access.lanes } else { 1 };
        let length = b.function().accessed_type(inst).bytes() * u64::from(lanes);
        let (mut slot, mut offset) = (b.word(u64::MAX), b.word(0));
        for (position, &storage) in (0..).zip(candidates) {
            let size = b.input(Input::StorageBytes(storage), Type::I32);
            let distance = b.sub(inst.args[0], address_of(b, storage));
            let starts_inside = b.below(distance, b.unsigned(size, Type::I64));
            let is_inside = b.and(starts_inside, b.above(b.sub(size, b.low(distance)), length - 1));
            slot = b.select(is_inside, self.slot(b, storage, position), slot);
            offset = b.select(is_inside, b.add(b.low(distance), self.start(b, storage)), offset);
        }
        (slot, offset)
    }
}

fn own_descriptor(storage: Storage) -> Resource {
    match storage {
        Storage::Argument(argument) => Resource::Buffer { argument },
        Storage::Data(data) => Resource::Data { data },
    }
}

/// Does the access on one descriptor. An array of three-lane vectors would have gaps, so those move in two parts.
fn through(b: &Builder, inst: &Inst, resource: Resource, offset: &Offset) -> Vec<Value> {
    let ty = b.function().accessed_type(inst);
    let place = |first_lane: u32, lanes: u32| {
        let size = ty.bytes() as u32;
        let offset =
            Offset { terms: offset.terms.clone(), constant: offset.constant.wrapping_add(first_lane * size) };
        b.emit(Op::AtElement(resource), Type::Place, &[offset.index(b, size * lanes)])
    };
    let (Op::Load(access) | Op::Store(access)) = inst.op else {
        let old = b.emit(inst.op, inst.ty, &[&[place(0, 1)], &inst.args[1..]].concat());
        return Vec::from_iter((inst.ty != Type::Void).then_some(old));
    };
    let parts = if access.lanes == 3 { vec![(0u8, 2), (2, 1)] } else { vec![(0, access.lanes)] };
    let mut results = Vec::new();
    for (first, lanes) in parts {
        let (place, access) = (place(first.into(), lanes.into()), Access { lanes, ..access });
        if let Op::Load(_) = inst.op {
            results.extend(b.emit_lanes(Op::Load(access), ty, lanes.into(), &[place]));
        } else {
            let stored = &inst.args[1 + usize::from(first)..][..lanes.into()];
            b.emit(Op::Store(access), Type::Void, &[&[place], stored].concat());
        }
    }
    results
}
