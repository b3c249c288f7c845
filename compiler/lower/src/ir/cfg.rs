//! Orders and dominators of a control-flow graph whose root is node 0.

use rustc_hash::FxHashSet;

const UNREACHED: usize = usize::MAX;

pub struct Graph {
    /// The reachable nodes in reverse postorder.
    pub order: Vec<usize>,
    /// The reachable nodes in preorder of the dominator tree.
    pub dominator_order: Vec<usize>,
    /// For each node, a reachable source and the index of its edge, with sources in reverse postorder.
    pub incoming: Vec<Vec<(usize, usize)>>,
    /// Each node's place in `order`.
    pub rank: Vec<usize>,
    /// The immediate dominator. The root's is itself.
    pub parent: Vec<usize>,
    /// The places in `dominator_order` of the nodes that each node dominates.
    span: Vec<std::ops::Range<usize>>,
}

impl Graph {
    pub fn new(successors: &[Vec<usize>]) -> Self {
        let order = reverse_postorder(successors);
        let mut rank = vec![UNREACHED; successors.len()];
        let mut incoming = vec![Vec::new(); successors.len()];
        for (place, &node) in order.iter().enumerate() {
            rank[node] = place;
            for (edge, &target) in successors[node].iter().enumerate() {
                incoming[target].push((node, edge));
            }
        }
        let parent = vec![UNREACHED; successors.len()];
        let mut graph = Self { order, dominator_order: Vec::new(), incoming, rank, parent, span: Vec::new() };
        graph.find_dominators();
        graph.number_dominator_tree();
        graph
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        self.rank[node] != UNREACHED
    }

    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.span[above].contains(&self.span[below].start)
    }

    /// The nodes from which `ends` are reached without passing through `header` or `known`, with the ends and the header.
    pub fn blocks_before(
        &self,
        mut ends: Vec<usize>,
        header: usize,
        known: &FxHashSet<usize>,
    ) -> FxHashSet<usize> {
        let mut found = FxHashSet::default();
        while let Some(node) = ends.pop() {
            if !known.contains(&node) && found.insert(node) && node != header {
                ends.extend(self.incoming[node].iter().map(|edge| edge.0));
            }
        }
        found
    }

    /// The nodes where each node's dominance ends.
    pub fn frontiers(&self) -> Vec<Vec<usize>> {
        let mut frontiers = vec![Vec::new(); self.rank.len()];
        for &join in &self.order {
            for &(mut runner, _) in &self.incoming[join] {
                while runner != self.parent[join] && frontiers[runner].last() != Some(&join) {
                    frontiers[runner].push(join);
                    runner = self.parent[runner];
                }
            }
        }
        frontiers
    }

    /// Cooper, Harvey and Kennedy's iteration. Taking the latest source first keeps a long ladder linear.
    fn find_dominators(&mut self) {
        self.parent[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &node in &self.order[1..] {
                let sources = self.incoming[node].iter().rev().map(|edge| edge.0);
                let known = sources.filter(|&source| self.parent[source] != UNREACHED);
                let parent = known.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(0);
                changed |= std::mem::replace(&mut self.parent[node], parent) != parent;
            }
        }
    }

    fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let later = if self.rank[a] > self.rank[b] { &mut a } else { &mut b };
            *later = self.parent[*later];
        }
        a
    }

    fn number_dominator_tree(&mut self) {
        let mut size = vec![1; self.rank.len()];
        for &node in self.order[1..].iter().rev() {
            size[self.parent[node]] += size[node];
        }
        self.span = vec![UNREACHED..UNREACHED; size.len()];
        self.span[0] = 0..size[0];
        self.dominator_order = vec![0; size[0]];
        let mut next_free = vec![1; size.len()];
        for &node in &self.order[1..] {
            let start = next_free[self.parent[node]];
            next_free[self.parent[node]] += size[node];
            next_free[node] = start + 1;
            self.span[node] = start..start + size[node];
            self.dominator_order[start] = node;
        }
    }
}

/// Visits the last successor first, so that the first comes first in the result.
fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut seen = vec![false; successors.len()];
    seen[0] = true;
    let mut order = Vec::new();
    let mut path = vec![(0, successors[0].iter())];
    while let Some((node, rest)) = path.last_mut() {
        match rest.next_back() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                path.push((next, successors[next].iter()));
            }
            Some(_) => {}
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
