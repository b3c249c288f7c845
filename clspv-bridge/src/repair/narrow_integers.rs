//! Keeps 8- and 16-bit integers in 32 bits on a device that lacks them. OpenCL C always has them.
//!
//! Every such value stays zero-extended: results are masked, and operands of signed instructions are
//! sign-extended first. Buffers are already reached in whole words by then.

use std::collections::HashMap;

use kernel_interface::Target;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, GlslStd450Op, Op, StorageClass, Word};

use crate::spirv::{Operands, Shader, ids};

#[derive(Clone, Copy)]
struct Shape {
    bits: u32,
    lanes: u32,
    is_float: bool,
}

pub fn widen(shader: &mut Shader, target: &Target) {
    for (bits, capability, offered) in
        [(8, Capability::Int8, target.int8), (16, Capability::Int16, target.int16)]
    {
        if offered
            || !shader.capabilities().any(|declared| declared == capability)
            || in_buffers(shader, bits)
        {
            continue;
        }
        let types = shader.value_types();
        shader.rewrite(|shader, instruction, before| {
            _ = Widener { shader, before, types: &types, bits }.widen(instruction)
        });
        for ty in shader.module.types_global_values.iter_mut().filter(|ty| ty.op() == Op::TypeInt) {
            if ty.literal_at(0) == Some(bits) {
                ty.operands[0] = 32u32.into();
            }
        }
        shader.merge_equal_types();
        shader.module.capabilities.retain(|declared| declared.operands != [capability.into()]);
    }
}

/// Widening would change such a buffer's layout.
fn in_buffers(shader: &Shader, bits: u32) -> bool {
    let mut holders = std::collections::HashSet::new();
    shader.module.types_global_values.iter().filter(|ty| ty.result_type.is_none()).any(|ty| {
        let Some(id) = ty.result_id else { return false };
        let holds = shader.int_bits(id) == Some(bits) || ty.id_operands().any(|part| holders.contains(&part));
        holders.extend(holds.then_some(id));
        holds
            && matches!(
                shader.pointee(id),
                Some((StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer, _))
            )
    })
}

struct Widener<'a> {
    shader: &'a mut Shader,
    before: &'a mut Vec<Instruction>,
    types: &'a HashMap<Word, Word>,
    bits: u32,
}

