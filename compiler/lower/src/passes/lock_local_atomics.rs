//! Does 64-bit atomics on local memory under one lock of the work-group, on a device that has them only for buffers.

use spirv::Scope;

use super::memory::updated;
use super::{Job, Shared};
use crate::Result;
use crate::builtins::{load_lanes, store_lanes};
use crate::ir::{Builder, Fence, Function, Inst, Op, Size, Space, Spv, Type, Value, Variable};

const FENCE: Fence = Fence { scope: Scope::Workgroup, local: true, global: false, image: false };

fn needs_lock(function: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::Atomic(_, Space::Local | Space::Generic))
        && function.accessed_type(inst) == Type::I64
}

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let has_local_memory = function.variables.iter().any(|variable| variable.space == Space::Local);
    if !has_local_memory || !function.instructions().any(|(_, inst)| needs_lock(function, inst)) {
        return Ok(());
    }
    let lock = function.prepend(|b| {
        let lock = b.variable(Variable { space: Space::Local, size: Size::Bytes(4), align: 4 });
        on_lock(b, Spv::AtomicStore, &[lock, b.word(0)]);
        b.emit(Op::Barrier(Scope::Workgroup, FENCE), Type::Void, &[]);
        lock
    });
    function.expand(|b, inst| {
        let (Op::Atomic(op, space), true) = (inst.op, needs_lock(&b.function(), inst)) else {
            return Ok(None);
        };
        let is_local = match space {
            Space::Local => b.boolean(true),
            _ => b.emit(Op::InSpace(Space::Local), Type::Bool, &inst.args[..1]),
        };
        let old = b.branch(is_local, |is_local| {
            let old = if is_local {
                under_lock(b, lock, op, &inst.args)
            } else {
                b.emit(Op::Atomic(op, Space::Global), inst.ty, &inst.args)
            };
            Vec::from_iter((inst.ty != Type::Void).then_some(old))
        });
        Ok(Some(b.lanes(&old)))
    })
}

fn on_lock(b: &Builder, op: Spv, args: &[Value]) -> Value {
    b.emit(Op::Atomic(op, Space::Local), if op == Spv::AtomicStore { Type::Void } else { Type::I32 }, args)
}

/// The lock is freed inside the loop, since the work-items of a sub-group wait for each other after it. The loop ends
/// on what the release returns, which no compiler can foresee and so move the release past.
fn under_lock(b: &Builder, lock: Value, op: Spv, args: &[Value]) -> Value {
    let (pointer, operands) = (args[0], &args[1..]);
    let attempt = |_: &[Value]| {
        let is_taken = b.eq(on_lock(b, Spv::AtomicExchange, &[lock, b.word(1)]), 0);
        b.branch(is_taken, |is_taken| {
            if !is_taken {
                return vec![b.word(0), b.long(0)];
            }
            b.emit(Op::Fence(FENCE), Type::Void, &[]);
            let old = load_lanes(b, pointer, Space::Local, 8, true, Type::I64, 1)[0];
            store_lanes(b, pointer, Space::Local, 8, true, &[updated(b, op, old, operands)]);
            b.emit(Op::Fence(FENCE), Type::Void, &[]);
            vec![on_lock(b, Spv::AtomicExchange, &[lock, b.word(0)]), old]
        })
    };
    b.repeat(&[b.word(0), b.long(0)], |state| b.eq(state[0], 0), attempt)[1]
}
