//! Computes offsets into small buffers at 32 bits, with the constant last, so that neighbouring accesses share one
//! address and the device takes the rest as the instruction's offset. Also marks the loads of what nothing writes.

use kernel_interface::BufferFact;
use rustc_hash::FxHashMap;

use super::aliases::{Aliases, Base, Site};
use crate::Result;
use crate::ir::{Access, Builder, Linear, Op, Value};
use crate::passes::{Job, Shared, simplify};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let (aliases, graph) = (Aliases::new(function, &job.facts), function.graph());
    let mut sites: FxHashMap<Value, Site> = function
        .instructions()
        .filter_map(|(value, inst)| Some((value, aliases.site(function, inst)?)))
        .collect();
    // What is known earliest is summed first, and so once for a whole loop.
    let mut rank_of = vec![0; function.value_count()];
    for &block in &graph.order {
        let values = function.blocks[block].params.iter().chain(&function.blocks[block].body);
        values.for_each(|value| rank_of[value.index()] = graph.rank[block]);
    }
    sites.values_mut().for_each(|site| site.place.terms.sort_by_key(|term| rank_of[term.0.index()]));
    let written: FxHashMap<_, Site> = sites
        .values()
        .filter(|site| site.writes)
        .map(|site| ((site.base, site.space), site.clone()))
        .collect();
    let is_fenced = function.instructions().any(|(_, inst)| matches!(inst.op, Op::Fence(_)));
    function.rewrite(&graph, |b, _, value, inst| {
        let Some(site) = sites.get(&value) else { return Ok(None) };
        let is_untouched = (site.fact.is_apart || matches!(site.base, Base::Data(_)))
            && !is_fenced
            && !written.values().any(|write| write.may_share_memory(site));
        let op = match inst.op {
            Op::Load(access) if is_untouched && !access.volatile => {
                Op::Load(Access { is_read_only: true, ..access })
            }
            op => op,
        };
        let is_narrow = site.fact.is_small
            && b.inst(site.place.root).op.is_leaf()
            && (site.place.constant as i32).unsigned_abs() < BufferFact::SLACK;
        let pointer = if is_narrow { address(b, &site.place) } else { inst.args[0] };
        Ok(Some(b.emit(op, inst.ty, &[&[pointer], &inst.args[1..]].concat())))
    })?;
    simplify::run(function)
}

fn address(b: &Builder, place: &Linear) -> Value {
    let scaled =
        |&(value, factor): &(Value, u32)| b.mul(b.low(value), ((factor as i32) >> place.scale_bits) as u64);
    let index = place.terms.iter().map(scaled).fold(b.word(0), |sum, term| b.add(sum, term));
    b.offset_bytes(
        b.offset(place.root, index, 1 << place.scale_bits),
        i64::from(place.constant as i32) as u64,
    )
}
