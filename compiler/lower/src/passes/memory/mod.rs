//! Lowers memory to what Vulkan has: device addresses, and typed arrays for local and private memory.
//!
//! A pointer into such an array is a tag, the array's number and a byte offset, so it can be stored, compared
//! or made generic like an address. Accesses do not decode it, unless it escaped: beside each such pointer runs
//! a 32-bit position, counted in elements where every step allows, and the pointer itself is then dead code.

mod access;
mod atomics;
mod layout;
mod provenance;

use kernel_interface::{ArgumentKind, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Job, Shared};
use crate::error::ensure;
use crate::ir::{Builder, Function, Input, Inst, Op, Replacements, Space, Spv, Type, Value};
use crate::{Result, limits};
use access::{InArray, in_global, result_count};
pub use atomics::{store_field, updated};
use layout::{Layout, tag};
use provenance::Provenance;

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let provenance = Provenance::new(&job.function);
    note_global_accesses(job, &provenance);
    job.shows_addresses = provenance.shows_addresses(&job.function);
    let function = &mut job.function;
    let is_wide_atomic =
        |inst: &Inst| matches!(inst.op, Op::Atomic(..)) && function.accessed_type(inst) == Type::I64;
    let allowed =
        shared.target.has_int64_atomics() || !function.instructions().any(|(_, inst)| is_wide_atomic(inst));
    ensure!(allowed, Unsupported, "64-bit atomics on a device without them");
    let mut layout = Layout::new(function, &provenance, shared.target);
    // A rewritten operand has no provenance of its own, so keep what each instruction had.
    let pointers =
        function.instructions().filter_map(|(value, inst)| Some((value, *inst.args.first()?))).collect();
    let known_values = function.value_count();
    let places = function.prepend(|b| layout.place_variables(b))?;
    let mut lowering = Lowering {
        target: shared.target,
        provenance,
        layout,
        pointers,
        known_values,
        positions: FxHashMap::default(),
    };
    lowering.add_positions(function, &places);
    function.rewrite(&function.graph(), |b, _, value, inst| Ok(lowering.lower(b, value, inst)))?;
    let mut replacements = Replacements::default();
    places.iter().for_each(|&[variable, pointer, _]| replacements.set(variable, pointer));
    function.replace_uses(&mut replacements);
    function.arrays = lowering.layout.arrays;
    let total = |space| {
        let arrays = function.arrays.iter().filter(|array| array.space == space);
        arrays.map(|array| u64::from(array.fixed_length) * array.element_bytes()).sum::<u64>()
    };
    limits::check_private_bytes(total(Space::Private))?;
    job.private_bytes = total(Space::Private) as u32;
    job.local_bytes = total(Space::Local).try_into().unwrap_or(u32::MAX);
    Ok(())
}

fn note_global_accesses(job: &mut Job, provenance: &Provenance) {
    let mut written = FxHashSet::default();
    for (_, inst) in job.function.instructions() {
        if inst
            .op
            .space()
            .is_some_and(|space| provenance.spaces(inst.args[0], space).any(|to| to == Space::Global))
        {
            job.follows_stored_pointers |= provenance.is_unknown(inst.args[0]);
            if !matches!(inst.op, Op::Load(_) | Op::Atomic(Spv::AtomicLoad, _)) {
                written.insert(provenance.class(inst.args[0]));
            }
        }
    }
    let is_written = |leaf: &Value| written.contains(&provenance.class(*leaf));
    let written: FxHashSet<Op> =
        job.function.used_leaves().into_iter().filter(is_written).map(|leaf| job.function[leaf].op).collect();
    for (index, argument) in (0..).zip(&mut job.kernel.arguments) {
        if let ArgumentKind::Global { written: flag } = &mut argument.kind {
            *flag = written.contains(&Op::Input(Input::BufferAddress(index)));
        }
    }
}

struct Lowering<'a> {
    target: &'a Target,
    provenance: Provenance,
    layout: Layout,
    /// Each instruction's first operand, as it was.
    pointers: FxHashMap<Value, Value>,
    /// The values that `provenance` knows.
    known_values: usize,
    positions: FxHashMap<Value, Value>,
}

