//! The loops that have one way in and one way back, for the passes that rebuild them.

use rustc_hash::FxHashSet;

use crate::ir::{BlockId, Builder, Exit, Function, Graph, Inst, Value};

/// A block, and the index of one of its edges.
pub type EdgeId = (BlockId, usize);

pub struct Loop {
    /// In reverse postorder, so the header comes first.
    pub blocks: Vec<BlockId>,
    pub latch: EdgeId,
    pub exits: Vec<EdgeId>,
    pub is_innermost: bool,
    defined: FxHashSet<Value>,
}

/// Inner loops come before those that hold them.
pub fn all(function: &Function, graph: &Graph) -> impl Iterator<Item = Loop> {
    let mut headers = FxHashSet::default();
    graph.order.iter().rev().filter_map(move |&header| {
        let latches: Vec<EdgeId> =
            graph.incoming[header].iter().copied().filter(|edge| graph.dominates(header, edge.0)).collect();
        let &latch = latches.first()?;
        let members = graph.blocks_before(vec![latch.0], header, &FxHashSet::default());
        let is_innermost = members.is_disjoint(&headers);
        headers.insert(header);
        if latches.len() > 1 {
            return None;
        }
        let mut blocks = Vec::from_iter(members.iter().copied());
        blocks.sort_unstable_by_key(|&block| graph.rank[block]);
        let edges =
            |&block: &BlockId| (0..function.blocks[block].exit.edges.len()).map(move |edge| (block, edge));
        let leaves =
            |&(block, edge): &EdgeId| !members.contains(&function.blocks[block].exit.edges[edge].target);
        let exits = blocks.iter().flat_map(edges).filter(leaves).collect();
        let values =
            |&block: &BlockId| function.blocks[block].params.iter().chain(&function.blocks[block].body);
        let defined = blocks.iter().flat_map(values).copied().collect();
        Some(Loop { blocks, latch, exits, is_innermost, defined })
    })
}

/// The loops for which there is a plan, but none that holds another of them.
pub fn choose<Plan>(function: &Function, plan: impl Fn(&Graph, &Loop) -> Option<Plan>) -> Vec<(Loop, Plan)> {
    let graph = function.graph();
    let (mut chosen, mut taken) = (Vec::new(), FxHashSet::default());
    for found in all(function, &graph) {
        let holds_chosen = found.blocks.iter().any(|block| taken.contains(block));
        if !holds_chosen && let Some(plan) = plan(&graph, &found) {
            taken.insert(found.header());
            chosen.push((found, plan));
        }
    }
    chosen
}

impl Loop {
    pub fn header(&self) -> BlockId {
        self.blocks[0]
    }

    pub fn defines(&self, value: Value) -> bool {
        self.defined.contains(&value)
    }

    pub fn size(&self) -> usize {
        self.defined.len() + self.blocks.len()
    }

    /// Each with its block.
    pub fn instructions<'f>(
        &self,
        function: &'f Function,
    ) -> impl Iterator<Item = (BlockId, Value, &'f Inst)> {
        let of_block = move |&block: &BlockId| {
            function.blocks[block].body.iter().map(move |&value| (block, value, &function[value]))
        };
        self.blocks.iter().flat_map(of_block)
    }

    /// What the next turn starts with.
    pub fn next_state<'f>(&self, function: &'f Function) -> &'f [Value] {
        &function.blocks[self.latch.0].exit.edges[self.latch.1].args
    }

    /// Gives a block that runs once before the loop, with the first state for its parameters. It takes over the
    /// header's number, so no edge from outside changes.
    pub fn add_preheader(&mut self, function: &mut Function) -> BlockId {
        let (preheader, header) = (self.header(), function.blocks.len());
        let moved = std::mem::take(&mut function.blocks[preheader]);
        let types: Vec<_> = moved.params.iter().map(|&param| function[param].ty).collect();
        function.blocks.push(moved);
        self.blocks[0] = header;
        for edge in self.exits.iter_mut().chain([&mut self.latch]).filter(|edge| edge.0 == preheader) {
            edge.0 = header;
        }
        function.blocks[self.latch.0].exit.edges[self.latch.1].target = header;
        let b = Builder::new(function, preheader);
        b.end_block(Exit::jump(header, b.add_params(preheader, types)));
        preheader
    }
}

/// Puts an empty block on an edge.
pub fn split_edge(function: &mut Function, (block, edge): EdgeId) -> BlockId {
    let between = function.blocks.len();
    function.blocks.push(Default::default());
    let edge = &mut function.blocks[block].exit.edges[edge];
    let onwards = Exit::jump(std::mem::replace(&mut edge.target, between), std::mem::take(&mut edge.args));
    function.blocks[between].exit = onwards;
    between
}
