//! The calls of a large function, while they wait for their callee's turn.

use crate::ir::{BlockId, Builder, ENTRY, Exit, Function, Type, Value};

/// A call at the end of a block. The block that follows has its results for parameters.
pub struct Site {
    pub block: BlockId,
    pub args: Vec<Value>,
    pub after: BlockId,
}

impl Site {
    /// Ends the builder's block, and goes on in the next.
    pub fn cut(b: &Builder, args: &[Value], results: &[Type]) -> (Self, Vec<Value>) {
        let site = Self { block: b.block(), args: args.to_vec(), after: b.new_block() };
        b.end_block(Exit { args: args.to_vec(), ..Exit::jump(site.after, Vec::new()) });
        b.move_to(site.after);
        let results = b.add_params(site.after, results.iter().copied());
        (site, results)
    }

    pub fn inline(self, b: &Builder, body: impl FnOnce(&[Value]) -> Vec<Value>) {
        b.move_to(self.block);
        b.end_block(Exit::jump(self.after, body(&self.args)));
    }
}

/// Gives the arguments that all the calls agree on, made at the builder's place, and leaves the calls only the others.
pub fn take_common_args(b: &Builder, sites: &mut [Site]) -> Vec<Option<Value>> {
    let common = |index| {
        let known = |site: &Site| invariant(&b.function(), site.args[index]);
        let first = known(&sites[0])?;
        sites.iter().all(|site| known(site) == Some(first)).then(|| remake(b, first))
    };
    let common: Vec<Option<Value>> = (0..sites[0].args.len()).map(common).collect();
    for site in sites {
        let mut each = common.iter();
        site.args.retain(|_| each.next().is_some_and(Option::is_none));
    }
    common
}

/// All the arguments: the common ones, with those that were passed in the gaps.
pub fn all_args(common: &[Option<Value>], passed: Vec<Value>) -> Vec<Value> {
    let mut passed = passed.into_iter();
    common.iter().filter_map(|arg| arg.or_else(|| passed.next())).collect()
}

/// The base and the offset of a value that can be made anywhere. Saving an address would keep its variable in memory.
pub fn invariant(function: &Function, value: Value) -> Option<(Value, u64)> {
    let (base, offset) = function.base_and_offset(value);
    (function[base].op.is_leaf() || function.blocks[ENTRY].params.contains(&base)).then_some((base, offset))
}

pub fn remake(b: &Builder, (base, offset): (Value, u64)) -> Value {
    if offset == 0 { base } else { b.offset_bytes(base, offset) }
}
