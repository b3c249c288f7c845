//! Floating-point operations that are better written another way.

use rspirv::spirv::Op;

use crate::ir::{Instruction, Module, Type, Value, syntax};
use crate::marker::{PURE, spirv_op};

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

/// Hides from clspv whether a vector that goes to a local or private array is a constant. It may store one
/// lane by lane, and then takes a vector of negative zeros for zero.
pub fn hide_stored_constants(module: &mut Module) {
    module.edit_accesses(|code, variables, line| {
        let instruction = Some(Instruction::parse(line)).filter(|it| it.opcode == "store")?;
        let [value, address, rest @ ..] = &syntax::items(instruction.operands)[..] else { return None };
        let value =
            Value::parse(value).filter(|value| matches!(value.ty.lanes(), (2..=4, Type::Float(_))))?;
        let address = Value::parse(address).filter(|address| {
            !address.ty.is_buffer_pointer() && !variables.contains(address.text.as_str())
        })?;
        let hidden = spirv_op(code, Op::CopyObject, &value.ty.clone(), &[value], PURE);
        code.line(format_args!("store {hidden}, {address}, {}", rest.join(", ")));
        Some(())
    });
}

/// Stops the optimiser from turning work on a float's bits into `fabs`, a negation or a comparison. A device may
/// flush a denormal or change a NaN in those.
pub fn keep_bit_operations(module: &mut Module) {
    for function in module.functions.iter_mut().filter(|function| !function.body.is_empty()) {
        let metadata = function.trail.find(" !").unwrap_or(function.trail.len());
        function.trail.insert_str(metadata, " noimplicitfloat");
    }
}
