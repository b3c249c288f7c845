//! Operands: names, constants, and the expressions that may be constants too.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Token, unescape};
use super::types::flags;
use super::{Text, floats};
use crate::error::{bail, ensure, error};
use crate::ir::{Builder, Op, Replacements, Spv, Type, Value};
use crate::read::integers::Integers;
use crate::read::memory::{reinterpret, step_into, zeros};
use crate::read::shape::{Kind, Shape};
use crate::{Result, limits};

#[derive(Clone)]
pub struct Operand {
    pub shape: Rc<Shape>,
    pub values: Vec<Value>,
}

impl Operand {
    pub fn scalar(&self) -> Result<Value> {
        match self.values[..] {
            [only] => Ok(only),
            _ => bail!(Unsupported, "{:?} where a scalar is usual", self.shape.kind),
        }
    }

    /// The limbs of each lane.
    pub fn lanes(&self) -> std::slice::Chunks<'_, Value> {
        self.values.chunks(self.shape.lane().scalars.max(1) as usize)
    }
}

pub struct Scope<'a, 't> {
    pub text: &'a Text<'t>,
    pub b: Builder<'a>,
    names: FxHashMap<&'t str, Vec<Value>>,
    /// Blocks are not written in the order of dominance, so a name may be used before it is defined.
    pub forward: Replacements,
    depth: u32,
}

pub fn starts_value(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '+')
        || word.starts_with("f0x")
        || matches!(word, "true" | "false" | "null" | "undef" | "poison" | "zeroinitializer" | "splat" | "c")
        || is_expression(word)
}

pub fn is_expression(word: &str) -> bool {
    matches!(word, "getelementptr" | "addrspacecast" | "bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr")
        || matches!(word, "trunc" | "zext" | "sext")
        || integer_operation(word).is_some()
}

fn integer_operation(word: &str) -> Option<Spv> {
    Some(match word {
        "add" => Spv::IAdd,
        "sub" => Spv::ISub,
        "mul" => Spv::IMul,
        "udiv" => Spv::UDiv,
        "sdiv" => Spv::SDiv,
        "urem" => Spv::UMod,
        "srem" => Spv::SRem,
        "shl" => Spv::ShiftLeftLogical,
        "lshr" => Spv::ShiftRightLogical,
        "ashr" => Spv::ShiftRightArithmetic,
        "and" => Spv::BitwiseAnd,
        "or" => Spv::BitwiseOr,
        "xor" => Spv::BitwiseXor,
        _ => return None,
    })
}

impl<'a, 't> Scope<'a, 't> {
    pub fn new(text: &'a Text<'t>, b: Builder<'a>) -> Self {
        Self { text, b, names: FxHashMap::default(), forward: Replacements::default(), depth: 0 }
    }

    pub fn integers(&self, shape: &Shape) -> Integers<'_, 'a> {
        Integers { b: &self.b, bits: shape.lane_bits() }
    }

    pub fn define(&mut self, name: &'t str, values: Vec<Value>) -> Result<()> {
        for (&placeholder, &value) in self.names.get(name).into_iter().flatten().zip(&values) {
            let inst = self.b.inst(placeholder);
            ensure!(
                inst.op == Op::Placeholder && inst.ty == self.b.ty(value),
                Malformed,
                "`%{name}` has two meanings"
            );
            self.forward.set(placeholder, value);
        }
        self.names.insert(name, values);
        Ok(())
    }

    /// Reads a type and a value.
    pub fn operand(&mut self, cursor: &mut Cursor<'t>) -> Result<Operand> {
        let shape = self.text.shape(cursor)?;
        Ok(Operand { values: self.value(&shape, cursor)?, shape })
    }

    /// Reads a comma, a type and a value.
    pub fn next_operand(&mut self, cursor: &mut Cursor<'t>) -> Result<Operand> {
        cursor.expect(b',')?;
        self.operand(cursor)
    }

    /// Reads `type first, second`.
    pub fn operand_pair(&mut self, cursor: &mut Cursor<'t>) -> Result<[Operand; 2]> {
        let first = self.operand(cursor)?;
        cursor.expect(b',')?;
        // A constant expression repeats the type.
        let shape = if self.depth > 0 { self.text.shape(cursor)? } else { first.shape.clone() };
        ensure!(shape.fields() == first.shape.fields(), Malformed, "operands of different types");
        Ok([first, Operand { values: self.value(&shape, cursor)?, shape }])
    }

    /// Gives exactly `shape.scalars` values.
    pub fn value(&mut self, shape: &Shape, cursor: &mut Cursor<'t>) -> Result<Vec<Value>> {
        ensure!(self.depth < limits::NESTING, Limit, "constants nested more than {} deep", limits::NESTING);
        self.depth += 1;
        let values = self.unchecked_value(shape, cursor)?;
        self.depth -= 1;
        ensure!(values.len() as u64 == shape.scalars, Malformed, "a value does not fit its type");
        Ok(values)
    }

