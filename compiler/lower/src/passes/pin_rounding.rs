//! Leaves the device's compiler no choice that changes a float's bits, so that all pipelines of a kernel agree.
//!
//! It would fuse and reorder loose arithmetic as the code around suggests, and compute a quotient or a root of
//! constants more exactly than its hardware does. So the fusing is done here, once, and an operand that is no
//! literal stays opaque however much a special pipeline comes to know of it.

use super::flow::Flow;
use super::{Job, Shared};
use crate::Result;
use crate::ir::{Builder, Function, Glsl, Input, Inst, Op, Space, Spv, Value};

fn is_approximate(op: Op) -> bool {
    use Glsl::*;
    matches!(
        op,
        Op::Core(Spv::FDiv | Spv::ConvertFToS | Spv::ConvertFToU)
            | Op::Loose(Spv::FDiv)
            | Op::Glsl(Sqrt | InverseSqrt | Sin | Cos | Tan | Exp | Exp2 | Log | Log2 | Pow)
    )
}

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    function.expand(|b, inst| Ok(fused(b, inst)))?;
    function.expand(|b, inst| {
        Ok(match inst.op {
            op if is_approximate(op) => {
                let pin = |&arg: &Value| {
                    if b.known(arg).is_some() { arg } else { b.emit(Op::Opaque, b.ty(arg), &[arg]) }
                };
                Some(b.emit(op, inst.ty, &inst.args.iter().map(pin).collect::<Vec<_>>()))
            }
            Op::Loose(op) => Some(b.core(op, inst.ty, &inst.args)),
            _ => None,
        })
    })
}

fn fused(b: &Builder, inst: &Inst) -> Option<Value> {
    let (Op::Loose(op @ (Spv::FAdd | Spv::FSub)), &[x, y]) = (inst.op, &inst.args[..]) else { return None };
    let signed = |value| if op == Spv::FSub { b.core(Spv::FNegate, inst.ty, &[value]) } else { value };
    let factors = |value| Some(b.inst(value)).filter(|it| it.op == Op::Loose(Spv::FMul)).map(|it| it.args);
    let operands = match (factors(x), factors(y)) {
        (_, Some(factors)) => [signed(factors[0]), factors[1], x],
        (Some(factors), None) => [factors[0], factors[1], signed(y)],
        (None, None) => return None,
    };
    Some(b.emit(Op::Mad, inst.ty, &operands))
}

/// Turns each `Opaque` into its operand where no compiler can know that, and else hides the operand.
pub fn finish(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    if !function.instructions().any(|(_, inst)| inst.op == Op::Opaque) {
        return Ok(());
    }
    let foreseeable = foreseeable(function);
    let is_hidden: rustc_hash::FxHashSet<Value> = function
        .instructions()
        .filter(|(_, inst)| inst.op == Op::Opaque && foreseeable[inst.args[0].index()])
        .map(|(value, _)| value)
        .collect();
    function.rewrite(&function.graph(), |b, _, value, inst| {
        let operand = || if is_hidden.contains(&value) { b.opaque(inst.args[0]) } else { inst.args[0] };
        Ok((inst.op == Op::Opaque).then(operand))
    })
}

/// The values that may be constants in some turn of some loop. Any integer that is computed counts as one.
fn foreseeable(function: &Function) -> Vec<bool> {
    let flow = Flow::new(function);
    let mut users = vec![Vec::new(); function.value_count()];
    // How many more of its operands must be foreseeable for each value to be.
    let mut missing = vec![usize::MAX; function.value_count()];
    let mut waiting = Vec::new();
    for value in function.values() {
        let inst = &function[value];
        let (operands, count): (&[Value], _) = match (inst.op, flow.choices(function, value)) {
            (Op::Load(access), _) if !matches!(access.space, Space::Private | Space::Generic) => continue,
            (Op::Input(Input::ArgumentBytes { .. }) | Op::BoundImage(..) | Op::Opaque, _) => continue,
            (_, Some(choices)) => (choices, 1),
            (Op::Extract(_) | Op::Core(Spv::Bitcast), _) => (&inst.args, 1),
            (op, _) if op.is_pure() && inst.ty.is_float() => (&inst.args, inst.args.len()),
            _ => (&[], 0),
        };
        missing[value.index()] = count;
        operands.iter().for_each(|operand| users[operand.index()].push(value));
        waiting.extend((count == 0).then_some(value));
    }
    while let Some(value) = waiting.pop() {
        for user in std::mem::take(&mut users[value.index()]) {
            waiting.extend((missing[user.index()] == 1).then_some(user));
            missing[user.index()] = missing[user.index()].saturating_sub(1);
        }
    }
    missing.into_iter().map(|count| count == 0).collect()
}
