//! Rewrites what cannot be done a word at a time into what can.

use kernel_interface::Target;
use spirv::{BuiltIn, GroupOperation};

use crate::Result;
use crate::ir::{Builder, ExitKind, Function, Glsl, Input, Op, Spv, Type, Value};

/// Has each switch on 64 bits test a word.
pub fn switches(function: &mut Function) {
    for block in function.graph().order {
        let mut exit = function.blocks[block].exit.clone();
        let ExitKind::Switch(cases) = &mut exit.kind else { continue };
        let (b, selector) = (Builder::new(function, block), exit.args[0]);
        if b.ty(selector) != Type::I64 {
            continue;
        }
        let no_case = u32::MAX.into();
        exit.args[0] = if cases.iter().all(|case| case.0 < no_case) {
            b.select(b.below(selector, no_case), b.low(selector), no_case)
        } else {
            let mut position = b.word(no_case);
            for (number, case) in (0..).zip(cases) {
                position = b.select(b.eq(selector, case.0), b.word(number), position);
                case.0 = number;
            }
            position
        };
        b.end_block(exit);
    }
}

/// The same operation on two values, and its identity.
fn combiner(op: Spv) -> Option<(Op, u64)> {
    Some(match op {
        Spv::GroupNonUniformIAdd => (Op::Core(Spv::IAdd), 0),
        Spv::GroupNonUniformIMul => (Op::Core(Spv::IMul), 1),
        Spv::GroupNonUniformUMin => (Op::Glsl(Glsl::UMin), u64::MAX),
        Spv::GroupNonUniformUMax => (Op::Glsl(Glsl::UMax), 0),
        Spv::GroupNonUniformSMin => (Op::Glsl(Glsl::SMin), i64::MAX as u64),
        Spv::GroupNonUniformSMax => (Op::Glsl(Glsl::SMax), i64::MIN as u64),
        _ => return None,
    })
}

/// Makes each reduction or scan whose words depend on each other a loop over the sub-group's lanes.
pub fn collectives(function: &mut Function, target: &Target) -> Result<()> {
    let size = target.sub_groups.map_or(1, |sub_groups| sub_groups.size);
    function.expand(|b, inst| {
        let (Op::SubGroup(op, Some(operation)), Type::I64) = (inst.op, inst.ty) else { return Ok(None) };
        let Some((pair, identity)) = combiner(op) else { return Ok(None) };
        let across = |op| Op::SubGroup(op, None);
        let own = b.input(Input::BuiltIn(BuiltIn::SubgroupLocalInvocationId, 0), Type::I32);
        let active = b.emit_lanes(across(Spv::GroupNonUniformBallot), Type::I32, 4, &[b.boolean(true)]);
        let step = |state: &[Value]| {
            let (lane, total) = (state[0], state[1]);
            let counts = match operation {
                GroupOperation::InclusiveScan => b.not(b.above(lane, own)),
                GroupOperation::ExclusiveScan => b.below(lane, own),
                GroupOperation::ClusteredReduce => b.below(b.xor(lane, own), inst.args[1]),
                _ => b.boolean(true),
            };
            let is_active = b.emit(
                across(Spv::GroupNonUniformBallotBitExtract),
                Type::Bool,
                &[&active[..], &[lane]].concat(),
            );
            let theirs = b.emit(across(Spv::GroupNonUniformShuffle), Type::I64, &[inst.args[0], lane]);
            vec![
                b.add(lane, 1),
                b.select(b.and(counts, is_active), b.emit(pair, Type::I64, &[total, theirs]), total),
            ]
        };
        Ok(Some(
            b.repeat(&[b.word(0), b.long(identity)], |state| b.below(state[0], u64::from(size)), step)[1],
        ))
    })
}
