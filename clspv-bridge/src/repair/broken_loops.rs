//! Refuses a shader in which a loop has lost its way back.
//!
//! LLVM's structuriser does that to some loops that have several exits and are entered on a condition: the branch
//! at the loop's end is left with the constant `true`, so the body runs once. The real condition is gone by then.

use std::collections::HashSet;

use rspirv::spirv::Op;

use crate::Failure;
use crate::spirv::{Operands, Shader};

pub fn refuse(shader: &Shader) -> Result<(), Failure> {
    let blocks = shader.module.functions.iter().flat_map(|function| &function.blocks);
    let merges_and_headers: HashSet<_> = blocks
        .filter_map(|block| {
            let merge = block.instructions.iter().rfind(|merge| merge.op() == Op::LoopMerge)?;
            merge.id_at(0).zip(block.label_id())
        })
        .collect();
    let is_true = |id| shader.global(id).is_some_and(|constant| constant.op() == Op::ConstantTrue);
    let always_leaves = shader.code().any(|branch| {
        branch.op() == Op::BranchConditional
            && branch.id_at(0).is_some_and(is_true)
            && branch.id_at(1).zip(branch.id_at(2)).is_some_and(|ways| merges_and_headers.contains(&ways))
    });
    if always_leaves {
        return Err(Failure::BrokenLoop);
    }
    Ok(())
}
