//! Turns a local array into one of 16-byte vectors where most of its loads are of aligned neighbours, as those from
//! the tiles of a matrix product are. Drivers do not merge such loads themselves. Memory has been lowered by now.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::merge_accesses::low_zeros;
use crate::Result;
use crate::ir::{Array, Builder, Function, Linear, Op, Space, Type, Value};
use crate::passes::{Job, Shared, simplify};

const VECTOR_BYTES: u64 = 16;
/// With a constant this small, the rest of an index is no number that has wrapped round.
const LARGEST_OFFSET: u32 = 1 << 20;

/// The loads of one vector that no write lies between, in their order, each with its lane.
type Group = Vec<(Value, u32)>;

fn lanes_for(array: &Array) -> u32 {
    (VECTOR_BYTES / array.scalar.bytes()) as u32
}

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    if job.facts.work_dim == 0 || !function.arrays.iter().any(|array| array.space == Space::Local) {
        return Ok(());
    }
    let groups = groups(function, &low_zeros(function, &job.facts));
    let chosen = chosen_arrays(function, &groups);
    if chosen.is_empty() {
        return Ok(());
    }
    for &id in &chosen {
        let array = &mut function.arrays[id as usize];
        (array.lanes, array.fixed_length) =
            (lanes_for(array) as u8, array.fixed_length.div_ceil(lanes_for(array)));
    }
    let members =
        groups.iter().flat_map(|group| group.iter().map(|&(load, lane)| (load, (group[0].0, lane))));
    let (place_of, mut loaded) = (FxHashMap::from_iter(members), FxHashMap::default());
    function.rewrite(&function.graph(), |b, _, value, inst| {
        let (Op::LoadElement { array, .. } | Op::StoreElement { array, .. }) = inst.op else {
            return Ok(None);
        };
        if !chosen.contains(&array) {
            return Ok(None);
        }
        let lanes = b.function().arrays[array as usize].lanes;
        let [element, lane] = split_index(b, inst.args[0], lanes.into());
        Ok(Some(match (inst.op, place_of.get(&value)) {
            (Op::StoreElement { .. }, _) => {
                b.emit(Op::StoreLane(array), Type::Void, &[element, lane, inst.args[1]])
            }
            (_, None) => b.emit(Op::LoadLane(array), inst.ty, &[element, lane]),
            (_, Some(&(first, lane))) => {
                let load = Op::LoadElement { array, lanes, volatile: false };
                loaded.entry(first).or_insert_with(|| b.emit_lanes(load, inst.ty, lanes.into(), &[element]))
                    [lane as usize]
            }
        }))
    })?;
    simplify::run(function)
}

/// The element and the lane. A constant is added last, so that the device can take it as an instruction's offset.
fn split_index(b: &Builder, index: Value, lanes: u32) -> [Value; 2] {
    let (base, offset) = Some(b.split_constant(index))
        .filter(|&(_, offset)| (offset as i32).unsigned_abs() < LARGEST_OFFSET)
        .unwrap_or((index, 0));
    let (low_bits, shift) = (u64::from(lanes - 1), lanes.ilog2());
    let near = b.add(base, offset & low_bits);
    [b.add(b.sar(near, u64::from(shift)), (offset as i32 >> shift) as u64), b.and(near, low_bits)]
}

fn groups(function: &Function, zeros: &[u32]) -> Vec<Group> {
    let mut closed = Vec::new();
    for block in &function.blocks {
        let mut open: FxHashMap<(u32, SmallVec<_>, u32), Group> = FxHashMap::default();
        for &value in &block.body {
            match function[value].op {
                Op::LoadElement { array, lanes: 1, volatile: false } => {
                    let shift = lanes_for(&function.arrays[array as usize]).ilog2();
                    let Linear { terms, constant, .. } = Linear::of_index(function, function[value].args[0]);
                    if terms
                        .iter()
                        .all(|&(term, factor)| zeros[term.index()] + factor.trailing_zeros() >= shift)
                    {
                        open.entry((array, terms, constant >> shift))
                            .or_default()
                            .push((value, constant % (1 << shift)));
                    }
                }
                Op::Store(_) => {}
                op if op.has_effect() || matches!(op, Op::SubGroup(..)) => {
                    closed.extend(std::mem::take(&mut open).into_values())
                }
                _ => {}
            }
        }
        closed.extend(open.into_values());
    }
    closed.retain(|group| {
        let lanes = FxHashSet::from_iter(group.iter().map(|member| member.1)).len() as u64;
        2 * lanes * function[group[0].0].ty.bytes() > VECTOR_BYTES
    });
    closed
}

fn chosen_arrays(function: &Function, groups: &[Group]) -> FxHashSet<u32> {
    let merged: FxHashSet<Value> = groups.iter().flatten().map(|member| member.0).collect();
    // For each array that is still in question, its merged accesses less its others.
    let is_plain = |array: &Array| {
        array.space == Space::Local
            && array.lanes == 1
            && array.scalar.bytes() >= 4
            && array.extra_lengths.is_empty()
    };
    let mut balance: FxHashMap<u32, i64> =
        (0..).zip(&function.arrays).filter(|(_, array)| is_plain(array)).map(|(id, _)| (id, 0)).collect();
    for (value, inst) in function.instructions() {
        match inst.op {
            Op::LoadElement { array, volatile: false, .. } | Op::StoreElement { array, volatile: false } => {
                balance.entry(array).and_modify(|sum| *sum += if merged.contains(&value) { 1 } else { -1 });
            }
            Op::LoadElement { array, .. } | Op::StoreElement { array, .. } | Op::AtomicElement(_, array) => {
                balance.remove(&array);
            }
            _ => {}
        }
    }
    balance.into_iter().filter(|&(_, sum)| sum > 0).map(|(id, _)| id).collect()
}