impl Widener<'_> {
    fn shape(&self, ty: Word) -> Option<Shape> {
        let mut lane = self.shader.global(ty)?;
        let mut lanes = 1;
        if lane.op() == Op::TypeVector {
            (lanes, lane) = (lane.literal_at(1)?, self.shader.global(lane.id_at(0)?)?);
        }
        let is_float = lane.op() == Op::TypeFloat;
        (is_float || lane.op() == Op::TypeInt).then_some(Shape { bits: lane.literal_at(0)?, lanes, is_float })
    }

    fn is_narrow(&self, ty: Word) -> bool {
        self.shape(ty).is_some_and(|shape| shape.bits == self.bits && !shape.is_float)
    }

    fn integers(&mut self, bits: u32, lanes: u32) -> Word {
        let lane = self.shader.uint(bits);
        self.shader.vector(lane, lanes as usize)
    }

    /// `value op number`, on each lane.
    fn with(&mut self, op: Op, ty: Word, value: Word, number: u32) -> Word {
        let Shape { bits, lanes, .. } =
            self.shape(ty).unwrap_or(Shape { bits: 32, lanes: 1, is_float: false });
        let mut number = self.shader.wide_constant(bits, number.into());
        if lanes > 1 {
            number =
                self.shader.intern(Op::ConstantComposite, Some(ty), ids(vec![number; lanes.min(4) as usize]));
        }
        self.shader.emit(self.before, op, ty, ids([value, number]))
    }

    fn masked(&mut self, ty: Word, value: Word) -> Word {
        self.with(Op::BitwiseAnd, ty, value, (1 << self.bits) - 1)
    }

    fn widen(&mut self, instruction: &mut Instruction) -> Option<()> {
        use Op::*;
        let (op, ty) = (instruction.op(), instruction.result_type?);
        let extended = instruction.literal_at(1).filter(|_| op == ExtInst).and_then(GlslStd450Op::from_u32);
        let signed =
            matches!(op, SDiv | SRem | SMod | ShiftRightArithmetic | SConvert | ConvertSToF | SMulExtended)
                || matches!(op, SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual)
                || matches!(
                    extended,
                    Some(
                        GlslStd450Op::SAbs
                            | GlslStd450Op::SSign
                            | GlslStd450Op::SMin
                            | GlslStd450Op::SMax
                            | GlslStd450Op::SClamp
                    )
                );
        let from = instruction.id_at(0).and_then(|id| self.types.get(&id)).copied();
        for operand in instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut).filter(|_| signed)
        {
            if let Some(&ty) = self.types.get(operand).filter(|&&ty| self.is_narrow(ty)) {
                let raised = self.with(ShiftLeftLogical, ty, *operand, 32 - self.bits);
                *operand = self.with(ShiftRightArithmetic, ty, raised, 32 - self.bits);
            }
        }
        let from_narrow = from.is_some_and(|from| self.is_narrow(from));
        match op {
            Bitcast if from_narrow || self.is_narrow(ty) => return self.regroup(instruction, from?, ty),
            UMulExtended | SMulExtended | IAddCarry | ISubBorrow if from_narrow => {
                return self.two_halves(instruction, from?);
            }
            UConvert | SConvert => {
                let width = |ty| Some(if self.is_narrow(ty) { 32 } else { self.shape(ty)?.bits });
                if width(from?)? == width(ty)? {
                    instruction.turn_into(CopyObject, instruction.operands.clone());
                }
            }
            IAdd | ISub | IMul | ShiftLeftLogical | Not | SNegate | ConvertFToS | ConvertFToU => {}
            _ if signed => {}
            _ => return None,
        }
        if self.is_narrow(ty) {
            let unmasked = self.shader.emit(self.before, instruction.op(), ty, instruction.operands.clone());
            instruction.turn_into(CopyObject, ids([self.masked(ty, unmasked)]));
        }
        Some(())
    }

    /// The instructions that give a low and a high half.
    fn two_halves(&mut self, instruction: &mut Instruction, ty: Word) -> Option<()> {
        let (op, high_mask) = match instruction.op() {
            Op::IAddCarry => (Op::IAdd, 1),
            Op::ISubBorrow => (Op::ISub, 1),
            Op::UMulExtended | Op::SMulExtended => (Op::IMul, (1 << self.bits) - 1),
            _ => return None,
        };
        let whole = self.shader.emit(self.before, op, ty, instruction.operands.clone());
        let (low, high) = (self.masked(ty, whole), self.with(Op::ShiftRightLogical, ty, whole, self.bits));
        instruction
            .turn_into(Op::CompositeConstruct, ids([low, self.with(Op::BitwiseAnd, ty, high, high_mask)]));
        Some(())
    }

    /// A bitcast, which regroups the same bits into lanes of another width.
    fn regroup(&mut self, instruction: &mut Instruction, from_type: Word, to_type: Word) -> Option<()> {
        let (from, to) = (self.shape(from_type)?, self.shape(to_type)?);
        if from.lanes.max(to.lanes) > 4
            || from.bits.checked_mul(from.lanes)? != to.bits.checked_mul(to.lanes)?
        {
            return None;
        }
        let integers = self.integers(from.bits, from.lanes);
        let source = self.shader.emit(self.before, Op::Bitcast, integers, instruction.operands.clone());
        let (from_lane, to_lane) = (self.shader.uint(from.bits), self.shader.uint(to.bits));
        let piece_bits = from.bits.min(to.bits).max(8);
        let mut lanes: Vec<Word> = Vec::new();
        for first_bit in (0..to.bits * to.lanes).step_by(piece_bits as usize) {
            let lane = match from.lanes {
                1 => source,
                _ => self.shader.emit(
                    self.before,
                    Op::CompositeExtract,
                    from_lane,
                    vec![Operand::IdRef(source), (first_bit / from.bits).into()],
                ),
            };
            let piece = self.with(Op::ShiftRightLogical, from_lane, lane, first_bit % from.bits);
            let same = [from.bits, to.bits].map(|bits| if bits == self.bits { 32 } else { bits });
            let piece = self.shader.emit(
                self.before,
                if same[0] == same[1] { Op::CopyObject } else { Op::UConvert },
                to_lane,
                ids([piece]),
            );
            let piece =
                self.with(Op::BitwiseAnd, to_lane, piece, u32::MAX >> 32u32.saturating_sub(piece_bits));
            let piece = self.with(Op::ShiftLeftLogical, to_lane, piece, first_bit % to.bits);
            let earlier = lanes.pop_if(|_| first_bit % to.bits != 0);
            lanes.push(earlier.map_or(piece, |earlier| {
                self.shader.emit(self.before, Op::BitwiseOr, to_lane, ids([earlier, piece]))
            }));
        }
        let result = self.shader.gather(self.before, to_lane, &lanes);
        instruction.turn_into(Op::Bitcast, ids([result]));
        Some(())
    }
}
