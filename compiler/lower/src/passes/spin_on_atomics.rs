//! For `Quirks::starves_lock_holders`: a loop that only waits for one volatile word to change reads it by an atomic.

use rustc_hash::FxHashSet;

use super::{Job, Shared, loops};
use crate::Result;
use crate::builtins::{Order, atomic};
use crate::ir::{Function, Op, Space, Spv, Value};

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let widths: &[u64] = if shared.target.has_int64_atomics() { &[4, 8] } else { &[4] };
    let could_be_atomic = |function: &Function, value: Value| {
        let (Op::Load(access), bytes) = (function[value].op, function[value].ty.bytes()) else {
            return false;
        };
        let is_shared = matches!(access.space, Space::Global | Space::Local | Space::Generic);
        access.volatile
            && is_shared
            && access.lanes == 1
            && widths.contains(&bytes)
            && u64::from(access.align) >= bytes
    };
    if !function.instructions().any(|(value, _)| could_be_atomic(function, value)) {
        return Ok(());
    }
    let spins = loops::choose(function, |_, candidate| {
        let mut effects = candidate.instructions(function).filter(|(_, _, inst)| inst.op.has_effect());
        let (_, poll, inst) = effects.find(|(_, _, inst)| !matches!(inst.op, Op::Fence(_)))?;
        let is_spin = could_be_atomic(function, poll)
            && !candidate.defines(function.base_and_offset(inst.args[0]).0)
            && effects.all(|(_, _, inst)| matches!(inst.op, Op::Fence(_)));
        is_spin.then_some(poll)
    });
    let polls = FxHashSet::from_iter(spins.into_iter().map(|(_, poll)| poll));
    function.rewrite(&function.graph(), |b, _, value, inst| {
        Ok(inst.op.space().filter(|_| polls.contains(&value)).map(|space| {
            let (place, bits) = ((inst.args[0], space), inst.ty.as_int());
            b.bitcast(
                atomic(b, Spv::AtomicIAdd, place, &[b.constant(bits, 0)], bits, Order::RELAXED),
                inst.ty,
            )
        }))
    })
}
