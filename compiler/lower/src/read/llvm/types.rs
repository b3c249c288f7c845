//! Types, and the flags and attributes that stand around them.

use std::rc::Rc;

use super::Text;
use super::cursor::{Cursor, Token};
use crate::error::{bail, ensure, error};
use crate::ir::{Space, Type};
use crate::read::shape::{Member, Shape};
use crate::{Result, limits};

/// What the words before a type say.
#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub loose: bool,
    pub volatile: bool,
    pub atomic: bool,
}

pub fn flags(cursor: &mut Cursor) -> Flags {
    let mut flags = Flags::default();
    while let Token::Word(word) = cursor.next
        && !starts_type(word)
    {
        flags.loose |= matches!(word, "fast" | "reassoc");
        flags.volatile |= word == "volatile";
        flags.atomic |= word == "atomic";
        cursor.take();
        cursor.skip_parentheses();
    }
    flags
}

fn int_bits(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok()
}

fn starts_type(word: &str) -> bool {
    matches!(
        word,
        "void" | "half" | "float" | "double" | "ptr" | "target" | "label" | "metadata" | "bfloat" | "fp128"
    ) || int_bits(word).is_some()
}

pub fn address_space(cursor: &mut Cursor) -> Result<Option<Space>> {
    if !cursor.keyword("addrspace") {
        return Ok(None);
    }
    cursor.expect(b'(')?;
    let number = cursor.number()?;
    cursor.expect(b')')?;
    let spaces = [Space::Private, Space::Global, Space::Constant, Space::Local, Space::Generic];
    spaces
        .get(number as usize)
        .map(|&space| Some(space))
        .ok_or_else(|| error!(Unsupported, "address space {number}"))
}

impl<'t> Text<'t> {
    pub fn shape(&self, cursor: &mut Cursor<'t>) -> Result<Rc<Shape>> {
        self.nested_shape(cursor, 0)
    }

    fn nested_shape(&self, cursor: &mut Cursor<'t>, depth: u32) -> Result<Rc<Shape>> {
        ensure!(depth <= 2 * limits::NESTING, Limit, "types nested more than {} deep", limits::NESTING);
        let inner = |cursor: &mut Cursor<'t>| self.nested_shape(cursor, depth + 1);
        let repeated = |cursor: &mut Cursor<'t>, close| {
            let count = cursor.number()?;
            cursor.keyword("x");
            let element = inner(cursor)?;
            cursor.expect(close).map(|()| (element, count))
        };
        match cursor.take() {
            Token::Word("void" | "opaque" | "metadata") => Ok(Shape::void()),
            Token::Word("half") => Ok(Shape::float(Type::F16)),
            Token::Word("float") => Ok(Shape::float(Type::F32)),
            Token::Word("double") => Ok(Shape::float(Type::F64)),
            Token::Word("ptr") => Ok(Shape::pointer(address_space(cursor)?.unwrap_or_default())),
            Token::Word("target") => {
                cursor.skip_parentheses();
                Ok(Shape::handle())
            }
            Token::Word(word) => {
                Shape::int(int_bits(word).ok_or_else(|| error!(Unsupported, "the type `{word}`"))?)
            }
            Token::Mark(b'{') => Shape::record(cursor.list(b'}', inner)?, false),
            Token::Mark(b'<') if cursor.mark(b'{') => {
                let members = cursor.list(b'}', inner)?;
                cursor.expect(b'>')?;
                Shape::record(members, true)
            }
            Token::Mark(b'<') => repeated(cursor, b'>').and_then(|(lane, count)| Shape::vector(lane, count)),
            Token::Mark(b'[') => {
                repeated(cursor, b']').and_then(|(element, count)| Shape::array(element, count))
            }
            Token::Named(b'%', name) => {
                if let Some(known) = self.types.borrow().get(name) {
                    return Ok(known.clone());
                }
                let definition = self.type_definitions.get(name);
                let shape = inner(&mut {
                    *definition.ok_or_else(|| error!(Malformed, "no type is named `{name}`"))?
                })?;
                self.types.borrow_mut().insert(name, shape.clone());
                Ok(shape)
            }
            other => bail!(Malformed, "expected a type, not {other:?}"),
        }
    }

    /// Reads the brackets and types of a composite constant, and leaves each member's value to `visit`.
    pub fn members(
        &self,
        shape: &Shape,
        cursor: &mut Cursor<'t>,
        mut visit: impl FnMut(Member, &mut Cursor<'t>) -> Result<()>,
    ) -> Result<()> {
        let closers: &[u8] = match cursor.take() {
            Token::Mark(b'<') if cursor.mark(b'{') => b"}>",
            Token::Mark(b'<') => b">",
            Token::Mark(b'[') => b"]",
            Token::Mark(b'{') => b"}",
            other => bail!(Malformed, "expected a constant, not {other:?}"),
        };
        for index in 0..shape.member_count() {
            if index > 0 {
                cursor.expect(b',')?;
            }
            self.shape(cursor)?;
            visit(shape.member(index)?, cursor)?;
        }
        closers.iter().try_for_each(|&closer| cursor.expect(closer))
    }

    /// Reads the attributes between the type of a parameter or argument and its value.
    pub fn attributes(&self, cursor: &mut Cursor<'t>) -> Result<Attributes> {
        let mut attributes = Attributes { align: 1, by_value: None };
        while let Token::Word(word) = cursor.next
            && !super::values::starts_value(word)
        {
            cursor.take();
            match word {
                "align" => attributes.align = 1 << (cursor.number()? | 1 << 16).trailing_zeros(),
                "byval" => {
                    cursor.expect(b'(')?;
                    attributes.by_value = Some(self.shape(cursor)?);
                    cursor.expect(b')')?;
                }
                _ => cursor.skip_parentheses(),
            }
        }
        Ok(attributes)
    }
}

pub struct Attributes {
    pub align: u64,
    pub by_value: Option<Rc<Shape>>,
}
