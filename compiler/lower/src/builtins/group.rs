//! Sub-group functions, and the work-group collectives that are built on them.

use kernel_interface::SubGroups;
use spirv::{BuiltIn, GroupOperation, Scope};

use super::work_item::{self, group_items, local_id};
use super::{Call, Context, Expansion, fence_of_flags, load_lanes, one, store_lanes};
use crate::Result;
use crate::error::{ensure, error};
use crate::ir::{Builder, Global, Glsl, Input, Op, Space, Spv, SubGroupInput, Type, Value};

/// No device has more work-items in a group.
const MOST_WORK_ITEMS: u32 = 2048;

pub const SCRATCH_NAME: &str = "the scratch memory of work-group collectives";

pub fn scratch_bytes(sub_group_size: u32) -> u64 {
    8 * u64::from(MOST_WORK_ITEMS.div_ceil(sub_group_size))
}

pub(super) fn expand(context: &mut Context, b: &Builder, call: &Call) -> Expansion {
    let sub_groups = context.target.sub_groups.filter(|sub_groups| sub_groups.size > 0);
    let sub_groups =
        || sub_groups.ok_or_else(|| error!(Unsupported, "`{}` on a device without sub-groups", call.name));
    if let Some(name) = call.name.strip_prefix("sub_group_") {
        sub_group(b, call, name.trim_start_matches("non_uniform_"), sub_groups()?)
    } else if let Some(name) = call.name.strip_prefix("work_group_") {
        let size = sub_groups()?.size;
        let scratch = context.module.globals.external(SCRATCH_NAME);
        let bytes = vec![0; scratch_bytes(size) as usize];
        context.module.globals.define(
            scratch,
            Global { space: Space::Local, bytes, align: 8, ..Global::default() },
            true,
        )?;
        work_group(b, call, name, b.global(scratch))
    } else if let Some(name) = call.name.strip_prefix("get_sub_group_") {
        sub_groups().and_then(|_| lane_mask(b, name))
    } else {
        Ok(None)
    }
}

/// An associative operation.
#[derive(Clone, Copy)]
pub struct Combiner {
    across: Spv,
    /// The same on two values.
    pair: Op,
    identity: u64,
}

impl Combiner {
    fn named(name: &str, ty: Type, signed: bool) -> Option<Self> {
        use Spv::*;
        let infinity = ty.infinity_bits();
        let (across, pair, identity) = match (name, ty.is_float(), signed) {
            ("add", true, _) => (GroupNonUniformFAdd, Op::Core(FAdd), 0),
            ("mul", true, _) => {
                (GroupNonUniformFMul, Op::Core(FMul), ty.exponent_bias() << ty.fraction_bits())
            }
            ("min", true, _) => (GroupNonUniformFMin, Op::Glsl(Glsl::NMin), infinity),
            ("max", true, _) => (GroupNonUniformFMax, Op::Glsl(Glsl::NMax), infinity | ty.sign_bit()),
            (_, true, _) => return None,
            ("add", ..) => (GroupNonUniformIAdd, Op::Core(IAdd), 0),
            ("mul", ..) => (GroupNonUniformIMul, Op::Core(IMul), 1),
            ("min", _, true) => (GroupNonUniformSMin, Op::Glsl(Glsl::SMin), ty.mask() >> 1),
            ("max", _, true) => (GroupNonUniformSMax, Op::Glsl(Glsl::SMax), ty.sign_bit()),
            ("min", ..) => (GroupNonUniformUMin, Op::Glsl(Glsl::UMin), u64::MAX),
            ("max", ..) => (GroupNonUniformUMax, Op::Glsl(Glsl::UMax), 0),
            ("and", ..) => (GroupNonUniformBitwiseAnd, Op::Core(BitwiseAnd), u64::MAX),
            ("or", ..) => (GroupNonUniformBitwiseOr, Op::Core(BitwiseOr), 0),
            ("xor", ..) => (GroupNonUniformBitwiseXor, Op::Core(BitwiseXor), 0),
            _ => return None,
        };
        Some(Self { across, pair, identity })
    }

    /// The one that a `GroupNonUniform*` instruction applies.
    pub fn of(across: Spv, ty: Type) -> Option<Self> {
        let names = ["add", "mul", "min", "max", "and", "or", "xor"].into_iter();
        let all = names.flat_map(|name| [false, true].map(|signed| Self::named(name, ty, signed)));
        all.flatten().find(|combiner| combiner.across == across)
    }

