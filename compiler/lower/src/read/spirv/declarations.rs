//! Types, constants and variables at module scope.

use std::collections::BTreeMap;
use std::rc::Rc;

use kernel_interface::{ArgumentKind, ImageAccess, ImageShape};
use spirv::{Dim, LinkageType, StorageClass};

use super::Reader;
use super::operands::Scope;
use super::words::{Id, Instruction};
use crate::builtins::Context;
use crate::error::{bail, ensure, error};
use crate::ir::{Builder, ENTRY, Function, Global, Op, Space, Spv, Type, handle};
use crate::read::shape::Shape;
use crate::read::{initialise, new_global};
use crate::{Result, limits};

pub struct Declared {
    pub shape: Rc<Shape>,
    pub pointee: Option<Id>,
    /// What an image or sampler type is as a kernel's argument.
    pub handle: Option<ArgumentKind>,
}

pub enum Constant<'w> {
    Zero,
    /// Each is a leaf of the IR, its type, and for an address an offset from it.
    Scalars(Vec<(Op, Type, u64)>),
    Composite(&'w [Id]),
    BuiltIn(u32),
}

fn space_of(class: u32) -> Result<Space> {
    Ok(match StorageClass::from_u32(class) {
        Some(StorageClass::Function | StorageClass::Input) => Space::Private,
        Some(StorageClass::CrossWorkgroup) => Space::Global,
        Some(StorageClass::UniformConstant) => Space::Constant,
        Some(StorageClass::Workgroup) => Space::Local,
        Some(StorageClass::Generic) => Space::Generic,
        _ => bail!(Unsupported, "storage class {class}"),
    })
}

impl<'w> Reader<'w> {
    pub fn declared(&self, id: Id) -> Result<&Declared> {
        self.types.get(&id).ok_or_else(|| error!(Malformed, "%{id} is not a type"))
    }

    pub fn shape(&self, id: Id) -> Result<Rc<Shape>> {
        Ok(self.declared(id)?.shape.clone())
    }

    pub fn pointee(&self, id: Id) -> Result<Rc<Shape>> {
        self.shape(
            self.declared(id)?.pointee.ok_or_else(|| error!(Malformed, "%{id} is not a pointer type"))?,
        )
    }

    pub fn constant(&self, id: Id) -> Result<&(Id, Constant<'w>)> {
        self.constants.get(&id).ok_or_else(|| error!(Malformed, "%{id} is not a value that is defined here"))
    }

    pub fn number(&self, id: Id) -> Result<u64> {
        match &self.constant(id)?.1 {
            Constant::Zero => Ok(0),
            Constant::Scalars(scalars) if let [(Op::Const(number), ..)] = scalars[..] => Ok(number),
            _ => bail!(Malformed, "%{id} is not a constant number"),
        }
    }

    pub fn declare(
        &mut self,
        context: &mut Context,
        mut inst: Instruction<'w>,
        set: &BTreeMap<u32, Vec<u8>>,
    ) -> Result<()> {
        let number = inst.op as u32;
        if (Spv::TypeVoid as u32..=Spv::TypeForwardPointer as u32).contains(&number) {
            let id = inst.word()?;
            let declared = self.declare_type(id, inst)?;
            let was_announced =
                |earlier: Declared| inst.op == Spv::TypePointer && earlier.pointee == Some(id);
            ensure!(
                self.types.insert(id, declared).is_none_or(was_announced),
                Malformed,
                "%{id} is defined twice"
            );
        } else if (Spv::ConstantTrue as u32..=Spv::SpecConstantOp as u32).contains(&number)
            || matches!(inst.op, Spv::Undef | Spv::Variable)
        {
            let [ty, id] = inst.words()?;
            let constant = self.declare_constant(context, [ty, id], inst, set)?;
            ensure!(self.constants.insert(id, (ty, constant)).is_none(), Malformed, "%{id} is defined twice");
        }
        Ok(())
    }

