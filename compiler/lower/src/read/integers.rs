//! Integers of any width. One that does not fill its type has zeros above it; one of more than 64 bits is a
//! list of 64-bit limbs, the lowest first.

use super::wide;
use crate::builtins::remainder;
use crate::ir::{Builder, Spv, Type, Value};

/// Arithmetic at one width. Every operand must have as many limbs as that width needs.
#[derive(Clone, Copy)]
pub struct Integers<'a, 'f> {
    pub b: &'a Builder<'f>,
    pub bits: u32,
}

impl Integers<'_, '_> {
    fn container(self) -> Type {
        Type::int_holding(self.bits)
    }

    pub fn limbs(self) -> usize {
        self.bits.div_ceil(64) as usize
    }

    /// The bits of the last limb that are not part of the number.
    fn spare(self) -> u64 {
        u64::from(self.container().bits() * self.limbs() as u32 - self.bits)
    }

    pub fn constant(self, number: i64) -> Vec<Value> {
        let limb =
            |index| self.b.constant(self.container(), if index == 0 { number } else { number >> 63 } as u64);
        self.cut((0..self.limbs()).map(limb).collect())
    }

    /// The same number, filling its limbs.
    pub fn extend(self, limbs: &[Value], signed: bool) -> Vec<Value> {
        let b = self.b;
        let mut limbs = limbs.to_vec();
        match limbs.last_mut() {
            Some(only) if self.bits == 1 => *only = b.resize(*only, Type::I8, signed),
            Some(last) if signed => *last = b.sar(b.shl(*last, self.spare()), self.spare()),
            _ => {}
        }
        limbs
    }

    /// The reverse of `extend`.
    pub fn cut(self, mut limbs: Vec<Value>) -> Vec<Value> {
        match limbs.last_mut() {
            Some(only) if self.bits == 1 => *only = self.b.unsigned(*only, Type::Bool),
            Some(last) => *last = self.b.and(*last, self.container().mask() >> self.spare()),
            None => {}
        }
        limbs
    }

    pub fn resize(self, limbs: &[Value], bits: u32, signed: bool) -> Vec<Value> {
        let (b, to) = (self.b, Self { bits, ..self });
        let limbs = if self.bits == 1 { limbs.to_vec() } else { self.extend(limbs, signed) };
        let mut limbs: Vec<Value> =
            limbs.iter().map(|&limb| b.resize(limb, to.container(), signed)).collect();
        let above = match limbs.last() {
            Some(&last) if signed && to.limbs() > 1 => b.sar(last, 63),
            _ => b.long(0),
        };
        limbs.resize(to.limbs(), above);
        to.cut(limbs)
    }

    pub fn binary(self, op: Spv, x: &[Value], y: &[Value]) -> Vec<Value> {
        let b = self.b;
        if matches!(op, Spv::BitwiseAnd | Spv::BitwiseOr | Spv::BitwiseXor) {
            return x.iter().zip(y).map(|(&x, &y)| b.binary(op, x, y)).collect();
        }
        let divides_signed = matches!(op, Spv::SDiv | Spv::SRem);
        let (x, y) = (
            self.extend(x, divides_signed || op == Spv::ShiftRightArithmetic),
            self.extend(y, divides_signed),
        );
        self.cut(match (op, &x[..], &y[..]) {
            (Spv::SRem, &[x], &[y]) => vec![remainder(b, x, y)],
            (_, &[x], &[y]) => vec![b.binary(op, x, y)],
            _ => wide::binary(b, op, &x, &y),
        })
    }

    pub fn compare(self, op: Spv, x: &[Value], y: &[Value]) -> Value {
        let signed =
            matches!(op, Spv::SLessThan | Spv::SLessThanEqual | Spv::SGreaterThan | Spv::SGreaterThanEqual);
        match (&self.extend(x, signed)[..], &self.extend(y, signed)[..]) {
            (&[x], &[y]) => self.b.compare(op, x, y),
            (x, y) => wide::compare(self.b, op, x, y),
        }
    }
}

pub fn select_all(b: &Builder, condition: Value, yes: &[Value], no: &[Value]) -> Vec<Value> {
    yes.iter().zip(no).map(|(&yes, &no)| b.select(condition, yes, no)).collect()
}
