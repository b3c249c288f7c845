//! Gives sequentially consistent fences their one order, which Vulkan's fences lack.
//!
//! Each fence changes one word that all work-items share, between an acquire and a release, so any two are ordered.
//! In a kernel that has such a fence, the sequentially consistent atomics join that order in the same way.

use spirv::Scope;

use super::{Job, Shared};
use crate::Result;
use crate::builtins::{Order, atomic};
use crate::ir::{Global, Op, Space, Spv, Type};

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let has = |is_fence| job.function.instructions().any(|(_, inst)| inst.op == Op::Sequence { is_fence });
    let word = match (has(true), has(false)) {
        (false, false) => return Ok(()),
        (false, true) => None,
        (true, _) => {
            let word = shared.module.globals.external("the word that orders fences");
            let zero = Global { space: Space::Global, bytes: vec![0; 4], align: 4, ..Global::default() };
            shared.module.globals.define(word, zero, true).map(|()| Some(word))?
        }
    };
    let order = Order { acquire: true, release: true, is_sequential: false, scope: Scope::Device };
    job.function.expand(|b, inst| {
        let Op::Sequence { .. } = inst.op else { return Ok(None) };
        if let Some(word) = word {
            atomic(b, Spv::AtomicIAdd, (b.global(word), Space::Global), &[b.word(1)], Type::I32, order);
        }
        Ok(Some(b.tuple(&[])))
    })
}
