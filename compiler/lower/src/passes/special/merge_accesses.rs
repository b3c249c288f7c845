//! Merges loads, and stores, of neighbouring bytes of a buffer into accesses of up to 16 bytes, where those are aligned.

use kernel_interface::Facts;
use rustc_hash::FxHashMap;

use super::aliases::{Aliases, Site};
use crate::Result;
use crate::builtins::{load_lanes, store_lanes};
use crate::ir::{Function, Input, Op, Space, Spv, Type, Value};
use crate::passes::flow::Flow;
use crate::passes::regroup_accesses::recut;
use crate::passes::{Job, Shared};

/// In bits: that of 16 bytes.
const WIDEST: u32 = 4;
const MOST_OPEN_RUNS: usize = 32;
const LONGEST_RUN: usize = 128;

/// Accesses of one kind and type at constant distances, in their order, that may be done at one moment.
type Run = Vec<(Value, Site)>;

/// Accesses that tile an aligned stretch, from its start.
struct Group {
    members: Run,
    /// Where the merged access stands: a load at the first, a store at the last.
    leader: Value,
}

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let (aliases, zeros) = (Aliases::new(function, &job.facts), low_zeros(function, &job.facts));
    let runs = function.blocks.iter().flat_map(|block| runs(function, &aliases, &block.body));
    let groups: Vec<Group> = runs.flat_map(|run| groups(run, &zeros)).collect();
    let group_of: FxHashMap<Value, &Group> =
        groups.iter().flat_map(|group| group.members.iter().map(move |member| (member.0, group))).collect();
    let mut lanes_of: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    function.rewrite(&function.graph(), |b, _, value, inst| {
        let Some(Group { members, leader }) = group_of.get(&value) else { return Ok(None) };
        let (first, bytes) =
            (&members[0].1, members.iter().map(|member| member.1.bytes() as u64).sum::<u64>());
        if first.writes {
            lanes_of.insert(value, inst.args[1..].to_vec());
        }
        if value == *leader {
            let before = members.iter().take_while(|member| member.0 != value).map(|member| member.1.bytes());
            let start = b.offset_bytes(inst.args[0], -i64::from(before.sum::<i32>()) as u64);
            let piece = if first.ty.bytes() < 4 { Type::I32 } else { first.ty };
            if first.writes {
                let lanes: Vec<Value> =
                    members.iter().flat_map(|member| lanes_of[&member.0].clone()).collect();
                store_lanes(b, start, Space::Global, bytes, false, &recut(b, &lanes, piece));
            } else {
                let pieces = load_lanes(
                    b,
                    start,
                    Space::Global,
                    bytes,
                    false,
                    piece,
                    (bytes / piece.bytes()) as usize,
                );
                let mut lanes = recut(b, &pieces, first.ty).into_iter();
                lanes_of.extend(
                    members
                        .iter()
                        .map(|(member, site)| (*member, lanes.by_ref().take(site.lanes.into()).collect())),
                );
            }
        }
        Ok(Some(if first.writes { b.tuple(&[]) } else { b.lanes(&lanes_of[&value]) }))
    })
}

fn runs(function: &Function, aliases: &Aliases, body: &[Value]) -> Vec<Run> {
    let (mut open, mut closed): (Vec<Run>, Vec<Run>) = Default::default();
    for &value in body {
        let op = function[value].op;
        let Some(site) = aliases.site(function, &function[value]).filter(|_| !op.orders_memory()) else {
            closed.extend(open.extract_if(.., |_| op.has_effect()));
            continue;
        };
        // A load that joins later would move up past this store, wherever in the buffer it lies.
        let is_cut = |run: &mut Run| match run[0].1.writes {
            true => run.iter().any(|(_, member)| member.conflicts_with(&site)),
            false => site.writes && run[0].1.may_share_memory(&site),
        };
        closed.extend(open.extract_if(.., is_cut));
        if matches!(op, Op::Atomic(..)) || !site.fact.is_small {
            continue;
        }
        let takes = |run: &&mut Run| {
            let first = &run[0].1;
            (first.writes, first.ty) == (site.writes, site.ty)
                && site.distance_from(first).is_some()
                && run.len() < LONGEST_RUN
        };
        match open.iter_mut().find(takes) {
            Some(run) => run.push((value, site)),
            None => open.push(vec![(value, site)]),
        }
        closed.extend(open.drain(..open.len().saturating_sub(MOST_OPEN_RUNS)));
    }
    closed.into_iter().chain(open).collect()
}

