//! Unrolls loops: wholly, so that indices become constants, or in part, so that several loads are in flight at once.

use rustc_hash::FxHashMap;

use super::loops::{self, Loop, split_edge};
use super::trips::{self, Counter};
use super::{Job, Shared, optimise};
use crate::Result;
use crate::ir::{BlockId, Builder, Edge, Exit, Function, Graph, Op, Space, Unrolling, Value};

/// Each round takes one level of a nest.
const ROUNDS: usize = 4;
/// A function that has grown to this many values is left as it is.
const LARGEST_FUNCTION: usize = 60_000;
const MOST_TURNS: usize = 128;
/// The instructions that a loop may become: for its own sake, and to free a private array or obey a hint.
const BUDGET: usize = 400;
const GREAT_BUDGET: usize = 4000;
/// Larger private arrays would not fit the registers.
const LARGEST_ARRAY_BYTES: u64 = 512;
/// A launch with fewer work-items cannot hide the latency of memory by their number.
const FEW_ITEMS: u64 = 64 << 10;

#[derive(Clone, Copy)]
enum Plan {
    Wholly(usize),
    /// By a factor that divides the number of turns.
    Evenly(usize),
    /// By this factor while enough turns are left. The loop as it was does the rest.
    Guarded(usize, (Value, bool)),
}

/// For any kernel: the loops that keep a small private array in memory, and those with a hint.
pub fn for_arrays(_: &mut Shared, job: &mut Job) -> Result<()> {
    wholly(&mut job.function, 0)
}

/// For a special pipeline: short loops too.
pub fn short_loops(_: &mut Shared, job: &mut Job) -> Result<()> {
    wholly(&mut job.function, BUDGET)
}

fn wholly(function: &mut Function, budget: usize) -> Result<()> {
    let is_private = |leaf: &Value| is_small_array(function, *leaf);
    let has_hints = function.blocks.iter().any(|block| block.marks.unrolling == Unrolling::Wanted);
    if budget == 0 && !has_hints && !function.used_leaves().iter().any(is_private) {
        return Ok(());
    }
    for _ in 0..ROUNDS {
        let plan = |function: &Function, graph: &Graph, of: &Loop| {
            let budget = match function.blocks[of.header()].marks.unrolling {
                Unrolling::Never => 0,
                Unrolling::Free if !indexes_small_array(function, of) => budget,
                _ => GREAT_BUDGET,
            };
            trips::count(function, graph, of, MOST_TURNS.min(budget / of.size())).map(Plan::Wholly)
        };
        if !round(function, plan)? {
            break;
        }
    }
    Ok(())
}

fn is_small_array(function: &Function, value: Value) -> bool {
    let Op::Variable(index) = function[value].op else { return false };
    let variable = function.variables[index as usize];
    variable.space == Space::Private
        && matches!(variable.size, crate::ir::Size::Bytes(..=LARGEST_ARRAY_BYTES))
}

/// Whether unrolling may turn an index into such an array into a constant.
fn indexes_small_array(function: &Function, of: &Loop) -> bool {
    let mut counted = rustc_hash::FxHashSet::from_iter(function.blocks[of.header()].params.iter().copied());
    of.instructions(function).any(|(_, value, inst)| {
        let follows = inst.op.is_pure() && inst.args.iter().any(|arg| counted.contains(arg));
        counted.extend(follows.then_some(value));
        follows && matches!(inst.op, Op::Offset { .. }) && is_small_array(function, function.root(value))
    })
}

