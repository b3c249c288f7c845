//! The function that a launch enters: it fetches each argument and calls the kernel.

use std::rc::Rc;

use kernel_interface::{Argument, ArgumentKind};

use super::memory::{Place, regroup};
use super::shape::Shape;
use crate::error::{bail, ensure};
use crate::ir::{
    Builder, ENTRY, Exit, Function, FunctionId, Input, Size, Space, Type, Value, Variable, handle,
};
use crate::{Result, limits};

pub struct Parameter {
    pub shape: Rc<Shape>,
    /// The parameter points to a private copy of a value of this shape and alignment.
    pub by_value: Option<(Rc<Shape>, u64)>,
}

impl Parameter {
    /// The kind of a parameter that is neither an image nor a sampler.
    pub fn kind(&self) -> Result<ArgumentKind> {
        let value = |shape: &Shape| {
            check_argument_bytes(shape.size).map(|()| ArgumentKind::Value { bytes: shape.size as u32 })
        };
        match (&self.by_value, &self.shape.kind) {
            (Some((shape, _)), _) => value(shape),
            (_, super::shape::Kind::Pointer(space)) => match space {
                Space::Global => Ok(ArgumentKind::Global { written: true }),
                Space::Constant => Ok(ArgumentKind::Constant),
                Space::Local => Ok(ArgumentKind::Local),
                _ => bail!(Malformed, "a kernel argument points to {space:?} memory"),
            },
            (_, super::shape::Kind::Handle) => {
                bail!(Unsupported, "a kernel argument that is a pipe, a queue or an event")
            }
            _ => value(&self.shape),
        }
    }
}

fn check_argument_bytes(bytes: u64) -> Result<()> {
    let limit = limits::ARGUMENT_BYTES;
    ensure!(bytes <= limit, Limit, "by-value arguments of {bytes} bytes, where {limit} are allowed");
    Ok(())
}

pub fn entry_function(
    kernel: FunctionId,
    parameters: &[Parameter],
    arguments: &[Argument],
) -> Result<Function> {
    let mut function = Function::default();
    let b = Builder::new(&mut function, ENTRY);
    let by_value =
        |argument: &Argument| if let ArgumentKind::Value { bytes } = argument.kind { bytes } else { 0 };
    check_argument_bytes(arguments.iter().map(by_value).map(u64::from).sum())?;
    let mut values = Vec::new();
    for ((index, parameter), argument) in (0..).zip(parameters).zip(arguments) {
        match argument.kind {
            ArgumentKind::Global { .. } | ArgumentKind::Constant => {
                values.push(b.input(Input::BufferAddress(index), Type::I64));
            }
            ArgumentKind::Local => {
                values.push(b.variable(Variable {
                    space: Space::Local,
                    size: Size::OfArgument(index),
                    align: 128,
                }));
            }
            ArgumentKind::Image { .. } | ArgumentKind::Sampler => {
                values.push(b.long(handle::ARGUMENT | u64::from(index)));
            }
            ArgumentKind::Value { bytes } => values.extend(fetch_value(&b, parameter, index, bytes)?),
        }
        b.function().check_size()?;
    }
    b.call(kernel, &values, &[]);
    b.end_block(Exit::leave(Vec::new()));
    Ok(function)
}

fn fetch_value(b: &Builder, parameter: &Parameter, argument: u32, size: u32) -> Result<Vec<Value>> {
    let shape = &parameter.shape;
    let unit = if shape.lane_bits() == 64 && parameter.by_value.is_none() { Type::I64 } else { Type::I32 };
    let step = unit.bytes() as u32;
    let fetch = |from| b.input(Input::ArgumentBytes { argument, from, bytes: step.min(size - from) }, unit);
    let pieces: Vec<Value> = (0..size).step_by(step as usize).map(fetch).collect();
    if parameter.by_value.is_none() && !shape.is_aggregate() {
        return Ok(regroup(b, &pieces, &vec![(unit, unit.bits()); pieces.len()], &shape.fields()));
    }
    let align = parameter.by_value.as_ref().map_or(shape.align, |by_value| by_value.1).max(unit.bytes());
    let copy = Place::private(b.private(pieces.len() as u64 * unit.bytes(), align), align);
    crate::builtins::store_lanes(b, copy.pointer, copy.space, unit.bytes(), false, &pieces);
    if parameter.by_value.is_some() { Ok(vec![copy.pointer]) } else { copy.load(b, shape) }
}

/// Spells the attribute for a vector of `lanes` of `scalar`.
pub fn vector_hint(scalar: &str, lanes: usize) -> String {
    if lanes > 1 { format!("vec_type_hint({scalar}{lanes})") } else { format!("vec_type_hint({scalar})") }
}

pub fn size_attribute(name: &str, [x, y, z]: [u32; 3]) -> String {
    format!("{name}({x},{y},{z})")
}

/// OpenCL C's name for a scalar type.
pub fn scalar_name(ty: Type) -> &'static str {
    match ty {
        Type::Void | Type::Place => "void",
        Type::Bool => "bool",
        Type::I8 => "char",
        Type::I16 => "short",
        Type::I32 => "int",
        Type::I64 => "long",
        Type::F16 => "half",
        Type::F32 => "float",
        Type::F64 => "double",
    }
}
