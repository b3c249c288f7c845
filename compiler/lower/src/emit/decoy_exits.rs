//! Finds the loops that need a second exit under `Quirks::loses_loop_invariants`.
//!
//! Code in a branch may dominate what follows the loop, if that branch holds the only exit. The driver then uses its
//! values there directly, although it jumps over a branch that no lane takes. An exit at the loop's head, which is
//! never taken, ends that dominance. It covers values that the driver's own optimiser shares, too.

use rustc_hash::FxHashSet;

use crate::ir::Function;
use crate::structure::Step;

/// The place in `steps` of each loop that is left after some code in a branch.
pub(super) fn decoyed_loops(function: &Function, steps: &[Step]) -> FxHashSet<usize> {
    #[derive(Clone, Copy, Default)]
    struct Open {
        innermost_loop: Option<usize>,
        is_branch: bool,
        /// Since the loop's head.
        has_branch_code: bool,
    }
    let (mut outer, mut open) = (Vec::new(), Open::default());
    let mut loops = FxHashSet::default();
    for (at, step) in steps.iter().enumerate() {
        match *step {
            Step::Loop => {
                outer.push(open);
                open = Open { innermost_loop: Some(at), ..Open::default() };
            }
            Step::Choose(_) => {
                outer.push(open);
                open.is_branch = true;
            }
            Step::Arm => open.has_branch_code = outer.last().is_some_and(|outer| outer.has_branch_code),
            Step::Block(block) => {
                open.has_branch_code |= open.is_branch && !function.blocks[block].body.is_empty();
            }
            Step::End => {
                open = outer.pop().unwrap_or_default();
                open.has_branch_code |= open.is_branch;
            }
            Step::Break if open.has_branch_code => loops.extend(open.innermost_loop),
            _ => {}
        }
    }
    loops
}
