//! Ids and sizes. In a plain launch Vulkan's own built-ins give them all.

use spirv::BuiltIn;

use super::{Call, Context, Expansion, one};
use crate::ir::{Builder, Glsl, Input, Spv, SubGroupInput, Type, Value};

pub(super) fn expand(_: &mut Context, b: &Builder, call: &Call) -> Expansion {
    let Some(name) = call.name.strip_prefix("get_") else { return Ok(None) };
    let on_axis = |beyond: u64, each: fn(&Builder, u8) -> Value| {
        let wanted = call.scalar(0)?;
        let choose = |rest, axis: u8| b.select(b.eq(wanted, u64::from(axis)), wide(b, each(b, axis)), rest);
        Ok(match b.known(wanted) {
            Some(axis @ 0..3) => each(b, axis as u8),
            _ => (0..3).fold(b.long(beyond), choose),
        })
    };
    let size = || sub_group(b, SubGroupInput::Size);
    let sub_groups_in = |items| b.binary(Spv::UDiv, b.add(items, b.sub(size(), 1)), size());
    let value = match name {
        "work_dim" => b.input(Input::WorkDim, Type::I32),
        "global_id" => on_axis(0, global_id)?,
        "global_size" => on_axis(1, global_size)?,
        "global_offset" => on_axis(0, global_offset)?,
        "local_id" => on_axis(0, local_id)?,
        "local_size" => on_axis(1, local_size)?,
        "enqueued_local_size" => on_axis(1, enqueued_local_size)?,
        "group_id" => on_axis(0, group_id)?,
        "num_groups" => on_axis(1, group_count)?,
        "local_linear_id" => local_linear_id(b),
        "global_linear_id" => (0..3).rev().fold(b.long(0), |outer, axis| {
            let id = b.sub(global_id(b, axis), global_offset(b, axis));
            b.add(b.mul(outer, global_size(b, axis)), id)
        }),
        "max_sub_group_size" => max_sub_group_size(b),
        "num_sub_groups" => sub_groups_in(group_items(b)),
        "enqueued_num_sub_groups" => sub_groups_in(product(b, enqueued_local_size)),
        "sub_group_id" => sub_group(b, SubGroupInput::Id),
        "sub_group_local_id" => sub_group(b, SubGroupInput::Lane),
        "sub_group_size" => {
            let before = b.mul(sub_group(b, SubGroupInput::Id), size());
            b.glsl2(Glsl::UMin, b.sub(group_items(b), before), size())
        }
        _ => return Ok(None),
    };
    one(b.unsigned(value, call.result))
}

pub(super) fn sub_group(b: &Builder, which: SubGroupInput) -> Value {
    b.input(Input::SubGroup(which), Type::I32)
}

pub(super) fn max_sub_group_size(b: &Builder) -> Value {
    b.glsl2(Glsl::UMin, sub_group(b, SubGroupInput::Size), product(b, enqueued_local_size))
}

fn built_in(b: &Builder, which: BuiltIn, axis: u8) -> Value {
    b.input(Input::BuiltIn(which, axis), Type::I32)
}

pub(super) fn local_id(b: &Builder, axis: u8) -> Value {
    built_in(b, BuiltIn::LocalInvocationId, axis)
}

pub(super) fn local_linear_id(b: &Builder) -> Value {
    built_in(b, BuiltIn::LocalInvocationIndex, 0)
}

pub(super) fn group_items(b: &Builder) -> Value {
    product(b, local_size)
}

fn product(b: &Builder, each: fn(&Builder, u8) -> Value) -> Value {
    b.mul(b.mul(each(b, 0), each(b, 1)), each(b, 2))
}

fn wide(b: &Builder, value: Value) -> Value {
    b.unsigned(value, Type::I64)
}

fn plain_or(b: &Builder, plain: Value, general: Input) -> Value {
    b.select(b.input(Input::IsPlain, Type::Bool), plain, b.input(general, b.ty(plain)))
}

fn local_size(b: &Builder, axis: u8) -> Value {
    b.input(Input::LocalSize(axis), Type::I32)
}

fn enqueued_local_size(b: &Builder, axis: u8) -> Value {
    plain_or(b, local_size(b, axis), Input::EnqueuedLocalSize(axis))
}

fn global_offset(b: &Builder, axis: u8) -> Value {
    plain_or(b, b.long(0), Input::GlobalOffset(axis))
}

fn global_id(b: &Builder, axis: u8) -> Value {
    let in_region = wide(b, built_in(b, BuiltIn::GlobalInvocationId, axis));
    b.add(in_region, plain_or(b, b.long(0), Input::RegionOffset(axis)))
}

fn global_size(b: &Builder, axis: u8) -> Value {
    let plain = b.mul(built_in(b, BuiltIn::NumWorkgroups, axis), local_size(b, axis));
    plain_or(b, wide(b, plain), Input::GlobalSize(axis))
}

fn group_id(b: &Builder, axis: u8) -> Value {
    let in_region = wide(b, built_in(b, BuiltIn::WorkgroupId, axis));
    b.add(in_region, plain_or(b, b.long(0), Input::RegionGroupOffset(axis)))
}

fn group_count(b: &Builder, axis: u8) -> Value {
    plain_or(b, wide(b, built_in(b, BuiltIn::NumWorkgroups, axis)), Input::GroupCount(axis))
}
