//! Pointers, memory, atomics and barriers.

use spirv::{MemoryAccess, MemorySemantics, StorageClass};

use super::operands::{Operand, Scope};
use super::words::{Id, Instruction};
use crate::Result;
use crate::builtins::{Context, Order, atomic, ordered_fence};
use crate::error::{bail, ensure};
use crate::ir::{Fence, Op, Spv, Type, Value};
use crate::read::memory::{Place, step_into};
use crate::read::shape::Shape;

impl Scope<'_, '_> {
    /// Reads one set of memory operands, if there is one.
    fn place(&self, pointer: &Operand, inst: &mut Instruction) -> Result<Place> {
        let access = MemoryAccess::from_bits_retain(inst.optional().unwrap_or(0));
        let align = if access.contains(MemoryAccess::ALIGNED) {
            inst.word()?.into()
        } else {
            self.reader.pointee(pointer.ty)?.align
        };
        ensure!(align.is_power_of_two(), Malformed, "an alignment of {align}");
        Ok(Place {
            pointer: pointer.scalar()?,
            space: pointer.shape.space(),
            align,
            volatile: access.contains(MemoryAccess::VOLATILE),
        })
    }

    pub fn write_memory(&self, context: &mut Context, mut inst: Instruction) -> Result<()> {
        let (to, from) = (self.next(context, &mut inst)?, self.next(context, &mut inst)?);
        let bytes = match inst.op {
            Spv::Store => return self.place(&to, &mut inst)?.store(&self.b, &from.shape, &from.values),
            Spv::CopyMemory => self.b.long(self.reader.pointee(to.ty)?.size),
            _ => self.next_scalar(context, &mut inst)?,
        };
        // A single set of memory operands is for both sides.
        let mut first = inst;
        let to = self.place(&to, &mut inst)?;
        to.copy_from(
            &self.b,
            self.place(&from, if inst.rest.is_empty() { &mut first } else { &mut inst })?,
            bytes,
            false,
        );
        Ok(())
    }

