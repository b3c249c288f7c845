//! For `Quirks::keeps_calls`: leaves the calls of a large function as calls.
//!
//! The other passes know one function, so the callee's body stays in the kernel for now: it is a further arm of a switch
//! at the kernel's start, between `Op::Enter` and `Op::Leave`. Those and `Op::Call` may do anything to memory, and a
//! pointer that passes through them escapes. `separate_functions` takes the arms out again.

use super::site::{Site, all_args, take_common_args};
use crate::ir::{BlockId, Builder, ENTRY, Exit, Function, FunctionId, Input, Op, Type, Value};

#[derive(Default)]
pub struct Calls {
    entries: Vec<BlockId>,
    /// Functions with no more than their parameters and results.
    signatures: Vec<Function>,
}

/// Later passes may widen a narrow type, and would not change a signature.
fn passed_as(ty: Type) -> Type {
    if ty.bits() < 32 { Type::I32 } else { ty }
}

fn pack(b: &Builder, values: &[Value]) -> Vec<Value> {
    let pack_one = |&value: &Value| match b.ty(value) {
        ty if passed_as(ty) == ty => value,
        Type::Bool => b.low(value),
        _ => b.low(b.bits_of(value)),
    };
    values.iter().map(pack_one).collect()
}

fn unpack(b: &Builder, whole: Value, types: &[Type]) -> Vec<Value> {
    let unpack_one = |(index, &ty): (u32, &Type)| {
        let value = b.emit(Op::Extract(index), passed_as(ty), &[whole]);
        match ty {
            _ if passed_as(ty) == ty => value,
            Type::Bool => b.ne(value, 0),
            _ => b.cut_bits(value, 0, ty),
        }
    };
    (0..).zip(types).map(unpack_one).collect()
}

impl Calls {
    pub fn add(
        &mut self,
        b: &Builder,
        callee: &Function,
        mut sites: Vec<Site>,
        body: impl FnOnce(&[Value]) -> Vec<Value>,
    ) {
        let (id, entry) = (self.entries.len() as FunctionId, b.new_block());
        b.move_to(entry);
        let common = take_common_args(b, &mut sites);
        let params: Vec<Type> = sites[0].args.iter().map(|&arg| b.ty(arg)).collect();
        let whole = b.emit(Op::Enter(id), Type::Void, &Vec::from_iter(common.iter().flatten().copied()));
        let results = body(&all_args(&common, unpack(b, whole, &params)));
        b.emit(Op::Leave, Type::Void, &pack(b, &results));
        b.end_block(Exit::leave(Vec::new()));
        for site in sites {
            site.inline(b, |args| {
                unpack(b, b.emit(Op::Call(id), Type::Void, &pack(b, args)), &callee.results)
            });
        }

        let mut signature = Function::default();
        signature.results = callee.results.iter().copied().map(passed_as).collect();
        Builder::new(&mut signature, ENTRY).add_params(ENTRY, params.into_iter().map(passed_as));
        self.entries.push(entry);
        self.signatures.push(signature);
    }

    /// Makes the switch, and gives the signatures. The kernel's own code is at `start`.
    pub fn connect(self, kernel: &mut Function, start: BlockId) -> Vec<Function> {
        if !self.entries.is_empty() {
            let (b, cases) = (Builder::new(kernel, ENTRY), Vec::from_iter((0..).zip(self.entries)));
            b.end_block(Exit::switch(b.input(Input::Unforeseen, Type::I32), start, &cases));
        }
        self.signatures
    }
}
