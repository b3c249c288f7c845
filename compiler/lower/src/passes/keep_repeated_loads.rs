//! For `Quirks::crashes_on_repeated_loads`: makes a load volatile if its block has loaded that address already, and
//! has since stored to a private array at a computed index.

use rustc_hash::FxHashSet;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Access, Op, Space};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let mut repeats = FxHashSet::default();
    for block in &function.blocks {
        let (mut before_a_store, mut since) = (FxHashSet::default(), Vec::new());
        for &value in &block.body {
            match (function[value].op, &function[value].args[..]) {
                (Op::Load(_), &[address]) => {
                    repeats.extend(before_a_store.contains(&address).then_some(value));
                    since.push(address);
                }
                (Op::StoreElement { array, .. }, &[index, ..])
                    if function.arrays[array as usize].space == Space::Private
                        && function.constant(index).is_none() =>
                {
                    before_a_store.extend(since.drain(..))
                }
                _ => {}
            }
        }
    }
    if repeats.is_empty() {
        return Ok(());
    }
    function.rewrite(&function.graph(), |b, _, value, inst| {
        let Op::Load(access) = inst.op else { return Ok(None) };
        let volatile = Access { volatile: true, is_read_only: false, ..access };
        Ok(repeats.contains(&value).then(|| b.emit(Op::Load(volatile), inst.ty, &inst.args)))
    })
}
