//! What the metadata after a kernel's parameters says.

use kernel_interface::{Argument, ArgumentKind, ImageAccess, ImageShape, TypeQualifiers};

use super::Text;
use super::cursor::{Cursor, Token, unescape_name};
use crate::error::{bail, error};
use crate::ir::{FunctionId, KernelDefinition};
use crate::read::entry::{Parameter, entry_function, scalar_name, size_attribute, vector_hint};
use crate::{Result, UnitOptions};

/// What follows `name` in the attribute group of the function with this header.
pub fn attribute<'t>(text: &Text<'t>, mut header: Cursor<'t>, name: Token) -> Option<Cursor<'t>> {
    loop {
        match header.take() {
            Token::Named(b'#', group) => return text.attribute_groups.get(group)?.after(name),
            Token::End => return None,
            _ => {}
        }
    }
}

/// The inside of the node that a header or a statement attaches under `name`.
pub fn node<'t>(text: &Text<'t>, header: Cursor<'t>, name: &str) -> Option<Cursor<'t>> {
    let number = header.after(Token::Named(b'!', name))?.named(b'!').ok()?;
    text.metadata.get(number)?.after(Token::Mark(b'{'))
}

fn strings<'t>(text: &Text<'t>, header: Cursor<'t>, name: &str) -> Result<Vec<String>> {
    node(text, header, name)
        .map_or(Ok(Vec::new()), |mut node| node.list(b'}', |item| item.named(b'!').map(unescape_name)))
}

fn size<'t>(text: &Text<'t>, header: Cursor<'t>, name: &str) -> Result<Option<[u32; 3]>> {
    let Some(mut node) = node(text, header, name) else { return Ok(None) };
    let numbers =
        node.list(b'}', |item| item.word().and_then(|_| item.number()).map(|number| number as u32))?;
    numbers.try_into().map(Some).map_err(|_| error!(Malformed, "`{name}` needs three numbers"))
}

pub fn describe<'t>(
    text: &Text<'t>,
    function: FunctionId,
    name: &str,
    header: Cursor<'t>,
    parameters: &[Parameter],
    options: UnitOptions,
) -> Result<KernelDefinition> {
    let column = |name| strings(text, header, &format!("kernel_arg_{name}"));
    let columns = [
        column("name")?,
        column("type")?,
        column("base_type")?,
        column("type_qual")?,
        column("access_qual")?,
    ];
    let mut arguments = Vec::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let [name, type_name, base_type, qualifiers, access] =
            columns.each_ref().map(|column| column.get(index).map_or("", String::as_str));
        let has = |qualifier| qualifiers.contains(qualifier);
        arguments.push(Argument {
            name: name.into(),
            type_name: type_name.into(),
            qualifiers: TypeQualifiers {
                is_const: has("const"),
                is_restrict: has("restrict"),
                is_volatile: has("volatile"),
            },
            kind: kind(parameter, base_type, access)?,
        });
    }
    let required_local_size = size(text, header, "reqd_work_group_size")?;
    let mut attributes = Vec::new();
    if let Some(mut hint) = node(text, header, "vec_type_hint") {
        let shape = text.shape(&mut hint)?;
        let unsigned = shape.lane_type().is_int() && hint.after(Token::Word("1")).is_none();
        let scalar = format!("{}{}", if unsigned { "u" } else { "" }, scalar_name(shape.lane_type()));
        attributes.push(vector_hint(&scalar, shape.lane_count()));
    }
    for name in ["work_group_size_hint", "reqd_work_group_size"] {
        attributes.extend(size(text, header, name)?.map(|size| size_attribute(name, size)));
    }
    let required_sub_group_size = node(text, header, "intel_reqd_sub_group_size")
        .map(|mut node| node.word().and_then(|_| node.number()).map(|size| size as u32))
        .transpose()?;
    attributes.extend(required_sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})")));
    Ok(KernelDefinition {
        required_sub_group_size,
        is_initialiser: ["_GLOBAL__sub_I_", "_GLOBAL__I_"].iter().any(|start| name.starts_with(start)),
        name: name.into(),
        entry: entry_function(function, parameters, &arguments)?,
        arguments,
        attributes,
        required_local_size,
        uniform_groups_only: options.uniform_groups_only,
        finite_math: options.finite_math,
    })
}

fn kind(parameter: &Parameter, base_type: &str, access: &str) -> Result<ArgumentKind> {
    let access = match access {
        "read_only" => ImageAccess::ReadOnly,
        "write_only" => ImageAccess::WriteOnly,
        "read_write" => ImageAccess::ReadWrite,
        _ if base_type == "sampler_t" => return Ok(ArgumentKind::Sampler),
        _ => return parameter.kind(),
    };
    let shape = match base_type {
        "image1d_t" => ImageShape::Line,
        "image1d_buffer_t" => ImageShape::LineBuffer,
        "image1d_array_t" => ImageShape::LineArray,
        "image2d_t" | "image2d_depth_t" => ImageShape::Plane,
        "image2d_array_t" | "image2d_array_depth_t" => ImageShape::PlaneArray,
        "image3d_t" => ImageShape::Volume,
        _ => bail!(Unsupported, "a kernel argument of the type `{base_type}`"),
    };
    Ok(ArgumentKind::Image { shape, access })
}