fn groups(mut run: Run, zeros: &[u32]) -> Vec<Group> {
    let place = &run[0].1.place;
    let of_terms = place.terms.iter().map(|&(value, factor)| zeros[value.index()] + factor.trailing_zeros());
    let aligned_bits = of_terms.fold(zeros[place.root.index()], u32::min).min(WIDEST);
    let mut groups = Vec::new();
    for width in (2..=aligned_bits).rev().map(|bits| 1u32 << bits) {
        let starts: Vec<u32> =
            run.iter().map(|it| it.1.place.constant).filter(|start| start % width == 0).collect();
        for start in starts {
            let (mut tiling, mut covered) = (Vec::new(), 0);
            while let Some(next) = run
                .iter()
                .position(|it| it.1.place.constant == start.wrapping_add(covered))
                .filter(|_| covered < width)
            {
                covered += run[next].1.bytes() as u32;
                tiling.push(next);
            }
            if covered != width || tiling.len() < 2 {
                continue;
            }
            let leader = if run[0].1.writes { tiling.iter().max() } else { tiling.iter().min() };
            let members: Run = tiling.iter().map(|&index| run[index].clone()).collect();
            let leader = leader.map_or(members[0].0, |&index| run[index].0);
            run.retain(|it| members.iter().all(|member| member.0 != it.0));
            groups.push(Group { members, leader });
        }
    }
    groups
}

/// How many of each integer's lowest bits are surely zero, up to `WIDEST`. Each starts at the most and only falls.
pub fn low_zeros(function: &Function, facts: &Facts) -> Vec<u32> {
    let (flow, graph) = (Flow::new(function), function.graph());
    let defined = graph
        .order
        .iter()
        .flat_map(|&block| function.blocks[block].params.iter().chain(&function.blocks[block].body));
    let values: Vec<Value> = function.used_leaves().into_iter().chain(defined.copied()).collect();
    let (mut zeros, mut changed) = (vec![WIDEST; function.value_count()], true);
    while std::mem::take(&mut changed) {
        for &value in &values {
            let inst = &function[value];
            let of = |index: usize| zeros[inst.args[index].index()];
            let now = match (inst.op, flow.choices(function, value)) {
                (_, Some(choices)) => choices.iter().map(|choice| zeros[choice.index()]).min().unwrap_or(0),
                (Op::Const(bits), _) => bits.trailing_zeros(),
                (Op::Input(Input::BufferAddress(argument)), _) if facts.buffer(argument).is_aligned => WIDEST,
                (Op::Offset { scale }, _) => of(0).min(of(1) + scale.trailing_zeros()),
                (Op::Core(Spv::IAdd | Spv::ISub | Spv::BitwiseOr | Spv::BitwiseXor), _) => of(0).min(of(1)),
                (Op::Core(Spv::IMul), _) => of(0) + of(1),
                (Op::Core(Spv::BitwiseAnd), _) => of(0).max(of(1)),
                (Op::Core(Spv::ShiftLeftLogical), _) => {
                    of(0)
                        + function
                            .constant(inst.args[1])
                            .map_or(0, |shift| (shift % u64::from(inst.ty.bits())) as u32)
                }
                (Op::Core(Spv::UConvert | Spv::SConvert), _) => of(0),
                _ => 0,
            };
            if now < zeros[value.index()] {
                (zeros[value.index()], changed) = (now, true);
            }
        }
    }
    zeros
}
