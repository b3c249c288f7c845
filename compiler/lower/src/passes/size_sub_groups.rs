//! Chooses a kernel's sub-group size. One that the device cannot be asked for cuts each real sub-group into several, and
//! keeps every operation within the lanes of its part.

use spirv::{BuiltIn, GroupOperation};

use super::{Job, Shared};
use crate::Result;
use crate::builtins::{Combiner, SCRATCH_NAME, scratch_bytes};
use crate::error::ensure;
use crate::ir::{
    Builder, Glsl, Input, Inst, Op, Replacements, Size, Space, Spv, SubGroupInput, Type, Value, Variable,
};

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let sub_groups = shared.target.sub_groups;
    let usual = sub_groups.map_or(1, |sub_groups| sub_groups.size);
    let sizes = Vec::from_iter(sub_groups.filter(|it| it.shuffle).into_iter().flat_map(|it| it.sizes()));
    if let Some(size) = job.kernel.required_sub_group_size {
        ensure!(
            sizes.contains(&size),
            Unsupported,
            "sub-groups of {size}, where the device offers {sizes:?}"
        );
    }
    // Code for Intel's GPUs takes each row of a narrow group for a sub-group, without saying so.
    let row = job
        .kernel
        .required_local_size
        .map(|size| size[0])
        .filter(|width| *width >= 8 && sizes.contains(width));
    job.sub_group_size =
        job.kernel.required_sub_group_size.or(row.filter(|_| shared.module.uses_intel_sub_groups));
    let size = job.sub_group_size.unwrap_or(usual);
    job.narrowed_sub_group_size =
        job.kernel.required_local_size.and_then(|local_size| sub_groups?.narrowed(size, local_size));
    let real = job.narrowed_sub_group_size.unwrap_or(usual);

    let mut replacements = Replacements::default();
    let leaves = job.function.used_leaves();
    job.function.prepend(|b| {
        for leaf in leaves {
            let real_id = || b.input(Input::BuiltIn(BuiltIn::SubgroupId, 0), Type::I32);
            let value = match b.inst(leaf).op {
                Op::Input(Input::SubGroup(SubGroupInput::Size)) => b.word(size.into()),
                Op::Input(Input::SubGroup(SubGroupInput::Lane)) if size == real => real_lane(b),
                Op::Input(Input::SubGroup(SubGroupInput::Id)) if size == real => real_id(),
                Op::Input(Input::SubGroup(SubGroupInput::Lane)) => b.and(real_lane(b), u64::from(size - 1)),
                Op::Input(Input::SubGroup(SubGroupInput::Id)) => b.add(
                    b.mul(real_id(), u64::from(real / size)),
                    b.shr(real_lane(b), u64::from(size.ilog2())),
                ),
                Op::Global(id) if size < usual && shared.module.globals.name(id) == SCRATCH_NAME => b
                    .variable(Variable {
                        space: Space::Local,
                        size: Size::Bytes(scratch_bytes(size)),
                        align: 8,
                    }),
                _ => continue,
            };
            replacements.set(leaf, value);
        }
    });
    job.function.replace_uses(&mut replacements);
    if size == real {
        return Ok(());
    }
    let has_clusters = sub_groups.is_some_and(|sub_groups| sub_groups.clustered);
    job.function.expand(|b, inst| {
        let Op::SubGroup(op, operation) = inst.op else { return Ok(None) };
        let first = b.and(real_lane(b), !u64::from(size - 1));
        Ok(Part { b, size, first, has_clusters }.confine(op, operation, inst))
    })
}

fn real_lane(b: &Builder) -> Value {
    b.input(Input::BuiltIn(BuiltIn::SubgroupLocalInvocationId, 0), Type::I32)
}

/// The lanes of a real sub-group that form one of the program's: at most 32.
struct Part<'a, 'f> {
    b: &'a Builder<'f>,
    size: u32,
    first: Value,
    has_clusters: bool,
}

impl Part<'_, '_> {
    fn own_bits(&self, word: Value) -> Value {
        self.b.and(word, (1u64 << self.size) - 1)
    }

    fn ballot(&self, condition: Value) -> Value {
        let b = self.b;
        let words = b.emit_lanes(Op::SubGroup(Spv::GroupNonUniformBallot, None), Type::I32, 4, &[condition]);
        let word = (1..4).fold(words[0], |word, index| {
            b.select(b.eq(b.shr(self.first, 5), index), words[index as usize], word)
        });
        self.own_bits(b.shr(word, b.and(self.first, 31)))
    }

    fn shuffle(&self, value: Value, lane: Value) -> Value {
        let source = self.b.or(self.first, self.b.and(lane, u64::from(self.size - 1)));
        self.b.emit(Op::SubGroup(Spv::GroupNonUniformShuffle, None), self.b.ty(value), &[value, source])
    }

    fn confine(&self, op: Spv, operation: Option<GroupOperation>, inst: &Inst) -> Option<Value> {
        use Spv::*;
        let (b, args) = (self.b, &inst.args);
        let lane = b.sub(real_lane(b), self.first);
        let leader = || b.glsl(Glsl::FindILsb, self.ballot(b.boolean(true)), &[]);
        let all = |condition| b.eq(self.ballot(b.not(condition)), 0);
        Some(match op {
            GroupNonUniformShuffle => self.shuffle(args[0], args[1]),
            GroupNonUniformBroadcastFirst => self.shuffle(args[0], leader()),
            GroupNonUniformElect => b.eq(lane, leader()),
            GroupNonUniformAll => all(args[0]),
            GroupNonUniformAny => b.ne(self.ballot(args[0]), 0),
            GroupNonUniformAllEqual => {
                let equal = if b.ty(args[0]).is_float() { FOrdEqual } else { IEqual };
                all(b.compare(equal, args[0], self.shuffle(args[0], leader())))
            }
            GroupNonUniformBallot => b.tuple(&[self.ballot(args[0]), b.word(0), b.word(0), b.word(0)]),
            GroupNonUniformBallotFindLSB => b.glsl(Glsl::FindILsb, self.own_bits(args[0]), &[]),
            GroupNonUniformBallotFindMSB => b.glsl(Glsl::FindUMsb, self.own_bits(args[0]), &[]),
            GroupNonUniformBallotBitCount => {
                let counted = match operation? {
                    GroupOperation::InclusiveScan => b.and(args[0], b.sub(b.shl(b.word(2), lane), 1)),
                    GroupOperation::ExclusiveScan => b.and(args[0], b.sub(b.shl(b.word(1), lane), 1)),
                    _ => self.own_bits(args[0]),
                };
                b.core(BitCount, Type::I32, &[counted])
            }
            _ => match operation? {
                GroupOperation::Reduce | GroupOperation::ClusteredReduce if self.has_clusters => {
                    let cluster = args.get(1).and_then(|&cluster| b.known(cluster)).unwrap_or(u64::MAX);
                    let cluster = b.word(cluster.min(self.size.into()));
                    b.emit(
                        Op::SubGroup(op, Some(GroupOperation::ClusteredReduce)),
                        inst.ty,
                        &[args[0], cluster],
                    )
                }
                operation => {
                    Combiner::of(op, inst.ty)?.by_shuffles(b, operation, args, self.first, self.size)
                }
            },
        })
    }
}
