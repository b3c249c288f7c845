//! For `Quirks::merges_nested_loops`: puts a fence before an inner loop that may need no instruction to start it.
//!
//! The driver would send the outer loop's back edge straight to the inner header. Work-items that leave the inner
//! loop early then run on alone, and a barrier takes each for its whole sub-group.

use rustc_hash::FxHashSet;
use spirv::Scope;

use super::loops::{EdgeId, split_edge};
use super::{Job, Shared};
use crate::Result;
use crate::ir::{BlockId, Builder, Fence, Function, Inst, Op, Spv, Type, Value};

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
        let given = |(from, edge): EdgeId| &function.blocks[from].exit.edges[edge].args;
        // The driver may find that any other parameter, such as a flag, always has its first value.
        let counts = |index: usize| {
            let param = function.blocks[header].params[index];
            latches.iter().any(|&latch| steps(&function[given(latch)[index]], param))
        };
        let needs_no_start = |&way_in: &EdgeId| {
            !given(way_in)
                .iter()
                .enumerate()
                .any(|(index, &first)| function[first].op != Op::Param && counts(index))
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

fn steps(next: &Inst, counter: Value) -> bool {
    use Spv::{IAdd, IMul, ISub, ShiftLeftLogical, ShiftRightArithmetic, ShiftRightLogical};
    let is_step = matches!(
        next.op,
        Op::Offset { .. }
            | Op::Core(IAdd | ISub | IMul | ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic)
    );
    is_step && next.args.contains(&counter)
}
