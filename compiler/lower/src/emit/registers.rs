//! Which values of structured code need a function variable, and where each variable's contents are dead.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Value};
use crate::structure::{Choice, Step};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Register {
    Param(Value),
    Kept(Value),
    Route(usize),
    Next,
    /// Whether to leave the loop that has this merge block.
    Leaves(u32),
}

fn values_used_by(function: &Function, step: &Step) -> Vec<Value> {
    let blocks = &function.blocks;
    match *step {
        Step::Block(block) => {
            blocks[block].body.iter().flat_map(|&value| &function[value].args).copied().collect()
        }
        Step::Pass { from, edge } => blocks[from].exit.edges[edge].args.clone(),
        Step::Choose(Choice::Exit(block)) | Step::Return(block) => blocks[block].exit.args.clone(),
        _ => Vec::new(),
    }
}

/// Which values have a use that their definition does not dominate in the structured code.
pub fn kept_values(function: &Function, steps: &[Step]) -> Vec<bool> {
    let (mut kept, mut scope_of) = (vec![false; function.value_count()], vec![None; function.value_count()]);
    let (mut is_open, mut scopes) = (vec![true], vec![0]);
    for step in steps {
        if let Step::Arm | Step::End = step {
            scopes.pop().into_iter().for_each(|closed| is_open[closed] = false);
        }
        if let Step::Block(block) = *step {
            let block = &function.blocks[block];
            block
                .params
                .iter()
                .chain(&block.body)
                .for_each(|value| scope_of[value.index()] = scopes.last().copied());
        }
        for value in values_used_by(function, step).into_iter().filter(|&value| !function[value].op.is_leaf())
        {
            kept[value.index()] |= !scope_of[value.index()].is_some_and(|scope| is_open[scope]);
        }
        if let Step::Arm | Step::Loop | Step::Choose(_) = step {
            scopes.push(is_open.len());
            is_open.push(true);
        }
    }
    kept
}

fn registers_of(function: &Function, kept: &[bool], step: &Step) -> Vec<Register> {
    let mut values = values_used_by(function, step);
    let params = match *step {
        Step::Block(block) => {
            let block = &function.blocks[block];
            values.extend(block.params.iter().chain(&block.body));
            &block.params[..]
        }
        Step::Pass { from, edge } => &function.blocks[function.blocks[from].exit.edges[edge].target].params,
        _ => &[],
    };
    let kept = values.into_iter().filter(|value| kept[value.index()]).map(Register::Kept);
    kept.chain(params.iter().copied().map(Register::Param)).collect()
}

/// For each step that opens a scope within a loop, the registers that hold nothing there.
///
/// A guard hides from the driver that a register is always written before it is read. It would then keep the last
/// turn's value alive round the whole loop, and take minutes over a large one.
pub fn dead_registers(function: &Function, kept: &[bool], steps: &[Step]) -> FxHashMap<usize, Vec<Register>> {
    // The step of each register's first use, and of the innermost scope around its uses if a guard lies among them.
    let mut spans: FxHashMap<Register, (usize, Option<usize>)> = FxHashMap::default();
    // Each open scope's step, and whether it is in a loop.
    let mut scopes: Vec<(usize, bool)> = Vec::new();
    let mut last_guard = 0;
    for (at, step) in steps.iter().enumerate() {
        if let Step::Arm | Step::End = step {
            scopes.pop();
        }
        for register in registers_of(function, kept, step) {
            let (first, scope) = spans.entry(register).or_insert((at, None));
            let around = scopes[..scopes.partition_point(|scope| scope.0 < *first)].last();
            *scope = around.filter(|scope| scope.1 && last_guard > *first).map(|scope| scope.0);
        }
        if let Step::Choose(Choice::NextIs(_) | Choice::NextIsBelow(_) | Choice::Route { .. }) = step {
            last_guard = at;
        }
        if let Step::Arm | Step::Loop | Step::Choose(_) = step {
            scopes.push((at, *step == Step::Loop || scopes.last().is_some_and(|outer| outer.1)));
        }
    }
    let mut dead: FxHashMap<usize, Vec<Register>> = FxHashMap::default();
    for (register, (_, scope)) in spans {
        scope.into_iter().for_each(|scope| dead.entry(scope).or_default().push(register));
    }
    dead.values_mut().for_each(|registers| registers.sort_unstable());
    dead
}
