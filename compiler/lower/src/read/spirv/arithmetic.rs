//! Arithmetic, conversions and composites.

use super::operands::{Operand, Scope};
use super::words::{Id, Instruction};
use crate::Result;
use crate::builtins::{Context, Conversion, call_maths, divide, multiply_high};
use crate::error::ensure;
use crate::ir::{Op, Spv, Type, Value};
use crate::read::integers::{Integers, select_all};
use crate::read::memory::{reinterpret, zeros};
use crate::read::shape::Shape;
use crate::read::vectors;

pub fn is_between(op: Spv, first: Spv, last: Spv) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

impl<'a> Scope<'a, '_> {
    /// Any instruction with a result but a phi or a call.
    pub fn compute(&self, context: &mut Context, [ty, id]: [Id; 2], inst: Instruction) -> Result<Vec<Value>> {
        let result = self.reader.shape(ty)?;
        Ok(if let Some(values) = self.access(context, [ty, id], inst)? {
            values
        } else if let Some(values) = self.composite(context, &result, inst)? {
            values
        } else if is_between(inst.op, Spv::ConvertFToU, Spv::ConvertUToPtr) {
            self.conversion(context, id, &result, inst)?
        } else if let Some(values) = self.arithmetic(context, &result, inst)? {
            values
        } else {
            self.library(context, &result, inst)?
        })
    }

    fn composite(
        &self,
        context: &mut Context,
        result: &Shape,
        mut inst: Instruction,
    ) -> Result<Option<Vec<Value>>> {
        use Spv::*;
        let b = &self.b;
        let path = |inst: Instruction, whole: &Operand| {
            whole.shape.nested(inst.rest.iter().map(|&index| index.into()))
        };
        let mut next = |inst: &mut Instruction| self.next(context, inst);
        Ok(Some(match inst.op {
            Undef => zeros(b, result)?,
            CopyObject | CopyLogical | PtrCastToGeneric | GenericCastToPtr | ExpectKHR => {
                next(&mut inst)?.values
            }
            Image => next(&mut inst)?.values.into_iter().take(1).collect(),
            Bitcast => next(&mut inst).and_then(|from| reinterpret(b, &from.values, &from.shape, result))?,
            CompositeConstruct | SampledImage => {
                let mut values = Vec::new();
                while !inst.rest.is_empty()
                    && values.len() as u64 <= result.scalars.min(crate::limits::VALUE_SCALARS)
                {
                    values.extend(next(&mut inst)?.values);
                }
                values
            }
            CompositeExtract => {
                let whole = next(&mut inst)?;
                whole.values[path(inst, &whole)?.scalar_range()].to_vec()
            }
            CompositeInsert => {
                let (part, mut whole) = (next(&mut inst)?, next(&mut inst)?);
                whole.values.splice(path(inst, &whole)?.scalar_range(), part.values);
                whole.values
            }
            VectorExtractDynamic => {
                let vector = next(&mut inst)?;
                vectors::extract(b, &vector.shape, &vector.values, next(&mut inst)?.scalar()?)
            }
            VectorInsertDynamic => {
                let (vector, lane) = (next(&mut inst)?, next(&mut inst)?);
                vectors::insert(b, &vector.shape, &vector.values, &lane.values, next(&mut inst)?.scalar()?)
            }
            VectorShuffle => {
                let (first, second) = (next(&mut inst)?, next(&mut inst)?);
                let indices = inst.rest.iter().map(|&index| if index == u32::MAX { 0 } else { index.into() });
                vectors::shuffle(&first.shape, &[first.values, second.values].concat(), indices)?
            }
            Select => {
                match (&next(&mut inst)?.values[..], next(&mut inst)?.values, next(&mut inst)?.values) {
                    (&[condition], yes, no) => select_all(b, condition, &yes, &no),
                    (conditions, yes, no) => conditions
                        .iter()
                        .zip(yes)
                        .zip(no)
                        .map(|((&condition, yes), no)| b.select(condition, yes, no))
                        .collect(),
                }
            }
            _ => return Ok(None),
        }))
    }

    fn conversion(
        &self,
        context: &mut Context,
        id: Id,
        result: &Shape,
        mut inst: Instruction,
    ) -> Result<Vec<Value>> {
        use Spv::*;
        let (from, decorations) = (self.next(context, &mut inst)?, self.reader.annotations.of(id));
        ensure!(inst.op != QuantizeToF16, Unsupported, "this instruction");
        let conversion = Conversion {
            to: result.lane_type(),
            from_signed: matches!(inst.op, ConvertSToF | SConvert | SatConvertSToU),
            to_signed: matches!(inst.op, ConvertFToS | SConvert | SatConvertUToS),
            saturate: decorations.saturated || matches!(inst.op, SatConvertSToU | SatConvertUToS),
            rounding: decorations.rounding,
        };
        let lane = |&x: &Value| {
            let x = self.integers(&from.shape).extend(&[x], conversion.from_signed)[0];
            let converted = conversion.apply(&self.b, context.target, x);
            if conversion.to.is_int() { self.integers(result).cut(vec![converted])[0] } else { converted }
        };
        Ok(from.values.iter().map(lane).collect())
    }

    fn integers(&self, shape: &Shape) -> Integers<'_, 'a> {
        Integers { b: &self.b, bits: shape.lane_bits() }
    }

    fn arithmetic(
        &self,
        context: &mut Context,
        result: &Shape,
        mut inst: Instruction,
    ) -> Result<Option<Vec<Value>>> {
        use Spv::*;
        let (b, op) = (&self.b, inst.op);
        let is_unary = matches!(op, SNegate | FNegate | Not | LogicalNot);
        let is_binary = is_between(op, IAdd, VectorTimesScalar)
            || is_between(op, IAddCarry, SMulExtended)
            || is_between(op, LogicalEqual, FUnordGreaterThanEqual)
            || is_between(op, ShiftRightLogical, BitwiseAnd)
            || matches!(op, PtrEqual | PtrNotEqual);
        if !is_unary && !is_binary {
            return Ok(None);
        }
        let first = self.next(context, &mut inst)?;
        let second = if is_unary { first.clone() } else { self.next(context, &mut inst)? };
        let is_even = second.values.len() == if op == VectorTimesScalar { 1 } else { first.values.len() };
        ensure!(is_even && first.shape.lane_type() != Type::Void, Malformed, "operands of different widths");
        let (n, mut values, mut seconds) = (self.integers(&first.shape), Vec::new(), Vec::new());
        for (&x, &y) in first.values.iter().zip(second.values.iter().cycle()) {
            let integer = |op, x, y| n.binary(op, &[x], &[y])[0];
            values.push(match op {
                SNegate => integer(ISub, n.constant(0)[0], x),
                Not | LogicalNot => integer(BitwiseXor, x, n.constant(-1)[0]),
                FNegate => b.core(op, b.ty(x), &[x]),
                FAdd | FSub | FMul | FDiv if self.reader.options.unsafe_math => {
                    b.emit(Op::Loose(op), b.ty(x), &[x, y])
                }
                FAdd | FSub | FMul | LogicalAnd | LogicalOr | LogicalNotEqual => b.binary(op, x, y),
                LogicalEqual => b.not(b.binary(LogicalNotEqual, x, y)),
                VectorTimesScalar => b.fmul(x, y),
                FDiv => divide(context, b, x, y),
                FRem => call_maths(context, b, "fmod", &[x, y])?,
                // These two take the sign of the divisor.
                FMod => {
                    let rest = call_maths(context, b, "fmod", &[x, y])?;
                    let crosses = b.and(
                        b.compare(FOrdNotEqual, rest, 0.0),
                        b.xor(b.is_negative(rest), b.is_negative(y)),
                    );
                    call_maths(context, b, "copysign", &[b.select(crosses, b.fadd(rest, y), rest), y])?
                }
                SMod => {
                    let rest = integer(SRem, x, y);
                    let crosses = n.compare(SLessThan, &[integer(BitwiseXor, rest, y)], &n.constant(0));
                    b.select(b.and(b.ne(rest, 0), crosses), integer(IAdd, rest, y), rest)
                }
                IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                    let (low, high) = match op {
                        IAddCarry => (b.add(x, y), b.unsigned(b.below(b.add(x, y), x), b.ty(x))),
                        ISubBorrow => (b.sub(x, y), b.unsigned(b.below(x, y), b.ty(x))),
                        _ => (b.mul(x, y), multiply_high(b, x, y, op == SMulExtended)),
                    };
                    seconds.push(high);
                    low
                }
                PtrEqual => b.eq(x, y),
                PtrNotEqual => b.ne(x, y),
                ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical => {
                    integer(op, x, b.unsigned(y, b.ty(x)))
                }
                _ if is_between(op, IEqual, SLessThanEqual) => n.compare(op, &[x], &[y]),
                _ if result.lane_type() == Type::Bool => b.compare(op, x, y),
                _ => integer(op, x, y),
            });
        }
        Ok(Some([values, seconds].concat()))
    }
}
