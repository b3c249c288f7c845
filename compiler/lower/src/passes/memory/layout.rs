//! Gathers the variables of each class into one Vulkan array, and chooses its element from how it is used.

use kernel_interface::Target;
use rustc_hash::FxHashMap;

use super::atomics::{is_on_floats, native_float};
use super::provenance::{Class, Provenance};
use crate::error::ensure;
use crate::ir::{Array, Builder, Function, Input, Op, Size, Space, Type, Value};
use crate::{Result, limits};

/// The top byte of a pointer. No device address has either.
pub fn tag(space: Space) -> u64 {
    if space == Space::Local { 0x4c } else { 0x50 }
}

/// A summary of the accesses to one array. A width is the lesser of a scalar's size and its alignment.
#[derive(Default)]
struct Uses {
    /// The scalar's size and the lanes, while all accesses agree on them and are aligned.
    shape: Option<Option<(u64, u8)>>,
    any_integer: bool,
    /// Sets of widths, each a power of two.
    widths: u64,
    stored_widths: u64,
    atomic_widths: u64,
    /// Of the atomics: one is the device's own addition of floats; one needs an integer.
    adds_floats: bool,
    swaps_integers: bool,
}

impl Uses {
    fn add(&mut self, op: Op, ty: Type, space: Space, target: &Target) {
        let (align, lanes) = match op {
            Op::Load(access) | Op::Store(access) => (u64::from(access.align), access.lanes),
            _ => (ty.bytes(), 1),
        };
        let width = align.min(ty.bytes());
        let shape = (lanes != 3 && align >= ty.bytes() * u64::from(lanes)).then_some((ty.bytes(), lanes));
        self.shape = Some(shape.filter(|_| self.shape.is_none_or(|earlier| earlier == shape)));
        self.any_integer |= ty.is_int();
        self.widths |= width;
        match op {
            Op::Load(_) => {}
            Op::Atomic(op, _) if space == Space::Local => {
                let is_native = native_float(target, op, ty).is_some();
                self.atomic_widths |= width.max(4);
                self.adds_floats |= is_native && is_on_floats(op);
                self.swaps_integers |= !is_native;
            }
            _ => self.stored_widths |= width,
        }
    }

    /// A store narrower than the element must read it first. In local memory that takes atomics, since another
    /// work-item may own the rest, so there the element is no wider than any store unless atomics need it.
    fn element(&self, space: Space, target: &Target) -> (Type, u8) {
        let wanted = match self.shape.flatten() {
            _ if self.atomic_widths != 0 => (1 << self.atomic_widths.ilog2(), 1),
            Some(shape) => shape,
            None if self.widths.is_power_of_two() => (self.widths, 1),
            None if space == Space::Local => (1 << (self.stored_widths | 4).trailing_zeros(), 1),
            None => (1 << (self.widths | 1).ilog2().min(2), 1),
        };
        let (bytes, lanes) = if Type::int_of_bytes(wanted.0).is_native(target) { wanted } else { (4, 1) };
        let is_whole =
            self.atomic_widths == bytes && (self.stored_widths | bytes).trailing_zeros() == bytes.ilog2();
        let is_float =
            bytes >= 4 && (!self.any_integer || (self.adds_floats && !self.swaps_integers && is_whole));
        let integer = Type::int_of_bytes(bytes);
        (if is_float { integer.as_float() } else { integer }, lanes)
    }
}

pub struct Layout {
    pub arrays: Vec<Array>,
    array_of: FxHashMap<(Class, Space), u32>,
    /// For each class, the bytes that its pointers are counted in: a power of two that divides every step.
    units: FxHashMap<Class, u64>,
    members: Vec<Vec<Value>>,
}

impl Array {
    pub fn element_bytes(&self) -> u64 {
        self.scalar.bytes() * u64::from(self.lanes)
    }
}