    /// A reduction or a scan as a loop over the `size` lanes from `first` on. `args` are the instruction's.
    pub fn by_shuffles(
        self,
        b: &Builder,
        operation: GroupOperation,
        args: &[Value],
        first: Value,
        size: u32,
    ) -> Value {
        let (ty, across) = (b.ty(args[0]), |op| Op::SubGroup(op, None));
        let own = b.input(Input::BuiltIn(BuiltIn::SubgroupLocalInvocationId, 0), Type::I32);
        let active = b.emit_lanes(across(Spv::GroupNonUniformBallot), Type::I32, 4, &[b.boolean(true)]);
        let step = |state: &[Value]| {
            let (lane, total) = (b.add(first, state[0]), state[1]);
            let counts = match operation {
                GroupOperation::InclusiveScan => b.not(b.above(lane, own)),
                GroupOperation::ExclusiveScan => b.below(lane, own),
                GroupOperation::ClusteredReduce => b.below(b.xor(lane, own), args[1]),
                _ => b.boolean(true),
            };
            let is_active = b.emit(
                across(Spv::GroupNonUniformBallotBitExtract),
                Type::Bool,
                &[&active[..], &[lane]].concat(),
            );
            let theirs = b.emit(across(Spv::GroupNonUniformShuffle), ty, &[args[0], lane]);
            vec![
                b.add(state[0], 1),
                b.select(b.and(counts, is_active), b.emit(self.pair, ty, &[total, theirs]), total),
            ]
        };
        b.repeat(
            &[b.word(0), b.constant(ty, self.identity)],
            |state| b.below(state[0], u64::from(size)),
            step,
        )[1]
    }

    fn over_sub_group(self, b: &Builder, operation: GroupOperation, args: &[Value]) -> Value {
        b.emit(Op::SubGroup(self.across, Some(operation)), b.ty(args[0]), args)
    }
}

/// A reduction or a scan.
struct Collective {
    operation: GroupOperation,
    combiner: Combiner,
    operand: Value,
    /// It works on truth values, held as 0 and 1.
    logical: bool,
}

impl Collective {
    fn named(b: &Builder, call: &Call, name: &str) -> Result<Option<Self>> {
        let name = match name {
            "all" => "reduce_logical_and",
            "any" => "reduce_logical_or",
            other => other,
        };
        let forms = [
            ("reduce_", GroupOperation::Reduce),
            ("scan_inclusive_", GroupOperation::InclusiveScan),
            ("scan_exclusive_", GroupOperation::ExclusiveScan),
            ("clustered_reduce_", GroupOperation::ClusteredReduce),
        ];
        let form = forms.into_iter().find_map(|(prefix, form)| Some((name.strip_prefix(prefix)?, form)));
        let Some((name, operation)) = form else { return Ok(None) };
        let logical = name.starts_with("logical_");
        let operand =
            if logical { b.unsigned(truth(b, call.scalar(0)?), Type::I32) } else { call.scalar(0)? };
        let combiner = Combiner::named(name.trim_start_matches("logical_"), b.ty(operand), call.signed);
        Ok(combiner.map(|combiner| Self { operation, combiner, operand, logical }))
    }

    fn result(&self, b: &Builder, call: &Call, value: Value) -> Expansion {
        one(if self.logical { b.unsigned(b.and(value, 1), call.result) } else { value })
    }
}

fn truth(b: &Builder, value: Value) -> Value {
    if b.ty(value) == Type::Bool { value } else { b.ne(value, 0) }
}

pub(super) fn lane_id(b: &Builder) -> Value {
    work_item::sub_group(b, SubGroupInput::Lane)
}

fn sub_group(b: &Builder, call: &Call, name: &str, sub_groups: SubGroups) -> Expansion {
    let plain = |op, ty, args: &[Value]| b.emit(Op::SubGroup(op, None), ty, args);
    let vote = |op, args: &[Value]| one(b.unsigned(plain(op, Type::Bool, args), call.result));
    let from_lane = |source: Value| {
        let source = b.unsigned(source, Type::I32);
        let op = if sub_groups.shuffle { Spv::GroupNonUniformShuffle } else { Spv::GroupNonUniformBroadcast };
        call.map(|[x]| plain(op, b.ty(x), &[x, source]))
    };
    let second = || call.scalar(1).map(|value| b.unsigned(value, Type::I32));
    let ballot = |op, operation, ty, extra: &[Value]| {
        let mask = call.lanes(0)?;
        ensure!(mask.len() == 4, Malformed, "a ballot has four components");
        one(b.unsigned(b.emit(Op::SubGroup(op, operation), ty, &[mask, extra].concat()), call.result))
    };
    let count = |operation| ballot(Spv::GroupNonUniformBallotBitCount, Some(operation), Type::I32, &[]);
    match name {
        "all" => vote(Spv::GroupNonUniformAll, &[truth(b, call.scalar(0)?)]),
        "any" => vote(Spv::GroupNonUniformAny, &[truth(b, call.scalar(0)?)]),
        "elect" => vote(Spv::GroupNonUniformElect, &[]),
        "all_equal" => vote(Spv::GroupNonUniformAllEqual, &[call.scalar(0)?]),
        "broadcast_first" => call.map(|[x]| plain(Spv::GroupNonUniformBroadcastFirst, b.ty(x), &[x])),
        "broadcast" | "shuffle" => from_lane(second()?),
        "shuffle_xor" => from_lane(b.xor(lane_id(b), second()?)),
        "shuffle_up" => from_lane(b.sub(lane_id(b), second()?)),
        "shuffle_down" => from_lane(b.add(lane_id(b), second()?)),
        "rotate" | "clustered_rotate" => {
            let within = b.sub(call.scalar(2).unwrap_or(work_item::sub_group(b, SubGroupInput::Size)), 1);
            from_lane(b.or(b.and(b.add(lane_id(b), second()?), within), b.and(lane_id(b), b.not(within))))
        }
        "ballot" => {
            let op = Op::SubGroup(Spv::GroupNonUniformBallot, None);
            Ok(Some(b.emit_lanes(op, Type::I32, 4, &[truth(b, call.scalar(0)?)])))
        }
        "inverse_ballot" => ballot(Spv::GroupNonUniformBallotBitExtract, None, Type::Bool, &[lane_id(b)]),
        "ballot_bit_extract" => ballot(Spv::GroupNonUniformBallotBitExtract, None, Type::Bool, &[second()?]),
        "ballot_find_lsb" => ballot(Spv::GroupNonUniformBallotFindLSB, None, Type::I32, &[]),
        "ballot_find_msb" => ballot(Spv::GroupNonUniformBallotFindMSB, None, Type::I32, &[]),
        "ballot_bit_count" => count(GroupOperation::Reduce),
        "ballot_inclusive_scan" => count(GroupOperation::InclusiveScan),
        "ballot_exclusive_scan" => count(GroupOperation::ExclusiveScan),
        _ => {
            let Some(collective) = Collective::named(b, call, name)? else { return Ok(None) };
            let mut args = vec![collective.operand];
            if collective.operation == GroupOperation::ClusteredReduce {
                let cluster = b.known(second()?).filter(|size| size.is_power_of_two());
                let cluster = cluster
                    .ok_or_else(|| error!(Malformed, "a cluster size must be a constant power of two"))?;
                args.push(b.word(cluster.min(sub_groups.size.into())));
            }
            collective.result(b, call, collective.combiner.over_sub_group(b, collective.operation, &args))
        }
    }
}

