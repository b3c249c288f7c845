//! For `Quirks::miscompiles_bit_products`: hides each factor that may turn out to be the low bit of a 64-bit integer.
//!
//! The driver folds more than we do, and unrolls, so whatever is computed from a few bits of one is suspect.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Flow;
use super::{Job, Shared};
use crate::Result;
use crate::ir::{Builder, Function, Input, Inst, Op, Spv, Type, Value};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let suspects = suspects(function);
    let mut products = FxHashMap::default();
    for (value, inst) in function.instructions() {
        let places = factors(function, inst).filter(|&place| suspects.contains(&inst.args[place]));
        places.for_each(|place| products.entry(value).or_insert_with(Vec::new).push(place));
    }
    if products.is_empty() {
        return Ok(());
    }
    function.rewrite(&function.graph(), |b, _, value, inst| {
        Ok(products.get(&value).map(|places| {
            let mut args = inst.args.clone();
            places.iter().for_each(|&place| args[place] = hidden(b, args[place]));
            b.emit(inst.op, inst.ty, &args)
        }))
    })
}

/// `Builder::opaque_zero` will not do, since it has just one bit itself.
fn hidden(b: &Builder, factor: Value) -> Value {
    let word = b.input(Input::Unforeseen, Type::I32);
    b.xor(factor, b.unsigned(b.and(word, b.sar(word, 31)), b.ty(factor)))
}

/// The places of an instruction's factors among its operands. A power of two makes a shift.
fn factors(function: &Function, inst: &Inst) -> std::ops::Range<usize> {
    let shifts = |&arg: &Value| function.constant(arg).is_some_and(u64::is_power_of_two);
    match inst.op {
        Op::Offset { scale } if !scale.is_power_of_two() => 1..2,
        Op::Core(Spv::IMul) if !inst.args.iter().any(shifts) => 0..2,
        _ => 0..0,
    }
}

fn suspects(function: &Function) -> FxHashSet<Value> {
    let flow = Flow::new(function);
    let uses = IntegerUses::new(function, &flow);
    let longs = function.values().filter(|&value| function[value].ty == Type::I64);
    let from_longs = uses.reached_from(longs.collect());
    let is_flag = |value: Value| {
        let choices = flow.choices(function, value).filter(|_| function[value].ty.is_int());
        choices.is_some_and(|all| all.iter().all(|&choice| function.constant(choice).is_some()))
    };
    let takes_bit = |value: Value| from_longs.contains(&value) && keeps_few_bits(function, &function[value]);
    uses.reached_from(function.defined_values().filter(|&value| is_flag(value) || takes_bit(value)).collect())
}

/// The driver may find that all but one of them are zeros, or that an operand is a constant. A remainder may be made
/// of a quotient.
fn keeps_few_bits(function: &Function, inst: &Inst) -> bool {
    let (Op::Core(op), &[_, second]) = (inst.op, &inst.args[..]) else { return false };
    let second = function.constant(second);
    match op {
        Spv::BitwiseAnd => second.is_none_or(|mask| mask.count_ones() < 8),
        Spv::UMod | Spv::UDiv | Spv::SDiv => second.is_none_or(|divisor| divisor < 256),
        Spv::ShiftRightLogical => second.is_none_or(|count| count == u64::from(inst.ty.bits() - 1)),
        _ => false,
    }
}

/// For each value, the integers that are made from it and the stores that write it.
struct IntegerUses<'f> {
    function: &'f Function,
    users: Vec<Vec<Value>>,
    loads: Vec<Value>,
}

impl<'f> IntegerUses<'f> {
    fn new(function: &'f Function, flow: &Flow) -> Self {
        let (mut users, mut loads) = (vec![Vec::new(); function.value_count()], Vec::new());
        for value in function.defined_values() {
            let inst = &function[value];
            let sources = match inst.op {
                Op::Store(_) | Op::StoreElement { .. } => &inst.args[1..],
                _ if !inst.ty.is_int() => continue,
                Op::Load(_) | Op::LoadElement { .. } => {
                    loads.push(value);
                    continue;
                }
                _ => flow.choices(function, value).unwrap_or(&inst.args),
            };
            sources.iter().for_each(|source| users[source.index()].push(value));
        }
        Self { function, users, loads }
    }

    /// A store reaches every load, since the driver may take that for what was stored.
    fn reached_from(&self, mut waiting: Vec<Value>) -> FxHashSet<Value> {
        let (mut reached, mut loads) = (FxHashSet::default(), &self.loads[..]);
        while let Some(value) = waiting.pop() {
            if reached.insert(value) {
                waiting.extend(&self.users[value.index()]);
                if self.function[value].ty == Type::Void {
                    waiting.extend(std::mem::take(&mut loads));
                }
            }
        }
        reached
    }
}
