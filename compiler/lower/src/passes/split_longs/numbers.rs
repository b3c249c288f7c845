//! For `Quirks::miscompiles_longs`: computes with 64-bit numbers a word at a time. What only serves to form an
//! address is left whole, which the hardware has instructions for.

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::translate;
use crate::Result;
use crate::ir::{Function, Glsl, Inst, Op, Parts, Spv, Type, Value};
use crate::passes::flow::Flow;
use crate::passes::{Job, Shared};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let numbers = numbers(function);
    function.rewrite(&function.graph(), |b, _, value, inst| {
        let from = inst.args.first().map(|&first| b.ty(first));
        let is_wanted = if inst.ty == Type::I64 { numbers.contains(&value) } else { from == Some(Type::I64) };
        if !is_wanted || !is_arithmetic(inst) {
            return Ok(None);
        }
        let words = |&arg: &Value| -> Parts {
            match b.ty(arg) {
                Type::I64 => {
                    [false, true].map(|is_high| b.emit(Op::Word { is_high }, Type::I32, &[arg])).into()
                }
                _ => smallvec![arg],
            }
        };
        let parts = translate(b, inst, from, &Vec::from_iter(inst.args.iter().map(words)))?;
        Ok(Some(if let [only] = parts[..] { only } else { b.emit(Op::Pair, Type::I64, &parts) }))
    })
}

/// Sums and products stay whole too: they are right, and a quarter slower in words.
fn is_arithmetic(inst: &Inst) -> bool {
    use Spv::*;
    match inst.op {
        Op::Core(ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic | UConvert | SConvert)
        | Op::Core(BitwiseAnd | BitwiseOr | BitwiseXor | Select)
        | Op::Glsl(Glsl::UMin | Glsl::UMax | Glsl::SMin | Glsl::SMax | Glsl::SAbs) => true,
        Op::Core(_) => inst.ty == Type::Bool,
        _ => false,
    }
}

/// The 64-bit values that something other than an address is made from.
fn numbers(function: &Function) -> FxHashSet<Value> {
    let flow = Flow::new(function);
    let mut waiting: Vec<Value> =
        function.blocks.iter().flat_map(|block| &block.exit.args).copied().collect();
    for (_, inst) in function.instructions().filter(|(_, inst)| inst.ty != Type::I64 || !inst.op.is_pure()) {
        waiting.extend(&inst.args[usize::from(inst.op.space().is_some())..]);
    }
    let mut numbers = FxHashSet::default();
    while let Some(value) = waiting.pop() {
        if function[value].ty == Type::I64 && numbers.insert(value) && function[value].op.space().is_none() {
            waiting.extend(function[value].args.iter().chain(flow.given_to(value)));
        }
    }
    numbers
}
