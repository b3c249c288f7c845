//! Reads the LLVM text that clang writes for a SPIR target.
//!
//! Clang's own SPIR-V back end drops argument names and types, and crashes on some optimised code, so source
//! programs come this way. Only what clang makes of OpenCL C is understood.

mod calls;
mod cursor;
mod floats;
mod function;
mod instructions;
mod intrinsics;
mod kernel;
mod types;
mod values;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::shape::{Kind, Shape};
use crate::builtins::Context;
use crate::error::{ensure, error};
use crate::ir::{Builder, ENTRY, Function, FunctionId, Global, GlobalId, Space};
use crate::{Result, UnitOptions};
use cursor::{Cursor, Token, unescape, unescape_name};
use values::Scope;

/// The statements of a unit, found by name.
#[derive(Default)]
struct Text<'t> {
    type_definitions: FxHashMap<&'t str, Cursor<'t>>,
    types: RefCell<FxHashMap<&'t str, Rc<Shape>>>,
    metadata: FxHashMap<&'t str, Cursor<'t>>,
    attribute_groups: FxHashMap<&'t str, Cursor<'t>>,
    globals: FxHashMap<&'t str, GlobalId>,
    /// Those that this unit defines.
    functions: FxHashMap<&'t str, FunctionId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Linkage {
    Internal,
    Weak,
    Strong,
    Declared,
}

impl Linkage {
    fn of(cursor: Cursor) -> Self {
        match cursor.next {
            Token::Word("private" | "internal") => Self::Internal,
            Token::Word("external" | "extern_weak") => Self::Declared,
            Token::Word("available_externally" | "common") => Self::Weak,
            Token::Word(word) if word.starts_with("linkonce") || word.starts_with("weak") => Self::Weak,
            _ => Self::Strong,
        }
    }
}

pub fn read(context: &mut Context, source: &str, options: UnitOptions) -> Result<()> {
    let mut text = Text::default();
    let (mut globals, mut functions) = (Vec::new(), Vec::new());
    let mut rest = source;
    while !rest.is_empty() {
        let line;
        (line, rest) = rest.split_once('\n').unwrap_or((rest, ""));
        let mut cursor = Cursor::new(line);
        let first = cursor.take();
        cursor.mark(b'=');
        let is_internal = Linkage::of(cursor) == Linkage::Internal;
        match first {
            Token::Named(b'%', name) if cursor.keyword("type") => {
                _ = text.type_definitions.insert(name, cursor)
            }
            Token::Named(b'!', name) => _ = text.metadata.insert(name, cursor),
            Token::Word("attributes") => _ = text.attribute_groups.insert(cursor.named(b'#')?, cursor),
            Token::Named(b'@', name) if !name.starts_with("llvm.") => {
                let id = context.module.globals.declare(&unescape_name(name), is_internal);
                text.globals.insert(name, id);
                globals.push((id, cursor));
            }
            Token::Word("define") => {
                let body;
                (body, rest) =
                    rest.split_once("\n}").ok_or_else(|| error!(Malformed, "a function has no end"))?;
                let name = function::name_of(cursor)?;
                let id = context.module.functions.declare(&unescape_name(name), is_internal);
                text.functions.insert(name, id);
                functions.push((id, cursor, body));
            }
            _ => {}
        }
    }
    for (id, cursor) in globals {
        let defined = text.define_global(context, id, cursor);
        defined.map_err(|error| error.within(format_args!("`{}`", context.module.globals.name(id))))?;
    }
    for (id, header, body) in functions {
        let defined = function::define(&text, context, id, header, body, options);
        defined.map_err(|error| error.within(format_args!("`{}`", context.module.functions.name(id))))?;
    }
    Ok(())
}

impl<'t> Text<'t> {
    fn define_global(&self, context: &mut Context, id: GlobalId, mut cursor: Cursor<'t>) -> Result<()> {
        let linkage = Linkage::of(cursor);
        if linkage == Linkage::Declared {
            return Ok(());
        }
        let mut space = Space::Global;
        while !matches!(cursor.next, Token::Word("global" | "constant")) {
            space = types::address_space(&mut cursor)?.unwrap_or(space);
            if !matches!(cursor.next, Token::Word("global" | "constant")) {
                cursor.word()?;
            }
        }
        let read_only = cursor.word()? == "constant";
        let shape = self.shape(&mut cursor)?;
        let align = cursor.alignment().unwrap_or(shape.align);
        let mut global = super::new_global(context.module, space, shape.size, align, read_only)?;
        let mut scratch = Function::default();
        let mut scope = Scope::new(self, Builder::new(&mut scratch, ENTRY));
        initialise(&mut scope, &mut global, &shape, 0, &mut cursor)?;
        context.module.globals.define(id, global, linkage == Linkage::Weak)
    }
}

/// Aggregates are walked and not flattened, since a table may be far larger than any value.
fn initialise<'t>(
    scope: &mut Scope<'_, 't>,
    global: &mut Global,
    shape: &Shape,
    at: u64,
    cursor: &mut Cursor<'t>,
) -> Result<()> {
    if ["zeroinitializer", "undef", "poison"].iter().any(|word| cursor.keyword(word)) {
        return Ok(());
    }
    if let (Token::Word("c"), Kind::Array(..)) = (cursor.next, &shape.kind) {
        cursor.take();
        let bytes = if let Token::Text(text) = cursor.take() { unescape(text) } else { Vec::new() };
        ensure!(bytes.len() as u64 == shape.size, Malformed, "a string does not fit its array");
        global.bytes[at as usize..][..bytes.len()].copy_from_slice(&bytes);
        return Ok(());
    }
    if shape.is_aggregate() {
        let text = scope.text;
        return text.members(shape, cursor, |member, cursor| {
            initialise(scope, global, &member.shape, at + member.offset, cursor)
        });
    }
    let values = scope.value(shape, cursor)?;
    let places = (at..).step_by(shape.lane_type().bytes() as usize);
    places.zip(values).try_for_each(|(at, value)| super::initialise(global, at, &scope.b.function(), value))
}
