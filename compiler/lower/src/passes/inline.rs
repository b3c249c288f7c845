//! Inlines every call. Each function is finished and optimised once, before its callers.

use rustc_hash::FxHashMap;

use super::{Job, Shared};
use crate::error::{bail, ensure, error};
use crate::ir::{Builder, ENTRY, Edge, Exit, ExitKind, Function, FunctionId, Module, Op, Symbols, Value};
use crate::{Result, limits};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Untouched,
    Waiting,
    Finished,
}

pub struct Inliner {
    states: Vec<State>,
    copied: usize,
}

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let (inliner, functions) = (&mut shared.inliner, &mut shared.module.functions);
    let mut path = vec![(None, callees(&job.function))];
    while let Some((caller, waiting)) = path.last_mut() {
        if let Some(callee) = waiting.pop() {
            match std::mem::replace(&mut inliner.states[callee as usize], State::Waiting) {
                State::Untouched => path.push((Some(callee), callees(functions.get(callee)?))),
                State::Waiting => bail!(Unsupported, "recursion through `{}`", functions.name(callee)),
                State::Finished => inliner.states[callee as usize] = State::Finished,
            }
            continue;
        }
        if let Some(id) = *caller {
            let mut function = functions.slot(id).take().unwrap_or_default();
            inliner.inline_calls(functions, &mut function)?;
            super::optimise(&mut function)?;
            // `copy` relies on this.
            function.verify().map_err(|fault| error!(Internal, "`{}`: {fault}", functions.name(id)))?;
            *functions.slot(id) = Some(function);
            inliner.states[id as usize] = State::Finished;
        }
        path.pop();
    }
    inliner.inline_calls(functions, &mut job.function)
}

pub fn callees(function: &Function) -> Vec<FunctionId> {
    function
        .instructions()
        .filter_map(|(_, inst)| if let Op::Call(callee) = inst.op { Some(callee) } else { None })
        .collect()
}

impl Inliner {
    pub fn new(module: &Module) -> Self {
        Self { states: vec![State::Untouched; module.functions.count()], copied: 0 }
    }

    fn inline_calls(&mut self, functions: &Symbols<Function>, caller: &mut Function) -> Result<()> {
        caller.expand(|b, inst| match inst.op {
            Op::Call(id) => {
                let callee = functions.get(id)?;
                let params = callee.blocks[ENTRY].params.iter().map(|&param| callee[param].ty);
                let fits = params.eq(inst.args.iter().map(|&arg| b.ty(arg)));
                ensure!(fits, Link, "a call of `{}` does not match its parameters", functions.name(id));
                self.copied += callee.blocks.iter().map(|block| 1 + block.body.len()).sum::<usize>();
                let limit = limits::PROGRAM_INSTRUCTIONS;
                ensure!(self.copied < limit, Limit, "inlining makes more than {limit} instructions");

                Ok(Some(b.tuple(&copy(b, callee, &inst.args))))
            }
            Op::Extract(_) if b.inst(inst.args[0]).op == Op::Tuple => {
                bail!(Link, "a call expects another result than its function gives")
            }
            _ => Ok(None),
        })
    }
}

/// Builds a copy of `callee` at the builder's place, and gives its results.
fn copy(b: &Builder, callee: &Function, args: &[Value]) -> Vec<Value> {
    let graph = callee.graph();
    let mut copies: FxHashMap<Value, Value> =
        callee.blocks[ENTRY].params.iter().copied().zip(args.iter().copied()).collect();
    for leaf in callee.used_leaves() {
        let copy = match callee[leaf].op {
            Op::Variable(index) => b.variable(callee.variables[index as usize]),
            op => b.emit(op, callee[leaf].ty, &[]),
        };
        copies.insert(leaf, copy);
    }
    let mut blocks = vec![b.block(); callee.blocks.len()];
    for &id in &graph.order[1..] {
        blocks[id] = b.new_block();
        b.function_mut().blocks[blocks[id]].unrolling = callee.blocks[id].unrolling;
        let params = &callee.blocks[id].params;
        copies.extend(
            params
                .iter()
                .copied()
                .zip(b.add_params(blocks[id], params.iter().map(|&param| callee[param].ty))),
        );
    }
    let mut returns = Vec::new();
    for &id in &graph.order {
        let block = &callee.blocks[id];
        b.move_to(blocks[id]);
        for &value in &block.body {
            let inst = &callee[value];
            let args: smallvec::SmallVec<[Value; 4]> = inst.args.iter().map(|arg| copies[arg]).collect();
            copies.insert(value, b.emit(inst.op, inst.ty, &args));
        }
        let map = |values: &[Value]| values.iter().map(|value| copies[value]).collect::<Vec<_>>();
        if block.exit.kind == ExitKind::Return {
            returns.push((blocks[id], map(&block.exit.args)));
            continue;
        }
        let edges =
            block.exit.edges.iter().map(|edge| Edge { target: blocks[edge.target], args: map(&edge.args) });
        b.end_block(Exit {
            kind: block.exit.kind.clone(),
            args: map(&block.exit.args),
            edges: edges.collect(),
        });
    }
    if let [(block, results)] = &returns[..] {
        b.move_to(*block);
        return results.clone();
    }
    let after = b.new_block();
    for (block, results) in returns {
        b.move_to(block);
        b.end_block(Exit::jump(after, results));
    }
    b.move_to(after);
    b.add_params(after, callee.results.iter().copied())
}
