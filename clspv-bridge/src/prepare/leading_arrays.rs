//! Makes a plain array of each private or local variable that holds a struct which starts with an array.
//!
//! The optimiser drops a step of no bytes, and indexes such a struct as if it were the array. clspv then
//! silently loses the index.

use crate::ir::{Gep, Instruction, Module, Type, Types, Value, first_type};

pub fn flatten(module: &mut Module) {
    let functions = module.functions.iter_mut();
    let code = functions.flat_map(|function| function.body.iter_mut().chain(&mut function.parameters));
    for line in code.chain(&mut module.globals) {
        // The optimiser makes a variable of each argument that is passed by value.
        for keyword in [" = alloca ", " addrspace(3) global ", " byval("] {
            if line.contains(keyword) {
                *line = flatten_after(keyword, line, &module.types);
            }
        }
    }
    // Steps over such structs count in the same elements.
    module.edit_lines(|code, types, line| {
        let instruction = Some(Instruction::parse(line)).filter(|it| it.opcode == "getelementptr")?;
        let gep = Gep::parse(instruction.operands).filter(|gep| !gep.base.ty.is_buffer_pointer())?;
        let ((element, bytes), walk) = element_of(&gep.source, types).zip(gep.walk(types))?;
        let index =
            walk.scaled.iter().fold(Value::int(32, walk.offset / bytes as i64), |sum, (index, stride)| {
                let index = code.resize(index, 32);
                let step = code.binary("mul", &index, stride / bytes as i64);
                code.binary("add", &sum, step.text)
            });
        code.line(format_args!(
            "{} = getelementptr inbounds {element}, {}, {index}",
            instruction.result?, gep.base
        ));
        Some(())
    });
}

/// Respells the type after each `keyword`.
fn flatten_after(keyword: &str, line: &str, types: &Types) -> String {
    let respelt = |text: &str| {
        let (ty, rest) = first_type(text)?;
        let (element, bytes) = element_of(&ty, types)?;
        Some(format!("[{} x {element}]{rest}", types.size(&ty)? / bytes))
    };
    let mut pieces = line.split(keyword);
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |line, piece| line + keyword + respelt(piece).as_deref().unwrap_or(piece))
}

/// The array's element and its size; `None` if the type can stay.
fn element_of(ty: &Type, types: &Types) -> Option<(Type, u64)> {
    let starts_with_array = |part: &Type| match types.resolve(part) {
        Type::Struct { fields, .. } => matches!(fields.first(), Some(Type::Array(..))),
        _ => false,
    };
    if !types.contains(ty, &starts_with_array) || types.contains(ty, &|part| matches!(part, Type::Pointer(_)))
    {
        return None;
    }
    // The narrowest member, so that no store has to keep part of an element.
    let mut candidates = [8, 16, 32, 64].into_iter().flat_map(|bits| [Type::Int(bits), Type::Float(bits)]);
    let element = candidates.find(|lane| types.contains(ty, &|part| part.lanes().1 == lane))?;
    types.size(&element).map(|bytes| (element, bytes))
}