/// For a special pipeline: innermost loops that wait for memory.
pub fn in_part(_: &mut Shared, job: &mut Job) -> Result<()> {
    const MOST_COUNTED: usize = 1 << 14;
    let facts = &job.facts;
    let items = (0..3).map(|axis| {
        facts.group_count[axis].map(|count| u64::from(count) * u64::from(facts.local_size[axis]))
    });
    let is_sparse = items.map(|items| items.unwrap_or(u64::MAX)).fold(1, u64::saturating_mul) <= FEW_ITEMS;
    let plan = |function: &Function, graph: &Graph, of: &Loop| {
        let ops = || of.instructions(function).map(|(_, _, inst)| inst.op);
        let is_candidate = of.is_innermost
            && function.blocks[of.header()].marks.unrolling != Unrolling::Never
            && ops().any(|op| matches!(op, Op::Load(_) | Op::BoundImage(..)))
            && !ops().any(|op| op.orders_memory() || matches!(op, Op::SubGroup(..)));
        let test = trips::test_of(function, graph, of).filter(|_| is_candidate)?;
        let most = if is_sparse { (2 * BUDGET / of.size()).min(32) } else { (BUDGET / of.size()).min(8) };
        let most = 1 << most.checked_ilog2().filter(|&bits| bits > 0)?;
        let turns = trips::count(function, graph, of, MOST_COUNTED);
        let divides = |factor: &usize| turns.is_some_and(|turns| turns.is_multiple_of(*factor));
        // A power of two keeps the alignment of neighbouring accesses.
        let even =
            [most, most / 2, most / 4].into_iter().filter(|&factor| factor >= most.min(4)).find(divides);
        let guarded = Plan::Guarded(most.min(if turns.is_some() || is_sparse { 8 } else { 4 }), test);
        even.map(Plan::Evenly).or(Counter::of(function, of, test).map(|_| guarded))
    };
    round(&mut job.function, plan).map(drop)
}

/// Gives whether anything changed.
fn round(function: &mut Function, plan: impl Fn(&Function, &Graph, &Loop) -> Option<Plan>) -> Result<bool> {
    let mut room = LARGEST_FUNCTION.saturating_sub(function.instructions().count());
    let mut chosen =
        if room == 0 { Vec::new() } else { loops::choose(function, |graph, of| plan(function, graph, of)) };
    chosen.retain(|&(ref of, Plan::Wholly(copies) | Plan::Evenly(copies) | Plan::Guarded(copies, _))| {
        room.checked_sub(of.size() * copies).map(|left| room = left).is_some()
    });
    if chosen.is_empty() {
        return Ok(false);
    }
    let preheaders: Vec<BlockId> = chosen.iter_mut().map(|(of, _)| of.add_preheader(function)).collect();
    close(function, &chosen);
    for ((of, plan), preheader) in chosen.iter().zip(preheaders) {
        unroll(&Builder::new(function, preheader), of, *plan);
    }
    optimise(function).map(|()| true)
}

/// Passes each value that is used after a loop along its exit, so that copies of the loop can pass their own.
fn close(function: &mut Function, chosen: &[(Loop, Plan)]) {
    let afters: Vec<BlockId> = chosen.iter().map(|(of, _)| split_edge(function, of.exits[0])).collect();
    let (mut loop_of_block, mut loop_of_value) = (FxHashMap::default(), FxHashMap::default());
    for (index, (of, _)) in chosen.iter().enumerate() {
        for &block in &of.blocks {
            loop_of_block.insert(block, index);
            let block = &function.blocks[block];
            loop_of_value.extend(block.params.iter().chain(&block.body).map(|&value| (value, index)));
        }
    }
    let mut passed = FxHashMap::default();
    let mut arguments = vec![Vec::new(); chosen.len()];
    function.map_uses(|function, block, value| {
        let Some(&index) =
            loop_of_value.get(&value).filter(|&index| loop_of_block.get(&block) != Some(index))
        else {
            return value;
        };
        *passed.entry(value).or_insert_with(|| {
            arguments[index].push(value);
            function.add_param(afters[index], function[value].ty)
        })
    });
    for ((of, _), arguments) in chosen.iter().zip(arguments) {
        let (block, edge) = of.exits[0];
        function.blocks[block].exit.edges[edge].args = arguments;
    }
}

