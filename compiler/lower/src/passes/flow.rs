//! Which values a block parameter may take.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, Op, Spv, Value};

pub struct Flow(FxHashMap<Value, Vec<Value>>);

impl Flow {
    pub fn new(function: &Function) -> Self {
        let mut given: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        for edge in function.blocks.iter().flat_map(|block| &block.exit.edges) {
            for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                given.entry(param).or_default().push(arg);
            }
        }
        Self(given)
    }

    /// Empty for what is not a parameter.
    pub fn given_to(&self, param: Value) -> &[Value] {
        self.0.get(&param).map_or(&[], Vec::as_slice)
    }

    /// What `value` chooses among, if it is a parameter or a selection.
    pub fn choices<'a>(&'a self, function: &'a Function, value: Value) -> Option<&'a [Value]> {
        match function[value].op {
            Op::Param => Some(self.given_to(value)),
            Op::Core(Spv::Select) => Some(&function[value].args[1..]),
            _ => None,
        }
    }

    /// The values that `value` may be, through any number of choices.
    pub fn sources(&self, function: &Function, value: Value) -> Vec<Value> {
        let (mut waiting, mut seen, mut sources) = (vec![value], FxHashSet::default(), Vec::new());
        while let Some(value) = waiting.pop() {
            match self.choices(function, value) {
                _ if !seen.insert(value) => {}
                Some(choices) => waiting.extend(choices),
                None => sources.push(value),
            }
        }
        sources
    }
}
