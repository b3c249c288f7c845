//! Atomics and fences. An ordered atomic is a relaxed one between fences.
//!
//! Vulkan has no sequentially consistent order. But atomics that all read, write, acquire and release have one: each
//! reads the last write to its word, and so follows all that came before that write.

use spirv::Scope;

use super::{Call, Context, Expansion, load_lanes, nothing, one, store_lanes};
use crate::ir::{Builder, Fence, Op, Space, Spv, Type, Value};

#[derive(Clone, Copy)]
pub struct Order {
    pub acquire: bool,
    pub release: bool,
    pub is_sequential: bool,
    pub scope: Scope,
}

impl Order {
    pub const RELAXED: Self =
        Self { acquire: false, release: false, is_sequential: false, scope: Scope::Device };
    pub const STRONGEST: Self =
        Self { acquire: true, release: true, is_sequential: true, scope: Scope::Device };

    /// From a `memory_order` and a `memory_scope`. What is absent or not constant counts as the strongest.
    fn of_enums(b: &Builder, order: Option<Value>, scope: Option<Value>) -> Self {
        let order = order.and_then(|order| b.known(order));
        Self {
            acquire: !matches!(order, Some(0 | 3)),
            release: !matches!(order, Some(0..=2)),
            is_sequential: !matches!(order, Some(0..=4)),
            scope: scope_of(b, scope),
        }
    }
}

fn scope_of(b: &Builder, scope: Option<Value>) -> Scope {
    match scope.and_then(|scope| b.known(scope)) {
        Some(0 | 1 | 4) => Scope::Workgroup,
        _ => Scope::Device,
    }
}

/// From `cl_mem_fence_flags`.
pub fn fence_of_flags(b: &Builder, flags: Value, scope: Scope) -> Fence {
    let flags = b.known(flags).unwrap_or(7);
    let scope = if flags == 1 { Scope::Workgroup } else { scope };
    Fence { scope, local: flags & 1 != 0, global: flags & 2 != 0, image: flags & 4 != 0 }
}

/// `operands` are those of the SPIR-V instruction, and `ty` is that of the memory.
pub fn atomic(
    b: &Builder,
    op: Spv,
    (pointer, space): (Value, Space),
    operands: &[Value],
    ty: Type,
    order: Order,
) -> Value {
    let fence = |wanted: bool| {
        if wanted {
            b.emit(
                Op::Fence(Fence { scope: order.scope, local: true, global: true, image: false }),
                Type::Void,
                &[],
            );
        }
    };
    let zero = [b.constant(ty.as_int(), 0)];
    let (performed, operands) = match op {
        Spv::AtomicLoad if order.is_sequential => (Spv::AtomicOr, &zero[..]),
        Spv::AtomicStore if order.is_sequential => (Spv::AtomicExchange, operands),
        _ => (op, operands),
    };
    let args: Vec<Value> = [pointer].into_iter().chain(operands.iter().map(|&x| b.bits_of(x))).collect();
    if order.is_sequential {
        b.emit(Op::Sequence { is_fence: false }, Type::Void, &[]);
    }
    fence(order.release);
    let result = if performed == Spv::AtomicStore { Type::Void } else { ty.as_int() };
    let old = b.emit(Op::Atomic(performed, space), result, &args);
    fence(order.acquire);
    if op == Spv::AtomicStore { old } else { b.bitcast(old, ty) }
}

pub fn ordered_fence(b: &Builder, fence: Fence, order: Order) {
    b.emit(Op::Fence(fence), Type::Void, &[]);
    if order.is_sequential {
        b.emit(Op::Sequence { is_fence: true }, Type::Void, &[]);
    }
}

pub(super) fn expand(_: &mut Context, b: &Builder, call: &Call) -> Expansion {
    let optional = |index| call.scalar(index).ok();
    let barrier = |among, scope| {
        b.emit(Op::Barrier(among, fence_of_flags(b, call.scalar(0)?, scope)), Type::Void, &[]);
        nothing()
    };
    let barrier_scope = || optional(1).map_or(Scope::Workgroup, |scope| scope_of(b, Some(scope)));
    let fence = |order: Order| {
        ordered_fence(b, fence_of_flags(b, call.scalar(0)?, order.scope), order);
        nothing()
    };
    match call.name {
        "barrier" | "work_group_barrier" => barrier(Scope::Workgroup, barrier_scope()),
        "sub_group_barrier" => barrier(Scope::Subgroup, barrier_scope()),
        "mem_fence" | "read_mem_fence" | "write_mem_fence" => {
            fence(Order { is_sequential: false, ..Order::STRONGEST })
        }
        "atomic_work_item_fence" => fence(Order::of_enums(b, optional(1), optional(2))),
        "wait_group_events" => {
            b.emit(
                Op::Barrier(Scope::Workgroup, fence_of_flags(b, b.word(3), Scope::Workgroup)),
                Type::Void,
                &[],
            );
            nothing()
        }
        name => match name.strip_prefix("atomic_").or(name.strip_prefix("atom_")) {
            Some(name) => operation(b, call, name.trim_end_matches("_explicit")),
            None => Ok(None),
        },
    }
}

