//! Gives each function one return, which `unreachable` leads to as well.
//!
//! Mesa nests all the code that follows a conditional return, so a run of them would pass any limit on depth.

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Builder, ENTRY, Exit, ExitKind, Function};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    merge(&mut job.function);
    job.callees.iter_mut().for_each(merge);
    Ok(())
}

fn merge(function: &mut Function) {
    let (mut ends, types) = (function.graph().order, function.results.clone());
    ends.retain(|&block| function.blocks[block].exit.edges.is_empty());
    if ends.len() < 2 {
        return;
    }
    let b = Builder::new(function, ENTRY);
    let last = b.new_block();
    for end in ends {
        let exit = b.function().blocks[end].exit.clone();
        let results = match exit.kind {
            ExitKind::Return => exit.args,
            _ => types.iter().map(|&ty| b.constant(ty, 0)).collect(),
        };
        b.move_to(end);
        b.end_block(Exit::jump(last, results));
    }
    b.move_to(last);
    b.end_block(Exit::leave(b.add_params(last, types)));
}
