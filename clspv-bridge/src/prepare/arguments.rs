//! Takes values and addresses out of kernels' parameter lists, and reads them as inputs instead.
//!
//! So their places are chosen after optimisation, in whole words, whatever their types.

use kernel_interface::ArgumentKind;
use toolchain::Error;

use super::signatures::by_value_type;
use crate::Strategy;
use crate::ir::{Code, Function, Module, Space, Type, Types, Value, syntax, unreadable};
use crate::marker::{Input, InputKind};

/// Whether clspv still sees an argument of this kind as a parameter.
pub fn stays_a_parameter(kind: ArgumentKind, strategy: Strategy) -> bool {
    match kind {
        ArgumentKind::Global { .. } | ArgumentKind::Constant => strategy.keeps_buffer_parameters(),
        ArgumentKind::Local => true,
        ArgumentKind::Value { .. } | ArgumentKind::Image { .. } | ArgumentKind::Sampler => false,
    }
}

pub fn run(module: &mut Module, strategy: Strategy) -> Result<(), Error> {
    module.edit(|module, code| {
        for function in &mut module.functions {
            // What the metadata says has been read. Without it the local size is always a specialisation
            // constant, as partial groups need.
            function.trail.truncate(function.trail.find(" !").unwrap_or(function.trail.len()));
            // Passing a local pointer takes variable pointers, which NVIDIA's driver gets wrong beside addresses.
            let takes_local =
                function.parameters.iter().any(|parameter| parameter.starts_with("ptr addrspace(3)"));
            if takes_local && !function.is_kernel() && !function.body.is_empty() {
                function.always_inline();
            }
            if function.is_kernel() {
                rewrite(function, &module.types, strategy, code).ok_or_else(|| unreadable(&function.name))?;
            }
        }
        Ok(())
    })
}

fn rewrite(kernel: &mut Function, types: &Types, strategy: Strategy, code: &mut Code) -> Option<()> {
    for (index, parameter) in (0..).zip(std::mem::take(&mut kernel.parameters)) {
        let Value { ty, text: name } = Value::parse(&parameter)?;
        if let Some(aggregate) = by_value_type(&parameter) {
            let align = syntax::alignment(&parameter)?;
            code.line(format_args!("{name} = alloca {aggregate}, align {align}"));
            for leaf in types.leaves(&aggregate)? {
                let value = read(code, types, index, &leaf.ty, leaf.offset)?;
                let place = code
                    .value(&ty, format_args!("getelementptr {aggregate}, ptr {name}, i32 0{}", leaf.path));
                let align = 1u64 << (align | leaf.offset).trailing_zeros();
                code.line(format_args!("store {value}, {place}, align {align}"));
            }
        } else if ty.is_buffer_pointer() && !strategy.keeps_buffer_parameters() {
            let address = InputKind::BufferAddress.of(index).read(code, types.pointer_bytes as u32 * 8);
            code.line(format_args!("{name} = inttoptr {address} to {ty}"));
        } else if matches!(ty, Type::Pointer(_)) {
            if ty == Type::Pointer(Space::Local) && strategy.addresses {
                // With addresses clspv crashes on a parameter whose type it cannot infer, such as an unused one.
                // It takes the other side of this dead choice as a last resort.
                let word = code.value(&ty, format_args!("getelementptr i32, {ty} null, i32 1"));
                code.select(&Value::int(1, "true"), &Value::new(&ty, name), &word);
            }
            kernel.parameters.push(parameter);
        } else {
            let value = read(code, types, index, &ty, 0)?;
            code.bind(&name, &value);
        }
    }
    kernel.prepend(code.take());
    Some(())
}

/// The scalar or vector at `offset` in an argument.
fn read(code: &mut Code, types: &Types, argument: u32, ty: &Type, offset: u64) -> Option<Value> {
    let (count, element) = ty.lanes();
    let size = types.size(element)?;
    let lane = |lane| {
        let bits = read_bits(code, argument, (offset + lane * size) as u32, size as u32);
        code.with_bits(element, &bits)
    };
    let lanes: Vec<_> = (0..count).map(lane).collect();
    Some(code.gather(&lanes))
}

/// Puts an integer together from the words that it overlaps; in a packed struct there may be three.
fn read_bits(code: &mut Code, argument: u32, offset: u32, bytes: u32) -> Value {
    let mut whole = Value::int(bytes * 8, 0);
    for from in (offset / 4 * 4..offset + bytes).step_by(4) {
        let word = Input { kind: InputKind::ArgumentBytes, index: argument, from }.read(code, 32);
        let part = code.binary("lshr", &word, offset.saturating_sub(from) * 8);
        let part = code.resize(&part, bytes * 8);
        let part = code.binary("shl", &part, from.saturating_sub(offset) * 8);
        whole = code.binary("or", &whole, part.text);
    }
    whole
}