impl Lowering<'_> {
    /// The unit of a pointer that needs a position.
    fn unit(&self, pointer: Value) -> Option<u64> {
        let class = (pointer.index() < self.known_values).then(|| self.provenance.class(pointer))?;
        self.layout.unit(class).filter(|_| class != self.provenance.escaped())
    }

    fn add_positions(&mut self, function: &mut Function, variables: &[[Value; 3]]) {
        let graph = function.graph();
        let zero = function.leaf(Op::Const(0), Type::I32);
        let mut pointer_params = vec![Vec::new(); function.blocks.len()];
        for &block in &graph.order {
            for (index, param) in function.blocks[block].params.clone().into_iter().enumerate() {
                if self.unit(param).is_some() {
                    self.positions.insert(param, function.add_param(block, Type::I32));
                    pointer_params[block].push(index);
                }
            }
        }
        for &block in &graph.order {
            let body = std::mem::take(&mut function.blocks[block].body);
            let mut exit = std::mem::take(&mut function.blocks[block].exit);
            let b = Builder::new(function, block);
            // The variables' offsets are computed first of all.
            let mut body = body.into_iter().peekable();
            while let Some(value) = body.next_if(|value| value.index() >= self.known_values) {
                b.append(value);
            }
            for &[variable, _, offset] in variables.iter().take_while(|_| block == crate::ir::ENTRY) {
                self.positions.extend(
                    self.unit(variable).map(|unit| (variable, b.shr(offset, u64::from(unit.ilog2())))),
                );
            }
            for value in body {
                b.append(value);
                let Some(unit) = self.unit(value) else { continue };
                let (inst, of) = (b.inst(value), |pointer| *self.positions.get(&pointer).unwrap_or(&zero));
                let position = match (inst.op, &inst.args[..]) {
                    (Op::Offset { scale }, &[base, index]) => advance(&b, of(base), index, scale, unit),
                    (_, &[condition, yes, no]) => b.select(condition, of(yes), of(no)),
                    _ => continue,
                };
                self.positions.insert(value, position);
            }
            for edge in &mut exit.edges {
                for &index in &pointer_params[edge.target] {
                    edge.args.push(*self.positions.get(&edge.args[index]).unwrap_or(&zero));
                }
            }
            b.end_block(exit);
        }
    }

    fn lower(&self, b: &Builder, value: Value, inst: &Inst) -> Option<Value> {
        let declared = if let Op::InSpace(_) = inst.op { Space::Generic } else { inst.op.space()? };
        let (pointer, original) = (inst.args[0], self.pointers[&value]);
        let class = self.provenance.class(original);
        let exists = |&space: &Space| space == Space::Global || self.layout.array(class, space).is_some();
        let spaces: Vec<Space> = self.provenance.spaces(original, declared).filter(exists).collect();
        let has_tag = |space| b.eq(b.shr(pointer, 56), tag(space));
        if let Op::InSpace(space) = inst.op {
            return Some(match space {
                _ if spaces.len() == 1 || !spaces.contains(&space) => b.boolean(spaces.contains(&space)),
                Space::Global => b.not(b.or(has_tag(Space::Local), has_tag(Space::Private))),
                _ => has_tag(space),
            });
        }
        let access = |space| {
            let Some(id) = self.layout.array(class, space) else { return in_global(b, self.target, inst) };
            let (position, unit) = match self.unit(original) {
                Some(unit) => (self.positions.get(&original).copied().unwrap_or(b.word(0)), unit),
                None => (b.unsigned(pointer, Type::I32), 1),
            };
            InArray { b, id, array: &self.layout.arrays[id as usize], position, unit }.access(inst)
        };
        Some(
            b.lanes(
                &dispatch(b, &spaces, &has_tag, &access)
                    .unwrap_or_else(|| vec![b.constant(inst.ty, 0); result_count(inst)]),
            ),
        )
    }
}

/// Moves a position. Constants are added last, so that neighbouring accesses share the rest of the sum and the
/// device can take the constant as an instruction's offset.
fn advance(b: &Builder, position: Value, index: Value, scale: u64, unit: u64) -> Value {
    let ((start, earlier), (index, wide)) = (b.split_constant(position), b.split_constant(index));
    let (index, narrow) = b.split_constant(b.unsigned(index, Type::I32));
    let constant = wide.wrapping_add(narrow).wrapping_mul(scale) / unit;
    b.add(b.add(start, b.mul(index, scale / unit)), constant.wrapping_add(earlier))
}

/// Tests for each of at most three spaces but the last. `None` if there is nothing to point to.
fn dispatch(
    b: &Builder,
    spaces: &[Space],
    test: &dyn Fn(Space) -> Value,
    access: &dyn Fn(Space) -> Vec<Value>,
) -> Option<Vec<Value>> {
    Some(match spaces.split_first()? {
        (&only, []) => access(only),
        (&first, rest) => b.branch(test(first), |is_it| {
            if is_it { access(first) } else { dispatch(b, rest, test, access).unwrap_or_default() }
        }),
    })
}