    fn declare_type(&self, id: Id, mut inst: Instruction) -> Result<Declared> {
        let (mut pointee, mut handle) = (None, None);
        let shape = match inst.op {
            Spv::TypeVoid | Spv::TypeOpaque | Spv::TypeFunction => Shape::void(),
            Spv::TypeBool => Shape::int(1)?,
            Spv::TypeInt => match inst.word()? {
                bits @ ..=64 => Shape::int(bits)?,
                bits => bail!(Unsupported, "an integer of {bits} bits"),
            },
            Spv::TypeFloat => match inst.rest {
                [16] => Shape::float(Type::F16),
                [32] => Shape::float(Type::F32),
                [64] => Shape::float(Type::F64),
                other => bail!(Unsupported, "a float of the form {other:?}"),
            },
            Spv::TypeVector => Shape::vector(self.shape(inst.word()?)?, inst.word()?.into())?,
            Spv::TypeArray => Shape::array(self.shape(inst.word()?)?, self.number(inst.word()?)?)?,
            Spv::TypeStruct => Shape::record(
                inst.rest.iter().map(|&member| self.shape(member)).collect::<Result<_>>()?,
                self.annotations.of(id).packed,
            )?,
            Spv::TypePointer | Spv::TypeForwardPointer => {
                let space = space_of(inst.word()?)?;
                pointee = Some(inst.optional().unwrap_or(id));
                Shape::pointer(space)
            }
            Spv::TypeSampledImage => Shape::array(Shape::handle(), 2)?,
            Spv::TypeImage | Spv::TypeSampler | Spv::TypeEvent => {
                handle = match inst.op {
                    Spv::TypeImage => Some(image_kind(inst)?),
                    op => (op == Spv::TypeSampler).then_some(ArgumentKind::Sampler),
                };
                Shape::handle()
            }
            _ => bail!(Unsupported, "this type"),
        };
        Ok(Declared { shape, pointee, handle })
    }