/// What a copy of one turn does where the loop tests.
#[derive(Clone, Copy, PartialEq)]
enum AtTest {
    GoOn,
    Leave,
    Test,
}

/// The builder stands in the preheader.
fn unroll(b: &Builder, of: &Loop, plan: Plan) {
    let first = b.function().blocks[b.block()].params.clone();
    let turns = |state: &[Value], count: usize| {
        (0..count).fold(state.to_vec(), |state, _| copy_turn(b, of, &state, AtTest::GoOn))
    };
    let forbid = |header: BlockId| b.function_mut().blocks[header].marks.unrolling = Unrolling::Never;
    match plan {
        Plan::Wholly(count) => _ = copy_turn(b, of, &turns(&first, count - 1), AtTest::Leave),
        Plan::Evenly(factor) => {
            let header = b.new_block();
            let state = b.add_params(header, first.iter().map(|&value| b.ty(value)));
            b.end_block(Exit::jump(header, first));
            b.move_to(header);
            let next = copy_turn(b, of, &turns(&state, factor - 1), AtTest::Test);
            b.end_block(Exit::jump(header, next));
            forbid(header);
        }
        Plan::Guarded(factor, test) => {
            let Some(counter) = Counter::of(&b.function(), of, test) else { return };
            let guard = |state: &[Value]| {
                forbid(b.block());
                counter.goes_on(b, state, factor)
            };
            let rest = b.repeat(&first, guard, |state| turns(state, factor));
            b.end_block(Exit::jump(of.header(), rest));
            forbid(of.header());
        }
    }
}

/// Builds one turn at the builder's place, and leaves the builder where the next starts. Gives that one's state.
fn copy_turn(b: &Builder, of: &Loop, state: &[Value], at_test: AtTest) -> Vec<Value> {
    let originals: Vec<_> = of.blocks.iter().map(|&block| b.function().blocks[block].clone()).collect();
    let mut values: FxHashMap<Value, Value> =
        originals[0].params.iter().copied().zip(state.iter().copied()).collect();
    let mut blocks = FxHashMap::from_iter([(of.header(), b.block())]);
    for (&block, original) in of.blocks.iter().zip(&originals).skip(1) {
        let copy = *blocks.entry(block).or_insert(b.new_block());
        b.function_mut().blocks[copy].marks = original.marks;
        let params = b.add_params(copy, original.params.iter().map(|&param| b.ty(param)));
        values.extend(original.params.iter().copied().zip(params));
    }
    let next = b.new_block();
    let copies = |values: &FxHashMap<Value, Value>, of: &[Value]| {
        Vec::from_iter(of.iter().map(|it| *values.get(it).unwrap_or(it)))
    };
    for (&block, original) in of.blocks.iter().zip(&originals) {
        b.move_to(blocks[&block]);
        for &value in &original.body {
            let inst = b.inst(value);
            let copy = b.emit(inst.op, inst.ty, &copies(&values, &inst.args));
            values.insert(value, copy);
        }
        let copy_edge = |(index, edge): (usize, &Edge)| match (block, index) == of.latch {
            true => Edge { target: next, args: Vec::new() },
            false => Edge {
                target: *blocks.get(&edge.target).unwrap_or(&edge.target),
                args: copies(&values, &edge.args),
            },
        };
        let mut edges: Vec<Edge> = original.exit.edges.iter().enumerate().map(copy_edge).collect();
        let (tester, way_out) = of.exits[0];
        b.end_block(if block == tester && at_test != AtTest::Test {
            let taken = edges.swap_remove(way_out ^ usize::from(at_test == AtTest::GoOn));
            Exit::jump(taken.target, taken.args)
        } else {
            Exit { kind: original.exit.kind.clone(), args: copies(&values, &original.exit.args), edges }
        });
    }
    b.move_to(next);
    copies(&values, of.next_state(&b.function()))
}
