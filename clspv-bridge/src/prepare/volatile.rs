use crate::ir::{Instruction, Module, Space, Type, Value, syntax};
use crate::marker::{IMPURE, Marker};

/// clspv drops `volatile` when it writes SPIR-V. The value of each such access to shared memory passes
/// through a marker, by which `repair::volatile` finds the access again.
pub fn mark(module: &mut Module) {
    module.edit_lines(|code, _, line| {
        let instruction = Instruction::parse(line);
        let items = syntax::items(instruction.operands.strip_prefix("volatile ")?);
        let [value, pointer, rest @ ..] = items.as_slice() else { return None };
        let (value, rest) = (Value::parse(value)?, rest.join(", "));
        let shared = matches!(Value::parse(pointer)?.ty, Type::Pointer(Space::Global | Space::Local));
        if !shared || !matches!(value.ty.lanes(), (1 | 2 | 4, Type::Int(_) | Type::Float(_))) {
            return None;
        }
        if let Some(result) = instruction.result {
            let loaded = code.value(&value.ty, format_args!("load volatile {}, {pointer}, {rest}", value.ty));
            let marked = Marker::Volatile.call(code, &value.ty, &[loaded], IMPURE);
            code.bind(result, &marked);
        } else {
            let marked = Marker::Volatile.call(code, &value.ty, std::slice::from_ref(&value), IMPURE);
            code.line(format_args!("store volatile {marked}, {pointer}, {rest}"));
        }
        Some(())
    });
}
