//! Peephole rules. Each looks one instruction back, and builds nothing that the same rule would match.

use smallvec::SmallVec;

use super::evaluate::evaluate;
use super::{Builder, Op, Spv, Type, Value};

impl Builder<'_> {
    /// A simpler value that equals this instruction's.
    pub(super) fn fold(&self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        if !op.is_pure() {
            return None;
        }
        let from = self.ty(*args.first()?);
        let constants: Option<SmallVec<[u64; 4]>> = args.iter().map(|&arg| self.known(arg)).collect();
        if let Some(bits) = constants.and_then(|constants| evaluate(op, ty, from, &constants)) {
            return Some(self.constant(ty, bits));
        }
        let folded = match (op, args) {
            (Op::Extract(index), &[whole]) => {
                let function = self.function();
                let whole = &function[whole];
                whole.args.get(index as usize).copied().filter(|_| whole.op == Op::Tuple)
            }
            (Op::Word { is_high }, &[long]) => match self.inst(long) {
                pair if pair.op == Op::Pair => Some(pair.args[usize::from(is_high)]),
                _ => self.known(long).map(|bits| self.word(if is_high { bits >> 32 } else { bits })),
            },
            (Op::Offset { scale }, &[base, index]) => self.fold_offset(base, index, scale),
            (Op::Core(Spv::Select), &[condition, yes, no]) => self.fold_select(condition, yes, no),
            (Op::Core(op), &[a]) => self.fold_conversion(op, ty, a),
            (Op::Core(op), &[a, b]) if !from.is_float() => self.fold_binary(op, ty, a, b),
            _ => None,
        };
        folded.filter(|&value| self.ty(value) == ty)
    }

    /// The operands of `value`, if it is `op` with a constant on the right.
    fn with_constant(&self, value: Value, op: Spv) -> Option<(Value, u64)> {
        let function = self.function();
        match function[value].args[..] {
            [a, b] if function[value].op == Op::Core(op) => Some((a, function.constant(b)?)),
            _ => None,
        }
    }

    /// An integer as a sum of a value and a constant.
    pub fn split_constant(&self, value: Value) -> (Value, u64) {
        match self.known(value) {
            Some(number) => (self.constant(self.ty(value), 0), number),
            None => self.with_constant(value, Spv::IAdd).unwrap_or((value, 0)),
        }
    }

    /// Applies `apply` to both arms of a choice between two constants.
    fn through_choice(&self, value: Value, apply: impl Fn(Value) -> Value) -> Option<Value> {
        let inst = self.inst(value);
        let (Op::Core(Spv::Select), &[condition, yes, no]) = (inst.op, &inst.args[..]) else { return None };
        self.known(yes).and(self.known(no))?;
        Some(self.select(condition, apply(yes), apply(no)))
    }

    fn fold_offset(&self, base: Value, index: Value, scale: u64) -> Option<Value> {
        let (root, index, scale) = if let Some(index) = self.known(index) {
            let (root, earlier) = self.function().base_and_offset(base);
            match earlier.wrapping_add(index.wrapping_mul(scale)) {
                0 => return Some(root),
                _ if root == base => return None,
                bytes => (root, self.long(bytes), 1),
            }
        } else if let Some((index, shift @ 0..64)) = self.with_constant(index, Spv::ShiftLeftLogical) {
            (base, index, scale << shift)
        } else {
            let (index, factor) = self.with_constant(index, Spv::IMul)?;
            (base, index, scale.wrapping_mul(factor))
        };
        Some(self.unfolded(Op::Offset { scale }, Type::I64, &[root, index]))
    }

    fn fold_select(&self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        match (self.known(condition), self.ty(yes), self.known(yes), self.known(no)) {
            (Some(truth), ..) => Some(if truth != 0 { yes } else { no }),
            _ if yes == no => Some(yes),
            (_, Type::Bool, Some(1), _) => Some(self.or(condition, no)),
            (_, Type::Bool, _, Some(0)) => Some(self.and(condition, yes)),
            (_, Type::Bool, Some(0), Some(1)) => Some(self.not(condition)),
            _ => None,
        }
    }

    fn fold_conversion(&self, op: Spv, to: Type, value: Value) -> Option<Value> {
        let inner = self.inst(value);
        match (op, inner.op, &inner.args[..]) {
            (Spv::Bitcast, Op::Core(Spv::Bitcast), &[source]) => Some(source),
            (Spv::UConvert | Spv::SConvert, Op::Core(first @ (Spv::UConvert | Spv::SConvert)), &[source]) => {
                let from = self.ty(source);
                let one_step = to < inner.ty || (from < inner.ty && (first == op || first == Spv::UConvert));
                let op = if to < from { Spv::UConvert } else { first };
                one_step.then(|| if from == to { source } else { self.unfolded(Op::Core(op), to, &[source]) })
            }
            (Spv::UConvert | Spv::SConvert, ..) => {
                self.through_choice(value, |arm| self.core(op, to, &[arm]))
            }
            _ => None,
        }
    }

    fn fold_binary(&self, op: Spv, ty: Type, a: Value, b: Value) -> Option<Value> {
        use Spv::*;
        let commutes = matches!(
            op,
            IAdd | IMul | BitwiseAnd | BitwiseOr | BitwiseXor | LogicalAnd | LogicalOr | UMulExtended
        );
        if commutes && self.known(a).is_some() && self.known(b).is_none() {
            return Some(self.core(op, ty, &[b, a]));
        }
        let number = self.known(b)?;
        match (op, number) {
            (IAdd | ISub | BitwiseOr | BitwiseXor | LogicalOr | LogicalNotEqual, 0)
            | (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic, 0)
            | (IMul | UDiv | SDiv | LogicalAnd, 1) => return Some(a),
            (IMul | UMulExtended | BitwiseAnd | LogicalAnd, 0) | (LogicalOr, 1) => return Some(b),
            (BitwiseAnd, _) if number == ty.mask() => return Some(a),
            (ISub, _) => return Some(self.add(a, number.wrapping_neg())),
            (IAdd, _) => {
                if let Some((rest, earlier)) = self.with_constant(a, IAdd) {
                    return Some(self.add(rest, earlier.wrapping_add(number)));
                }
            }
            (ULessThan, 0) => return Some(self.boolean(false)),
            // How optimisers spell the sign extension of a 32-bit index.
            (ShiftRightArithmetic, 1..=32) if ty == Type::I64 => {
                let (shifted, addend) = self.split_constant(a);
                if let (Some((source, 32)), 0) =
                    (self.with_constant(shifted, ShiftLeftLogical), addend as u32)
                {
                    let index =
                        self.resize(self.add(self.unsigned(source, Type::I32), addend >> 32), ty, true);
                    return Some(self.shl(index, 32 - number));
                }
            }
            _ => {}
        }
        self.through_choice(a, |arm| self.core(op, ty, &[arm, b]))
    }
}