fn lane_mask(b: &Builder, name: &str) -> Expansion {
    let (zero, this, all) = (b.word(0), lane_id(b), work_item::sub_group(b, SubGroupInput::Size));
    let next = b.add(this, 1);
    let (start, end) = match name {
        "eq_mask" => (this, next),
        "ge_mask" => (this, all),
        "gt_mask" => (next, all),
        "le_mask" => (zero, next),
        "lt_mask" => (zero, this),
        _ => return Ok(None),
    };
    let lanes_below = |lane, word: u64| {
        let count = b.glsl2(Glsl::SMin, b.glsl2(Glsl::SMax, b.sub(lane, 32 * word), 0), 32);
        b.unsigned(b.sub(b.shl(b.long(1), b.unsigned(count, Type::I64)), 1), Type::I32)
    };
    Ok(Some((0..4).map(|word| b.xor(lanes_below(end, word), lanes_below(start, word))).collect()))
}

/// Each sub-group leaves its total in `scratch`, and each work-item combines the totals that it needs.
fn work_group(b: &Builder, call: &Call, name: &str, scratch: Value) -> Expansion {
    let barrier = || {
        b.emit(
            Op::Barrier(Scope::Workgroup, fence_of_flags(b, b.word(1), Scope::Workgroup)),
            Type::Void,
            &[],
        );
    };
    let publish = |condition, slot, value| {
        b.when(condition, || store_lanes(b, b.offset(scratch, slot, 8), Space::Local, 8, false, &[value]));
        barrier();
    };
    let fetch = |slot, ty| load_lanes(b, b.offset(scratch, slot, 8), Space::Local, 8, false, ty, 1)[0];
    if name == "broadcast" {
        let ids = call.args.iter().skip(1).flat_map(|arg| &arg.lanes).zip(0..3);
        let is_source = ids.fold(b.boolean(true), |all, (&id, axis)| {
            b.and(all, b.eq(local_id(b, axis), b.unsigned(id, Type::I32)))
        });
        return call.map(|[x]| {
            publish(is_source, b.word(0), x);
            let shared = fetch(b.word(0), b.ty(x));
            barrier();
            shared
        });
    }
    let Some(collective) = Collective::named(b, call, name)? else { return Ok(None) };
    let Collective { operation, combiner, operand, .. } = collective;
    ensure!(operation != GroupOperation::ClusteredReduce, Malformed, "a work-group has no clusters");
    let (ty, this) = (b.ty(operand), work_item::sub_group(b, SubGroupInput::Id));
    publish(b.eq(lane_id(b), 0), this, combiner.over_sub_group(b, GroupOperation::Reduce, &[operand]));
    let (end, own) = if operation == GroupOperation::Reduce {
        let size = work_item::sub_group(b, SubGroupInput::Size);
        (b.binary(Spv::UDiv, b.add(group_items(b), b.sub(size, 1)), size), b.constant(ty, combiner.identity))
    } else {
        (this, combiner.over_sub_group(b, operation, &[operand]))
    };
    let add_one = |state: &[Value]| {
        vec![b.add(state[0], 1), b.emit(combiner.pair, ty, &[state[1], fetch(state[0], ty)])]
    };
    let total = b.repeat(&[b.word(0), own], |state| b.below(state[0], end), add_one)[1];
    barrier();
    collective.result(b, call, total)
}
