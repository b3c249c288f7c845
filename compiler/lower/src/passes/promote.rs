//! Moves private variables into registers, where every access is at a constant offset.
//!
//! A variable is cut wherever an access starts or ends, so its types need not agree. Each slice then gets
//! block parameters on the iterated dominance frontier of its stores.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::ir::{BlockId, Builder, Function, Graph, Inst, Op, Replacements, Size, Space, Type, Value};

struct Slice {
    variable: u32,
    start: u64,
    ty: Type,
}

/// In the order of their variables and offsets.
struct Slices(Vec<Slice>);

/// Gives whether anything changed. What it leaves needs `simplify`.
pub fn run(function: &mut Function) -> bool {
    let promotable = promotable(function);
    let lanes_of = |function: &Function, inst: &Inst| {
        lanes(function, inst).filter(|lanes| promotable[lanes.variable as usize])
    };
    let slices = Slices::cut(function.instructions().filter_map(|(_, inst)| lanes_of(function, inst)));
    if slices.0.is_empty() {
        return false;
    }
    let graph = function.graph();
    let params = place_params(function, &graph, &slices, lanes_of);
    let mut definitions =
        Definitions { graph: &graph, slices: &slices, stacks: vec![Vec::new(); slices.0.len()] };
    let mut replacements = Replacements::default();
    for &block in &graph.dominator_order {
        params[block].iter().for_each(|&(slice, param)| definitions.set(block, slice, param));
        let body = std::mem::take(&mut function.blocks[block].body);
        let b = Builder::new(function, block);
        for value in body {
            let inst = b.inst(value);
            let accessed = lanes_of(&b.function(), &inst);
            match accessed {
                None => b.append(value),
                Some(lanes) if lanes.stores => definitions.store(&b, lanes, &inst.args[1..]),
                Some(lanes) => {
                    // A tuple is in no block, so nothing would replace its operands later.
                    let loaded =
                        definitions.load(&b, lanes).into_iter().map(|lane| replacements.resolve(lane));
                    let loaded = b.lanes(&loaded.collect::<Vec<_>>());
                    replacements.set(value, loaded);
                }
            }
        }
        let mut exit = std::mem::take(&mut b.function_mut().blocks[block].exit);
        for edge in &mut exit.edges {
            edge.args.extend(params[edge.target].iter().map(|&(slice, _)| definitions.get(&b, slice)));
        }
        b.end_block(exit);
    }
    function.replace_uses(&mut replacements);
    true
}

/// An access to a variable at a constant offset.
#[derive(Clone, Copy)]
struct Lanes {
    variable: u32,
    start: u64,
    ty: Type,
    count: u64,
    stores: bool,
}

impl Lanes {
    fn each(self) -> impl Iterator<Item = Range<u64>> {
        (0..self.count)
            .map(move |lane| self.start + lane * self.ty.bytes()..self.start + (lane + 1) * self.ty.bytes())
    }
}

fn lanes(function: &Function, inst: &Inst) -> Option<Lanes> {
    let (Op::Load(access) | Op::Store(access)) = inst.op else { return None };
    let (base, start) = function.base_and_offset(inst.args[0]);
    let Op::Variable(variable) = function[base].op else { return None };
    let (ty, count) = (function.accessed_type(inst), u64::from(access.lanes));
    let Size::Bytes(size) = function.variables[variable as usize].size else { return None };
    let fits = start.checked_add(count * ty.bytes())? <= size;
    fits.then_some(Lanes { variable, start, ty, count, stores: inst.args.len() > 1 })
}

fn promotable(function: &Function) -> Vec<bool> {
    let mut promotable: Vec<bool> =
        function.variables.iter().map(|variable| variable.space == Space::Private).collect();
    let mut rule_out = |pointer| {
        if let Op::Variable(index) = function[function.base_and_offset(pointer).0].op {
            promotable[index as usize] = false;
        }
    };
    for (value, inst) in function.instructions() {
        let base = function.base_and_offset(value).0;
        let is_field = base != value && matches!(function[base].op, Op::Variable(_));
        let harmless = usize::from(is_field || lanes(function, inst).is_some());
        inst.args[harmless..].iter().copied().for_each(&mut rule_out);
    }
    function.blocks.iter().flat_map(|block| block.exit.uses()).for_each(rule_out);
    promotable
}

