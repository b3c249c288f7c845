//! Keeps the optimiser from seeing a vector as a longer one of narrower lanes.
//!
//! It does that to take a part of a lane, as in `(uchar)(v.x >> 16)`. clspv then crashes if the vector's load has
//! changed type too, or if the new length is one that OpenCL C lacks. The optimiser does not look through an
//! `OpCopyObject`.

use rspirv::spirv::Op;

use crate::ir::{Instruction, Module, Type, Value, first_type, syntax};
use crate::marker::{PURE, spirv_op};

pub fn hide(modules: &mut [Module]) {
    let mut lines = modules.iter().flat_map(|module| &module.functions).flat_map(|function| &function.body);
    // A float has parts only by way of its bits.
    let floats_too = lines.any(|line| Instruction::parse(line).opcode == "bitcast");
    let lane_bits = |lane: &Type| match *lane {
        Type::Int(bits) => Some(bits),
        Type::Float(bits) => floats_too.then_some(bits),
        _ => None,
    };
    for module in modules {
        module.edit_accesses(|code, variables, line| {
            let Instruction { result: Some(name), opcode, operands } = Instruction::parse(line) else {
                return None;
            };
            if !matches!(opcode, "load" | "extractelement") || operands.starts_with("volatile ") {
                return None;
            }
            let (vector, _) = first_type(operands)?;
            let (lanes @ 2..=4, lane) = vector.lanes() else { return None };
            let bits = lane_bits(lane).filter(|&bits| bits > 8)?;
            let hidden = if opcode == "load" {
                // A whole variable ends up in registers.
                let address = Value::parse(syntax::items(operands).get(1)?)?;
                (!variables.contains(address.text.as_str())).then_some(&vector)?
            } else {
                (lanes == 3 || (lanes, bits) == (4, 64)).then_some(lane)?
            };
            let value = code.value(hidden, format_args!("{opcode} {operands}"));
            let copy = spirv_op(code, Op::CopyObject, hidden, &[value], PURE);
            code.bind(name, &copy);
            Some(())
        });
    }
}
