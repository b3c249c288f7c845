//! Vector loads and stores, copies by a whole group, address-space queries and printf.

use super::convert::{float_of_half_bits, half_bits};
use super::work_item::{group_items, local_linear_id};
use super::{Call, Context, Expansion, Rounding, nothing, one};
use crate::error::ensure;
use crate::ir::{Access, Builder, Op, Space, Type, Value};

pub(super) fn expand(context: &mut Context, b: &Builder, call: &Call) -> Expansion {
    if let Some(form) = call.name.strip_prefix("vload").filter(|_| call.args.len() == 2) {
        let ty = if form.contains("_half") { Type::I16 } else { call.result };
        let (pointer, align) =
            vector_address(b, form, call.scalar(1)?, call.scalar(0)?, ty, call.result_lanes);
        let lanes = load_lanes(b, pointer, call.arg(1)?.space, align, false, ty, call.result_lanes);
        let read = |lane| if ty == call.result { lane } else { float_of_half_bits(b, context.target, lane) };
        return Ok(Some(lanes.into_iter().map(read).collect()));
    }
    if let Some(form) = call.name.strip_prefix("vstore").filter(|_| call.args.len() == 3) {
        let rounding = Rounding::of_name(form).unwrap_or(Rounding::NearestEven);
        let write =
            |&lane| if form.contains("_half") { half_bits(b, context.target, lane, rounding) } else { lane };
        let lanes: Vec<Value> = call.lanes(0)?.iter().map(write).collect();
        let (pointer, align) =
            vector_address(b, form, call.scalar(2)?, call.scalar(1)?, b.ty(lanes[0]), lanes.len());
        store_lanes(b, pointer, call.arg(2)?.space, align, false, &lanes);
        return nothing();
    }
    let is_in = |space, pointer| b.emit(Op::InSpace(space), Type::Bool, &[pointer]);
    let only_in = |space| call.map(|[pointer]| b.select(is_in(space, pointer), pointer, 0));
    match call.name {
        "to_global" => only_in(Space::Global),
        "to_local" => only_in(Space::Local),
        "to_private" => only_in(Space::Private),
        "get_fence" => call.map(|[pointer]| b.select(is_in(Space::Local, pointer), b.word(1), 2)),
        "prefetch" => nothing(),
        "async_work_group_copy" => copy_by_group(b, call, b.long(1)),
        "async_work_group_strided_copy" => copy_by_group(b, call, call.scalar(3)?),
        "printf" => {
            let mut args = vec![call.scalar(0)?];
            for arg in &call.args[1..] {
                args.push(b.word(arg.lanes.len() as u64));
                args.extend(&arg.lanes);
            }
            one(b.emit(Op::Printf, Type::I32, &args))
        }
        _ => Ok(None),
    }
}

/// Gives the address and its alignment. The `vloada` and `vstorea` forms pad three lanes to four.
fn vector_address(
    b: &Builder,
    form: &str,
    base: Value,
    index: Value,
    ty: Type,
    lanes: usize,
) -> (Value, u64) {
    let aligned = form.starts_with('a');
    let stride = ty.bytes() * if aligned { lanes.next_power_of_two() } else { lanes } as u64;
    (b.offset(base, index, stride), if aligned { stride } else { ty.bytes() })
}

/// Each work-item copies its share at once; `wait_group_events` is then a barrier.
fn copy_by_group(b: &Builder, call: &Call, stride: Value) -> Expansion {
    let (to, from, size) = (call.arg(0)?, call.arg(1)?, call.pointee_bytes);
    ensure!(size.is_power_of_two() && size <= 128, Malformed, "an asynchronous copy of {size}-byte elements");
    let ty = Type::int_of_bytes(size.min(4));
    let [first, step] = [local_linear_id(b), group_items(b)].map(|value| b.unsigned(value, Type::I64));
    b.count(first, call.scalar(2)?, step, |index| {
        let element = |side: &super::Argument| {
            b.offset(
                side.lanes[0],
                if side.space == Space::Local { index } else { b.mul(index, stride) },
                size,
            )
        };
        let lanes = load_lanes(b, element(from), from.space, size, false, ty, (size / ty.bytes()) as usize);
        store_lanes(b, element(to), to.space, size, false, &lanes);
    });
    one(b.long(1))
}

/// Cuts `count` lanes into accesses of at most 16 bytes, each aligned to its size or else scalar.
fn accesses(
    space: Space,
    align: u64,
    volatile: bool,
    ty: Type,
    count: usize,
) -> impl Iterator<Item = (usize, Access)> {
    let align = 1 << (align | 16).trailing_zeros();
    let most = (align / ty.bytes()).clamp(1, 4) as usize;
    (0..count).step_by(most).map(move |first| {
        let align = 1 << (align | (first as u64 * ty.bytes())).trailing_zeros();
        (
            first,
            Access {
                space,
                align,
                lanes: most.min(count - first) as u8,
                volatile,
                is_read_only: false,
                held_as: None,
            },
        )
    })
}

pub fn load_lanes(
    b: &Builder,
    pointer: Value,
    space: Space,
    align: u64,
    volatile: bool,
    ty: Type,
    count: usize,
) -> Vec<Value> {
    let load = |(first, access): (usize, Access)| {
        let pointer = b.offset_bytes(pointer, first as u64 * ty.bytes());
        b.emit_lanes(Op::Load(access), ty, access.lanes.into(), &[pointer])
    };
    accesses(space, align, volatile, ty, count).flat_map(load).collect()
}

pub fn store_lanes(b: &Builder, pointer: Value, space: Space, align: u64, volatile: bool, lanes: &[Value]) {
    let Some(ty) = lanes.first().map(|&lane| b.ty(lane)) else { return };
    for (first, access) in accesses(space, align, volatile, ty, lanes.len()) {
        let pointer = b.offset_bytes(pointer, first as u64 * ty.bytes());
        b.emit(Op::Store(access), Type::Void, &[&[pointer], &lanes[first..][..access.lanes.into()]].concat());
    }
}
