//! Writes the kernel's function, and those that it still calls.

use spirv::FunctionControl;

use super::Emitter;
use super::writer::Id;
use crate::Result;
use crate::error::bail;
use crate::ir::{ENTRY, Function, FunctionId, Op, Spv, Type};
use crate::structure::{LoopExits, structure};

impl<'a> Emitter<'a> {
    pub(super) fn write_function(
        &mut self,
        id: Id,
        function: &'a Function,
        control: FunctionControl,
    ) -> Result<()> {
        (self.function, self.ids) = (function, vec![0; function.value_count()]);
        let (result, params) = (self.result_type(function), &function.blocks[ENTRY].params);
        let types: Vec<Id> = params.iter().map(|&param| self.w.scalar(function[param].ty)).collect();
        let signature = self.w.type_of(Spv::TypeFunction, &[&[result], &types[..]].concat());
        self.w.functions.put(Spv::Function, &[result, id, control.bits(), signature]);
        for (param, ty) in params.iter().zip(types) {
            self.ids[param.index()] = self.w.id();
            self.w.functions.put(Spv::FunctionParameter, &[ty, self.ids[param.index()]]);
        }
        self.fetch_leaves()?;
        let exits = if self.callees.is_empty() { LoopExits::Break } else { LoopExits::FallOut };
        self.steps(&structure(function, exits)?)?;
        self.w.end_function();
        self.interface.forget_loads();
        Ok(())
    }

    /// A struct, from which `Op::Extract` takes each result.
    fn result_type(&mut self, function: &Function) -> Id {
        let members: Vec<Id> = function.results.iter().map(|&ty| self.w.scalar(ty)).collect();
        if members.is_empty() { self.w.scalar(Type::Void) } else { self.w.plain_struct(&members) }
    }

    pub(super) fn call(&mut self, callee: FunctionId, args: &[Id]) -> Id {
        let (id, function) = self.callees[callee as usize];
        let result = self.result_type(function);
        self.w.compute(Spv::FunctionCall, result, &[&[id], args].concat())
    }

    /// Where a function that has results is given none, control never comes.
    pub(super) fn leave(&mut self, results: &[Id]) {
        if self.function.results.is_empty() {
            return self.w.code.put(Spv::Return, &[]);
        }
        let ty = self.result_type(self.function);
        let whole = match results {
            [] => self.w.undefined(ty),
            _ => self.w.compute(Spv::CompositeConstruct, ty, results),
        };
        self.w.code.put(Spv::ReturnValue, &[whole]);
    }

    fn fetch_leaves(&mut self) -> Result<()> {
        let function = self.function;
        for leaf in function.used_leaves() {
            self.ids[leaf.index()] = match function[leaf].op {
                Op::Input(input) => self.interface.fetch(&mut self.w, input),
                Op::InputWord { input, is_high } => {
                    let (words, word) = (self.interface.fetch(&mut self.w, input), self.w.scalar(Type::I32));
                    self.w.compute(Spv::CompositeExtract, word, &[words, is_high.into()])
                }
                Op::Const(bits) => self.w.constant(function[leaf].ty, bits),
                other => bail!(Internal, "{other:?} was not lowered"),
            };
        }
        Ok(())
    }
}