    fn unchecked_value(&mut self, shape: &Shape, cursor: &mut Cursor<'t>) -> Result<Vec<Value>> {
        if let Token::Mark(_) = cursor.next {
            let (text, mut values) = (self.text, Vec::new());
            text.members(shape, cursor, |member, cursor| {
                self.value(&member.shape, cursor).map(|more| values.extend(more))
            })?;
            return Ok(values);
        }
        match cursor.take() {
            Token::Named(b'%', name) => {
                if !self.names.contains_key(name) {
                    let create = |ty| self.b.function_mut().create(Op::Placeholder, ty, &[]);
                    self.names.insert(name, shape.types()?.into_iter().map(create).collect());
                }
                Ok(self.names[name].clone())
            }
            Token::Named(b'@', name) => match self.text.globals.get(name) {
                Some(&global) => Ok(vec![self.b.global(global)]),
                None => bail!(Unsupported, "a pointer to the function `{name}`"),
            },
            Token::Word("null" | "undef" | "poison" | "zeroinitializer" | "false") => zeros(&self.b, shape),
            Token::Word("true") => Ok(vec![self.b.boolean(true)]),
            Token::Word("splat") => {
                cursor.expect(b'(')?;
                let lane = self.operand(cursor)?;
                cursor.expect(b')')?;
                Ok(lane.values.repeat(shape.lane_count()))
            }
            Token::Word("c") => match cursor.take() {
                Token::Text(text) => Ok(unescape(text)
                    .into_iter()
                    .map(|byte| self.b.constant(Type::I8, byte.into()))
                    .collect()),
                other => bail!(Malformed, "expected a string, not {other:?}"),
            },
            Token::Word(word) if is_expression(word) => {
                while let Token::Word(_) = cursor.next {
                    cursor.take();
                }
                cursor.expect(b'(')?;
                let values = self.expression(word, cursor)?;
                cursor.expect(b')').map(|()| values)
            }
            Token::Word(word) => {
                self.number(shape, word, cursor).ok_or_else(|| error!(Unsupported, "the constant `{word}`"))
            }
            other => bail!(Malformed, "expected a value, not {other:?}"),
        }
    }

    fn number(&self, shape: &Shape, word: &str, cursor: &mut Cursor) -> Option<Vec<Value>> {
        let b = &self.b;
        match shape.kind {
            Kind::Int(_) => {
                let (number, integers) = (word.parse::<i128>().ok()?, self.integers(shape));
                let limb =
                    |index: usize| b.constant(shape.lane_type(), (number >> (64 * index).min(127)) as u64);
                Some(integers.cut((0..integers.limbs()).map(limb).collect()))
            }
            Kind::Float(ty) => Some(vec![b.constant(ty, floats::bits(ty, word, cursor)?)]),
            _ => None,
        }
    }

    /// An instruction for which [`is_expression`] holds.
    pub fn expression(&mut self, opcode: &str, cursor: &mut Cursor<'t>) -> Result<Vec<Value>> {
        // Without common bits it is a sum, which address arithmetic can take apart.
        let opcode = if opcode == "or" && cursor.keyword("disjoint") { "add" } else { opcode };
        flags(cursor);
        if opcode == "getelementptr" {
            return self.element_pointer(cursor).map(|pointer| vec![pointer]);
        }
        if let Some(op) = integer_operation(opcode) {
            let [x, y] = self.operand_pair(cursor)?;
            let integers = self.integers(&x.shape);
            return Ok(x.lanes().zip(y.lanes()).flat_map(|(x, y)| integers.binary(op, x, y)).collect());
        }
        let (from, to) = self.cast_operand(cursor)?;
        if opcode == "bitcast" {
            return reinterpret(&self.b, &from.values, &from.shape, &to);
        }
        let integers = self.integers(&from.shape);
        Ok(from.lanes().flat_map(|lane| integers.resize(lane, to.lane_bits(), opcode == "sext")).collect())
    }

    /// Reads `type value to type`.
    pub fn cast_operand(&mut self, cursor: &mut Cursor<'t>) -> Result<(Operand, Rc<Shape>)> {
        let from = self.operand(cursor)?;
        cursor.keyword("to");
        Ok((from, self.text.shape(cursor)?))
    }

    fn element_pointer(&mut self, cursor: &mut Cursor<'t>) -> Result<Value> {
        let mut shape = Shape::array(self.text.shape(cursor)?, 1)?;
        let mut pointer = self.next_operand(cursor)?.scalar()?;
        while cursor.mark(b',') && !matches!(cursor.next, Token::Named(b'!', _)) {
            let index = self.operand(cursor)?;
            ensure!(matches!(index.shape.kind, Kind::Int(_)), Unsupported, "an index that is not an integer");
            let index = self.integers(&index.shape).resize(&index.values, 64, true)[0];
            (pointer, shape) = step_into(&self.b, pointer, &shape, index)?;
        }
        Ok(pointer)
    }
}
