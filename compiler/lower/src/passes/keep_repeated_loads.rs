//! For `Quirks::crashes_on_repeated_loads`: makes a load volatile if it goes to a private array, from an address that
//! has been loaded before.

use rustc_hash::FxHashSet;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Access, Op, Space, Value};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let whole =
        |&lane: &Value| if let Op::Extract(_) = function[lane].op { function[lane].args[0] } else { lane };
    let mut copied = FxHashSet::default();
    for (_, inst) in function.instructions() {
        if let Op::StoreElement { array, .. } = inst.op
            && function.arrays[array as usize].space == Space::Private
        {
            copied.extend(inst.args[1..].iter().map(whole));
        }
    }
    if copied.is_empty() {
        return Ok(());
    }
    let mut addresses = FxHashSet::default();
    function.rewrite(&function.graph(), |b, _, value, inst| {
        let Op::Load(access) = inst.op else { return Ok(None) };
        let repeats = !addresses.insert(inst.args[0]) && copied.contains(&value);
        let volatile = Access { volatile: true, is_read_only: false, ..access };
        Ok(repeats.then(|| b.emit(Op::Load(volatile), inst.ty, &inst.args)))
    })
}
