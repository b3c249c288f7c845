//! Floating-point operations that are better written another way.

use crate::ir::{Instruction, Module, Type, Value, first_type, syntax};
use crate::marker::PURE;

/// Has the device library cut doubles to halves. lavapipe 25 gives NaN for those beyond a float's range.
pub fn double_to_half(module: &mut Module) {
    module.edit_lines(|code, _, line| {
        let instruction = Some(Instruction::parse(line)).filter(|it| it.opcode == "fptrunc")?;
        let (from, to) = instruction.operands.rsplit_once(" to ")?;
        let (from, to) = (Value::parse(from).filter(|from| from.ty == Type::Float(64))?, Type::parse(to)?.0);
        let half = (to == Type::Float(16)).then(|| code.call(&to, "@_Z12convert_halfd", &[from], PURE))?;
        instruction.result.map(|name| code.bind(name, &half))
    });
}

/// Makes `mad` one instruction. clspv writes a product and a sum, and forbids the driver to fuse them.
pub fn fuse_mad(module: &mut Module) {
    module.expand_calls(|code, _, call| {
        syntax::demangle(call.callee).filter(|&(name, _)| name == "mad")?;
        let operands = call.values()?;
        let ty = &operands.first()?.ty;
        let suffix = match ty.lanes() {
            (1, Type::Float(bits)) => format!("f{bits}"),
            (lanes, Type::Float(bits)) => format!("v{lanes}f{bits}"),
            _ => return None,
        };
        Some(code.call(ty, &format!("@llvm.fmuladd.{suffix}"), &operands, PURE))
    });
}

/// Writes the conversions of integers to doubles that need no special rounding. clspv lacks some.
pub fn integers_to_double(module: &mut Module) {
    module.expand_calls(|code, _, call| {
        let (name, codes) =
            syntax::demangle(call.callee).filter(|(name, _)| name.starts_with("convert_double"))?;
        let value = call.values()?.pop()?;
        let Type::Int(bits) = *value.ty.lanes().1 else { return None };
        let is_directed = ["_rtz", "_rtp", "_rtn"].iter().any(|mode| name.ends_with(mode));
        let operation = if codes.ends_with(['c', 's', 'i', 'l']) { "sitofp" } else { "uitofp" };
        let to = first_type(call.lead).filter(|_| bits < 64 || !is_directed)?.0;
        Some(code.cast(operation, &value, &to))
    });
}
