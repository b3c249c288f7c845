//! Brings the release of a lock into the loop that waits for it.
//!
//! Work-items of a sub-group meet again after each loop, so one that has left with the lock would wait for others
//! that spin for it. Programs avoid that by releasing inside the loop, but an optimiser moves such code out again.
//! A branch from after the release back to the loop, which is never taken, makes all between part of the loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Flow;
use super::{Job, Shared};
use crate::Result;
use crate::builtins::load_lanes;
use crate::ir::{BlockId, Builder, Exit, Function, Graph, Inst, Op, Space, Spv, Value};

/// The instruction that frees a lock, and the header of the loop that took it.
struct Release {
    block: BlockId,
    write: Value,
    header: BlockId,
}

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    if !function.instructions().any(|(_, inst)| polls(inst)) {
        return Ok(());
    }
    let mut releases = Search::new(function).releases();
    // Cutting a block leaves its start where it is, so the last cut comes first.
    releases.sort_by_cached_key(|release| std::cmp::Reverse(place_of(function, release)));
    for release in releases {
        let cut = place_of(function, &release) + 1;
        let b = Builder::new(function, release.block);
        let rest = b.new_block();
        {
            let blocks = &mut b.function_mut().blocks;
            blocks[release.header].marks.encloses_lock = true;
            blocks[rest].body = blocks[release.block].body.split_off(cut);
            blocks[rest].exit = std::mem::take(&mut blocks[release.block].exit);
        }
        // A condition that is the same each time would let a compiler remove the branch from a copy of the loop.
        let write = b.inst(release.write);
        let (ty, space) =
            (b.function().accessed_type(&write).as_int(), write.op.space().unwrap_or(Space::Generic));
        let lock = load_lanes(&b, write.args[0], space, ty.bytes(), true, ty, 1)[0];
        let mut exit = Exit::branch(b.ne(b.and(b.low(lock), b.opaque_zero()), 0), [release.header, rest]);
        exit.edges[0].args = b.function().blocks[release.header].params.clone();
        b.end_block(exit);
    }
    Ok(())
}

fn place_of(function: &Function, release: &Release) -> usize {
    function.blocks[release.block].body.iter().take_while(|&&value| value != release.write).count()
}

/// Whether it may see another work-item's write.
fn polls(inst: &Inst) -> bool {
    match inst.op {
        Op::Atomic(op, _) => op != Spv::AtomicStore,
        Op::Load(access) => access.volatile,
        _ => false,
    }
}

struct Search<'f> {
    function: &'f Function,
    graph: Graph,
    /// The atomics and volatile loads that a branch depends on.
    tested: FxHashSet<Value>,
}

impl<'f> Search<'f> {
    fn new(function: &'f Function) -> Self {
        let flow = Flow::new(function);
        let mut waiting: Vec<Value> =
            function.blocks.iter().flat_map(|block| &block.exit.args).copied().collect();
        let mut tested = FxHashSet::default();
        while let Some(value) = waiting.pop() {
            if tested.insert(value) && !polls(&function[value]) {
                waiting.extend(function[value].args.iter().chain(flow.given_to(value)));
            }
        }
        tested.retain(|&value| polls(&function[value]));
        Self { function, graph: function.graph(), tested }
    }

    fn releases(&self) -> Vec<Release> {
        let mut releases = Vec::new();
        // Inner loops come first, and take the polls that are theirs.
        let mut claimed = FxHashSet::default();
        for &header in self.graph.order.iter().rev() {
            let sources = self.graph.incoming[header].iter().map(|edge| edge.0);
            let latches: Vec<BlockId> =
                sources.filter(|&source| self.graph.dominates(header, source)).collect();
            let body = self.graph.blocks_before(latches, header, &FxHashSet::default());
            let mut locks: Vec<Value> =
                body.iter().flat_map(|&block| &self.function.blocks[block].body).copied().collect();
            locks.retain(|&value| self.tested.contains(&value) && claimed.insert(value));
            let pointers: FxHashSet<Value> = locks.iter().map(|&poll| self.function[poll].args[0]).collect();
            if !pointers.is_empty() {
                releases.extend(self.releases_of(header, &body, &pointers));
            }
        }
        releases
    }

    fn releases_of(
        &self,
        header: BlockId,
        body: &FxHashSet<BlockId>,
        locks: &FxHashSet<Value>,
    ) -> Vec<Release> {
        let function = self.function;
        let roots: FxHashSet<Value> = locks.iter().map(|&pointer| function.root(pointer)).collect();
        // A write that is itself tested takes a lock, or retries, and frees nothing.
        let frees = |value: Value, is_exact: bool| match (function[value].op, function[value].args.first()) {
            (Op::Atomic(Spv::AtomicLoad, _), _) | (_, None) => false,
            _ if self.tested.contains(&value) => false,
            (Op::Atomic(..) | Op::Store(_), Some(pointer)) if is_exact => locks.contains(pointer),
            (Op::Atomic(..), Some(&pointer)) => roots.contains(&function.root(pointer)),
            (Op::Store(access), Some(&pointer)) => access.volatile && roots.contains(&function.root(pointer)),
            _ => false,
        };
        let mut writes = self.first_after(header, body, |value| frees(value, true));
        if writes.is_empty() {
            writes = self.first_after(header, body, |value| frees(value, false));
        }
        // Every work-item of the group must reach a barrier together, so none may come into the loop.
        let can_enclose = |&(&block, &write): &(&BlockId, &Value)| {
            self.graph.blocks_before(vec![block], header, body).into_iter().all(|earlier| {
                let mut before = function.blocks[earlier].body.iter().take_while(|&&value| value != write);
                !before.any(|&value| matches!(function[value].op, Op::Barrier(..) | Op::SubGroup(..)))
            })
        };
        writes.iter().filter(can_enclose).map(|(&block, &write)| Release { block, write, header }).collect()
    }

    /// On each way out of the loop, the first instruction that is wanted.
    fn first_after(
        &self,
        header: BlockId,
        body: &FxHashSet<BlockId>,
        is_wanted: impl Fn(Value) -> bool,
    ) -> FxHashMap<BlockId, Value> {
        let (mut waiting, mut seen) = (Vec::from_iter(body.iter().copied()), body.clone());
        let mut found = FxHashMap::default();
        while let Some(block) = waiting.pop() {
            for next in self.function.blocks[block].exit.edges.iter().map(|edge| edge.target) {
                if self.graph.dominates(header, next) && seen.insert(next) {
                    match self.function.blocks[next].body.iter().find(|&&value| is_wanted(value)) {
                        Some(&write) => _ = found.insert(next, write),
                        None => waiting.push(next),
                    }
                }
            }
        }
        found
    }
}
