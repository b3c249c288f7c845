//! Moves the callees that `inline::calls` left in a kernel into functions of their own.

use rustc_hash::FxHashMap;

use super::{Job, Shared, dead_code};
use crate::Result;
use crate::error::{ensure, error};
use crate::ir::{BlockId, Builder, ENTRY, Edge, Exit, Function, Graph, Op, Value};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    if job.callees.is_empty() {
        return Ok(());
    }
    let (graph, kernel) = (job.function.graph(), &mut job.function);
    let mut switch = ENTRY;
    for (place, &block) in graph.dominator_order.iter().enumerate() {
        let entered = |&value: &Value| if let Op::Enter(id) = kernel[value].op { Some(id) } else { None };
        if let Some(id) = kernel.blocks[block].body.iter().find_map(entered) {
            copy_arm(kernel, &graph, place, &mut job.callees[id as usize])?;
            switch = graph.parent[block];
        }
    }
    let start = kernel.blocks[switch].exit.edges.swap_remove(0);
    kernel.blocks[switch].exit = Exit::jump(start.target, start.args);
    kernel.drop_unreachable(&kernel.graph());
    dead_code::run(kernel);
    Ok(())
}

/// The arm starts at this place in the dominators' order.
fn copy_arm(kernel: &Function, graph: &Graph, place: usize, callee: &mut Function) -> Result<()> {
    let entry = graph.dominator_order[place];
    let arm = graph.dominator_order[place..].iter().copied().take_while(|&id| graph.dominates(entry, id));
    let arm: Vec<BlockId> = arm.collect();
    let params = callee.blocks[ENTRY].params.clone();
    let b = Builder::new(callee, ENTRY);
    let mut copier = Copier { kernel, b: &b, copies: FxHashMap::default() };
    let blocks: FxHashMap<BlockId, BlockId> = arm.iter().map(|&id| (id, b.new_block())).collect();
    b.end_block(Exit::jump(blocks[&entry], Vec::new()));
    for id in arm {
        let (block, mut results) = (&kernel.blocks[id], None);
        b.move_to(blocks[&id]);
        b.function_mut().blocks[b.block()].marks = block.marks;
        let own_params = b.add_params(b.block(), block.params.iter().map(|&param| kernel[param].ty));
        copier.copies.extend(block.params.iter().copied().zip(own_params));
        for &value in &block.body {
            let inst = &kernel[value];
            let copy = match inst.op {
                Op::Enter(_) => b.tuple(&params),
                Op::Leave => {
                    results = Some(copier.copies_of(&inst.args)?);
                    continue;
                }
                op => b.emit(op, inst.ty, &copier.copies_of(&inst.args)?),
            };
            copier.copies.insert(value, copy);
        }
        let mut exit = Exit { args: copier.copies_of(&block.exit.args)?, ..block.exit.clone() };
        for Edge { target, args } in &mut exit.edges {
            *target = *blocks.get(target).ok_or_else(|| error!(Internal, "a branch leaves a callee"))?;
            *args = copier.copies_of(args)?;
        }
        b.end_block(results.map_or(exit, Exit::leave));
    }
    Ok(())
}

struct Copier<'a, 'f> {
    kernel: &'a Function,
    b: &'a Builder<'f>,
    copies: FxHashMap<Value, Value>,
}

impl Copier<'_, '_> {
    fn copies_of(&mut self, values: &[Value]) -> Result<Vec<Value>> {
        values.iter().map(|&value| self.copy_of(value)).collect()
    }

    /// What a pass has computed at the kernel's start is computed again at the callee's.
    fn copy_of(&mut self, value: Value) -> Result<Value> {
        if let Some(&copy) = self.copies.get(&value) {
            return Ok(copy);
        }
        let (inst, b) = (&self.kernel[value], self.b);
        ensure!(inst.op.is_leaf() || inst.op.is_pure(), Internal, "a callee uses the kernel's {:?}", inst.op);
        let (args, here) = (self.copies_of(&inst.args)?, b.block());
        b.move_to(ENTRY);
        let copy = b.emit(inst.op, inst.ty, &args);
        b.move_to(here);
        self.copies.insert(value, copy);
        Ok(copy)
    }
}
