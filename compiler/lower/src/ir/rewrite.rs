//! The two ways in which passes change a function.

use super::{Block, BlockId, Builder, ENTRY, Function, Graph, Inst, Value};
use crate::Result;

/// Says which value takes the place of which.
#[derive(Default)]
pub struct Replacements(Vec<Option<Value>>);

impl Replacements {
    pub fn set(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.0.resize(self.0.len().max(old.index() + 1), None);
            self.0[old.index()] = Some(new);
        }
    }

    pub fn resolve(&mut self, value: Value) -> Value {
        let mut last = value;
        while let Some(&Some(next)) = self.0.get(last.index()) {
            last = next;
        }
        let mut step = value;
        while step != last {
            step = self.0[step.index()].replace(last).unwrap_or(last);
        }
        last
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Function {
    pub fn replace_uses(&mut self, replacements: &mut Replacements) {
        if replacements.is_empty() {
            return;
        }
        for block in &mut self.blocks {
            for value in &block.body {
                self.insts[value.index()].args.iter_mut().for_each(|arg| *arg = replacements.resolve(*arg));
            }
            block.exit.uses_mut().for_each(|arg| *arg = replacements.resolve(*arg));
        }
    }

    /// Replaces each operand by what `map` gives for it and its block.
    pub fn map_uses(&mut self, mut map: impl FnMut(&mut Self, BlockId, Value) -> Value) {
        for block in 0..self.blocks.len() {
            for value in self.blocks[block].body.clone() {
                let args = self[value].args.clone().into_iter().map(|arg| map(self, block, arg)).collect();
                self.insts[value.index()].args = args;
            }
            let mut exit = std::mem::take(&mut self.blocks[block].exit);
            exit.uses_mut().for_each(|arg| *arg = map(self, block, *arg));
            self.blocks[block].exit = exit;
        }
    }

    /// Builds straight-line code ahead of everything else.
    pub fn prepend<T>(&mut self, build: impl FnOnce(&Builder) -> T) -> T {
        let body = std::mem::take(&mut self.blocks[ENTRY].body);
        let result = build(&Builder::new(self, ENTRY));
        self.blocks[ENTRY].body.extend(body);
        result
    }

    /// Rebuilds every reachable instruction, in preorder of the dominator tree, and empties the other blocks.
    ///
    /// `visit` is given each instruction that does not fold, with its block in `graph` and with its operands
    /// already replaced. It may build anything, branches too, and gives a replacement or `None` to keep it.
    pub fn rewrite(
        &mut self,
        graph: &Graph,
        mut visit: impl FnMut(&Builder, BlockId, Value, &Inst) -> Result<Option<Value>>,
    ) -> Result<()> {
        self.drop_unreachable(graph);
        let mut replacements = Replacements::default();
        for &block in &graph.dominator_order {
            let body = std::mem::take(&mut self.blocks[block].body);
            let exit = std::mem::take(&mut self.blocks[block].exit);
            let b = Builder::new(self, block);
            for value in body {
                let inst = {
                    let inst = &mut b.function_mut().insts[value.index()];
                    inst.args.iter_mut().for_each(|arg| *arg = replacements.resolve(*arg));
                    inst.clone()
                };
                let replacement = match b.fold(inst.op, inst.ty, &inst.args) {
                    None => visit(&b, block, value, &inst)?,
                    folded => folded,
                };
                b.function().check_size()?;
                match replacement {
                    Some(new) => replacements.set(value, new),
                    None => b.append(value),
                }
            }
            b.end_block(exit);
        }
        // For the exits, and for what `visit` built from values that it knew before they were replaced.
        self.replace_uses(&mut replacements);
        Ok(())
    }

    /// [`Function::rewrite`] for a pass that looks at one instruction at a time.
    pub fn expand(&mut self, mut visit: impl FnMut(&Builder, &Inst) -> Result<Option<Value>>) -> Result<()> {
        self.rewrite(&self.graph(), |b, _, _, inst| visit(b, inst))
    }

    pub fn drop_unreachable(&mut self, graph: &Graph) {
        for (id, block) in self.blocks.iter_mut().enumerate() {
            if !graph.is_reachable(id) {
                *block = Block::default();
            }
        }
    }
}