impl Layout {
    pub fn new(function: &Function, provenance: &Provenance, target: &Target) -> Self {
        let mut layout = Self {
            arrays: Vec::new(),
            array_of: FxHashMap::default(),
            units: FxHashMap::default(),
            members: Vec::new(),
        };
        let mut keys = Vec::new();
        for leaf in function.used_leaves() {
            let Op::Variable(index) = function[leaf].op else { continue };
            let key = (provenance.class(leaf), function.variables[index as usize].space);
            let array = *layout.array_of.entry(key).or_insert_with(|| {
                keys.push(key);
                layout.members.push(Vec::new());
                keys.len() as u32 - 1
            });
            layout.members[array as usize].push(leaf);
        }
        let mut uses: Vec<Uses> = keys.iter().map(|_| Uses::default()).collect();
        let mut steps = FxHashMap::from_iter([(provenance.escaped(), 1)]);
        for (value, inst) in function.instructions() {
            if let Op::Offset { scale } = inst.op {
                *steps.entry(provenance.class(value)).or_default() |=
                    scale.wrapping_mul(function.constant(inst.args[1]).unwrap_or(1));
            }
            for space in inst.op.space().into_iter().flat_map(|space| provenance.spaces(inst.args[0], space))
            {
                if let Some(array) = layout.array(provenance.class(inst.args[0]), space) {
                    uses[array as usize].add(inst.op, function.accessed_type(inst), space, target);
                }
            }
        }
        for (&(class, space), uses) in keys.iter().zip(uses) {
            let (scalar, lanes) = uses.element(space, target);
            let array = Array { space, scalar, lanes, fixed_length: 0, extra_lengths: Vec::new() };
            let steps = steps.entry(class).or_default();
            *steps |= array.element_bytes();
            layout.units.insert(class, 1 << steps.trailing_zeros());
            layout.arrays.push(array);
        }
        layout
    }

    pub fn array(&self, class: Class, space: Space) -> Option<u32> {
        self.array_of.get(&(class, space)).copied()
    }

    /// `None` for a class without variables.
    pub fn unit(&self, class: Class) -> Option<u64> {
        self.units.get(&class).copied()
    }

    /// Sets the arrays' lengths. Gives each variable with its pointer and its 32-bit offset in bytes.
    pub fn place_variables(&mut self, b: &Builder) -> Result<Vec<[Value; 3]>> {
        let mut places = Vec::new();
        for (index, (array, members)) in (0u64..).zip(self.arrays.iter_mut().zip(&self.members)) {
            let element = array.element_bytes();
            let mut place = |member, offset| {
                let pointer = b.or(b.unsigned(offset, Type::I64), tag(array.space) << 56 | index << 32);
                places.push([member, pointer, offset]);
            };
            let (mut end, mut arguments) = (0u64, Vec::new());
            for &member in members {
                let Op::Variable(variable) = b.inst(member).op else { continue };
                let variable = b.function().variables[variable as usize];
                match variable.size {
                    Size::OfArgument(argument) => arguments.push((member, argument)),
                    Size::Bytes(size) => {
                        let start = end.next_multiple_of(variable.align.max(element));
                        end = start + size.max(1);
                        ensure!(
                            end <= limits::DATA_BYTES,
                            Limit,
                            "variables of {end} bytes in {:?} memory",
                            array.space
                        );
                        place(member, b.word(start));
                    }
                }
            }
            // An argument may point to any type, so whatever comes before one ends on the greatest alignment.
            let grain_before = |later_arguments| if later_arguments > 0 { 128 } else { element };
            let fixed = end.next_multiple_of(grain_before(arguments.len()));
            array.fixed_length = (fixed / element) as u32;
            let mut start = b.word(fixed);
            while let Some((member, argument)) = arguments.pop() {
                place(member, start);
                let grain = grain_before(arguments.len());
                let count = Input::LocalElements { argument, element_bytes: grain as u32 };
                array.extra_lengths.push((count, (grain / element) as u32));
                start = b.add(start, b.mul(b.input(count, Type::I32), grain));
            }
        }
        Ok(places)
    }
}
