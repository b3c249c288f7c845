//! The values that ids stand for within one function.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirv::BuiltIn;

use super::Reader;
use super::declarations::Constant;
use super::words::{Id, Instruction};
use crate::builtins::{self, Argument, Call, Context};
use crate::error::{bail, ensure, error};
use crate::ir::{Builder, Value};
use crate::read::memory::{Place, zeros};
use crate::read::shape::Shape;
use crate::{Result, limits};

/// Always has the scalars that its shape says.
#[derive(Clone)]
pub struct Operand {
    pub ty: Id,
    pub shape: Rc<Shape>,
    pub values: Vec<Value>,
}

impl Operand {
    pub fn scalar(&self) -> Result<Value> {
        self.values
            .first()
            .copied()
            .filter(|_| self.values.len() == 1)
            .ok_or_else(|| error!(Malformed, "an operand is not a scalar"))
    }
}

impl From<Operand> for Argument {
    fn from(operand: Operand) -> Self {
        Self { lanes: operand.values, space: operand.shape.space() }
    }
}

pub struct Scope<'a, 'w> {
    pub reader: &'a Reader<'w>,
    pub b: Builder<'a>,
    defined: FxHashMap<Id, Operand>,
}

impl<'a, 'w> Scope<'a, 'w> {
    pub fn new(reader: &'a Reader<'w>, b: Builder<'a>) -> Self {
        Self { reader, b, defined: FxHashMap::default() }
    }

    pub fn check(&self, ty: Id, values: &[Value]) -> Result<()> {
        let fits =
            self.reader.shape(ty)?.types()?.into_iter().eq(values.iter().map(|&value| self.b.ty(value)));
        ensure!(fits, Malformed, "the operands do not give a result of the type %{ty}");
        Ok(())
    }

    pub fn define(&mut self, [ty, id]: [Id; 2], values: Vec<Value>) -> Result<()> {
        let operand = Operand { ty, shape: self.reader.shape(ty)?, values };
        ensure!(self.defined.insert(id, operand).is_none(), Malformed, "%{id} is defined twice");
        Ok(())
    }

    pub fn operand(&self, context: &mut Context, id: Id) -> Result<Operand> {
        if let Some(known) = self.defined.get(&id) {
            return context.module.spend(known.values.len()).map(|()| known.clone());
        }
        let ty = self.reader.constant(id)?.0;
        let shape = self.reader.shape(ty)?;
        // Checks the size before anything is built.
        context.module.spend(shape.types()?.len())?;
        let values = self.constant(context, id, 0)?;
        self.check(ty, &values)?;
        Ok(Operand { ty, shape, values })
    }

    pub fn next(&self, context: &mut Context, inst: &mut Instruction) -> Result<Operand> {
        self.operand(context, inst.word()?)
    }

    pub fn next_scalar(&self, context: &mut Context, inst: &mut Instruction) -> Result<Value> {
        self.next(context, inst)?.scalar()
    }

    /// All the operands that are left.
    pub fn arguments(&self, context: &mut Context, inst: Instruction) -> Result<Vec<Argument>> {
        inst.rest.iter().map(|&id| self.operand(context, id).map(Argument::from)).collect()
    }

    pub fn call(&self, context: &mut Context, call: &Call) -> Result<Vec<Value>> {
        builtins::expand(context, &self.b, call)?
            .ok_or_else(|| error!(Unsupported, "`{}` with these operands", call.name))
    }

    pub fn builtin(
        &self,
        context: &mut Context,
        name: &str,
        args: Vec<Argument>,
        result: &Shape,
    ) -> Result<Vec<Value>> {
        self.call(context, &Call::new(name, args, result.lane_type(), result.lane_count()))
    }

    fn constant(&self, context: &mut Context, id: Id, depth: u32) -> Result<Vec<Value>> {
        ensure!(depth <= limits::NESTING, Limit, "constants nested more than {} deep", limits::NESTING);
        let (b, (ty, constant)) = (&self.b, self.reader.constant(id)?);
        let shape = self.reader.shape(*ty)?;
        match constant {
            _ if shape.scalars == 0 => Ok(Vec::new()),
            Constant::Zero => zeros(b, &shape),
            Constant::Scalars(scalars) => Ok(scalars
                .iter()
                .map(|&(op, ty, offset)| {
                    if offset == 0 {
                        b.emit(op, ty, &[])
                    } else {
                        b.offset_bytes(b.emit(op, ty, &[]), offset)
                    }
                })
                .collect()),
            Constant::Composite(members) => Ok(members
                .iter()
                .map(|&member| self.constant(context, member, depth + 1))
                .collect::<Result<Vec<_>>>()?
                .concat()),
            // A private copy, which promotion removes.
            Constant::BuiltIn(which) => {
                let pointee = self.reader.pointee(*ty)?;
                let values = self.built_in(context, *which, &pointee)?;
                let copy = Place::private(b.private(pointee.size, pointee.align), pointee.align);
                copy.store(b, &pointee, &values).map(|()| vec![copy.pointer])
            }
        }
    }

    fn built_in(&self, context: &mut Context, which: u32, shape: &Shape) -> Result<Vec<Value>> {
        let name = match BuiltIn::from_u32(which) {
            Some(BuiltIn::GlobalInvocationId) => "get_global_id",
            Some(BuiltIn::GlobalSize) => "get_global_size",
            Some(BuiltIn::GlobalOffset) => "get_global_offset",
            Some(BuiltIn::GlobalLinearId) => "get_global_linear_id",
            Some(BuiltIn::LocalInvocationId) => "get_local_id",
            Some(BuiltIn::LocalInvocationIndex) => "get_local_linear_id",
            Some(BuiltIn::WorkgroupSize) => "get_local_size",
            Some(BuiltIn::EnqueuedWorkgroupSize) => "get_enqueued_local_size",
            Some(BuiltIn::WorkgroupId) => "get_group_id",
            Some(BuiltIn::NumWorkgroups) => "get_num_groups",
            Some(BuiltIn::WorkDim) => "get_work_dim",
            Some(BuiltIn::SubgroupSize) => "get_sub_group_size",
            Some(BuiltIn::SubgroupMaxSize) => "get_max_sub_group_size",
            Some(BuiltIn::NumSubgroups) => "get_num_sub_groups",
            Some(BuiltIn::NumEnqueuedSubgroups) => "get_enqueued_num_sub_groups",
            Some(BuiltIn::SubgroupId) => "get_sub_group_id",
            Some(BuiltIn::SubgroupLocalInvocationId) => "get_sub_group_local_id",
            Some(BuiltIn::SubgroupEqMask) => "get_sub_group_eq_mask",
            Some(BuiltIn::SubgroupGeMask) => "get_sub_group_ge_mask",
            Some(BuiltIn::SubgroupGtMask) => "get_sub_group_gt_mask",
            Some(BuiltIn::SubgroupLeMask) => "get_sub_group_le_mask",
            Some(BuiltIn::SubgroupLtMask) => "get_sub_group_lt_mask",
            _ => bail!(Unsupported, "the built-in variable {which}"),
        };
        let calls = if name.ends_with("mask") { 1 } else { shape.lane_count() as u64 };
        let on_axis = |axis| self.builtin(context, name, vec![self.b.word(axis).into()], shape);
        Ok((0..calls).map(on_axis).collect::<Result<Vec<_>>>()?.concat())
    }
}
