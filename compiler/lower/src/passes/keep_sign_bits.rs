//! Does `fabs` and negation in integers where the result's bits are seen.
//!
//! They only move a sign bit, and LLVM also makes them of `as_int(x) & 0x7fffffff`. But a GPU may run them as
//! arithmetic, which flushes denormals and replaces NaNs. Within arithmetic they are free, and stay.

use super::flow::Flow;
use super::{Job, Shared};
use crate::Result;
use crate::ir::{Glsl, Inst, Op, Spv, Value};

fn moves_sign(inst: &Inst) -> bool {
    matches!(inst.op, Op::Glsl(Glsl::FAbs) | Op::Core(Spv::FNegate))
}

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let flow = Flow::new(function);
    let shows_bits =
        |inst: &&Inst| matches!(inst.op, Op::Store(_) | Op::Core(Spv::Bitcast) | Op::Call(_) | Op::Leave);
    let users = function.instructions().map(|(_, inst)| inst).filter(shows_bits);
    let mut waiting: Vec<Value> = users.flat_map(|inst| inst.args.iter().copied()).collect();
    let mut is_seen = vec![false; function.value_count()];
    while let Some(value) = waiting.pop() {
        let inst = &function[value];
        if inst.ty.is_float() && !std::mem::replace(&mut is_seen[value.index()], true) {
            let sources = flow.choices(function, value).or(moves_sign(inst).then_some(&inst.args[..]));
            waiting.extend(sources.into_iter().flatten());
        }
    }
    function.rewrite(&function.graph(), |b, _, value, inst| {
        Ok((is_seen[value.index()] && moves_sign(inst)).then(|| {
            let (bits, sign) = (b.bits_of(inst.args[0]), inst.ty.sign_bit());
            let moved = if let Op::Glsl(_) = inst.op { b.and(bits, !sign) } else { b.xor(bits, sign) };
            b.bitcast(moved, inst.ty)
        }))
    })
}
