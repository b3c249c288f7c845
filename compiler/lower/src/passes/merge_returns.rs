//! Gives a kernel one return, which `unreachable` leads to as well.
//!
//! Mesa nests all the code that follows a conditional return, so a run of them would pass any limit on depth.

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Block, Exit};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let mut ends = function.graph().order;
    ends.retain(|&block| function.blocks[block].exit.edges.is_empty());
    if ends.len() > 1 {
        let last = function.blocks.len();
        function.blocks.push(Block { exit: Exit::leave(Vec::new()), ..Block::default() });
        ends.into_iter().for_each(|end| function.blocks[end].exit = Exit::jump(last, Vec::new()));
    }
    Ok(())
}
