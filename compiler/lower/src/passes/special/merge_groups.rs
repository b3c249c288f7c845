//! For `Quirks::starts_groups_slowly`: runs several of a light kernel's groups as one, where it cannot tell.

use spirv::BuiltIn;

use crate::Result;
use crate::ir::{Function, Input, Op, Replacements, Space, Spv, Type};
use crate::passes::{Job, Shared, loops, optimise};

const MERGED_ITEMS: u32 = 512;
/// With fewer groups, or a longer kernel, their starts take little of the time.
const FEWEST_GROUPS: u64 = 4096;
const MOST_INSTRUCTIONS: usize = 300;

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let (function, sizes) = (&mut job.function, job.facts.local_size);
    let [Some(x), Some(y), Some(z)] = job.facts.group_count else { return Ok(()) };
    let counts = [x, y, z];
    // Rows stay as long as they are, and with them the accesses that a sub-group makes together.
    let axis = usize::from(sizes[1] > 1 && y > 1);
    let room = (MERGED_ITEMS / sizes.iter().product::<u32>()).max(1);
    let factor = 1 << room.ilog2().min(counts[axis].trailing_zeros());
    let groups = counts.iter().fold(1, |all: u64, &count| all.saturating_mul(count.into()));
    if factor == 1 || groups < FEWEST_GROUPS || !is_light_and_solitary(function) {
        return Ok(());
    }

    let built_in = |which| Op::Input(Input::BuiltIn(which, axis as u8));
    let ids =
        [BuiltIn::LocalInvocationId, BuiltIn::WorkgroupId].map(|id| function.leaf(built_in(id), Type::I32));
    let stand_ins = ids.map(|_| function.create(Op::Placeholder, Type::I32, &[]));
    let replace = |function: &mut Function, old: [_; 2], new: [_; 2]| {
        let mut replacements = Replacements::default();
        old.into_iter().zip(new).for_each(|(old, new)| replacements.set(old, new));
        function.replace_uses(&mut replacements);
    };
    replace(function, ids, stand_ins);
    let seen = function.prepend(|b| {
        let ([item, group], size) = (ids, u64::from(sizes[axis]));
        [
            b.binary(Spv::UMod, item, size),
            b.add(b.mul(group, u64::from(factor)), b.binary(Spv::UDiv, item, size)),
        ]
    });
    replace(function, stand_ins, seen);
    let mut merged = sizes;
    merged[axis] *= factor;
    (job.kernel.required_local_size, job.merged_groups) = (Some(merged), Some((axis as u8, factor)));
    optimise(function)
}

/// Whether it is short, and its work-items share nothing within a group.
fn is_light_and_solitary(function: &Function) -> bool {
    let is_solitary = |op| match op {
        Op::Variable(index) => function.variables[index as usize].space != Space::Local,
        Op::Input(Input::BuiltIn(which, _)) => {
            matches!(which, BuiltIn::GlobalInvocationId | BuiltIn::LocalInvocationId | BuiltIn::WorkgroupId)
        }
        _ => !matches!(op, Op::Barrier(..) | Op::Fence(_) | Op::SubGroup(..)),
    };
    function.instructions().count() <= MOST_INSTRUCTIONS
        && function.instructions().all(|(_, inst)| is_solitary(inst.op))
        && function.used_leaves().into_iter().all(|leaf| is_solitary(function[leaf].op))
        && loops::choose(function, |_, _| Some(())).is_empty()
}
