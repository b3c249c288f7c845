//! The low 32 bits of a pointer as a sum. No buffer that needs this is larger, so those bits tell its bytes apart.

use smallvec::{SmallVec, smallvec};

use super::{Function, Op, Spv, Type, Value};

/// How far into an index the search for constants goes.
const DEPTH: u32 = 8;

/// `root + Σ value × factor + constant`, modulo 2^32. Each value has 32 or 64 bits.
#[derive(Clone)]
pub struct Linear {
    pub root: Value,
    pub terms: SmallVec<[(Value, u32); 4]>,
    pub constant: u32,
    /// The terms count elements of 2^`scale_bits` bytes, and their sum in those is right modulo 2^32 too.
    pub scale_bits: u32,
}

impl Linear {
    pub fn of(function: &Function, pointer: Value) -> Self {
        let mut sum = Self { root: pointer, terms: SmallVec::new(), constant: 0, scale_bits: 30 };
        while let (Op::Offset { scale }, &[base, index]) =
            (function[sum.root].op, &function[sum.root].args[..])
        {
            if function.constant(index).is_none() {
                let bits = if i32::try_from(scale as i64).is_ok() { scale.trailing_zeros() } else { 0 };
                sum.scale_bits = sum.scale_bits.min(bits);
            }
            sum.add(function, index, scale as i32, DEPTH);
            sum.root = base;
        }
        sum.terms.sort_unstable();
        sum
    }

    /// The same for an index into an array, which then counts elements. Its root means nothing.
    pub fn of_index(function: &Function, index: Value) -> Self {
        let mut sum = Self { root: index, terms: SmallVec::new(), constant: 0, scale_bits: 0 };
        sum.add(function, index, 1, DEPTH);
        sum.terms.sort_unstable();
        sum
    }

    /// How many bytes lie from `other` to this, if that is constant.
    pub fn distance_from(&self, other: &Self) -> Option<i32> {
        let is_alike = self.root == other.root && self.terms == other.terms;
        is_alike.then(|| self.constant.wrapping_sub(other.constant) as i32)
    }

    /// Looks into a sum or a product only where no number overflows, which would lose the bits above an element's.
    fn add(&mut self, function: &Function, value: Value, factor: i32, depth: u32) {
        let inst = &function[value];
        if let Op::Const(bits) = inst.op {
            self.constant = self.constant.wrapping_add((bits as u32).wrapping_mul(factor as u32));
            return;
        }
        let number = inst.args.get(1).and_then(|&second| function.constant(second));
        let times = |number: u64| factor.checked_mul(number as i32);
        let parts: Option<SmallVec<[(Value, i32); 2]>> = match (inst.op, &inst.args[..], number) {
            (Op::Core(Spv::UConvert | Spv::SConvert), &[source], _) if function[source].ty >= Type::I32 => {
                Some(smallvec![(source, factor)])
            }
            (Op::Core(Spv::BitwiseAnd), &[source, _], Some(0xffff_ffff)) => Some(smallvec![(source, factor)]),
            (Op::Core(Spv::IAdd | Spv::ISub), operands, _)
                if operands
                    .iter()
                    .any(|&it| function.constant(it).is_some_and(|number| times(number).is_none())) =>
            {
                None
            }
            (Op::Core(Spv::IAdd), &[x, y], _) => Some(smallvec![(x, factor), (y, factor)]),
            (Op::Core(Spv::ISub), &[x, y], _) => {
                factor.checked_neg().map(|negated| smallvec![(x, factor), (y, negated)])
            }
            (Op::Core(Spv::IMul), &[x, _], Some(number)) => {
                times(number).map(|factor| smallvec![(x, factor)])
            }
            (Op::Core(Spv::ShiftLeftLogical), &[x, _], Some(shift @ ..31)) => {
                times(1 << shift).map(|factor| smallvec![(x, factor)])
            }
            _ => None,
        };
        match parts.filter(|_| depth > 0) {
            Some(parts) => {
                parts.into_iter().for_each(|(part, factor)| self.add(function, part, factor, depth - 1))
            }
            None => self.terms.push((value, factor as u32)),
        }
    }
}
