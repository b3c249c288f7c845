//! Writes one instruction.

use spirv::{Capability, Decoration, GroupOperation, PackedVectorFormat, Scope};

use super::Emitter;
use super::global_memory::View;
use super::writer::Id;
use crate::Result;
use crate::error::{bail, ensure};
use crate::ir::{Glsl, Inst, Op, Spv, Type};

impl Emitter<'_> {
    /// Gives the id of the result; zero if there is none.
    pub(super) fn instruction(&mut self, inst: &Inst, args: &[Id]) -> Result<Id> {
        match inst.op {
            Op::AtAddress => return Ok(self.w.compose(Type::I32, args)),
            Op::AtElement(_) => return Ok(args[0]),
            Op::Call(callee) => return Ok(self.call(callee, args)),
            _ => {}
        }
        ensure!(inst.ty.is_native(self.target), Internal, "{:?} of {:?} was not lowered", inst.op, inst.ty);
        let (ty, accessed) = (self.w.scalar(inst.ty), self.function.accessed_type(inst));
        Ok(match inst.op {
            // Conversions too: Mesa would take `(double)(float)x` for `x`.
            Op::Core(
                op @ (Spv::FAdd
                | Spv::FSub
                | Spv::FMul
                | Spv::FDiv
                | Spv::FNegate
                | Spv::FConvert
                | Spv::ConvertSToF
                | Spv::ConvertUToF),
            ) => {
                let id = self.w.compute(op, ty, args);
                self.exact(id)
            }
            Op::Core(op @ (Spv::SDot | Spv::UDot | Spv::SUDot)) => {
                self.w.capabilities.extend([Capability::DotProduct, Capability::DotProductInput4x8BitPacked]);
                self.w.compute(
                    op,
                    ty,
                    &[args[0], args[1], PackedVectorFormat::PackedVectorFormat4x8Bit as u32],
                )
            }
            Op::Core(op @ Spv::UMulExtended) => {
                let halves = self.w.plain_struct(&[ty, ty]);
                let product = self.w.compute(op, halves, args);
                self.w.compute(Spv::CompositeExtract, ty, &[product, 1])
            }
            Op::Core(op) | Op::Loose(op) => self.w.compute(op, ty, args),
            Op::Glsl(Glsl::Fma) | Op::Mad => {
                let id = self.glsl(Glsl::Fma, ty, args);
                self.exact(id)
            }
            Op::Glsl(op) => self.glsl(op, ty, args),
            Op::Extract(lane) => self.w.compute(Spv::CompositeExtract, ty, &[args[0], lane]),
            Op::Pair => {
                let words = self.w.compose(Type::I32, args);
                self.w.compute(Spv::Bitcast, ty, &[words])
            }
            Op::Word { is_high } => {
                let two_words = self.w.vector(Type::I32, 2);
                let words = self.w.compute(Spv::Bitcast, two_words, args);
                self.w.compute(Spv::CompositeExtract, ty, &[words, is_high.into()])
            }
            Op::Offset { scale } => {
                let factor = self.w.constant(Type::I64, scale);
                let bytes =
                    if scale == 1 { args[1] } else { self.w.compute(Spv::IMul, ty, &[args[1], factor]) };
                self.w.compute(Spv::IAdd, ty, &[args[0], bytes])
            }
            Op::Load(access) => self.load(inst, access, args[0]),
            Op::Store(access) => self.store(inst, access, args[0], &args[1..]),
            Op::LoadElement { array, lanes, volatile } => {
                let (pointer, ty) = (self.element(array, args[0]), self.w.vector(accessed, lanes.into()));
                let operands = self.element_operands(Spv::Load, array, volatile);
                self.w.compute(Spv::Load, ty, &[vec![pointer], operands].concat())
            }
            Op::StoreElement { array, volatile } => {
                let (pointer, value) = (self.element(array, args[0]), self.w.compose(accessed, &args[1..]));
                let operands = self.element_operands(Spv::Store, array, volatile);
                self.effect(Spv::Store, &[vec![pointer, value], operands].concat())
            }
            Op::LoadLane(array) => {
                let (pointer, operands) =
                    (self.lane(array, args), self.element_operands(Spv::Load, array, false));
                self.w.compute(Spv::Load, ty, &[vec![pointer], operands].concat())
            }
            Op::StoreLane(array) => {
                let (pointer, operands) =
                    (self.lane(array, args), self.element_operands(Spv::Store, array, false));
                self.effect(Spv::Store, &[vec![pointer, args[2]], operands].concat())
            }
            Op::Atomic(op, _) => {
                let pointer = self.pointer(
                    inst,
                    args[0],
                    View { ty: accessed, lanes: 1, sharing: self.volatile_sharing() },
                );
                self.atomic(op, accessed, pointer, Scope::Device, &args[1..])
            }
            Op::AtomicElement(op, array) => {
                let pointer = self.element(array, args[0]);
                self.atomic(op, accessed, pointer, Scope::Workgroup, &args[1..])
            }
            Op::Barrier(among, fence) => {
                let operands = [among as u32, fence.scope as u32, self.semantics(fence)]
                    .map(|number| self.w.word(number));
                self.effect(Spv::ControlBarrier, &operands)
            }
            Op::Fence(fence) if self.semantics(fence) != 0 => {
                let operands = [fence.scope as u32, self.semantics(fence)].map(|number| self.w.word(number));
                self.effect(Spv::MemoryBarrier, &operands)
            }
            Op::SubGroup(op, operation) => self.sub_group(op, operation, inst.ty, args),
            Op::BoundImage(op, argument, sampler) => self.image(op, argument, sampler, inst, args),
            Op::Clock(scope) => {
                self.w.need(Capability::ShaderClockKHR);
                let (words, scope) = (self.w.vector(Type::I32, 2), self.w.word(scope as u32));
                self.w.compute(Spv::ReadClockKHR, words, &[scope])
            }
            Op::Fence(_) => 0,
            other => bail!(Internal, "{other:?} was not lowered"),
        })
    }

    pub(super) fn effect(&mut self, op: Spv, operands: &[u32]) -> Id {
        self.w.code.put(op, operands);
        0
    }

    fn exact(&mut self, id: Id) -> Id {
        self.w.decorate(id, Decoration::NoContraction, &[]);
        id
    }

    fn glsl(&mut self, op: Glsl, ty: Id, args: &[Id]) -> Id {
        self.w.compute(Spv::ExtInst, ty, &[&[self.glsl, op as u32], args].concat())
    }

    fn atomic(&mut self, op: Spv, ty: Type, pointer: Id, scope: Scope, operands: &[Id]) -> Id {
        self.w.capabilities.extend(match ty {
            Type::I64 => Some(Capability::Int64Atomics),
            Type::F32 => Some(Capability::AtomicFloat32AddEXT),
            Type::F64 => Some(Capability::AtomicFloat64AddEXT),
            _ => None,
        });
        let (scope, relaxed, ty) = (self.w.word(scope as u32), self.w.word(0), self.w.scalar(ty));
        let semantics = &[relaxed; 2][..if op == Spv::AtomicCompareExchange { 2 } else { 1 }];
        let operands = [&[pointer, scope], semantics, operands].concat();
        if op == Spv::AtomicStore { self.effect(op, &operands) } else { self.w.compute(op, ty, &operands) }
    }

    pub(super) fn sub_group(
        &mut self,
        op: Spv,
        operation: Option<GroupOperation>,
        ty: Type,
        args: &[Id],
    ) -> Id {
        use Spv::{
            GroupNonUniformAll, GroupNonUniformAllEqual, GroupNonUniformAny, GroupNonUniformBallot,
            GroupNonUniformBallotBitExtract, GroupNonUniformBallotFindMSB, GroupNonUniformShuffle,
        };
        let takes_ballot = (GroupNonUniformBallotBitExtract as u32..=GroupNonUniformBallotFindMSB as u32)
            .contains(&(op as u32));
        self.w.need(Capability::GroupNonUniform);
        self.w.need(match (op, operation) {
            _ if takes_ballot => Capability::GroupNonUniformBallot,
            (GroupNonUniformShuffle, _) => Capability::GroupNonUniformShuffle,
            (GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual, _) => {
                Capability::GroupNonUniformVote
            }
            (_, Some(GroupOperation::ClusteredReduce)) => Capability::GroupNonUniformClustered,
            (_, Some(_)) => Capability::GroupNonUniformArithmetic,
            (_, None) => Capability::GroupNonUniformBallot,
        });
        let mut operands = vec![self.w.word(Scope::Subgroup as u32)];
        operands.extend(operation.map(|operation| operation as u32));
        let (ballot, rest) = args.split_at(if takes_ballot { 4 } else { 0 });
        operands.extend(takes_ballot.then(|| self.w.compose(Type::I32, ballot)));
        operands.extend(rest);
        let ty = self.w.vector(ty, if op == GroupNonUniformBallot { 4 } else { 1 });
        self.w.compute(op, ty, &operands)
    }
}
