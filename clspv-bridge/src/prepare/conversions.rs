use crate::ir::{Instruction, Module, Type, Value};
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
