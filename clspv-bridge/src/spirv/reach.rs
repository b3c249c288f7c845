//! What each entry point can reach.

use std::collections::{BTreeSet, HashMap};

use rspirv::dr::{Function, Instruction};
use rspirv::spirv::{Op, Word};

use super::{Operands, Shader};

pub struct EntryPoint {
    pub name: String,
    /// Indices into the module's functions. The first is the entry point's own.
    pub functions: Vec<usize>,
}

impl Shader {
    pub fn entry_points(&self) -> Vec<EntryPoint> {
        let functions = &self.module.functions;
        let index: HashMap<_, _> =
            (0..).zip(functions).filter_map(|(at, function)| Some((function.def_id()?, at))).collect();
        let callees = |function: &Function| -> BTreeSet<usize> {
            let calls = function.all_inst_iter().filter(|call| call.op() == Op::FunctionCall);
            calls.filter_map(|call| index.get(&call.id_at(0)?).copied()).collect()
        };
        let callees: Vec<_> = functions.iter().map(callees).collect();
        let entry_point = |declaration: &Instruction| {
            let mut functions = vec![*index.get(&declaration.id_at(1)?)?];
            let (mut seen, mut next) = (BTreeSet::from([functions[0]]), 0);
            while let Some(&caller) = functions.get(next) {
                functions.extend(callees[caller].iter().filter(|&&callee| seen.insert(callee)));
                next += 1;
            }
            Some(EntryPoint { name: declaration.text_at(2)?.into(), functions })
        };
        self.module.entry_points.iter().filter_map(entry_point).collect()
    }

    pub fn reached_code(&self, entry: &EntryPoint) -> impl Iterator<Item = &Instruction> {
        entry.functions.iter().flat_map(|&index| self.module.functions[index].all_inst_iter())
    }

    pub fn reached_variables(&self, entry: &EntryPoint) -> BTreeSet<Word> {
        let mentioned = self.reached_code(entry).flat_map(Operands::id_operands);
        mentioned.filter(|&id| self.variable(id).is_some()).collect()
    }
}
