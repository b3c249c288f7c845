//! The instructions that give a value or touch memory.

use super::cursor::{Cursor, Token};
use super::types::{Flags, flags};
use super::values::{Operand, Scope, is_expression};
use crate::Result;
use crate::builtins::{Context, Conversion, Order, atomic, call_maths, divide, fence_of_flags};
use crate::error::{bail, ensure, error};
use crate::ir::{Op, Spv, Type, Value};
use crate::read::integers::select_all;
use crate::read::memory::Place;
use crate::read::shape::{Member, Shape};
use crate::read::vectors;

impl<'t> Scope<'_, 't> {
    pub fn instruction(
        &mut self,
        context: &mut Context,
        opcode: &str,
        cursor: &mut Cursor<'t>,
    ) -> Result<Vec<Value>> {
        match opcode {
            "tail" | "notail" | "musttail" | "call" => return self.call(context, cursor),
            "icmp" | "fcmp" => return self.comparison(opcode, cursor),
            "atomicrmw" => return self.atomic_update(cursor),
            _ if is_expression(opcode) => return self.expression(opcode, cursor),
            _ => {}
        }
        let flags = flags(cursor);
        match opcode {
            "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => {
                self.float_arithmetic(context, opcode, flags, cursor)
            }
            "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp" => {
                self.float_cast(context, opcode, cursor)
            }
            "alloca" | "load" | "store" | "cmpxchg" | "fence" => self.access(opcode, flags, cursor),
            "freeze" => Ok(self.operand(cursor)?.values),
            "fneg" => {
                let values = self.operand(cursor)?.values;
                Ok(values.into_iter().map(|x| self.b.core(Spv::FNegate, self.b.ty(x), &[x])).collect())
            }
            "select" => {
                let [condition, yes, no] =
                    [self.operand(cursor)?, self.next_operand(cursor)?, self.next_operand(cursor)?];
                if let [condition] = condition.values[..] {
                    return Ok(select_all(&self.b, condition, &yes.values, &no.values));
                }
                let lanes = condition.values.iter().zip(yes.lanes().zip(no.lanes()));
                Ok(lanes
                    .flat_map(|(&condition, (yes, no))| select_all(&self.b, condition, yes, no))
                    .collect())
            }
            "extractelement" => {
                let (vector, index) = (self.operand(cursor)?, self.next_operand(cursor)?.scalar()?);
                Ok(vectors::extract(&self.b, &vector.shape, &vector.values, index))
            }
            "insertelement" => {
                let [vector, lane, index] =
                    [self.operand(cursor)?, self.next_operand(cursor)?, self.next_operand(cursor)?];
                Ok(vectors::insert(&self.b, &vector.shape, &vector.values, &lane.values, index.scalar()?))
            }
            "shufflevector" => {
                let [first, second, mask] =
                    [self.operand(cursor)?, self.next_operand(cursor)?, self.next_operand(cursor)?];
                let indices = mask.values.iter().map(|&index| self.b.known(index).unwrap_or(0));
                vectors::shuffle(&first.shape, &[first.values, second.values].concat(), indices)
            }
            "extractvalue" => {
                let whole = self.operand(cursor)?;
                Ok(whole.values[member_at(&whole, cursor)?.scalar_range()].to_vec())
            }
            "insertvalue" => {
                let (mut whole, part) = (self.operand(cursor)?, self.next_operand(cursor)?);
                whole.values.splice(member_at(&whole, cursor)?.scalar_range(), part.values);
                Ok(whole.values)
            }
            _ => bail!(Unsupported, "the instruction `{opcode}`"),
        }
    }

    fn float_arithmetic(
        &mut self,
        context: &mut Context,
        opcode: &str,
        flags: Flags,
        cursor: &mut Cursor<'t>,
    ) -> Result<Vec<Value>> {
        let [x, y] = self.operand_pair(cursor)?;
        let b = &self.b;
        let op = match opcode {
            "fadd" => Spv::FAdd,
            "fsub" => Spv::FSub,
            "fmul" => Spv::FMul,
            _ => Spv::FDiv,
        };
        let lane = |(x, y)| match opcode {
            "frem" => call_maths(context, b, "fmod", &[x, y]),
            _ if flags.loose => Ok(b.emit(Op::Loose(op), b.ty(x), &[x, y])),
            "fdiv" => Ok(divide(context, b, x, y)),
            _ => Ok(b.binary(op, x, y)),
        };
        x.values.into_iter().zip(y.values).map(lane).collect()
    }

    fn float_cast(&mut self, context: &Context, opcode: &str, cursor: &mut Cursor<'t>) -> Result<Vec<Value>> {
        let (from, to) = self.cast_operand(cursor)?;
        let (b, signed) = (&self.b, opcode.contains("si"));
        let convert = |x, to| Conversion::plain(to, signed).apply(b, context.target, x);
        ensure!(to.lane_bits() <= 64, Unsupported, "a conversion from a float to more than 64 bits");
        let lane = |lane: &[Value]| match opcode {
            "uitofp" | "sitofp" => {
                let limbs = self.integers(&from.shape).extend(lane, signed);
                vec![crate::read::wide::to_float(b, &limbs, signed, to.lane_type(), context.target)]
            }
            "fptoui" | "fptosi" => self.integers(&to).cut(vec![convert(lane[0], to.lane_type().as_int())]),
            _ => vec![convert(lane[0], to.lane_type())],
        };
        Ok(from.lanes().flat_map(lane).collect())
    }

    fn comparison(&mut self, opcode: &str, cursor: &mut Cursor<'t>) -> Result<Vec<Value>> {
        // The predicate is the last word before the type.
        let mut words = *cursor;
        flags(cursor);
        let mut predicate = "";
        while words.next != cursor.next {
            predicate = words.word()?;
        }
        let [x, y] = self.operand_pair(cursor)?;
        let (b, op) = (&self.b, comparison_named(opcode, predicate));
        let is_nan = |x| b.core(Spv::IsNan, Type::Bool, &[x]);
        let lane = |(first, second): (&[Value], &[Value])| match (op, predicate) {
            (Some(op), _) if opcode == "icmp" => Ok(self.integers(&x.shape).compare(op, first, second)),
            (Some(op), _) => Ok(b.compare(op, first[0], second[0])),
            (_, "uno") => Ok(b.or(is_nan(first[0]), is_nan(second[0]))),
            (_, "ord") => Ok(b.not(b.or(is_nan(first[0]), is_nan(second[0])))),
            (_, "true" | "false") => Ok(b.boolean(predicate == "true")),
            _ => Err(error!(Malformed, "no comparison is named `{predicate}`")),
        };
        x.lanes().zip(y.lanes()).map(lane).collect()
    }

    fn place(&mut self, flags: Flags, cursor: &mut Cursor<'t>) -> Result<Place> {
        let pointer = self.operand(cursor)?;
        let align = cursor.alignment().unwrap_or(1);
        Ok(Place {
            pointer: pointer.scalar()?,
            space: pointer.shape.space(),
            align,
            volatile: flags.volatile,
        })
    }

    fn atomic(&self, op: Spv, place: Place, operands: &[Value], shape: &Shape, cursor: Cursor) -> Value {
        let order = if cursor.next == Token::Word("monotonic") { Order::RELAXED } else { Order::STRONGEST };
        atomic(&self.b, op, (place.pointer, place.space), operands, shape.lane_type(), order)
    }

    fn access(&mut self, opcode: &str, flags: Flags, cursor: &mut Cursor<'t>) -> Result<Vec<Value>> {
        match opcode {
            "alloca" => {
                let shape = self.text.shape(cursor)?;
                let align = cursor.alignment().unwrap_or(shape.align);
                let is_single =
                    !cursor.mark(b',') || matches!(cursor.next, Token::Word("align" | "addrspace"));
                ensure!(is_single, Unsupported, "a private array of variable length");
                Ok(vec![self.b.private(shape.size, align)])
            }
            "load" => {
                let shape = self.text.shape(cursor)?;
                cursor.expect(b',')?;
                let place = self.place(flags, cursor)?;
                if flags.atomic {
                    return Ok(vec![self.atomic(Spv::AtomicLoad, place, &[], &shape, *cursor)]);
                }
                place.load(&self.b, &shape)
            }
            "store" => {
                let value = self.operand(cursor)?;
                cursor.expect(b',')?;
                let place = self.place(flags, cursor)?;
                if flags.atomic {
                    self.atomic(Spv::AtomicStore, place, &[value.scalar()?], &value.shape, *cursor);
                } else {
                    place.store(&self.b, &value.shape, &value.values)?;
                }
                Ok(Vec::new())
            }
            "cmpxchg" => {
                let place = self.place(flags, cursor)?;
                let (expected, new) = (self.next_operand(cursor)?.scalar()?, self.next_operand(cursor)?);
                let old = self.atomic(
                    Spv::AtomicCompareExchange,
                    place,
                    &[new.scalar()?, expected],
                    &new.shape,
                    *cursor,
                );
                Ok(vec![old, self.b.eq(old, expected)])
            }
            _ => {
                self.b.emit(
                    Op::Fence(fence_of_flags(&self.b, self.b.word(3), spirv::Scope::Device)),
                    Type::Void,
                    &[],
                );
                Ok(Vec::new())
            }
        }
    }

    fn atomic_update(&mut self, cursor: &mut Cursor<'t>) -> Result<Vec<Value>> {
        cursor.keyword("volatile");
        let op = match cursor.word()? {
            "xchg" => Spv::AtomicExchange,
            "add" => Spv::AtomicIAdd,
            "sub" => Spv::AtomicISub,
            "and" => Spv::AtomicAnd,
            "or" => Spv::AtomicOr,
            "xor" => Spv::AtomicXor,
            "max" => Spv::AtomicSMax,
            "min" => Spv::AtomicSMin,
            "umax" => Spv::AtomicUMax,
            "umin" => Spv::AtomicUMin,
            "fadd" => Spv::AtomicFAddEXT,
            "fmax" => Spv::AtomicFMaxEXT,
            "fmin" => Spv::AtomicFMinEXT,
            other => bail!(Unsupported, "the atomic operation `{other}`"),
        };
        let (place, value) = (self.place(Flags::default(), cursor)?, self.next_operand(cursor)?);
        Ok(vec![self.atomic(op, place, &[value.scalar()?], &value.shape, *cursor)])
    }
}

