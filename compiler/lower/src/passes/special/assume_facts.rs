//! Puts constants in the place of the sizes and the integer arguments that the launches share.

use kernel_interface::{Fact, Facts};
use rustc_hash::FxHashSet;
use spirv::BuiltIn;

use crate::Result;
use crate::ir::{Function, Input, Op, Replacements, Size, Spv, Value};
use crate::passes::{Job, Shared, optimise};

/// Forgets the scalars that it has no use for, so that launches may differ in them.
pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let (function, facts) = (&mut job.function, &mut job.facts);
    let (floats, mut replacements, mut used) =
        (used_as_floats(function), Replacements::default(), FxHashSet::default());
    for leaf in function.used_leaves().into_iter().filter(|leaf| !floats.contains(leaf)) {
        let (Op::Input(input), ty) = (function[leaf].op, function[leaf].ty) else { continue };
        let Some(bits) = known(facts, input) else { continue };
        replacements.set(leaf, function.leaf(Op::Const(bits & ty.mask()), ty));
        if let Input::ArgumentBytes { argument, .. } = input {
            used.insert(argument as usize);
        }
    }
    function.replace_uses(&mut replacements);
    for variable in &mut function.variables {
        if let Size::OfArgument(argument) = variable.size
            && let Fact::LocalBytes(bytes) = facts.arguments[argument as usize]
        {
            variable.size = Size::Bytes(bytes);
        }
    }
    for (argument, fact) in facts.arguments.iter_mut().enumerate() {
        if matches!(fact, Fact::Scalar(_)) && !used.contains(&argument) {
            *fact = Fact::Unknown;
        }
    }
    (job.kernel.required_local_size, job.kernel.uniform_groups_only) = (Some(facts.local_size), true);
    optimise(function)
}

/// A constant float is no cheaper than one that the launch supplies.
fn used_as_floats(function: &Function) -> FxHashSet<Value> {
    let casts =
        function.instructions().filter(|(_, inst)| inst.op == Op::Core(Spv::Bitcast) && inst.ty.is_float());
    casts.map(|(_, inst)| inst.args[0]).collect()
}

fn known(facts: &Facts, input: Input) -> Option<u64> {
    let (size, count) =
        (|axis: u8| facts.local_size[axis as usize], |axis: u8| facts.group_count[axis as usize]);
    match input {
        Input::ArgumentBytes { argument, from, .. } => match facts.arguments[argument as usize] {
            Fact::Scalar(bits) => bits.checked_shr(8 * from),
            _ => None,
        },
        Input::IsPlain => Some(1),
        Input::WorkDim => Some(facts.work_dim.into()),
        Input::LocalSize(axis) | Input::EnqueuedLocalSize(axis) => Some(size(axis).into()),
        Input::BuiltIn(BuiltIn::NumWorkgroups, axis) => count(axis).map(u64::from),
        Input::BuiltIn(BuiltIn::LocalInvocationId, axis) => (size(axis) == 1).then_some(0),
        Input::BuiltIn(BuiltIn::WorkgroupId, axis) => (count(axis) == Some(1)).then_some(0),
        Input::BuiltIn(BuiltIn::GlobalInvocationId, axis) => {
            (size(axis) == 1 && count(axis) == Some(1)).then_some(0)
        }
        _ => None,
    }
}
