//! Random types, with OpenCL's layout.

use std::fmt::{self, Display};
use std::rc::Rc;

use super::Generator;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    /// Only moved, and seen as its bits, so that no result depends on rounding.
    Float,
}

/// A scalar or a vector.
#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    pub kind: Kind,
    pub bytes: u32,
    pub lanes: u32,
}

pub const UINT: Number = Number { kind: Kind::Unsigned, bytes: 4, lanes: 1 };

impl Number {
    pub fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn of_lanes(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    pub fn size(self) -> u32 {
        self.bytes * self.lanes.next_power_of_two()
    }
}

impl Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names = match self.kind {
            Kind::Signed => ["char", "short", "int", "long"],
            Kind::Unsigned => ["uchar", "ushort", "uint", "ulong"],
            Kind::Float => ["", "", "float", "double"],
        };
        out.write_str(names[self.bytes.ilog2() as usize])?;
        if self.lanes > 1 { write!(out, "{}", self.lanes) } else { Ok(()) }
    }
}

#[derive(PartialEq)]
pub enum Form {
    Array(Type, u32),
    /// Each member with its offset.
    Struct {
        members: Vec<(Type, u32)>,
        packed: bool,
    },
    /// The first member covers it all.
    Union(Vec<Type>),
}

#[derive(PartialEq)]
pub struct Composite {
    name: String,
    pub form: Form,
    size: u32,
    align: u32,
    solid: bool,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Number(Number),
    Composite(Rc<Composite>),
}

impl Type {
    pub fn size(&self) -> u32 {
        match self {
            Self::Number(number) => number.size(),
            Self::Composite(composite) => composite.size,
        }
    }

    pub fn align(&self) -> u32 {
        match self {
            Self::Number(number) => number.size(),
            Self::Composite(composite) => composite.align,
        }
    }

    /// It has no padding, so each of its bytes has a value.
    pub fn is_solid(&self) -> bool {
        match self {
            Self::Number(number) => number.lanes != 3,
            Self::Composite(composite) => composite.solid,
        }
    }

    pub fn form(&self) -> Option<&Form> {
        if let Self::Composite(composite) = self { Some(&composite.form) } else { None }
    }

    pub fn number(&self) -> Option<Number> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn is_array(&self) -> bool {
        matches!(self.form(), Some(Form::Array(..)))
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Composite(composite) => out.write_str(&composite.name),
        }
    }
}

impl Generator {
    pub(super) fn integer(&mut self, lanes: u32) -> Number {
        Number { kind: self.pick(&[Kind::Signed, Kind::Unsigned]), bytes: self.pick(&[1, 2, 4, 4, 8]), lanes }
    }

    /// Of at most `room` bytes.
    pub(super) fn number(&mut self, room: u32) -> Number {
        loop {
            let lanes = if self.chance(25) { self.pick(&[2, 2, 3, 3, 4, 4, 8, 16]) } else { 1 };
            let number = self.integer(lanes);
            if number.size() <= room.min(32) {
                return if number.bytes >= 4 && self.chance(20) {
                    number.of_kind(Kind::Float)
                } else {
                    number
                };
            }
        }
    }

    /// Any type of at most `room` bytes for which `fits` holds. Known types are preferred, so that pointers meet.
    pub(super) fn any_type(&mut self, room: u32, fits: impl Fn(&Type) -> bool) -> Type {
        loop {
            let known = self.random.choice(&self.types).cloned();
            let ty = match known {
                Some(known) if self.chance(if self.types.len() < 4 { 30 } else { 55 }) => known,
                _ if room > 1 && self.chance(if self.types.len() < 8 { 50 } else { 10 }) => {
                    self.composite(room)
                }
                _ => Type::Number(self.number(room)),
            };
            if ty.size() <= room && fits(&ty) {
                return ty;
            }
        }
    }

    /// For a variable or an argument. Many have one type, so that pointers and copies cross address spaces.
    pub(super) fn object_type(&mut self) -> Type {
        match self.favourite.clone() {
            Some(favourite) if self.chance(45) => favourite,
            Some(_) => self.any_type(32, |ty| !ty.is_array()),
            None => {
                let favourite = self.any_type(32, |ty| ty.form().is_some() && !ty.is_array());
                self.favourite.insert(favourite).clone()
            }
        }
    }

    /// For local or private memory.
    pub(super) fn near_type(&mut self, usual: impl FnOnce(&mut Self) -> Type) -> Type {
        let is_simple = |ty: &Type| match ty.form() {
            Some(Form::Struct { members, packed: false }) => {
                members.iter().all(|member| member.0.form().is_none())
            }
            form => form.is_none(),
        };
        if self.is_plain { self.any_type(32, is_simple) } else { usual(self) }
    }

    fn composite(&mut self, room: u32) -> Type {
        match self.random.u8(..10) {
            0..3 => {
                let element = self.any_type(room / 2, |_| true);
                let count = self.random.u32(2..=(room / element.size()).min(7));
                self.array(element, count)
            }
            3..8 => self.structure(room),
            _ => self.union(room),
        }
    }

    fn define(
        &mut self,
        name: String,
        text: String,
        form: Form,
        [size, align]: [u32; 2],
        solid: bool,
    ) -> Type {
        self.declare_above(&name, text);
        let ty = Type::Composite(Rc::new(Composite { name, form, size, align, solid }));
        self.types.push(ty.clone());
        ty
    }

    pub(super) fn array(&mut self, element: Type, count: u32) -> Type {
        let (name, layout) = (self.name("A"), [element.size() * count, element.align()]);
        let (text, solid) = (format!("typedef {element} {name}[{count}];\n"), element.is_solid());
        self.define(name, text, Form::Array(element, count), layout, solid)
    }

    fn structure(&mut self, room: u32) -> Type {
        let (packed, mut members, mut end, mut align) = (self.chance(35), Vec::new(), 0u32, 1);
        for _ in 0..self.random.u8(2..5) {
            let member = self.any_type(room / 2, |_| true);
            let member_align = if packed { 1 } else { member.align() };
            let offset = end.next_multiple_of(member_align);
            (end, align) = (offset + member.size(), align.max(member_align));
            members.push((member, offset));
        }
        let size = end.next_multiple_of(align);
        let solid =
            members.iter().map(|member| member.0.size() * u32::from(member.0.is_solid())).sum::<u32>()
                == size;
        let (name, attribute) = (self.name("S"), if packed { " __attribute__((packed))" } else { "" });
        let text = format!(
            "typedef struct{attribute} {{{} }} {name};\n",
            fields(members.iter().map(|member| &member.0))
        );
        self.define(name, text, Form::Struct { members, packed }, [size, align], solid)
    }

    fn union(&mut self, room: u32) -> Type {
        let mut members: Vec<Type> =
            (0..self.random.u8(1..3)).map(|_| self.any_type(room / 2, Type::is_solid)).collect();
        let cover = self.integer(1);
        let align = members.iter().map(Type::align).fold(cover.bytes, u32::max);
        let size = members.iter().map(Type::size).fold(1, u32::max).next_multiple_of(align);
        let cover = if size == cover.bytes {
            Type::Number(cover)
        } else {
            self.array(Type::Number(cover), size / cover.bytes)
        };
        members.insert(0, cover);
        let name = self.name("U");
        let text = format!("typedef union {{{} }} {name};\n", fields(members.iter()));
        self.define(name, text, Form::Union(members), [size, align], true)
    }
}

fn fields<'a>(members: impl Iterator<Item = &'a Type>) -> String {
    members.enumerate().map(|(index, ty)| format!(" {ty} m{index};")).collect()
}