fn member_at(whole: &Operand, cursor: &mut Cursor) -> Result<Member> {
    let mut path = Vec::new();
    while cursor.mark(b',') && matches!(cursor.next, Token::Word(_)) {
        path.push(cursor.number()?);
    }
    whole.shape.nested(path)
}

fn comparison_named(opcode: &str, predicate: &str) -> Option<Spv> {
    use Spv::*;
    Some(match (opcode == "icmp", predicate) {
        (true, "eq") => IEqual,
        (true, "ne") => INotEqual,
        (true, "ugt") => UGreaterThan,
        (true, "uge") => UGreaterThanEqual,
        (true, "ult") => ULessThan,
        (true, "ule") => ULessThanEqual,
        (true, "sgt") => SGreaterThan,
        (true, "sge") => SGreaterThanEqual,
        (true, "slt") => SLessThan,
        (true, "sle") => SLessThanEqual,
        (false, "oeq") => FOrdEqual,
        (false, "one") => FOrdNotEqual,
        (false, "ogt") => FOrdGreaterThan,
        (false, "oge") => FOrdGreaterThanEqual,
        (false, "olt") => FOrdLessThan,
        (false, "ole") => FOrdLessThanEqual,
        (false, "ueq") => FUnordEqual,
        (false, "une") => FUnordNotEqual,
        (false, "ugt") => FUnordGreaterThan,
        (false, "uge") => FUnordGreaterThanEqual,
        (false, "ult") => FUnordLessThan,
        (false, "ule") => FUnordLessThanEqual,
        _ => return None,
    })
}
