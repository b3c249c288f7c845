//! Removes the instructions and block parameters that nothing with an effect depends on.

use super::flow::Flow;
use crate::ir::{ENTRY, Function, Value};

pub fn run(function: &mut Function) {
    let flow = Flow::new(function);
    let effects = function.instructions().filter(|(_, inst)| inst.op.has_effect()).map(|(value, _)| value);
    let exits = function.blocks.iter().flat_map(|block| &block.exit.args);
    let mut waiting: Vec<Value> =
        effects.chain(exits.chain(&function.blocks[ENTRY].params).copied()).collect();
    let mut live = vec![false; function.value_count()];
    while let Some(value) = waiting.pop() {
        if !std::mem::replace(&mut live[value.index()], true) {
            waiting.extend(function[value].args.iter().chain(flow.given_to(value)));
        }
    }
    let params: Vec<Vec<Value>> = function.blocks.iter().map(|block| block.params.clone()).collect();
    for block in &mut function.blocks {
        block.body.retain(|value| live[value.index()]);
        block.params.retain(|value| live[value.index()]);
        for edge in &mut block.exit.edges {
            let mut params = params[edge.target].iter();
            edge.args.retain(|_| params.next().is_some_and(|param| live[param.index()]));
        }
    }
}
