//! Copies one function's body into another.

use rustc_hash::FxHashMap;

use crate::ir::{Builder, ENTRY, Edge, Exit, ExitKind, Function, FunctionId, Op, Value};

/// Builds a copy of `callee` at the builder's place, and gives its results. `call` builds each call in it.
pub fn copy(
    b: &Builder,
    callee: &Function,
    args: &[Value],
    mut call: impl FnMut(FunctionId, &[Value]) -> Value,
) -> Vec<Value> {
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
        b.function_mut().blocks[blocks[id]].marks = callee.blocks[id].marks;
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
            let copy =
                if let Op::Call(id) = inst.op { call(id, &args) } else { b.emit(inst.op, inst.ty, &args) };
            copies.insert(value, copy);
        }
        let map = |values: &[Value]| values.iter().map(|value| copies[value]).collect::<Vec<_>>();
        if block.exit.kind == ExitKind::Return {
            returns.push((b.block(), map(&block.exit.args)));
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
