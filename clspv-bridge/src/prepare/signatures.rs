//! Reads each kernel's arguments and attributes from the front end's metadata.

use std::collections::HashMap;

use kernel_interface::{Argument, ArgumentKind, ImageAccess, ImageShape, Kernel, TypeQualifiers};
use toolchain::Error;

use crate::ir::{Function, Module, Space, Type, Types, Value, syntax, unreadable};

/// A kernel's by-value arguments may take this much together.
const MAX_VALUE_BYTES: u64 = 16 << 10;

/// The kernels, with only what the source says filled in.
pub fn read(module: &Module, uniform_groups_only: bool) -> Result<Vec<Kernel>, Error> {
    let metadata = module.metadata();
    let kernel = |function: &Function| {
        let kernel =
            signature(function, &metadata, &module.types).ok_or_else(|| unreadable(&function.name))?;
        let bytes = kernel.arguments.iter().map(|argument| match argument.kind {
            ArgumentKind::Value { bytes } => u64::from(bytes),
            _ => 0,
        });
        if bytes.sum::<u64>() > MAX_VALUE_BYTES {
            let name = kernel.name;
            return Err(Error::failed(format!(
                "the arguments of {name} take more than {MAX_VALUE_BYTES} bytes"
            )));
        }
        Ok(Kernel { uniform_groups_only, ..kernel })
    };
    module.functions.iter().filter(|function| function.is_kernel()).map(kernel).collect()
}

/// The struct or union that a parameter passes by value through a pointer.
pub fn by_value_type(parameter: &str) -> Option<Type> {
    Some(Type::parse(parameter.split_once(" byval(")?.1)?.0)
}

fn signature(function: &Function, metadata: &HashMap<&str, Vec<&str>>, types: &Types) -> Option<Kernel> {
    let attached =
        |name: &str| metadata.get(syntax::word(function.trail.split_once(&format!("!{name} "))?.1).0);
    let argument = |(index, parameter): (usize, &String)| {
        let text = |name| Some(syntax::unescape_text(attached(name)?.get(index)?));
        let qualifiers = text("kernel_arg_type_qual")?;
        Some(Argument {
            name: syntax::unescape_text(&Value::parse(parameter)?.text),
            type_name: text("kernel_arg_type")?,
            qualifiers: TypeQualifiers {
                is_const: qualifiers.contains("const"),
                is_restrict: qualifiers.contains("restrict"),
                is_volatile: qualifiers.contains("volatile"),
            },
            kind: kind(parameter, types)?,
        })
    };
    let sizes = |name| -> Option<[u32; 3]> {
        let sizes = attached(name)?.iter().filter_map(|size| Value::parse(size)?.text.parse().ok());
        sizes.collect::<Vec<_>>().try_into().ok()
    };
    let size_attribute = |name| sizes(name).map(|[x, y, z]| format!("{name}({x},{y},{z})"));
    let attributes = [
        size_attribute("reqd_work_group_size"),
        size_attribute("work_group_size_hint"),
        attached("vec_type_hint").and_then(|hint| vector_hint(hint)),
    ];
    Some(Kernel {
        name: syntax::unescape_text(&function.name),
        attributes: attributes.into_iter().flatten().collect::<Vec<_>>().join(" "),
        required_local_size: sizes("reqd_work_group_size"),
        arguments: function.parameters.iter().enumerate().map(argument).collect::<Option<_>>()?,
        ..Kernel::default()
    })
}

fn vector_hint(hint: &[&str]) -> Option<String> {
    let [value, signed] = hint else { return None };
    let ty = Type::parse(value)?.0;
    let (lanes, element) = ty.lanes();
    let sign = if *signed == "i32 1" { "" } else { "u" };
    let element = match element {
        Type::Int(8) => format!("{sign}char"),
        Type::Int(16) => format!("{sign}short"),
        Type::Int(32) => format!("{sign}int"),
        Type::Int(64) => format!("{sign}long"),
        float @ Type::Float(_) => float.to_string(),
        _ => return None,
    };
    let lanes = if lanes > 1 { lanes.to_string() } else { String::new() };
    Some(format!("vec_type_hint({element}{lanes})"))
}

fn kind(parameter: &str, types: &Types) -> Option<ArgumentKind> {
    Some(match by_value_type(parameter).or_else(|| Some(Type::parse(parameter)?.0))? {
        Type::Pointer(Space::Global) => ArgumentKind::Global { written: true },
        Type::Pointer(Space::Constant) => ArgumentKind::Constant,
        Type::Pointer(Space::Local) => ArgumentKind::Local,
        Type::Opaque(text) if text.contains("spirv.Sampler") => ArgumentKind::Sampler,
        Type::Opaque(text) => image(&text).map(|(shape, access)| ArgumentKind::Image { shape, access })?,
        value => ArgumentKind::Value { bytes: types.size(&value)?.try_into().unwrap_or(u32::MAX) },
    })
}

/// Reads `target("spirv.Image", …)`, whose numbers are the operands of `OpTypeImage`.
pub fn image(ty: &str) -> Option<(ImageShape, ImageAccess)> {
    let operands = syntax::items(syntax::bracketed(ty.strip_prefix("target")?)?.0);
    let ["\"spirv.Image\"", _, dimension, _, arrayed, _, _, _, access] = operands[..] else { return None };
    let shape = match (dimension, arrayed) {
        ("0", "0") => ImageShape::Line,
        ("0", "1") => ImageShape::LineArray,
        ("1", "0") => ImageShape::Plane,
        ("1", "1") => ImageShape::PlaneArray,
        ("2", "0") => ImageShape::Volume,
        ("5", "0") => ImageShape::LineBuffer,
        _ => return None,
    };
    let access = match access {
        "0" => ImageAccess::ReadOnly,
        "1" => ImageAccess::WriteOnly,
        "2" => ImageAccess::ReadWrite,
        _ => return None,
    };
    Some((shape, access))
}
