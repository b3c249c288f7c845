//! Lets all the calls of a function share one copy of it, in plain control flow.
//!
//! A call saves the values that it outlives, and jumps to the copy with a number. The copy ends at one switch on that
//! number, which leads back. Nothing recurses, so each copy needs just one set of places for what its callers save.
//! Those are private variables, which `promote` turns into block parameters.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::site::{Site, all_args, invariant, remake, take_common_args};
use crate::builtins::{load_lanes, store_lanes};
use crate::ir::{BlockId, Builder, ENTRY, Exit, Function, Op, Space, Type, Value};

/// The switch makes a loop of all the code, in which work-items no longer meet where their program has them meet. Nor
/// do they always after a call that NVIDIA keeps. And an image that was passed could not be traced to its argument.
pub fn forbids(op: Op) -> bool {
    match op {
        Op::Load(access) | Op::Store(access) => access.volatile,
        _ => matches!(op, Op::Barrier(..) | Op::Fence(_) | Op::SubGroup(..) | Op::Atomic(..) | Op::Image(_)),
    }
}

struct Subroutine {
    /// Each has just the arguments that differ among them.
    sites: Vec<Site>,
    /// Takes those and the call's number.
    entry: BlockId,
    /// Its exit has that number for its one operand.
    last: BlockId,
    results: Vec<Place>,
}

#[derive(Default)]
pub struct Subroutines(Vec<Subroutine>);

impl Subroutines {
    pub fn add(&mut self, b: &Builder, mut sites: Vec<Site>, body: impl FnOnce(&[Value]) -> Vec<Value>) {
        let entry = b.new_block();
        b.move_to(entry);
        let common = take_common_args(b, &mut sites);
        let args = all_args(&common, b.add_params(entry, sites[0].args.iter().map(|&arg| b.ty(arg))));
        let number = b.add_params(entry, [Type::I32]);
        let results =
            body(&args).into_iter().map(|result| Place::new(b, b.ty(result)).store(b, result)).collect();
        b.end_block(Exit::leave(number));
        self.0.push(Subroutine { sites, entry, last: b.block(), results });
    }

    /// Makes the jumps. The function's own code is at `start`.
    pub fn connect(self, function: &mut Function, start: BlockId) {
        if self.0.is_empty() {
            return;
        }
        let afters = self.0.iter().flat_map(|subroutine| &subroutine.sites).map(|site| site.after).collect();
        let (live_at, outliving) = live_values(function, &afters);
        let b = Builder::new(function, ENTRY);
        let homes: FxHashMap<Value, Option<Place>> =
            FxHashMap::from_iter(outliving.into_iter().map(|value| {
                let is_invariant = invariant(&b.function(), value).is_some();
                (value, (!is_invariant).then(|| Place::new(&b, b.ty(value))))
            }));
        let (switch, mut cases) = (b.new_block(), Vec::new());
        let number = b.add_params(switch, [Type::I32])[0];
        b.end_block(Exit::jump(switch, vec![b.word(0)]));
        for Subroutine { sites, entry, last, results } in self.0 {
            let returned = std::mem::take(&mut b.function_mut().blocks[last].exit.args);
            b.function_mut().blocks[last].exit = Exit::jump(switch, returned);
            let mut frame = Frame::default();
            for site in sites {
                let (case, resume) = (1 + cases.len() as u64, b.new_block());
                cases.push((case, resume));
                let live = live_at.get(&site.after).into_iter().flatten();
                let saved = frame.assign(&b, live.filter_map(|value| Some((*value, homes[value]?))));
                b.move_to(site.block);
                for Saved { value, slot, .. } in &saved {
                    slot.store(&b, *value);
                }
                b.end_block(Exit::jump(entry, site.args.into_iter().chain([b.word(case)]).collect()));
                b.move_to(resume);
                for Saved { home, slot, .. } in &saved {
                    home.store(&b, slot.load(&b));
                }
                b.end_block(Exit::jump(site.after, results.iter().map(|result| result.load(&b)).collect()));
            }
        }
        b.move_to(switch);
        b.end_block(Exit::switch(number, start, &cases));
        keep_at_home(function, &homes);
    }
}

/// Private memory for one value.
#[derive(Clone, Copy)]
struct Place {
    pointer: Value,
    ty: Type,
}

impl Place {
    fn new(b: &Builder, ty: Type) -> Self {
        Self { pointer: b.private(8, 8), ty }
    }

