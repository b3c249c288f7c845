//! Refuses a shader in which a loop has lost its way back.
//!
//! LLVM's structuriser does that to some loops that have several exits and are entered on a condition: the branch
//! at the loop's end is left with the constant `true`, so the body runs once. The real condition is gone by then.

use std::collections::HashSet;

use rspirv::spirv::Op;
use toolchain::Error;

use crate::spirv::{Operands, Shader};

pub const BROKEN_LOOP: &str = "clspv miscompiled a loop that has several exits, and would run it only once";

pub fn refuse(shader: &Shader) -> Result<(), Error> {
    let merges = shader.code().filter(|merge| merge.op() == Op::LoopMerge);
    let ends: HashSet<_> = merges.filter_map(|merge| merge.id_at(0).zip(merge.id_at(1))).collect();
    let is_true = |id| shader.global(id).is_some_and(|constant| constant.op() == Op::ConstantTrue);
    let always_leaves = shader.module.functions.iter().flat_map(|function| &function.blocks).any(|block| {
        block.instructions.last().is_some_and(|branch| {
            branch.op() == Op::BranchConditional
                && branch.id_at(0).is_some_and(is_true)
                && branch.id_at(1).zip(block.label_id()).is_some_and(|end| ends.contains(&end))
        })
    });
    if always_leaves {
        return Err(Error::failed(BROKEN_LOOP));
    }
    Ok(())
}
