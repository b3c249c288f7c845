//! Calls: of the program's functions, and of built-ins, which are known by their mangled names.

use super::cursor::{Cursor, Token, unescape_name};
use super::types::flags;
use super::values::{Operand, Scope};
use crate::Result;
use crate::builtins::{self, Argument, Call, Context};
use crate::error::bail;
use crate::ir::Value;
use crate::read::memory::{Place, zeros};
use crate::read::shape::Shape;

pub struct Passed {
    pub operand: Operand,
    pub align: u64,
}

impl<'t> Scope<'_, 't> {
    pub fn call(&mut self, context: &mut Context, cursor: &mut Cursor<'t>) -> Result<Vec<Value>> {
        flags(cursor);
        let result = self.text.shape(cursor)?;
        cursor.skip_parentheses();
        let Token::Named(b'@', name) = cursor.take() else {
            bail!(Unsupported, "inline assembly or a call through a pointer")
        };
        const IGNORED: [&str; 7] =
            ["lifetime", "assume", "experimental.noalias", "dbg", "invariant", "prefetch", "trap"];
        let intrinsic = name.strip_prefix("llvm.");
        if intrinsic.is_some_and(|name| IGNORED.iter().any(|prefix| name.starts_with(prefix))) {
            return zeros(&self.b, &result);
        }
        cursor.expect(b'(')?;
        let args = cursor.list(b')', |cursor| self.argument(cursor))?;
        if let Some(name) = intrinsic {
            return self.intrinsic(context, name, &args, &result);
        }
        let callee = match self.text.functions.get(name) {
            Some(&defined) => defined,
            None => match self.builtin(context, name, &args, &result)? {
                Some(values) => return Ok(values),
                None => context.module.functions.external(&unescape_name(name)),
            },
        };
        let values: Vec<Value> = args.into_iter().flat_map(|arg| arg.operand.values).collect();
        Ok(self.b.call(callee, &values, &result.types()?))
    }

    fn argument(&mut self, cursor: &mut Cursor<'t>) -> Result<Passed> {
        let shape = self.text.shape(cursor)?;
        let attributes = self.text.attributes(cursor)?;
        let mut passed = Passed {
            operand: Operand { values: self.value(&shape, cursor)?, shape },
            align: attributes.align,
        };
        if let Some(copied) = attributes.by_value {
            passed.operand.values = vec![passed.place(false)?.duplicate(&self.b, &copied)];
        }
        Ok(passed)
    }

    fn builtin(
        &self,
        context: &mut Context,
        symbol: &str,
        args: &[Passed],
        result: &Shape,
    ) -> Result<Option<Vec<Value>>> {
        let (name, parameters) = match symbol {
            "printf" | "__to_global" | "__to_local" | "__to_private" | "__translate_sampler_initializer" => {
                (symbol.trim_start_matches('_'), "")
            }
            _ => match symbol.strip_prefix("_Z").and_then(counted) {
                Some(parts) => parts,
                None => return Ok(None),
            },
        };
        let (signed, pointee_bytes) = first_parameter(parameters);
        builtins::expand(context, &self.b, &Call { signed, pointee_bytes, ..call_of(name, args, result) })
    }
}

impl Passed {
    pub fn place(&self, volatile: bool) -> Result<Place> {
        Ok(Place {
            pointer: self.operand.scalar()?,
            space: self.operand.shape.space(),
            align: self.align,
            volatile,
        })
    }
}

pub fn call_of<'n>(name: &'n str, args: &[Passed], result: &Shape) -> Call<'n> {
    let argument =
        |arg: &Passed| Argument { lanes: arg.operand.values.clone(), space: arg.operand.shape.space() };
    Call::new(name, args.iter().map(argument).collect(), result.lane_type(), result.lane_count())
}

fn leading_number(text: &str) -> Option<(usize, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

/// Splits `5sqrtf` into `sqrt` and the rest.
fn counted(text: &str) -> Option<(&str, &str)> {
    leading_number(text).and_then(|(length, rest)| rest.split_at_checked(length))
}

/// Whether the first mangled parameter, or what it points to, is signed, and the size of that.
/// A first parameter holds no back-references.
fn first_parameter(mut text: &str) -> (bool, u64) {
    let mut lanes = 1;
    loop {
        text = text.trim_start_matches(['P', 'K', 'V', 'r']);
        if let Some((_, rest)) = text.strip_prefix('U').and_then(counted) {
            text = rest;
        } else if let Some((count, rest)) = text.strip_prefix("Dv").and_then(leading_number) {
            (lanes, text) = (count.min(16).next_power_of_two() as u64, rest.trim_start_matches('_'));
        } else {
            let bytes = match text.as_bytes() {
                [b's' | b't', ..] | [b'D', b'h', ..] => 2,
                [b'i' | b'j' | b'f', ..] => 4,
                [b'l' | b'm' | b'd', ..] => 8,
                _ => 1,
            };
            return (text.starts_with(['c', 'a', 's', 'i', 'l']), bytes * lanes);
        }
    }
}