    fn store(self, b: &Builder, value: Value) -> Self {
        let number = if self.ty == Type::Bool { b.select(value, b.word(1), 0) } else { value };
        store_lanes(b, self.pointer, Space::Private, 8, false, &[number]);
        self
    }

    fn load(self, b: &Builder) -> Value {
        let load = |ty| load_lanes(b, self.pointer, Space::Private, 8, false, ty, 1)[0];
        if self.ty == Type::Bool { b.ne(load(Type::I32), 0) } else { load(self.ty) }
    }
}

/// The places where the callers of one subroutine save their values.
#[derive(Default)]
struct Frame(FxHashMap<(Type, usize), Place>);

struct Saved {
    value: Value,
    home: Place,
    slot: Place,
}

impl Frame {
    /// Finds a slot for each of one call's values, which come with their homes.
    fn assign(&mut self, b: &Builder, values: impl Iterator<Item = (Value, Place)>) -> Vec<Saved> {
        let mut counts: FxHashMap<Type, usize> = FxHashMap::default();
        let with_slot = |(value, home): (Value, Place)| {
            let count = *counts.entry(home.ty).and_modify(|count| *count += 1).or_default();
            let slot = *self.0.entry((home.ty, count)).or_insert_with(|| Place::new(b, home.ty));
            Saved { value, home, slot }
        };
        values.map(with_slot).collect()
    }
}

/// For each block, the values that it uses and another defines, each once.
fn foreign_uses(function: &Function) -> Vec<Vec<Value>> {
    let of_block = |block: &crate::ir::Block| {
        let mut seen: FxHashSet<Value> = block.params.iter().chain(&block.body).copied().collect();
        let operands = block.body.iter().flat_map(|&value| function[value].args.iter().copied());
        operands
            .chain(block.exit.uses())
            .filter(|&value| !function[value].op.is_leaf() && seen.insert(value))
            .collect()
    };
    function.blocks.iter().map(of_block).collect()
}

/// The values that are live at the start of each of `wanted`, and all of those together.
fn live_values(
    function: &Function,
    wanted: &FxHashSet<BlockId>,
) -> (FxHashMap<BlockId, Vec<Value>>, Vec<Value>) {
    let mut sources = vec![Vec::new(); function.blocks.len()];
    let mut defined_in = vec![ENTRY; function.value_count()];
    let mut users: BTreeMap<Value, Vec<BlockId>> = BTreeMap::new();
    for ((id, block), uses) in function.blocks.iter().enumerate().zip(foreign_uses(function)) {
        block.exit.edges.iter().for_each(|edge| sources[edge.target].push(id));
        block.params.iter().chain(&block.body).for_each(|value| defined_in[value.index()] = id);
        uses.into_iter().for_each(|value| users.entry(value).or_default().push(id));
    }
    let (mut live_at, mut all) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    let mut last_live = vec![None; function.blocks.len()];
    for (value, mut waiting) in users.into_iter().filter(|(value, _)| defined_in[value.index()] != ENTRY) {
        while let Some(block) = waiting.pop() {
            if block != defined_in[value.index()] && last_live[block].replace(value) != Some(value) {
                waiting.extend(&sources[block]);
                if wanted.contains(&block) {
                    live_at.entry(block).or_default().push(value);
                    all.extend((all.last() != Some(&value)).then_some(value));
                }
            }
        }
    }
    (live_at, all)
}

/// These values no longer dominate their uses. Each is stored where it is defined, and other blocks load or remake it.
fn keep_at_home(function: &mut Function, homes: &FxHashMap<Value, Option<Place>>) {
    let mut stand_ins = FxHashMap::default();
    for (block, uses) in foreign_uses(function).into_iter().enumerate() {
        let (params, body) =
            (function.blocks[block].params.clone(), std::mem::take(&mut function.blocks[block].body));
        let b = Builder::new(function, block);
        for (value, home) in uses.into_iter().filter_map(|value| Some((value, *homes.get(&value)?))) {
            let address = b.function().base_and_offset(value);
            stand_ins.insert((block, value), home.map_or_else(|| remake(&b, address), |home| home.load(&b)));
        }
        body.iter().for_each(|&value| b.append(value));
        for &value in params.iter().chain(&body) {
            if let Some(Some(home)) = homes.get(&value) {
                home.store(&b, value);
            }
        }
    }
    function.map_uses(|_, block, value| stand_ins.get(&(block, value)).copied().unwrap_or(value));
}
