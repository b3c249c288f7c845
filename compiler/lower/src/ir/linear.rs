//! The low 32 bits of a pointer as a sum. No buffer that needs this is larger, so those bits tell its bytes apart.

use smallvec::SmallVec;

use super::{Function, Op, Spv, Type, Value};

/// How far into an index the search for constants goes.
const DEPTH: u32 = 6;

/// `root + Σ value × factor + constant`, modulo 2^32. Each value has 32 or 64 bits.
#[derive(Clone)]
pub struct Linear {
    pub root: Value,
    pub terms: SmallVec<[(Value, u32); 4]>,
    pub constant: u32,
}

impl Linear {
    pub fn of(function: &Function, pointer: Value) -> Self {
        let mut sum = Self { root: pointer, terms: SmallVec::new(), constant: 0 };
        while let (Op::Offset { scale }, &[base, index]) =
            (function[sum.root].op, &function[sum.root].args[..])
        {
            sum.add(function, index, scale as u32, DEPTH);
            sum.root = base;
        }
        sum.terms.sort_unstable();
        sum
    }

    /// How many bytes lie from `other` to this, if that is constant.
    pub fn distance_from(&self, other: &Self) -> Option<i32> {
        let is_alike = self.root == other.root && self.terms == other.terms;
        is_alike.then(|| self.constant.wrapping_sub(other.constant) as i32)
    }

    fn add(&mut self, function: &Function, value: Value, factor: u32, depth: u32) {
        let inst = &function[value];
        let number = inst.args.get(1).and_then(|&second| function.constant(second));
        let (first, is_wide) = (inst.args.first().copied(), |it: Value| function[it].ty >= Type::I32);
        match (inst.op, first.filter(|_| depth > 0), number) {
            (Op::Const(bits), ..) => {
                self.constant = self.constant.wrapping_add((bits as u32).wrapping_mul(factor))
            }
            (Op::Core(Spv::UConvert | Spv::SConvert), Some(source), _) if is_wide(source) => {
                self.add(function, source, factor, depth - 1);
            }
            (Op::Core(Spv::IAdd), Some(rest), Some(number)) => {
                self.constant = self.constant.wrapping_add((number as u32).wrapping_mul(factor));
                self.add(function, rest, factor, depth - 1);
            }
            (Op::Core(Spv::IMul), Some(rest), Some(number)) => {
                self.add(function, rest, factor.wrapping_mul(number as u32), depth - 1);
            }
            (Op::Core(Spv::ShiftLeftLogical), Some(rest), Some(shift @ ..32)) => {
                self.add(function, rest, factor << shift, depth - 1);
            }
            _ => self.terms.push((value, factor)),
        }
    }
}
