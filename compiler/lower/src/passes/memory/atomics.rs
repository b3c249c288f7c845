//! Atomics that the device lacks, as loops of compare-and-swap. Operands are the bits of their numbers.

use kernel_interface::Target;

use crate::ir::{Builder, Glsl, Op, Space, Spv, Type, Value};

/// The float type on which the device does `op` itself. It loads, stores and exchanges the floats that it adds.
pub fn native_float(target: &Target, op: Spv, ty: Type) -> Option<Type> {
    let adds =
        (ty == Type::I32 && target.float32_atomic_add) || (ty == Type::I64 && target.float64_atomic_add);
    let fits = matches!(op, Spv::AtomicFAddEXT | Spv::AtomicLoad | Spv::AtomicStore | Spv::AtomicExchange);
    (adds && fits).then(|| ty.as_float())
}

pub fn is_on_floats(op: Spv) -> bool {
    matches!(op, Spv::AtomicFAddEXT | Spv::AtomicFMinEXT | Spv::AtomicFMaxEXT)
}

/// An atomic of the device on one place in memory. Takes the operation and its operands.
pub type Cell<'a> = &'a dyn Fn(Spv, &[Value]) -> Value;

pub fn in_global(b: &Builder, target: &Target, op: Spv, ty: Type, args: &[Value]) -> Value {
    let (pointer, operands) = (args[0], &args[1..]);
    let whole = native_float(target, op, ty).filter(|_| is_on_floats(op)).unwrap_or(ty.max(Type::I32));
    // A half lies within an aligned word, and every buffer is a whole number of those.
    let byte = b.and(pointer, if ty == Type::I16 { 2 } else { 0 });
    let address = b.offset(pointer, b.negate(byte), 1);
    let cell = |op, operands: &[Value]| {
        let result = if op == Spv::AtomicStore { Type::Void } else { whole };
        b.emit(Op::Atomic(op, Space::Global), result, &[&[address], operands].concat())
    };
    within(b, &cell, whole, b.unsigned(b.shl(byte, 3), whole.as_int()), (op, ty), operands)
}

/// Does `op` on the `ty` that starts at `bit` of a cell of the type `whole`. Gives the old value.
pub fn within(
    b: &Builder,
    cell: Cell,
    whole: Type,
    bit: Value,
    (op, ty): (Spv, Type),
    operands: &[Value],
) -> Value {
    if ty == whole.as_int() && (whole.is_float() || !is_on_floats(op)) {
        let old = cell(op, &operands.iter().map(|&operand| b.bitcast(operand, whole)).collect::<Vec<_>>());
        return if op == Spv::AtomicStore { old } else { b.bits_of(old) };
    }
    let part_of = |element| b.unsigned(b.shr(element, bit), ty);
    let attempt = |state: &[Value]| {
        let (others, placed) = field(b, updated(b, op, part_of(state[0]), operands), bit, whole);
        let new = b.or(b.and(state[0], others), placed);
        // Most of the work-items that seek a minimum change nothing, and so need not contend.
        let seen = b.branch(b.eq(new, state[0]), |same| {
            vec![if same { state[0] } else { cell(Spv::AtomicCompareExchange, &[new, state[0]]) }]
        })[0];
        vec![seen, b.ne(seen, state[0])]
    };
    part_of(b.repeat(&[cell(Spv::AtomicLoad, &[]), b.boolean(true)], |state| state[1], attempt)[0])
}

/// The mask of the rest of an integer of the type `whole`, and `value` moved to `bit` of it.
pub fn field(b: &Builder, value: Value, bit: Value, whole: Type) -> (Value, Value) {
    (b.not(b.shl(b.constant(whole, b.ty(value).mask()), bit)), b.shl(b.unsigned(value, whole), bit))
}

/// Stores `value` at `bit` of a cell whose other bits may be other work-items'. Only the bits that differ ever
/// change, so work-items that store the same flag disturb no reader.
pub fn store_field(b: &Builder, cell: Cell, value: Value, bit: Value, whole: Type) {
    let (others, placed) = field(b, value, bit, whole);
    cell(Spv::AtomicOr, &[placed]);
    cell(Spv::AtomicAnd, &[b.or(others, placed)]);
}

/// What an atomic leaves in memory.
pub fn updated(b: &Builder, op: Spv, old: Value, operands: &[Value]) -> Value {
    let ty = b.ty(old).as_float();
    let is_nan = |bits| b.above(b.and(bits, ty.mask() >> 1), ty.infinity_bits());
    let is_less = |x, y| b.fless(b.bitcast(x, ty), b.bitcast(y, ty));
    match (op, operands) {
        (Spv::AtomicCompareExchange, &[new, expected]) => b.select(b.eq(old, expected), new, old),
        (Spv::AtomicIAdd, &[x]) => b.add(old, x),
        (Spv::AtomicISub, &[x]) => b.sub(old, x),
        (Spv::AtomicAnd, &[x]) => b.and(old, x),
        (Spv::AtomicOr, &[x]) => b.or(old, x),
        (Spv::AtomicXor, &[x]) => b.xor(old, x),
        (Spv::AtomicSMin, &[x]) => b.glsl2(Glsl::SMin, old, x),
        (Spv::AtomicSMax, &[x]) => b.glsl2(Glsl::SMax, old, x),
        (Spv::AtomicUMin, &[x]) => b.glsl2(Glsl::UMin, old, x),
        (Spv::AtomicUMax, &[x]) => b.glsl2(Glsl::UMax, old, x),
        (Spv::AtomicFMinEXT, &[x]) => b.select(b.or(is_less(x, old), is_nan(old)), x, old),
        (Spv::AtomicFMaxEXT, &[x]) => b.select(b.or(is_less(old, x), is_nan(old)), x, old),
        (Spv::AtomicFAddEXT, &[x]) => {
            let sum = b.bits_of(b.fadd(b.bitcast(old, ty), b.bitcast(x, ty)));
            // Each GPU has a NaN of its own. These are the ones that IEEE 754 and an x86 host give.
            let nan = b.select(is_nan(old), old, b.select(is_nan(x), x, ty.sign_bit() | ty.infinity_bits()));
            b.select(is_nan(sum), b.or(nan, 1 << (ty.fraction_bits() - 1)), sum)
        }
        (_, &[new]) => new,
        _ => old,
    }
}
