//! Makes a plain array of each variable that holds a struct with an array which clspv cannot index.
//!
//! The optimiser turns the step to the array into one of so many bytes, which clspv can take only in local memory.
//! It drops a step of no bytes, and clspv then silently loses the index.

use crate::ir::{Gep, Instruction, Module, Space, Type, Types, Value, first_type};

pub fn flatten(module: &mut Module) {
    if module.types.is_empty() {
        return;
    }
    let functions = module.functions.iter_mut();
    let code = functions.flat_map(|function| function.body.iter_mut().chain(&mut function.parameters));
    for line in code.chain(&mut module.globals) {
        // The optimiser makes a variable of each argument that is passed by value.
        for (keyword, space) in [
            (" = alloca ", Space::Private),
            (" addrspace(3) global ", Space::Local),
            (" byval(", Space::Private),
        ] {
            if line.contains(keyword) {
                *line = flatten_after(keyword, space, line, &module.types);
            }
        }
    }
    // Steps over such structs count in the same elements.
    module.edit_lines(|code, types, line| {
        let instruction = Some(Instruction::parse(line)).filter(|it| it.opcode == "getelementptr")?;
        let gep = Gep::parse(instruction.operands).filter(|gep| !gep.base.ty.is_buffer_pointer())?;
        let Type::Pointer(space) = gep.base.ty else { return None };
        let ((element, bytes), walk) = element_of(&gep.source, space, types).zip(gep.walk(types))?;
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
fn flatten_after(keyword: &str, space: Space, line: &str, types: &Types) -> String {
    let respelt = |text: &str| {
        let (ty, rest) = first_type(text)?;
        let (element, bytes) = element_of(&ty, space, types)?;
        Some(format!("[{} x {element}]{rest}", types.size(&ty)? / bytes))
    };
    let mut pieces = line.split(keyword);
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |line, piece| line + keyword + respelt(piece).as_deref().unwrap_or(piece))
}

/// The array's element and its size; `None` if the type can stay.
fn element_of(ty: &Type, space: Space, types: &Types) -> Option<(Type, u64)> {
    let has_array_within = |members: usize| {
        types.contains(ty, &|part| match types.resolve(part) {
            Type::Struct { fields, .. } => {
                fields.iter().take(members).any(|field| matches!(field, Type::Array(..)))
            }
            _ => false,
        })
    };
    if !has_array_within(usize::MAX) || types.contains(ty, &|part| matches!(part, Type::Pointer(_))) {
        return None;
    }
    // The narrowest member, so that no store has to keep part of an element.
    let candidates = [8, 16, 32, 64].into_iter().flat_map(|bits| [Type::Int(bits), Type::Float(bits)]);
    let mut lanes = candidates.filter(|lane| types.contains(ty, &|part| part.lanes().1 == lane));
    let element = lanes.next()?;
    let bytes = types.size(&element)?;
    // Members that span several elements can crash clspv, which is a gain only over a wrong answer.
    let is_even = lanes.all(|lane| types.size(&lane) == Some(bytes));
    (has_array_within(1) || (space == Space::Private && is_even)).then_some((element, bytes))
}