    fn declare_constant(
        &self,
        context: &mut Context,
        [ty, id]: [Id; 2],
        mut inst: Instruction<'w>,
        set: &BTreeMap<u32, Vec<u8>>,
    ) -> Result<Constant<'w>> {
        let shape = self.shape(ty)?;
        let scalar = |op| {
            ensure!(
                shape.scalars == 1 && shape.lane_type() != Type::Void,
                Malformed,
                "%{id} needs a scalar type"
            );
            Ok(Constant::Scalars(vec![(op, shape.lane_type(), 0)]))
        };
        let is_special =
            matches!(inst.op, Spv::SpecConstant | Spv::SpecConstantTrue | Spv::SpecConstantFalse);
        let chosen =
            self.annotations.of(id).specialisation.filter(|_| is_special).and_then(|id| set.get(&id));
        let chosen = chosen.map(|bytes| bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)));
        match inst.op {
            Spv::Undef | Spv::ConstantNull => Ok(Constant::Zero),
            Spv::ConstantTrue | Spv::SpecConstantTrue => scalar(Op::Const((chosen != Some(0)).into())),
            Spv::ConstantFalse | Spv::SpecConstantFalse => {
                scalar(Op::Const((chosen.unwrap_or(0) != 0).into()))
            }
            Spv::Constant | Spv::SpecConstant => scalar(Op::Const(
                chosen.unwrap_or(inst.number(shape.lane_bits())?) & shape.lane_type().mask(),
            )),
            Spv::ConstantSampler => {
                let [addressing, normalized, linear] = inst.words()?.map(u64::from);
                scalar(Op::Const(
                    handle::LITERAL_SAMPLER | (addressing & 7) << 1 | normalized & 1 | 0x10 << (linear & 1),
                ))
            }
            Spv::ConstantComposite | Spv::SpecConstantComposite => {
                ensure!(
                    inst.rest.len() as u64 == shape.member_count()
                        && (shape.scalars == 0 || !inst.rest.is_empty()),
                    Malformed,
                    "%{id} has the wrong number of members"
                );
                for (index, &member) in (0..).zip(inst.rest) {
                    let (given, wanted) = (self.shape(self.constant(member)?.0)?, shape.member(index)?.shape);
                    ensure!(
                        (given.size, given.scalars) == (wanted.size, wanted.scalars),
                        Malformed,
                        "%{member} has the wrong type"
                    );
                }
                Ok(Constant::Composite(inst.rest))
            }
            Spv::SpecConstantOp => {
                inst.op = Spv::from_u32(inst.word()?)
                    .ok_or_else(|| error!(Malformed, "%{id} names no operation"))?;
                self.evaluate(context, [ty, id], inst)
            }
            Spv::Variable => match self.annotations.of(id).built_in {
                Some(which) => Ok(Constant::BuiltIn(which)),
                None => scalar(Op::Global(self.declare_variable(context, [ty, id], inst)?)),
            },
            _ => bail!(Unsupported, "this constant"),
        }
    }

    /// Builds the operation as any other, and takes what it folds to.
    fn evaluate(&self, context: &mut Context, [ty, id]: [Id; 2], inst: Instruction) -> Result<Constant<'w>> {
        let mut function = Function::default();
        let scope = Scope::new(self, Builder::new(&mut function, ENTRY));
        let values = scope.compute(context, [ty, id], inst)?;
        scope.check(ty, &values)?;
        context.module.spend(8 * values.len())?;
        let scalar = |value| {
            let (base, offset) = function.base_and_offset(value);
            let is_constant = matches!(function[base].op, Op::Const(_) | Op::Global(_));
            is_constant.then_some((function[base].op, function[base].ty, offset))
        };
        let scalars: Option<Vec<_>> = values.into_iter().map(scalar).collect();
        scalars
            .map(Constant::Scalars)
            .ok_or_else(|| error!(Unsupported, "Op{:?} on these constants", inst.op))
    }

    fn declare_variable(
        &self,
        context: &mut Context,
        [ty, id]: [Id; 2],
        mut inst: Instruction,
    ) -> Result<u32> {
        let (space, shape, decorations) =
            (space_of(inst.word()?)?, self.pointee(ty)?, self.annotations.of(id));
        ensure!(
            !matches!(space, Space::Private | Space::Generic),
            Malformed,
            "a {space:?} variable outside any function"
        );
        let symbol = self.symbol(&mut context.module.globals, id);
        if decorations.linkage.is_none_or(|linkage| linkage.1 != LinkageType::Import) {
            let align = decorations.align.map_or(shape.align, u64::from);
            let mut global = new_global(context.module, space, shape.size, align, decorations.constant)?;
            if let Some(initialiser) = inst.optional() {
                let fits = self.shape(self.constant(initialiser)?.0)?.size == shape.size;
                ensure!(fits, Malformed, "the initialiser of %{id} has another type");
                self.write_constant(context, &mut global, 0, initialiser, 0)?;
            }
            context.module.globals.define(symbol, global, self.is_weak(id))?;
        }
        Ok(symbol)
    }

    fn write_constant(
        &self,
        context: &mut Context,
        global: &mut Global,
        at: u64,
        id: Id,
        depth: u32,
    ) -> Result<()> {
        ensure!(depth <= limits::NESTING, Limit, "constants nested more than {} deep", limits::NESTING);
        let (ty, constant) = self.constant(id)?;
        let shape = self.shape(*ty)?;
        match constant {
            Constant::Zero => Ok(()),
            _ if shape.size == 0 => Ok(()),
            Constant::Composite(members) => (0..).zip(*members).try_for_each(|(index, &member)| {
                self.write_constant(context, global, at + shape.member(index)?.offset, member, depth + 1)
            }),
            _ => {
                let (mut function, mut places) = (Function::default(), Vec::new());
                let values =
                    Scope::new(self, Builder::new(&mut function, ENTRY)).operand(context, id)?.values;
                shape.for_each_part(at, &mut |part, at| {
                    places.extend((0..part.scalars).map(|lane| at + lane * part.lane().size))
                })?;
                places
                    .into_iter()
                    .zip(values)
                    .try_for_each(|(at, value)| initialise(global, at, &function, value))
            }
        }
    }
}

fn image_kind(mut inst: Instruction) -> Result<ArgumentKind> {
    let [_, dim, _, arrayed, multisampled, _, _] = inst.words()?;
    let shape = match (Dim::from_u32(dim), arrayed, multisampled != 0) {
        (Some(Dim::Dim1D), 0, false) => ImageShape::Line,
        (Some(Dim::Dim1D), 1, false) => ImageShape::LineArray,
        (Some(Dim::DimBuffer), 0, false) => ImageShape::LineBuffer,
        (Some(Dim::Dim2D), 0, false) => ImageShape::Plane,
        (Some(Dim::Dim2D), 1, false) => ImageShape::PlaneArray,
        (Some(Dim::Dim3D), 0, false) => ImageShape::Volume,
        _ => bail!(Unsupported, "this kind of image"),
    };
    let access = match inst.optional() {
        Some(1) => ImageAccess::WriteOnly,
        Some(2) => ImageAccess::ReadWrite,
        _ => ImageAccess::ReadOnly,
    };
    Ok(ArgumentKind::Image { shape, access })
}
