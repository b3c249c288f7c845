//! Finds the loops of any control-flow graph. A loop with several entries gets one: a dispatcher, which
//! every edge to those entries goes through.

use crate::ir::Function;
use crate::{Result, limits};

/// A block of the same number, or past those a dispatcher.
pub type Node = usize;
/// An index into `Nest::loops`. Loop 0 is the whole function.
pub type LoopId = usize;

#[derive(Clone, Copy)]
pub struct Link {
    pub target: Node,
    /// Which of its edges the target is to take, if it is a dispatcher.
    pub route: Option<u32>,
}

pub struct Loop {
    pub header: Node,
    pub parent: LoopId,
    pub depth: u32,
}

pub struct Nest {
    pub links: Vec<Vec<Link>>,
    /// The innermost loop around each node.
    pub loop_of: Vec<LoopId>,
    pub loops: Vec<Loop>,
    sources: Vec<Vec<(Node, usize)>>,
}

impl Nest {
    pub fn new(function: &Function) -> Result<Self> {
        let graph = function.graph();
        let links = function.blocks.iter().map(|block| {
            block.exit.edges.iter().map(|edge| Link { target: edge.target, route: None }).collect()
        });
        let loops = vec![Loop { header: usize::MAX, parent: 0, depth: 0 }];
        let mut nest = Self {
            links: links.collect(),
            loop_of: vec![0; function.blocks.len()],
            loops,
            sources: graph.incoming,
        };
        let mut waiting = vec![(0, graph.order)];
        while let Some((parent, nodes)) = waiting.pop() {
            for cycle in nest.cycles(parent, &nodes) {
                let (id, depth) = (nest.loops.len(), nest.loops[parent].depth + 1);
                limits::check_loop_nesting(depth)?;
                cycle.iter().for_each(|&node| nest.loop_of[node] = id);
                let header = nest.single_entry(id, &cycle);
                nest.loops.push(Loop { header, parent, depth });
                waiting.push((id, cycle.into_iter().filter(|&node| node != header).collect()));
            }
        }
        Ok(nest)
    }

    pub fn is_header(&self, node: Node) -> bool {
        self.loops[self.loop_of[node]].header == node
    }

    fn single_entry(&mut self, id: LoopId, cycle: &[Node]) -> Node {
        let is_entry = |node: &Node| self.sources[*node].iter().any(|source| self.loop_of[source.0] != id);
        let entries: Vec<Node> = cycle.iter().copied().filter(is_entry).collect();
        if let [only] = entries[..] {
            return only;
        }
        let dispatcher = self.links.len();
        self.links.push(entries.iter().map(|&target| Link { target, route: None }).collect());
        self.loop_of.push(id);
        self.sources.push(Vec::new());
        for (route, &entry) in entries.iter().enumerate() {
            for (source, edge) in std::mem::replace(&mut self.sources[entry], vec![(dispatcher, route)]) {
                self.links[source][edge] = Link { target: dispatcher, route: Some(route as u32) };
            }
        }
        dispatcher
    }

    /// The strongly connected components among `nodes`, which are the body of a loop without its header.
    /// Kosaraju's method.
    fn cycles(&self, within: LoopId, nodes: &[Node]) -> Vec<Vec<Node>> {
        let is_inside = |node: Node| self.loop_of[node] == within && !self.is_header(node);
        let mut unassigned = rustc_hash::FxHashSet::default();
        let mut finished = Vec::new();
        for &root in nodes {
            let mut path = Vec::from_iter(unassigned.insert(root).then(|| (root, self.links[root].iter())));
            while let Some((node, rest)) = path.last_mut() {
                match rest.find(|link| is_inside(link.target) && unassigned.insert(link.target)) {
                    Some(link) => path.push((link.target, self.links[link.target].iter())),
                    None => {
                        finished.push(*node);
                        path.pop();
                    }
                }
            }
        }
        let mut cycles = Vec::new();
        for &root in finished.iter().rev() {
            let mut component = Vec::from_iter(unassigned.take(&root));
            let mut next = 0;
            while let Some(&node) = component.get(next) {
                component.extend(self.sources[node].iter().filter_map(|source| unassigned.take(&source.0)));
                next += 1;
            }
            if component.len() > 1
                || (component.len() == 1 && self.links[root].iter().any(|link| link.target == root))
            {
                cycles.push(component);
            }
        }
        cycles
    }
}
