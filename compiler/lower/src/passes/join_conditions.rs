//! Makes one branch of two that share a target, as `&&` and `||` leave them, if the second test is cheap and harmless.
//!
//! Structured code can share a target only through a variable, which devices test anew at each level. clang joins
//! few of these itself: to it, a call such as `get_global_id` may not be made in vain. A loop keeps each of its
//! exits, from which `trips` reads its length.

use rustc_hash::FxHashSet;

use super::{Job, Shared, loops};
use crate::Result;
use crate::ir::{BlockId, Builder, Edge, Exit, ExitKind, Function, Graph, Op, Spv, Value};

const MOST_INSTRUCTIONS: usize = 16;

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let graph = function.graph();
    let exits = loops::all(function, &graph).flat_map(|found| found.exits);
    let exiting: FxHashSet<BlockId> = exits.map(|(block, _)| block).collect();
    for &first in graph.order.iter().rev().filter(|block| !exiting.contains(block)) {
        while let Some(pair) = (0..2).find_map(|edge| Pair::at(function, &graph, first, edge))
            && !exiting.contains(&pair.second)
        {
            pair.join(function);
        }
    }
    Ok(())
}

/// Each index is that of an edge of the block.
struct Pair {
    first: BlockId,
    to_second: usize,
    second: BlockId,
    to_shared: usize,
}

fn is_cheap_and_harmless(op: Op) -> bool {
    use Spv::*;
    match op {
        Op::Core(op) | Op::Loose(op) => !matches!(op, UDiv | SDiv | UMod | SRem | SMod | FDiv | FRem | FMod),
        _ => matches!(op, Op::Mad | Op::Offset { .. }),
    }
}

impl Pair {
    fn at(function: &Function, graph: &Graph, first: BlockId, to_second: usize) -> Option<Self> {
        let exit = Some(&function.blocks[first].exit).filter(|exit| exit.kind == ExitKind::Branch)?;
        let (second, shared) = (exit.edges[to_second].target, exit.edges[1 - to_second].target);
        let block = &function.blocks[second];
        let can_move = graph.incoming[second].len() == 1
            && block.exit.kind == ExitKind::Branch
            && block.params.is_empty()
            && block.body.len() <= MOST_INSTRUCTIONS
            && block.body.iter().all(|&value| is_cheap_and_harmless(function[value].op));
        let to_shared =
            block.exit.edges.iter().position(|edge| edge.target == shared).filter(|_| can_move)?;
        (block.exit.edges[1 - to_shared].target != shared).then_some(Self {
            first,
            to_second,
            second,
            to_shared,
        })
    }

    fn join(self, function: &mut Function) {
        let second = std::mem::take(&mut function.blocks[self.second]);
        let first = std::mem::take(&mut function.blocks[self.first].exit);
        function.blocks[self.first].body.extend(second.body);
        let b = Builder::new(function, self.first);
        let takes = |exit: &Exit, edge: usize| if edge == 0 { exit.args[0] } else { b.not(exit.args[0]) };
        let reaches_second = takes(&first, self.to_second);
        let passes_both = b.select(reaches_second, takes(&second.exit, 1 - self.to_shared), b.boolean(false));
        let (early, late) = (&first.edges[1 - self.to_second], &second.exit.edges[self.to_shared]);
        let choose = |(&early, &late): (&Value, &Value)| b.select(reaches_second, late, early);
        let shared =
            Edge { target: early.target, args: early.args.iter().zip(&late.args).map(choose).collect() };
        let edges = vec![second.exit.edges[1 - self.to_shared].clone(), shared];
        b.end_block(Exit { kind: ExitKind::Branch, args: vec![passes_both], edges });
    }
}