impl Slices {
    fn cut(accesses: impl Iterator<Item = Lanes>) -> Self {
        // At each cut, the longest lane that starts there.
        let mut cuts: BTreeMap<(u32, u64), Option<Type>> = BTreeMap::new();
        for lanes in accesses {
            for lane in lanes.each() {
                cuts.entry((lanes.variable, lane.end)).or_default();
                let longest = cuts.entry((lanes.variable, lane.start)).or_default();
                *longest =
                    [*longest, Some(lanes.ty)].into_iter().flatten().max_by_key(|ty| (ty.bytes(), *ty));
            }
        }
        let (mut slices, mut covered) = (Vec::new(), (0, 0));
        for ((&(variable, start), &longest), &(_, end)) in cuts.iter().zip(cuts.keys().skip(1)) {
            covered = covered.max((variable, start + longest.map_or(0, Type::bytes)));
            if covered == (variable, start) {
                continue;
            }
            let size = if (end - start).is_power_of_two() { end - start } else { 1 };
            let ty = longest.filter(|ty| ty.bytes() == size).unwrap_or(Type::int_of_bytes(size));
            slices.extend((start..end).step_by(size as usize).map(|start| Slice { variable, start, ty }));
        }
        Self(slices)
    }

    fn within(&self, variable: u32, bytes: Range<u64>) -> Range<usize> {
        let first_from =
            |offset| self.0.partition_point(|slice| (slice.variable, slice.start) < (variable, offset));
        first_from(bytes.start)..first_from(bytes.end)
    }
}

/// For each block, its new parameters and their slices.
fn place_params(
    function: &mut Function,
    graph: &Graph,
    slices: &Slices,
    lanes_of: impl Fn(&Function, &Inst) -> Option<Lanes>,
) -> Vec<Vec<(usize, Value)>> {
    let mut stores: Vec<Vec<BlockId>> = vec![Vec::new(); slices.0.len()];
    let mut crosses_blocks = vec![false; slices.0.len()];
    for &block in &graph.order {
        for lanes in
            function.blocks[block].body.iter().filter_map(|&value| lanes_of(function, &function[value]))
        {
            for slice in lanes.each().flat_map(|lane| slices.within(lanes.variable, lane)) {
                match stores[slice].last() {
                    Some(&last) if last == block => {}
                    _ if lanes.stores => stores[slice].push(block),
                    _ => crosses_blocks[slice] = true,
                }
            }
        }
    }
    let frontiers = graph.frontiers();
    let mut params: Vec<Vec<(usize, Value)>> = vec![Vec::new(); function.blocks.len()];
    for (slice, mut waiting) in stores.into_iter().enumerate().filter(|&(slice, _)| crosses_blocks[slice]) {
        while let Some(block) = waiting.pop() {
            for &join in &frontiers[block] {
                if params[join].last().is_none_or(|last| last.0 != slice) {
                    params[join].push((slice, function.add_param(join, slices.0[slice].ty)));
                    waiting.push(join);
                }
            }
        }
    }
    params
}

/// What each slice holds, for a walk in preorder of the dominator tree.
struct Definitions<'a> {
    graph: &'a Graph,
    slices: &'a Slices,
    stacks: Vec<Vec<(BlockId, Value)>>,
}

impl Definitions<'_> {
    fn set(&mut self, block: BlockId, slice: usize, value: Value) {
        self.stacks[slice].push((block, value));
    }

    fn get(&mut self, b: &Builder, slice: usize) -> Value {
        let stack = &mut self.stacks[slice];
        while stack.pop_if(|top| !self.graph.dominates(top.0, b.block())).is_some() {}
        stack.last().map_or_else(|| b.constant(self.slices.0[slice].ty, 0), |top| top.1)
    }

    fn load(&mut self, b: &Builder, lanes: Lanes) -> Vec<Value> {
        let lane = |bytes| {
            let pieces: Vec<Value> =
                self.slices.within(lanes.variable, bytes).map(|slice| self.get(b, slice)).collect();
            b.join_bits(&pieces, lanes.ty)
        };
        lanes.each().map(lane).collect()
    }

    fn store(&mut self, b: &Builder, lanes: Lanes, values: &[Value]) {
        for (bytes, &value) in lanes.each().zip(values) {
            for index in self.slices.within(lanes.variable, bytes.clone()) {
                let slice = &self.slices.0[index];
                self.set(b.block(), index, b.cut_bits(value, slice.start - bytes.start, slice.ty));
            }
        }
    }
}
