//! Turns labels into blocks, and phis into the arguments of edges.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::Result;
use crate::error::{ensure, error};
use crate::ir::{BlockId, Builder, Exit, Value};

pub struct Labels<Label> {
    first: FxHashMap<Label, BlockId>,
    /// A built-in may have split a source block. This is the part that holds its exit.
    last: FxHashMap<Label, BlockId>,
    current: Option<Label>,
    /// For each edge, the last phi that gave it values, and all of them.
    arguments: FxHashMap<(BlockId, BlockId), (usize, Vec<Value>)>,
}

impl<Label: Copy + Eq + Hash> Labels<Label> {
    pub fn new() -> Self {
        Self {
            first: FxHashMap::default(),
            last: FxHashMap::default(),
            current: None,
            arguments: FxHashMap::default(),
        }
    }

    pub fn block(&mut self, b: &Builder, label: Label) -> BlockId {
        *self.first.entry(label).or_insert_with(|| b.new_block())
    }

    pub fn is_open(&self) -> bool {
        self.current.is_some()
    }

    /// Gives the block, whose parameters are the phis that follow.
    pub fn open(&mut self, b: &Builder, label: Label) -> Result<BlockId> {
        ensure!(
            !self.is_open() && !self.last.contains_key(&label),
            Malformed,
            "a label is repeated or inside a block"
        );
        let block = self.block(b, label);
        if self.last.is_empty() {
            b.end_block(Exit::jump(block, Vec::new()));
        }
        b.move_to(block);
        self.current = Some(label);
        Ok(block)
    }

    pub fn close(&mut self, b: &Builder, exit: Exit) {
        b.end_block(exit);
        self.last.extend(self.current.take().map(|label| (label, b.block())));
    }

    /// Moves to the end of a finished block, where the value that it gives to a phi is built.
    pub fn enter_source(&self, b: &Builder, source: Label) -> Result<()> {
        b.move_to(*self.last.get(&source).ok_or_else(|| error!(Malformed, "a phi names no block"))?);
        Ok(())
    }

    /// Records what phi number `phi`, which is in `target`, takes from the current block. Phis must come in order.
    pub fn add_incoming(&mut self, b: &Builder, phi: usize, target: BlockId, values: Vec<Value>) {
        let (latest, arguments) =
            self.arguments.entry((b.block(), target)).or_insert((usize::MAX, Vec::new()));
        if std::mem::replace(latest, phi) != phi {
            arguments.extend(values);
        }
    }

    pub fn finish(self, b: &Builder) -> Result<()> {
        ensure!(
            !self.is_open() && self.first.len() == self.last.len(),
            Malformed,
            "a block is missing or has no end"
        );
        for (source, block) in b.function_mut().blocks.iter_mut().enumerate() {
            for edge in &mut block.exit.edges {
                if let Some((_, arguments)) = self.arguments.get(&(source, edge.target)) {
                    edge.args.clone_from(arguments);
                }
            }
        }
        Ok(())
    }
}