fn operation(b: &Builder, call: &Call, name: &str) -> Expansion {
    let order_at = |index| Order::of_enums(b, call.scalar(index).ok(), call.scalar(index + 1).ok());
    let run = |op, operands: &[Value], order| {
        let ty = operands.first().map_or(call.result, |&operand| b.ty(operand));
        let old = atomic(b, op, (call.scalar(0)?, call.arg(0)?.space), operands, ty, order);
        Ok(old)
    };
    let store = |value, order| run(Spv::AtomicStore, &[value], order).and(nothing());
    match name {
        "inc" => one(run(Spv::AtomicIAdd, &[b.constant(call.result, 1)], Order::RELAXED)?),
        "dec" => one(run(Spv::AtomicIAdd, &[b.constant(call.result, u64::MAX)], Order::RELAXED)?),
        "xchg" => one(run(Spv::AtomicExchange, &[call.scalar(1)?], Order::RELAXED)?),
        "cmpxchg" => {
            one(run(Spv::AtomicCompareExchange, &[call.scalar(2)?, call.scalar(1)?], Order::RELAXED)?)
        }
        "init" => store(call.scalar(1)?, Order::RELAXED),
        "store" => store(call.scalar(1)?, order_at(2)),
        "flag_clear" => store(b.word(0), order_at(1)),
        "load" => one(run(Spv::AtomicLoad, &[], order_at(1))?),
        "exchange" => one(run(Spv::AtomicExchange, &[call.scalar(1)?], order_at(2))?),
        "flag_test_and_set" => {
            one(b.unsigned(b.ne(run(Spv::AtomicExchange, &[b.word(1)], order_at(1))?, 0), call.result))
        }
        "compare_exchange_strong" | "compare_exchange_weak" => {
            let (slot, space, desired) = (call.scalar(1)?, call.arg(1)?.space, call.scalar(2)?);
            let ty = b.ty(desired);
            let expected = load_lanes(b, slot, space, ty.bytes(), false, ty, 1)[0];
            let mut order = Order::of_enums(b, call.scalar(3).ok(), call.scalar(5).ok());
            order.acquire |= order_at(4).acquire;
            let seen = run(Spv::AtomicCompareExchange, &[desired, expected], order)?;
            let swapped = b.eq(b.bits_of(seen), b.bits_of(expected));
            b.when(b.not(swapped), || store_lanes(b, slot, space, ty.bytes(), false, &[seen]));
            one(b.unsigned(swapped, call.result))
        }
        _ => {
            let (name, order) =
                name.strip_prefix("fetch_").map_or((name, Order::RELAXED), |name| (name, order_at(2)));
            let Ok(mut operand) = call.scalar(1) else { return Ok(None) };
            let op = match (name, call.result.is_float(), call.signed) {
                ("add", true, _) => Spv::AtomicFAddEXT,
                ("sub", true, _) => {
                    // As in a subtraction, a NaN keeps its sign.
                    let is_nan = b.core(Spv::IsNan, Type::Bool, &[operand]);
                    operand = b.select(is_nan, operand, b.core(Spv::FNegate, call.result, &[operand]));
                    Spv::AtomicFAddEXT
                }
                ("min", true, _) => Spv::AtomicFMinEXT,
                ("max", true, _) => Spv::AtomicFMaxEXT,
                ("add", ..) => Spv::AtomicIAdd,
                ("sub", ..) => Spv::AtomicISub,
                ("and", ..) => Spv::AtomicAnd,
                ("or", ..) => Spv::AtomicOr,
                ("xor", ..) => Spv::AtomicXor,
                ("min", _, true) => Spv::AtomicSMin,
                ("max", _, true) => Spv::AtomicSMax,
                ("min", ..) => Spv::AtomicUMin,
                ("max", ..) => Spv::AtomicUMax,
                _ => return Ok(None),
            };
            one(run(op, &[operand], order)?)
        }
    }
}
