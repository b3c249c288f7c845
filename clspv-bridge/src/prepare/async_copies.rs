//! Writes the asynchronous copies as loops, so that their pointers can be flattened like any others.

use device_library::mangling::{self, Class, Scalar};

use crate::ir::{Code, Module, Space, Type, Value, syntax};
use crate::marker::PURE;

/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`
const BOTH_FENCES: u32 = 3;

pub fn run(module: &mut Module) {
    module.expand_calls(|code, _, call| {
        let (name, codes) = syntax::demangle(call.callee)?;
        let (to, from, count, stride) = match (name, &call.values()?[..]) {
            ("prefetch", _) => return Some(Value::new(&Type::Void, "")),
            ("wait_group_events", _) => {
                return Some(code.call(
                    &Type::Void,
                    "@_Z7barrierj",
                    &[Value::int(32, BOTH_FENCES)],
                    "convergent nounwind",
                ));
            }
            ("async_work_group_copy", [to, from, count, _]) => {
                (to.clone(), from.clone(), count.clone(), Value::new(&count.ty, 1))
            }
            ("async_work_group_strided_copy", [to, from, count, stride, _]) => {
                (to.clone(), from.clone(), count.clone(), stride.clone())
            }
            _ => return None,
        };
        let (element, align) = element_of(codes)?;
        let helper = format!("@.copy.{codes}");
        code.call_helper(&Type::Void, &helper, &[to, from, count, stride], |code, it| {
            copy(code, it, &element, align)
        });
        // The event, which is a number by now.
        Some(Value::int(32, 0))
    });
}

/// The type that the first mangled parameter points to, and its alignment.
fn element_of(codes: &str) -> Option<(Type, u64)> {
    let pointee = mangling::parameters(codes).next()??;
    let Scalar { class, bytes, .. } = pointee.scalar?;
    let lane = if class == Class::Float { Type::Float(8 * bytes) } else { Type::Int(8 * bytes) };
    Some((lane.with_lanes(pointee.lanes.into()), pointee.bytes()?))
}

/// The work-items take the elements in turn. The stride is that of the global side.
fn copy(code: &mut Code, parameters: &[Value], element: &Type, align: u64) {
    let [to, from, count, stride] = parameters else { return };
    let size_t = &count.ty;
    let (first, items) =
        (0..3).rev().fold((Value::new(size_t, 0), Value::new(size_t, 1)), |(first, items), axis| {
            let [id, side] = ["@_Z12get_local_idj", "@_Z14get_local_sizej"]
                .map(|name| code.call(size_t, name, &[Value::int(32, axis)], PURE));
            let row = code.binary("mul", &first, &side.text);
            (code.binary("add", &row, id.text), code.binary("mul", &items, side.text))
        });
    // clspv crashes on a loop with no exit, which the optimiser would make for a group of no work-items.
    let none = code.compare("icmp eq", &items, 0);
    let items = code.select(&none, &Value::new(size_t, 1), &items);
    let index = Value::new(size_t, "%index");
    code.line("br label %start\nstart:\nbr label %test\ntest:");
    code.line(format_args!("%index = phi {size_t} [ {}, %start ], [ %next, %move ]", first.text));
    let more = code.compare("icmp ult", &index, &count.text);
    code.line(format_args!("br {more}, label %move, label %done\nmove:"));
    let [to, from] = [to, from].map(|side| {
        let index = if side.ty == Type::Pointer(Space::Local) {
            index.clone()
        } else {
            code.binary("mul", &index, &stride.text)
        };
        code.value(&side.ty, format_args!("getelementptr {element}, {side}, {index}"))
    });
    let value = code.value(element, format_args!("load {element}, {from}, align {align}"));
    code.line(format_args!("store {value}, {to}, align {align}"));
    code.line(format_args!("%next = add {index}, {}\nbr label %test\ndone:\nret void", items.text));
}
