//! One load, store or atomic, in one address space.

use kernel_interface::Target;

use super::atomics::{self, field, updated};
use crate::builtins::{load_lanes, store_lanes};
use crate::ir::{Access, Array, Builder, Inst, Op, Space, Spv, Type, Value};

/// Vulkan needs each scalar aligned, so one that is not is moved in pieces.
pub fn in_global(b: &Builder, target: &Target, inst: &Inst) -> Vec<Value> {
    let (ty, pointer, space) = (b.function().accessed_type(inst), inst.args[0], Space::Global);
    let in_pieces = |access: Access| u64::from(access.align) < ty.bytes();
    let pieces = |access: Access| {
        (Type::int_of_bytes(access.align.into()), (0..ty.bytes()).step_by(access.align as usize))
    };
    match inst.op {
        Op::Load(access) if in_pieces(access) => {
            let (piece, offsets) = pieces(access);
            vec![b.join_bits(
                &load_lanes(b, pointer, space, piece.bytes(), access.volatile, piece, offsets.count()),
                ty,
            )]
        }
        Op::Store(access) if in_pieces(access) => {
            let (piece, offsets) = pieces(access);
            let pieces: Vec<Value> = offsets.map(|from| b.cut_bits(inst.args[1], from, piece)).collect();
            store_lanes(b, pointer, space, piece.bytes(), access.volatile, &pieces);
            Vec::new()
        }
        Op::Load(access) => {
            b.emit_lanes(Op::Load(Access { space, ..access }), ty, access.lanes.into(), &inst.args)
        }
        Op::Store(access) => b.emit_lanes(Op::Store(Access { space, ..access }), inst.ty, 0, &inst.args),
        Op::Atomic(op, _) => vec![atomics::in_global(b, target, op, ty, &inst.args); result_count(inst)],
        _ => Vec::new(),
    }
}

pub fn result_count(inst: &Inst) -> usize {
    match inst.op {
        Op::Load(access) => access.lanes.into(),
        _ => usize::from(inst.ty != Type::Void),
    }
}

/// A place in an array of local or private memory.
pub struct InArray<'a, 'f> {
    pub b: &'a Builder<'f>,
    pub id: u32,
    pub array: &'a Array,
    /// Counted in `unit` bytes, which is no more than an element.
    pub position: Value,
    pub unit: u64,
}

impl InArray<'_, '_> {
    pub fn access(&self, inst: &Inst) -> Vec<Value> {
        let (b, operands) = (self.b, &inst.args[1..]);
        let ty = b.function().accessed_type(inst);
        let mut results = match inst.op {
            Op::Load(access) => self.load(ty, access),
            Op::Store(access) => {
                self.store(operands, access);
                Vec::new()
            }
            Op::Atomic(op, _) => vec![self.atomic(op, ty, operands)],
            _ => Vec::new(),
        };
        results.truncate(result_count(inst));
        results
    }

    /// The element that holds the byte `offset` further on, and that byte's first bit within it.
    fn locate(&self, offset: u64, width: u64) -> (Value, Value) {
        let (b, element) = (self.b, self.array.element_bytes());
        let per_element = u64::from((element / self.unit).ilog2());
        let bit_type = self.array.scalar.as_int();
        if width >= element {
            return (b.add(b.shr(self.position, per_element), offset / element), b.constant(bit_type, 0));
        }
        let byte = b.add(b.mul(self.position, self.unit), offset);
        (b.shr(byte, u64::from(element.ilog2())), b.unsigned(b.shl(b.and(byte, element - 1), 3), bit_type))
    }

    fn load_element(&self, index: Value, volatile: bool) -> Vec<Value> {
        let Array { scalar, lanes, .. } = *self.array;
        self.b.emit_lanes(Op::LoadElement { array: self.id, lanes, volatile }, scalar, lanes.into(), &[index])
    }

    fn store_element(&self, index: Value, lanes: &[Value], volatile: bool) {
        let lanes = lanes.iter().map(|&lane| self.b.bitcast(lane, self.array.scalar));
        let args: Vec<Value> = [index].into_iter().chain(lanes).collect();
        self.b.emit(Op::StoreElement { array: self.id, volatile }, Type::Void, &args);
    }

    fn atomic_element(&self, op: Spv, index: Value, operands: &[Value]) -> Value {
        let ty = if op == Spv::AtomicStore { Type::Void } else { self.array.scalar };
        self.b.emit(Op::AtomicElement(op, self.id), ty, &[&[index], operands].concat())
    }

    /// The widest piece of a scalar that lies within one element.
    fn piece(&self, ty: Type, access: Access) -> Type {
        Type::int_of_bytes(ty.bytes().min(access.align.into()).min(self.array.scalar.bytes()))
    }

    fn load(&self, ty: Type, access: Access) -> Vec<Value> {
        let b = self.b;
        if self.array.lanes > 1 {
            let lanes = self.load_element(self.locate(0, u64::MAX).0, access.volatile);
            return lanes.into_iter().map(|lane| b.bitcast(lane, ty)).collect();
        }
        let piece = self.piece(ty, access);
        let load_piece = |offset| {
            let (index, bit) = self.locate(offset, piece.bytes());
            b.unsigned(b.shr(b.bits_of(self.load_element(index, access.volatile)[0]), bit), piece)
        };
        let pieces: Vec<Value> = (0..ty.bytes() * u64::from(access.lanes))
            .step_by(piece.bytes() as usize)
            .map(load_piece)
            .collect();
        pieces.chunks((ty.bytes() / piece.bytes()) as usize).map(|pieces| b.join_bits(pieces, ty)).collect()
    }

    fn store(&self, lanes: &[Value], access: Access) {
        let (b, ty) = (self.b, self.b.ty(lanes[0]));
        if self.array.lanes > 1 {
            return self.store_element(self.locate(0, u64::MAX).0, lanes, access.volatile);
        }
        let piece = self.piece(ty, access);
        for offset in (0..ty.bytes() * lanes.len() as u64).step_by(piece.bytes() as usize) {
            let value = b.cut_bits(lanes[(offset / ty.bytes()) as usize], offset % ty.bytes(), piece);
            let (index, bit) = self.locate(offset, piece.bytes());
            if piece.bytes() == self.array.scalar.bytes() {
                self.store_element(index, &[value], access.volatile);
                continue;
            }
            let whole = self.array.scalar.as_int();
            if self.array.space == Space::Local {
                let cell = |op, operands: &[Value]| self.atomic_element(op, index, operands);
                atomics::store_field(b, &cell, value, bit, whole);
            } else {
                let (others, placed) = field(b, value, bit, whole);
                let old = b.bits_of(self.load_element(index, false)[0]);
                self.store_element(index, &[b.or(b.and(old, others), placed)], false);
            }
        }
    }

    fn atomic(&self, op: Spv, ty: Type, operands: &[Value]) -> Value {
        let b = self.b;
        if self.array.space == Space::Private {
            let access = Access {
                space: Space::Private,
                align: ty.bytes() as u32,
                lanes: 1,
                volatile: false,
                is_read_only: false,
                held_as: None,
            };
            let old = self.load(ty, access)[0];
            self.store(&[updated(b, op, old, operands)], access);
            return old;
        }
        let (index, bit) = self.locate(0, ty.bytes());
        let cell = |op, operands: &[Value]| self.atomic_element(op, index, operands);
        atomics::within(b, &cell, self.array.scalar, bit, (op, ty), operands)
    }
}
