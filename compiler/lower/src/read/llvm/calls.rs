//! Calls: of the program's functions, and of built-ins.

use super::cursor::{Cursor, Token, unescape_name};
use super::types::flags;
use super::values::{Operand, Scope};
use crate::Result;
use crate::builtins::{Argument, Call, Context, expand_symbol, inline_assembly};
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
        if cursor.keyword("asm") {
            return self.assembly(context, cursor, &result);
        }
        let Token::Named(b'@', name) = cursor.take() else { bail!(Unsupported, "a call through a pointer") };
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
            None => match expand_symbol(context, &self.b, call_of(name, &args, &result))? {
                Some(values) => return Ok(values),
                None => context.module.functions.external(&unescape_name(name)),
            },
        };
        let values: Vec<Value> = args.into_iter().flat_map(|arg| arg.operand.values).collect();
        Ok(self.b.call(callee, &values, &result.types()?))
    }

    fn assembly(
        &mut self,
        context: &mut Context,
        cursor: &mut Cursor<'t>,
        result: &Shape,
    ) -> Result<Vec<Value>> {
        while let Token::Word(_) = cursor.next {
            cursor.take();
        }
        let [Token::Text(text), _, Token::Text(constraints), Token::Mark(b'(')] =
            [(); 4].map(|()| cursor.take())
        else {
            bail!(Malformed, "inline assembly without its text")
        };
        let args = cursor.list(b')', |cursor| self.argument(cursor))?;
        let inputs = call_of("", &args, &Shape::void()).args;
        inline_assembly(context, &self.b, &unescape_name(text), constraints, inputs, &result.types()?)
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
