//! LLVM's types, laid out as OpenCL C lays them out.

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::syntax;

const MAX_NESTING: u32 = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u32),
    Float(u32),
    Pointer(Space),
    Vector(u64, Box<Type>),
    Array(u64, Box<Type>),
    Struct {
        fields: Vec<Type>,
        packed: bool,
    },
    Named(String),
    /// An image, a sampler or an event, as written.
    Opaque(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl Type {
    /// The type that starts `text`, and what follows it.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        Self::parse_nested(text, 0)
    }

    fn parse_nested(text: &str, depth: u32) -> Option<(Self, &str)> {
        let inner = |text| Some(Self::parse_nested(text, depth + 1)?.0);
        let fields = |list| syntax::items(list).into_iter().map(inner).collect::<Option<_>>();
        let (word, rest) = syntax::word(text);
        let parsed = match word.as_bytes() {
            _ if depth > MAX_NESTING => return None,
            b"void" => Self::Void,
            b"half" => Self::Float(16),
            b"float" => Self::Float(32),
            b"double" => Self::Float(64),
            b"ptr" => return Self::parse_address_space(rest),
            [b'i', ..] => Self::Int(word[1..].parse().ok()?),
            [b'%', ..] => Self::Named(word.into()),
            [b'{', ..] => Self::Struct { fields: fields(syntax::bracketed(word)?.0)?, packed: false },
            [b'<', b'{', ..] => {
                Self::Struct { fields: fields(syntax::bracketed(&word[1..])?.0)?, packed: true }
            }
            [open @ (b'<' | b'['), ..] => {
                let (count, element) = syntax::bracketed(word)?.0.split_once(" x ")?;
                let make = if *open == b'<' { Self::Vector } else { Self::Array };
                make(count.parse().ok()?, Box::new(inner(element)?))
            }
            _ => Self::Opaque(word.starts_with("target(").then_some(word)?.into()),
        };
        Some((parsed, rest))
    }

    fn parse_address_space(text: &str) -> Option<(Self, &str)> {
        use Space::{Constant, Generic, Global, Local, Private};
        let Some(number) = text.strip_prefix(" addrspace") else {
            return Some((Self::Pointer(Private), text));
        };
        let (number, rest) = syntax::bracketed(number)?;
        let space =
            [Private, Global, Constant, Local, Generic].get(number.parse::<usize>().ok()?).copied()?;
        Some((Self::Pointer(space), rest))
    }

    /// The number of lanes and their type. A scalar has one.
    pub fn lanes(&self) -> (u64, &Self) {
        match self {
            Self::Vector(count, element) => (*count, element),
            scalar => (1, scalar),
        }
    }

    pub fn with_lanes(&self, count: u64) -> Self {
        let element = self.lanes().1.clone();
        if count == 1 { element } else { Self::Vector(count, Box::new(element)) }
    }

    /// Whether this is a pointer into a buffer, which has a device address.
    pub fn is_buffer_pointer(&self) -> bool {
        matches!(self, Self::Pointer(Space::Global | Space::Constant))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => write!(out, "void"),
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::Float(16) => write!(out, "half"),
            Self::Float(32) => write!(out, "float"),
            Self::Float(_) => write!(out, "double"),
            Self::Pointer(Space::Private) => write!(out, "ptr"),
            Self::Pointer(space) => write!(out, "ptr addrspace({})", *space as u32),
            Self::Vector(count, element) => write!(out, "<{count} x {element}>"),
            Self::Array(count, element) => write!(out, "[{count} x {element}]"),
            Self::Struct { fields, packed } => {
                let fields = fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                if *packed { write!(out, "<{{ {fields} }}>") } else { write!(out, "{{ {fields} }}") }
            }
            Self::Named(text) | Self::Opaque(text) => write!(out, "{text}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

/// A scalar, vector or pointer somewhere inside an aggregate.
pub struct Leaf {
    pub ty: Type,
    pub offset: u64,
    /// The `getelementptr` indices that reach it, each after a comma.
    pub path: String,
}

#[derive(Clone, Debug)]
struct Definition {
    ty: Type,
    layout: Layout,
}

/// A module's named structs.
#[derive(Clone, Debug, Default)]
pub struct Types {
    named: HashMap<String, Definition>,
    pub pointer_bytes: u64,
}

impl Types {
    pub fn is_empty(&self) -> bool {
        self.named.is_empty()
    }

    /// Leaves out structs that are nested too deeply, or that have a member of unknown size.
    pub fn new(mut pending: Vec<(String, Type)>, pointer_bytes: u64) -> Self {
        let mut types = Self { named: HashMap::new(), pointer_bytes };
        for _ in 0..MAX_NESTING {
            let known: Vec<_> = pending.extract_if(.., |(_, ty)| types.layout(ty).is_some()).collect();
            for (name, ty) in known {
                let definition = types.layout(&ty).map(|layout| (name, Definition { ty, layout }));
                types.named.extend(definition);
            }
        }
        types
    }

    pub fn resolve<'a>(&'a self, ty: &'a Type) -> &'a Type {
        match ty {
            Type::Named(name) => self.named.get(name).map_or(ty, |definition| &definition.ty),
            _ => ty,
        }
    }

    pub fn size(&self, ty: &Type) -> Option<u64> {
        Some(self.layout(ty)?.size)
    }

    pub fn layout(&self, ty: &Type) -> Option<Layout> {
        let natural = |size: u64| Some(Layout { size, align: size.max(1) });
        match ty {
            Type::Int(bits) | Type::Float(bits) => natural(u64::from(bits.div_ceil(8).next_power_of_two())),
            Type::Pointer(_) => natural(self.pointer_bytes),
            Type::Vector(count, element) => {
                natural(count.checked_next_power_of_two()?.checked_mul(self.size(element)?)?)
            }
            Type::Array(count, element) => {
                let element = self.layout(element)?;
                Some(Layout { size: element.size.checked_mul(*count)?, ..element })
            }
            Type::Struct { fields, packed } => Some(self.field_offsets(fields, *packed)?.1),
            Type::Named(name) => Some(self.named.get(name)?.layout),
            Type::Void | Type::Opaque(_) => None,
        }
    }

    fn field_offsets(&self, fields: &[Type], packed: bool) -> Option<(Vec<u64>, Layout)> {
        let (mut offsets, mut end, mut align) = (Vec::new(), 0u64, 1);
        for field in fields {
            let field = self.layout(field)?;
            let field_align = if packed { 1 } else { field.align };
            let offset = end.checked_next_multiple_of(field_align)?;
            offsets.push(offset);
            end = offset.checked_add(field.size)?;
            align = align.max(field_align);
        }
        Some((offsets, Layout { size: end.checked_next_multiple_of(align)?, align }))
    }

    /// Whether `ty` or any part of it passes `test`.
    pub fn contains(&self, ty: &Type, test: &dyn Fn(&Type) -> bool) -> bool {
        let (mut pending, mut seen) = (vec![ty], HashSet::new());
        while let Some(ty) = pending.pop() {
            match self.resolve(ty) {
                _ if test(ty) => return true,
                _ if !seen.insert(ty) => {}
                Type::Array(_, element) => pending.push(element),
                Type::Struct { fields, .. } => pending.extend(fields),
                _ => {}
            }
        }
        false
    }

    /// The type and offset of a struct's field.
    pub fn field<'a>(&'a self, ty: &'a Type, index: usize) -> Option<(&'a Type, u64)> {
        let Type::Struct { fields, packed } = self.resolve(ty) else { return None };
        Some((fields.get(index)?, self.field_offsets(fields, *packed)?.0[index]))
    }

    /// There may be one for each byte, so check the size first.
    pub fn leaves(&self, ty: &Type) -> Option<Vec<Leaf>> {
        let mut leaves = Vec::new();
        let mut pending = vec![(ty, 0, String::new())];
        while let Some((ty, offset, path)) = pending.pop() {
            let members: Vec<(&Type, u64)> = match self.resolve(ty) {
                _ if self.size(ty)? == 0 => continue,
                Type::Struct { fields, packed } => {
                    fields.iter().zip(self.field_offsets(fields, *packed)?.0).collect()
                }
                Type::Array(count, element) => {
                    let stride = self.size(element)?;
                    (0..*count).map(|index| (&**element, index * stride)).collect()
                }
                ty => {
                    leaves.push(Leaf { ty: ty.clone(), offset, path });
                    continue;
                }
            };
            let members = members.into_iter().enumerate().rev();
            pending
                .extend(members.map(|(index, (ty, at))| (ty, offset + at, format!("{path}, i32 {index}"))));
        }
        Some(leaves)
    }
}
