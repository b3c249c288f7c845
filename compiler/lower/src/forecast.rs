//! Finds in unoptimised code what is past a limit, in time that grows with the source and not with its inlining.

use kernel_interface::Target;

use crate::ir::{Function, Op, Size, Space};
use crate::structure::loop_depths;
use crate::{Code, Error, Program, Result, Unit, UnitOptions, limits, passes};

/// Fails only for a limit. Other faults may be in code that the optimiser drops.
pub fn check_limits(llvm_text: &str, target: &Target) -> Result<()> {
    let unit = Unit { code: Code::Llvm(llvm_text.into()), options: UnitOptions::default() };
    match Program::link([&unit], target).and_then(|program| check_kernels(&program)) {
        Err(error @ Error::Limit(_)) => Err(error),
        _ => Ok(()),
    }
}

fn check_kernels(program: &Program) -> Result<()> {
    let functions = &program.module.functions;
    let mut depths = vec![0; functions.count()];
    let mut is_seen = vec![false; functions.count()];
    for kernel in &program.module.kernels {
        let mut path = vec![(None, &kernel.entry, passes::callees(&kernel.entry))];
        while let Some((id, function, waiting)) = path.last_mut() {
            if let Some(callee) = waiting.pop() {
                let is_new = !std::mem::replace(&mut is_seen[callee as usize], true);
                let found = functions.get(callee).ok().filter(|_| is_new);
                path.extend(found.map(|function| (Some(callee), function, passes::callees(function))));
                continue;
            }
            let depth = check_function(function, &depths)
                .map_err(|error| error.within(format_args!("the kernel `{}`", kernel.name)))?;
            id.iter().for_each(|&id| depths[id as usize] = depth);
            path.pop();
        }
    }
    Ok(())
}

/// Gives the depth of its loops, with those of what it calls.
fn check_function(function: &Function, callee_depths: &[u32]) -> Result<u32> {
    for variable in &function.variables {
        if let (Space::Private, Size::Bytes(bytes)) = (variable.space, variable.size) {
            limits::check_private_bytes(bytes)?;
        }
    }
    let within_call =
        |&value: &_| if let Op::Call(id) = function[value].op { callee_depths[id as usize] } else { 0 };
    let blocks = function.blocks.iter().zip(loop_depths(function)?);
    let depths = blocks.map(|(block, depth)| depth + block.body.iter().map(within_call).max().unwrap_or(0));
    let deepest = depths.max().unwrap_or(0);
    limits::check_loop_nesting(deepest).map(|()| deepest)
}
