//! Keeps a place in global memory in a register during a loop that always goes back to it, as a sum's is.
//!
//! The place becomes a private variable that is filled before the loop and written back after it, and `promote`
//! does the rest.

use rustc_hash::FxHashMap;

use super::aliases::{Aliases, Site};
use crate::Result;
use crate::ir::{Access, Builder, Function, Graph, Op, Space, Type, Value};
use crate::passes::loops::{self, Loop, split_edge};
use crate::passes::{Job, Shared, optimise};

/// Each round takes one level of a nest.
const ROUNDS: usize = 3;
/// Every access of a loop is held against every other.
const MOST_ACCESSES: usize = 256;
/// How far back from a pointer the search for what changes in the loop goes.
const DEPTH: u32 = 8;

struct Kept {
    /// Loads and stores of the same bytes.
    accesses: Vec<Value>,
    is_written: bool,
}

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    for _ in 0..ROUNDS {
        let aliases = Aliases::new(function, &job.facts);
        let mut chosen = loops::choose(function, |graph, of| places(function, graph, &aliases, of));
        if chosen.is_empty() {
            break;
        }
        let mut variables = FxHashMap::default();
        for (of, places) in &mut chosen {
            let before = of.add_preheader(function);
            let afters: Vec<_> = of.exits.iter().map(|&exit| split_edge(function, exit)).collect();
            let b = Builder::new(function, before);
            for place in places {
                let inst = b.inst(place.accesses[0]);
                let (Op::Load(access) | Op::Store(access)) = inst.op else { continue };
                b.move_to(before);
                let (ty, pointer) = (b.function().accessed_type(&inst), (access, inst.args[0]));
                let global = (pointer.0, hoisted(&b, of, pointer.1));
                let private = (in_private(access), b.private(32, 32));
                copy(&b, ty, global, private);
                for &after in afters.iter().filter(|_| place.is_written) {
                    b.move_to(after);
                    copy(&b, ty, private, global);
                }
                variables.extend(place.accesses.iter().map(|&access| (access, private.1)));
            }
        }
        function.rewrite(&function.graph(), |b, _, value, inst| {
            let op = match inst.op {
                Op::Load(access) => Op::Load(in_private(access)),
                Op::Store(access) => Op::Store(in_private(access)),
                _ => return Ok(None),
            };
            Ok(variables
                .get(&value)
                .map(|&variable| b.emit(op, inst.ty, &[&[variable], &inst.args[1..]].concat())))
        })?;
        optimise(function)?;
    }
    Ok(())
}

fn in_private(access: Access) -> Access {
    Access { space: Space::Private, ..access }
}

fn copy(b: &Builder, ty: Type, (source, from): (Access, Value), (target, to): (Access, Value)) {
    let lanes = b.emit_lanes(Op::Load(source), ty, source.lanes.into(), &[from]);
    b.emit(Op::Store(target), Type::Void, &[&[to], &lanes[..]].concat());
}

fn places(function: &Function, graph: &Graph, aliases: &Aliases, of: &Loop) -> Option<Vec<Kept>> {
    if of.exits.is_empty() || of.instructions(function).any(|(_, _, inst)| inst.op.orders_memory()) {
        return None;
    }
    // No load or store may be invented, so one must come before every way out.
    let is_certain = |block| of.exits.iter().all(|exit| graph.dominates(block, exit.0));
    let sites: Vec<(Value, Site, bool)> = of
        .instructions(function)
        .filter_map(|(block, value, inst)| Some((value, aliases.site(function, inst)?, is_certain(block))))
        .collect();
    let is_plain = |value: Value| !matches!(function[value].op, Op::Atomic(..));
    let mut places: Vec<Kept> = Vec::new();
    for (value, site, _) in sites.iter().filter(|_| sites.len() <= MOST_ACCESSES) {
        let is_new = !places.iter().any(|place| place.accesses.contains(value));
        if !site.fact.is_small || !is_new || !is_invariant(function, of, function[*value].args[0], DEPTH) {
            continue;
        }
        let (same, others): (Vec<_>, Vec<_>) = sites.iter().partition(|other| other.1.is_same_as(site));
        let is_written = same.iter().any(|it| it.1.writes);
        let whole = Site { writes: is_written, ..site.clone() };
        if same.iter().all(|it| is_plain(it.0))
            && same.iter().any(|(_, site, is_certain)| *is_certain && site.writes == is_written)
            && !others.iter().any(|other| other.1.conflicts_with(&whole))
        {
            let accesses = [*value].into_iter().chain(same.iter().map(|it| it.0)).collect();
            places.push(Kept { accesses, is_written });
        }
    }
    (!places.is_empty()).then_some(places)
}

fn is_invariant(function: &Function, of: &Loop, value: Value, depth: u32) -> bool {
    let inst = &function[value];
    !of.defines(value)
        || (depth > 0
            && inst.op.is_pure()
            && inst.args.iter().all(|&arg| is_invariant(function, of, arg, depth - 1)))
}

fn hoisted(b: &Builder, of: &Loop, value: Value) -> Value {
    if !of.defines(value) {
        return value;
    }
    let inst = b.inst(value);
    b.emit(inst.op, inst.ty, &inst.args.iter().map(|&arg| hoisted(b, of, arg)).collect::<Vec<_>>())
}
