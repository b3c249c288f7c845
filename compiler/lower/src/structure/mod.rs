//! Makes any control flow structured, without copying a block.
//!
//! The code follows the dominator tree. A block with one predecessor is nested in that one's branch. Any other
//! comes after the construct of its immediate dominator, so work-items meet again there, and the edges to it
//! just fall out of what they are in. Where some that fall out are bound elsewhere, each edge says where it is
//! bound in one variable, `next`, and the block is guarded by a test of it. Code that was structured to begin
//! with needs no guard.

mod loops;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Result;
use crate::ir::{BlockId, ExitKind, Function, Graph};
use loops::{LoopId, Nest, Node};

/// Deeper than this, blocks are guarded one after another, which bounds the nesting and this module's recursion.
const NESTING: u32 = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The body of a block, without its exit.
    Block(BlockId),
    /// Gives the arguments of one of a block's edges to their parameters.
    Pass {
        from: BlockId,
        edge: usize,
    },
    SetNext(u32),
    SetRoute {
        dispatcher: usize,
        route: u32,
    },
    /// Opens a construct whose arms each start with `Arm`.
    Choose(Choice),
    Arm,
    Loop,
    /// Closes the innermost construct.
    End,
    Break,
    /// Stands before a loop's `End`, and leaves the loop unless `next` is this label.
    RepeatIf(u32),
    /// With the results of this block.
    Return(BlockId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// An arm for each edge of the block's exit.
    Exit(BlockId),
    /// An arm for each route.
    Route {
        dispatcher: usize,
        count: usize,
    },
    /// One arm, taken if `next` is this label.
    NextIs(u32),
    NextIsBelow(u32),
}

#[derive(Clone, Copy, PartialEq)]
pub enum LoopExits {
    Break,
    /// They pass the guards of the rest of the turn, and leave at its end. For `Quirks::keeps_calls`: in a shader with
    /// calls, the driver would add a vote at each `break`: see `emit::conditions`.
    FallOut,
}

/// Nodes that wait for their turn in one sequence, earliest in reverse postorder first.
type Queue = BinaryHeap<Reverse<usize>>;

struct Structurer<'f> {
    function: &'f Function,
    loop_exits: LoopExits,
    nest: Nest,
    graph: Graph,
    /// How many edges lead to each node, those that repeat a loop aside.
    arrivals: Vec<usize>,
    /// The nodes that come after each node's construct, and after each loop.
    after_node: Vec<Vec<Node>>,
    after_loop: Vec<Vec<Node>>,
    /// For each depth of loop, the edges that have left the loop that is open there, bound for that depth.
    exits: Vec<usize>,
    /// For each label that control has not reached yet, the steps that set it.
    unresolved: rustc_hash::FxHashMap<u32, Vec<usize>>,
    last_test: usize,
    needless: Vec<usize>,
    steps: Vec<Step>,
}

/// How many loops are around each block.
pub fn loop_depths(function: &Function) -> Result<Vec<u32>> {
    let nest = Nest::new(function)?;
    Ok(nest.loop_of[..function.blocks.len()].iter().map(|&id| nest.loops[id].depth).collect())
}

pub fn structure(function: &Function, loop_exits: LoopExits) -> Result<Vec<Step>> {
    let nest = Nest::new(function)?;
    let graph = Graph::new(
        &nest.links.iter().map(|links| links.iter().map(|link| link.target).collect()).collect::<Vec<_>>(),
    );
    let forward =
        |node: Node| graph.incoming[node].iter().filter(|edge| graph.rank[edge.0] < graph.rank[node]).count();
    let mut this = Structurer {
        function,
        loop_exits,
        arrivals: (0..nest.links.len()).map(forward).collect(),
        after_node: vec![Vec::new(); nest.links.len()],
        after_loop: vec![Vec::new(); nest.loops.len()],
        exits: vec![0; crate::limits::LOOP_NESTING as usize + 1],
        unresolved: Default::default(),
        last_test: 0,
        needless: Vec::new(),
        steps: Vec::new(),
        nest,
        graph,
    };
    this.place_nodes();
    this.sequence(0, 0, 0);
    let mut needed = vec![true; this.steps.len()];
    this.needless.iter().for_each(|&step| needed[step] = false);
    Ok(this.steps.into_iter().zip(needed).filter_map(|(step, needed)| needed.then_some(step)).collect())
}

