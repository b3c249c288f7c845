//! For `Quirks::limits_nesting`: refuses a shader whose constructs are nested too deeply for the driver.

use std::collections::HashMap;

use kernel_interface::Quirks;
use rspirv::dr::Function;
use rspirv::spirv::{Op, Word};
use toolchain::Error;

use crate::spirv::{Operands, Shader};

/// The driver nests the turns of a loop that it unrolls, up to this many.
const UNROLLED_TURNS: u32 = 32;

pub fn refuse(shader: &Shader) -> Result<(), Error> {
    let functions = shader.module.functions.iter().filter_map(|it| Some((it.def_id()?, it))).collect();
    let mut depths = Depths { functions, known: HashMap::new() };
    let limit = Quirks::SAFE_NESTING;
    if shader.module.functions.iter().filter_map(Function::def_id).any(|id| depths.of(id) > limit) {
        return Err(Error::failed(format!(
            "clspv nests the control flow more than {limit} deep, which this device's driver gets wrong"
        )));
    }
    Ok(())
}

struct Depths<'a> {
    functions: HashMap<Word, &'a Function>,
    known: HashMap<Word, u32>,
}

impl Depths<'_> {
    /// With the functions that it calls.
    fn of(&mut self, id: Word) -> u32 {
        let Some(function) = self.functions.remove(&id) else {
            return self.known.get(&id).copied().unwrap_or(0);
        };
        // A block comes after those that dominate it, so its depth is known by then.
        let mut depth_at: HashMap<Word, u32> = HashMap::new();
        let (mut deepest, mut returns) = (0, 0);
        for block in &function.blocks {
            let mut depth = block.label_id().and_then(|label| depth_at.get(&label).copied()).unwrap_or(0);
            for instruction in &block.instructions {
                match instruction.op() {
                    Op::SelectionMerge | Op::LoopMerge => {
                        depth_at.extend(instruction.id_at(0).map(|merge| (merge, depth)));
                        depth += 1;
                        deepest = deepest
                            .max(depth + if instruction.op() == Op::LoopMerge { UNROLLED_TURNS } else { 0 });
                    }
                    Op::Branch | Op::BranchConditional | Op::Switch => {
                        instruction
                            .id_operands()
                            .for_each(|target| _ = depth_at.entry(target).or_insert(depth));
                    }
                    Op::FunctionCall => {
                        deepest = deepest.max(depth + instruction.id_at(0).map_or(0, |it| self.of(it)))
                    }
                    // The driver nests what follows an early return.
                    Op::Return | Op::ReturnValue => returns += 1,
                    _ => {}
                }
            }
        }
        self.known.insert(id, deepest + returns);
        deepest + returns
    }
}
