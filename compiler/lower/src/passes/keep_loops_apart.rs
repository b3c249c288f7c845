//! For `Quirks::merges_nested_loops`: puts a fence before an inner loop that may need no instruction to start it.
//!
//! The driver would send the outer loop's back edge straight to the inner header. Work-items that leave the inner
//! loop early then run on alone, and a barrier takes each for its whole sub-group.

use rustc_hash::FxHashSet;
use spirv::Scope;

use super::loops::split_edge;
use super::{Job, Shared};
use crate::Result;
use crate::ir::{BlockId, Builder, Fence, Function, Op, Type};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let meets = |function: &Function, block: BlockId| {
        function.blocks[block]
            .body
            .iter()
            .any(|&value| matches!(function[value].op, Op::Barrier(..) | Op::SubGroup(..)))
    };
    let graph = function.graph();
    if !graph.order.iter().any(|&block| meets(function, block)) {
        return Ok(());
    }
    // The blocks of the loops so far in which work-items meet. Outer loops come first.
    let mut in_meeting_loop = FxHashSet::default();
    let mut entries = Vec::new();
    for &header in &graph.order {
        let (latches, ways_in): (Vec<_>, Vec<_>) =
            graph.incoming[header].iter().copied().partition(|edge| graph.dominates(header, edge.0));
        if latches.is_empty() {
            continue;
        }
        let needs_no_start = |&(from, edge): &(BlockId, usize)| {
            function.blocks[from].exit.edges[edge].args.iter().all(|&first| function[first].op == Op::Param)
        };
        if in_meeting_loop.contains(&header) {
            entries.extend(ways_in.into_iter().filter(needs_no_start));
            continue;
        }
        let body =
            graph.blocks_before(latches.iter().map(|edge| edge.0).collect(), header, &FxHashSet::default());
        if body.iter().any(|&block| meets(function, block)) {
            in_meeting_loop.extend(body);
        }
    }
    let fence = Fence { scope: Scope::Workgroup, local: true, global: false, image: false };
    for entry in entries {
        let between = split_edge(function, entry);
        Builder::new(function, between).emit(Op::Fence(fence), Type::Void, &[]);
    }
    Ok(())
}