impl Structurer<'_> {
    /// The loop in whose body a node stands. A header stands for its whole loop.
    fn level(&self, node: Node) -> LoopId {
        let inner = self.nest.loop_of[node];
        if self.nest.is_header(node) { self.nest.loops[inner].parent } else { inner }
    }

    /// Labels within deeper loops are greater. A loop's header is also the label of its next turn.
    fn label(&self, level: LoopId, node: Node) -> u32 {
        self.nest.loops[level].depth << 24 | self.graph.rank[node] as u32
    }

    fn place_nodes(&mut self) {
        for &node in &self.graph.order[1..] {
            let (parent, level) = (self.graph.parent[node], self.level(node));
            let mut left = self.nest.loop_of[parent];
            if left != level {
                while left != 0 && self.nest.loops[left].parent != level {
                    left = self.nest.loops[left].parent;
                }
                self.after_loop[left].push(node);
            } else if self.arrivals[node] > 1 {
                self.after_node[parent].push(node);
            }
        }
    }

    fn test_next(&mut self, choice: Choice) {
        self.last_test = self.steps.len();
        self.steps.extend([Step::Choose(choice), Step::Arm]);
    }

    /// Control has reached `label`. An edge that met no test on its way need not have set `next`.
    fn land(&mut self, label: u32) {
        let sets = self.unresolved.remove(&label).unwrap_or_default();
        self.needless.extend(sets.into_iter().filter(|&set| set > self.last_test));
    }

    /// Writes `first` and what it dominates within `level`. Gives how many edges fall out of the end.
    fn sequence(&mut self, first: Node, level: LoopId, nesting: u32) -> usize {
        let mut queue = Queue::new();
        let mut falling = self.node(first, level, nesting, &mut queue);
        while let Some(Reverse(rank)) = queue.pop() {
            let node = self.graph.order[rank];
            let label = self.label(level, node);
            falling -= self.arrivals[node];
            if falling == 0 {
                self.land(label);
                falling = self.node(node, level, nesting, &mut queue);
                continue;
            }
            self.test_next(Choice::NextIs(label));
            falling += match nesting {
                ..NESTING => self.sequence(node, level, nesting + 1),
                _ => self.node(node, level, nesting, &mut queue),
            };
            self.steps.push(Step::End);
        }
        falling
    }

    fn node(&mut self, node: Node, level: LoopId, nesting: u32, queue: &mut Queue) -> usize {
        if self.nest.loop_of[node] != level {
            return self.whole_loop(self.nest.loop_of[node], nesting, queue);
        }
        queue.extend(self.after_node[node].iter().map(|&later| Reverse(self.graph.rank[later])));
        let count = self.nest.links[node].len();
        let choice = match self.function.blocks.get(node) {
            Some(block) => {
                self.steps.push(Step::Block(node));
                match block.exit.kind {
                    ExitKind::Return | ExitKind::Unreachable => {
                        self.steps.push(Step::Return(node));
                        return 0;
                    }
                    ExitKind::Jump => return self.edge(node, 0, level, NESTING, queue),
                    _ => Choice::Exit(node),
                }
            }
            None => Choice::Route { dispatcher: node, count },
        };
        // After `if (...) break;` the rest follows, and is not nested.
        let leaves = |edge: usize| self.bound_for(node, edge) != level;
        let breaks = self.loop_exits == LoopExits::Break && count == 2 && (leaves(0) || leaves(1));
        let nesting = if breaks { NESTING } else { nesting };
        self.steps.push(Step::Choose(choice));
        let mut falling = 0;
        for edge in 0..count {
            self.steps.push(Step::Arm);
            falling += self.edge(node, edge, level, nesting, queue);
        }
        self.steps.push(Step::End);
        falling
    }

    /// The loop in whose body an edge lands.
    fn bound_for(&self, node: Node, edge: usize) -> LoopId {
        let target = self.nest.links[node][edge].target;
        if self.graph.rank[target] <= self.graph.rank[node] {
            self.nest.loop_of[target]
        } else {
            self.level(target)
        }
    }

    fn edge(&mut self, node: Node, edge: usize, level: LoopId, nesting: u32, queue: &mut Queue) -> usize {
        let (link, bound_for) = (self.nest.links[node][edge], self.bound_for(node, edge));
        if self.function.blocks.get(node).is_some_and(|block| !block.exit.edges[edge].args.is_empty()) {
            self.steps.push(Step::Pass { from: node, edge });
        }
        self.steps.extend(link.route.map(|route| Step::SetRoute { dispatcher: link.target, route }));
        let rank = self.graph.rank[link.target];
        if bound_for == level && rank > self.graph.rank[node] && self.arrivals[link.target] == 1 {
            if nesting < NESTING {
                return self.sequence(link.target, level, nesting + 1);
            }
            queue.push(Reverse(rank));
        }
        let label = self.label(bound_for, link.target);
        self.unresolved.entry(label).or_default().push(self.steps.len());
        self.steps.push(Step::SetNext(label));
        if bound_for == level {
            return 1;
        }
        self.exits[self.nest.loops[bound_for].depth as usize] += 1;
        if self.loop_exits == LoopExits::FallOut {
            return 1;
        }
        self.steps.push(Step::Break);
        0
    }

    fn whole_loop(&mut self, id: LoopId, nesting: u32, queue: &mut Queue) -> usize {
        let (header, outer) = (self.nest.loops[id].header, self.nest.loops[id].depth as usize - 1);
        let bound_further = |this: &Self| this.exits[..outer].iter().sum::<usize>();
        let before = bound_further(self);
        self.steps.push(Step::Loop);
        self.sequence(header, id, nesting + 1);
        if self.loop_exits == LoopExits::FallOut {
            self.last_test = self.steps.len();
            self.steps.push(Step::RepeatIf(self.label(id, header)));
        }
        self.land(self.label(id, header));
        self.steps.push(Step::End);
        queue.extend(self.after_loop[id].iter().map(|&later| Reverse(self.graph.rank[later])));
        let (arriving, passing) = (std::mem::take(&mut self.exits[outer]), bound_further(self) - before);
        if self.loop_exits == LoopExits::FallOut {
            return arriving + passing;
        }
        if passing > 0 {
            self.test_next(Choice::NextIsBelow((outer as u32) << 24));
            self.steps.extend([Step::Break, Step::End]);
        }
        arriving
    }
}
