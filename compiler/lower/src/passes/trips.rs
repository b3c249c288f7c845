//! How often a loop with one exit turns.

use rustc_hash::FxHashMap;

use super::loops::Loop;
use crate::ir::{Builder, ExitKind, Function, Graph, Op, Spv, Value, evaluate};

/// How far back from the test the search for constants goes.
const DEPTH: u32 = 8;

/// The condition on which the loop ends or goes on, and whether it goes on if that holds. Each turn tests it.
pub fn test_of(function: &Function, graph: &Graph, of: &Loop) -> Option<(Value, bool)> {
    let &[(block, edge)] = &of.exits[..] else { return None };
    let exit = &function.blocks[block].exit;
    // In an inner loop it would be tested many times in a turn.
    let is_once = of.is_innermost || block == of.header() || block == of.latch.0;
    let is_simple = exit.kind == ExitKind::Branch && graph.dominates(block, of.latch.0) && is_once;
    let stays = exit.edges.get(edge ^ 1)?.target;
    let repeats_itself = stays != of.header() && graph.dominates(stays, block);
    (is_simple && !repeats_itself).then(|| (exit.args[0], edge == 1))
}

/// How many times the header runs, if that is constant and at most `most`.
pub fn count(function: &Function, graph: &Graph, of: &Loop, most: usize) -> Option<usize> {
    let (condition, goes_on) = test_of(function, graph, of)?;
    let params = &function.blocks[of.header()].params;
    let entries = || graph.incoming[of.header()].iter().filter(|&&edge| edge != of.latch);
    let first = |(index, &param): (usize, &Value)| {
        let mut given = entries().map(|&(from, edge)| function.blocks[from].exit.edges[edge].args[index]);
        let only = given.next().filter(|&first| given.all(|other| other == first))?;
        Some((param, function.constant(only).filter(|_| !function[param].ty.is_float())?))
    };
    let mut state: FxHashMap<Value, u64> = params.iter().enumerate().filter_map(first).collect();
    for turns in 1..=most {
        if (value_in(function, &state, condition, DEPTH)? != 0) != goes_on {
            return Some(turns);
        }
        let known = params.iter().zip(of.next_state(function)).filter(|(param, _)| state.contains_key(param));
        state = known
            .filter_map(|(&param, &next)| Some((param, value_in(function, &state, next, DEPTH)?)))
            .collect();
    }
    None
}

fn value_in(function: &Function, state: &FxHashMap<Value, u64>, value: Value, depth: u32) -> Option<u64> {
    let inst = &function[value];
    function.constant(value).or(state.get(&value).copied()).or_else(|| {
        let from = function[*inst.args.first().filter(|_| depth > 0 && inst.op.is_pure())?].ty;
        let args = inst.args.iter().map(|&arg| value_in(function, state, arg, depth - 1));
        let args: smallvec::SmallVec<[u64; 4]> = args.collect::<Option<_>>()?;
        evaluate(inst.op, inst.ty, from, &args).map(|bits| bits & inst.ty.mask())
    })
}

/// A loop that goes on while a counter, which moves by a constant, has not reached a bound that stays.
pub struct Counter {
    /// Its index among the header's parameters.
    param: usize,
    /// What is added to it before the test.
    lead: u64,
    step: i64,
    bound: Value,
    /// Holds of the tested value and the bound while the loop goes on.
    comparison: Spv,
}

/// A value as another one and a constant.
fn split(function: &Function, value: Value) -> (Value, u64) {
    match (function[value].op, &function[value].args[..]) {
        (Op::Core(Spv::IAdd), &[rest, number]) => {
            function.constant(number).map_or((value, 0), |it| (rest, it))
        }
        _ => function.base_and_offset(value),
    }
}

/// Each comparison, its opposite, and what it becomes when its operands change places.
const COMPARISONS: [[Spv; 3]; 10] = {
    use Spv::*;
    [
        [IEqual, INotEqual, IEqual],
        [INotEqual, IEqual, INotEqual],
        [ULessThan, UGreaterThanEqual, UGreaterThan],
        [ULessThanEqual, UGreaterThan, UGreaterThanEqual],
        [UGreaterThan, ULessThanEqual, ULessThan],
        [UGreaterThanEqual, ULessThan, ULessThanEqual],
        [SLessThan, SGreaterThanEqual, SGreaterThan],
        [SLessThanEqual, SGreaterThan, SGreaterThanEqual],
        [SGreaterThan, SLessThanEqual, SLessThan],
        [SGreaterThanEqual, SLessThan, SLessThanEqual],
    ]
};

impl Counter {
    /// Takes what [`test_of`] gave.
    pub fn of(function: &Function, of: &Loop, (condition, goes_on): (Value, bool)) -> Option<Self> {
        use Spv::*;
        let row_of = |op| COMPARISONS.iter().find(|row| Op::Core(row[0]) == op);
        let (row, args) = (row_of(function[condition].op)?, &function[condition].args);
        let row = if goes_on { row } else { row_of(Op::Core(row[1]))? };
        let (tested, bound, comparison) =
            if of.defines(args[0]) { (args[0], args[1], row[0]) } else { (args[1], args[0], row[2]) };
        let (counter, lead) = split(function, tested);
        let param = function.blocks[of.header()].params.iter().position(|&param| param == counter)?;
        let (moved, step) = split(function, of.next_state(function)[param]);
        let (ty, step) = (function[counter].ty, function[counter].ty.sign_extend(step));
        let approaches = match comparison {
            ULessThan | ULessThanEqual | SLessThan | SLessThanEqual => step > 0,
            UGreaterThan | UGreaterThanEqual | SGreaterThan | SGreaterThanEqual => step < 0,
            _ => comparison == INotEqual && step != 0,
        };
        let is_modest = ty.bits() >= 32 && step.unsigned_abs() < 1 << 24;
        (moved == counter && !of.defines(bound) && approaches && is_modest).then_some(Self {
            param,
            lead,
            step,
            bound,
            comparison,
        })
    }

    /// Whether the loop surely goes on after each of its next `turns` tests, from this state.
    pub fn goes_on(&self, b: &Builder, state: &[Value], turns: usize) -> Value {
        let tested = b.add(state[self.param], self.lead);
        let room = if self.step > 0 { b.sub(self.bound, tested) } else { b.sub(tested, self.bound) };
        let has_room = b.above(room, (turns as u64 - 1) * self.step.unsigned_abs());
        b.and(b.compare(self.comparison, tested, self.bound), has_room)
    }
}
