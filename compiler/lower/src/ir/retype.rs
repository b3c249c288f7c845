//! Rebuilds a function without one kind of value.

use smallvec::SmallVec;

use super::{Builder, ENTRY, Edge, Exit, Function, Inst, Op, Type, Value};
use crate::Result;

/// The values that stand for one.
pub type Parts = SmallVec<[Value; 2]>;

impl Function {
    /// `types` says what stands for a value of each type. `translate` builds that for an instruction or a leaf,
    /// given the parts of its operands, and may branch. No switch may test a value of several parts.
    pub fn retype(
        &mut self,
        types: impl Fn(Type) -> SmallVec<[Type; 2]>,
        mut translate: impl FnMut(&Builder, &Function, &Inst, &[Parts]) -> Result<Parts>,
    ) -> Result<()> {
        let graph = self.graph();
        self.drop_unreachable(&graph);
        let mut new = Function {
            blocks: vec![Default::default(); self.blocks.len()],
            variables: self.variables.clone(),
            arrays: self.arrays.clone(),
            ..Function::default()
        };
        let mut parts = vec![Parts::new(); self.value_count()];
        let b = Builder::new(&mut new, ENTRY);
        for leaf in self.used_leaves() {
            parts[leaf.index()] = translate(&b, self, &self[leaf], &[])?;
        }
        for &id in &graph.order {
            let block = &self.blocks[id];
            if id != ENTRY {
                b.move_to(id);
            }
            b.function_mut().blocks[id].marks = block.marks;
            for &param in &block.params {
                parts[param.index()] = b.add_params(id, types(self[param].ty)).into();
            }
            for &value in &block.body {
                let args: SmallVec<[Parts; 4]> =
                    self[value].args.iter().map(|arg| parts[arg.index()].clone()).collect();
                parts[value.index()] = match (self[value].op, &args[..]) {
                    // The lanes of a result that was taken apart are a tuple of tuples.
                    (Op::Extract(lane), [whole]) if b.inst(whole[0]).op == Op::Tuple => {
                        b.inst(b.inst(whole[0]).args[lane as usize]).args.into_iter().collect()
                    }
                    _ => translate(&b, self, &self[value], &args)?,
                };
                b.function().check_size()?;
            }
            let flat =
                |values: &[Value]| values.iter().flat_map(|value| parts[value.index()].clone()).collect();
            let edges =
                block.exit.edges.iter().map(|edge| Edge { target: edge.target, args: flat(&edge.args) });
            b.end_block(Exit {
                kind: block.exit.kind.clone(),
                args: flat(&block.exit.args),
                edges: edges.collect(),
            });
        }
        *self = new;
        Ok(())
    }
}

impl Builder<'_> {
    /// What [`Function::retype`] is given for an instruction with these lanes.
    pub fn lane_parts(&self, mut lanes: Vec<Parts>) -> Parts {
        if lanes.len() == 1 {
            return lanes.remove(0);
        }
        let tuples: Vec<Value> = lanes.iter().map(|lane| self.tuple(lane)).collect();
        smallvec::smallvec![self.tuple(&tuples)]
    }
}