    /// `None` if the instruction is not about pointers.
    pub fn access(
        &self,
        context: &mut Context,
        [ty, id]: [Id; 2],
        mut inst: Instruction,
    ) -> Result<Option<Vec<Value>>> {
        let (b, result) = (&self.b, self.reader.shape(ty)?);
        Ok(Some(match inst.op {
            Spv::Load => self.place(&self.next(context, &mut inst)?, &mut inst)?.load(b, &result)?,
            Spv::Variable => {
                ensure!(
                    inst.word()? == StorageClass::Function as u32,
                    Malformed,
                    "a function's variable is not private"
                );
                let shape = self.reader.pointee(ty)?;
                let align = self.reader.annotations.of(id).align.map_or(shape.align, u64::from);
                let place = Place::private(b.private(shape.size, align), align);
                if let Some(initialiser) = inst.optional() {
                    place.store(b, &shape, &self.operand(context, initialiser)?.values)?;
                }
                vec![place.pointer]
            }
            Spv::AccessChain
            | Spv::InBoundsAccessChain
            | Spv::PtrAccessChain
            | Spv::InBoundsPtrAccessChain => {
                let base = self.next(context, &mut inst)?;
                let (mut pointer, mut shape) = (base.scalar()?, self.reader.pointee(base.ty)?);
                if matches!(inst.op, Spv::PtrAccessChain | Spv::InBoundsPtrAccessChain) {
                    shape = Shape::array(shape, 1)?;
                }
                while !inst.rest.is_empty() {
                    (pointer, shape) = step_into(b, pointer, &shape, self.next_scalar(context, &mut inst)?)?;
                }
                vec![pointer]
            }
            Spv::PtrDiff => {
                let (first, second) = (self.next(context, &mut inst)?, self.next_scalar(context, &mut inst)?);
                let elements = b.binary(
                    Spv::SDiv,
                    b.sub(first.scalar()?, second),
                    self.reader.pointee(first.ty)?.size.max(1),
                );
                vec![b.unsigned(elements, result.lane_type())]
            }
            Spv::SizeOf => {
                vec![b.constant(
                    result.lane_type(),
                    self.reader.pointee(self.next(context, &mut inst)?.ty)?.size,
                )]
            }
            Spv::GenericCastToPtrExplicit => {
                let pointer = self.next_scalar(context, &mut inst)?;
                vec![b.select(b.emit(Op::InSpace(result.space()), Type::Bool, &[pointer]), pointer, 0)]
            }
            Spv::GenericPtrMemSemantics => {
                let pointer = self.next(context, &mut inst)?;
                let flags = self.builtin(context, "get_fence", vec![pointer.into()], &result)?;
                flags.into_iter().map(|flags| b.shl(flags, 8)).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// Reads a scope and memory semantics. What is not constant counts as the strongest.
    pub fn ordering(&self, context: &mut Context, inst: &mut Instruction) -> Result<(Order, Fence)> {
        let is_within_group = matches!(self.b.known(self.next_scalar(context, inst)?), Some(2..));
        let scope = if is_within_group { spirv::Scope::Workgroup } else { spirv::Scope::Device };
        let semantics = MemorySemantics::from_bits_retain(
            self.b.known(self.next_scalar(context, inst)?).unwrap_or(u64::MAX) as u32,
        );
        let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let order = Order {
            acquire: semantics.intersects(both | MemorySemantics::ACQUIRE),
            release: semantics.intersects(both | MemorySemantics::RELEASE),
            is_sequential: semantics.contains(MemorySemantics::SEQUENTIALLY_CONSISTENT),
            scope,
        };
        let fence = Fence {
            scope,
            local: semantics.contains(MemorySemantics::WORKGROUP_MEMORY),
            global: semantics.contains(MemorySemantics::CROSS_WORKGROUP_MEMORY),
            image: semantics.contains(MemorySemantics::IMAGE_MEMORY),
        };
        Ok((order, fence))
    }

    /// `result` is `None` for the instructions that have none.
    pub fn atomic(
        &self,
        context: &mut Context,
        result: Option<Type>,
        mut inst: Instruction,
    ) -> Result<Value> {
        use Spv::*;
        let (b, pointer) = (&self.b, self.next(context, &mut inst)?);
        let order = self.ordering(context, &mut inst)?.0;
        let ty = result.unwrap_or(Type::I32);
        let (op, operands) = match inst.op {
            AtomicLoad => (AtomicLoad, Vec::new()),
            AtomicIIncrement => (AtomicIAdd, vec![b.constant(ty, 1)]),
            AtomicIDecrement => (AtomicISub, vec![b.constant(ty, 1)]),
            AtomicFlagTestAndSet => (AtomicExchange, vec![b.word(1)]),
            AtomicFlagClear => (AtomicStore, vec![b.word(0)]),
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                inst.word()?;
                (
                    AtomicCompareExchange,
                    vec![self.next_scalar(context, &mut inst)?, self.next_scalar(context, &mut inst)?],
                )
            }
            op => (op, vec![self.next_scalar(context, &mut inst)?]),
        };
        let ty = operands.first().map_or(ty, |&operand| b.ty(operand));
        let old = atomic(b, op, (pointer.scalar()?, pointer.shape.space()), &operands, ty, order);
        Ok(if inst.op == AtomicFlagTestAndSet { b.ne(old, 0) } else { old })
    }

    pub fn effect(&self, context: &mut Context, mut inst: Instruction) -> Result<()> {
        let (b, void) = (&self.b, Shape::void());
        match inst.op {
            Spv::ControlBarrier => {
                let among = self.execution_scope(context, &mut inst)?;
                b.emit(Op::Barrier(among, self.ordering(context, &mut inst)?.1), Type::Void, &[]);
            }
            Spv::MemoryBarrier => {
                let (order, fence) = self.ordering(context, &mut inst)?;
                ordered_fence(b, fence, order);
            }
            Spv::SubgroupBlockWriteINTEL | Spv::SubgroupImageBlockWriteINTEL => {
                let args = self.arguments(context, inst)?;
                self.builtin(context, "intel_sub_group_block_write", args, &void)?;
            }
            Spv::GroupWaitEvents => _ = self.builtin(context, "wait_group_events", Vec::new(), &void)?,
            _ => {
                let args = [(); 3].map(|()| self.next(context, &mut inst).map(Into::into));
                self.builtin(
                    context,
                    super::library::image_function(inst, true),
                    args.into_iter().collect::<Result<_>>()?,
                    &void,
                )?;
            }
        }
        Ok(())
    }

    pub fn execution_scope(&self, context: &mut Context, inst: &mut Instruction) -> Result<spirv::Scope> {
        match self.b.known(self.next_scalar(context, inst)?) {
            Some(2) => Ok(spirv::Scope::Workgroup),
            Some(3) => Ok(spirv::Scope::Subgroup),
            _ => bail!(Unsupported, "an execution scope other than a work-group or a sub-group"),
        }
    }
}
