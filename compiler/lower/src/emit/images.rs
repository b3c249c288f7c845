//! Declares images and samplers, and writes the operations on them.

use kernel_interface::{ArgumentKind, ImageAccess, ImageShape, Resource};
use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, Dim, ImageOperands, StorageClass};

use super::Emitter;
use super::writer::Id;
use crate::ir::{Detail, Function, ImageOp, Inst, Integers, Op, Sampler, Spv, Type};
use crate::passes::dimensions;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Texel {
    Float,
    Integers(Integers),
}

const SIGNED: Texel = Texel::Integers(Integers::Signed);

/// OpenCL's images are untyped, so an argument has a binding for each type that it is used with.
#[derive(Default)]
pub struct Bindings {
    /// The flag is for a binding with all the levels.
    images: FxHashMap<(u32, Texel, bool), Id>,
    samplers: FxHashMap<Sampler, Id>,
    /// A type that each argument is used with, for asking its size.
    used_as: Option<FxHashMap<u32, Texel>>,
}

fn texel_of(function: &Function, inst: &Inst) -> Option<(u32, Texel)> {
    let Op::BoundImage(op, argument, _) = inst.op else { return None };
    let (integers, ty) = match op {
        ImageOp::Sample(integers) | ImageOp::Read(integers) | ImageOp::ReadLevels(integers, _) => {
            (integers, inst.ty)
        }
        ImageOp::Write(integers) => (integers, function[*inst.args.last()?].ty),
        _ => return None,
    };
    Some((argument, if ty.is_float() { Texel::Float } else { Texel::Integers(integers) }))
}

impl Emitter<'_> {
    pub(super) fn image(
        &mut self,
        op: ImageOp,
        argument: u32,
        sampler: Option<Sampler>,
        inst: &Inst,
        args: &[Id],
    ) -> Id {
        let function = self.function;
        let ArgumentKind::Image { shape, access } = self.interface.kernel.arguments[argument as usize].kind
        else {
            return 0;
        };
        let used_as = self.images.used_as.get_or_insert_with(|| {
            function.instructions().filter_map(|(_, inst)| texel_of(function, inst)).collect()
        });
        let texel = texel_of(function, inst)
            .map(|found| found.1)
            .or(used_as.get(&argument).copied())
            .unwrap_or(Texel::Float);
        let lane_type = if texel == Texel::Float { Type::F32 } else { Type::I32 };
        let lane =
            if texel == SIGNED { self.w.type_of(Spv::TypeInt, &[32, 1]) } else { self.w.scalar(lane_type) };
        let detail = if let ImageOp::ReadLevels(_, detail) = op { Some(detail) } else { None };
        let (image_type, image) = self.load_image((argument, texel, detail.is_some()), shape, access, lane);
        let (texel_type, plain_type) =
            (self.w.type_of(Spv::TypeVector, &[lane, 4]), self.w.vector(lane_type, 4));
        let (count, zero) = (dimensions(shape).1, self.w.word(0));
        let is_sampled = access == ImageAccess::ReadOnly;
        let level = (is_sampled && shape != ImageShape::LineBuffer).then_some(zero);
        if op == ImageOp::Size {
            self.w.need(Capability::ImageQuery);
            let ty = self.w.vector(Type::I32, count);
            let op = if level.is_some() { Spv::ImageQuerySizeLod } else { Spv::ImageQuerySize };
            return self.w.compute(op, ty, &[&[image], level.as_slice()].concat());
        }
        let coordinates = self.w.compose(function[inst.args[0]].ty, &args[..count]);
        let recast = |this: &mut Self, to, value| {
            if texel == SIGNED { this.w.compute(Spv::Bitcast, to, &[value]) } else { value }
        };
        let read = match (op, sampler) {
            (ImageOp::Write(_), _) => {
                self.w.need(Capability::StorageImageWriteWithoutFormat);
                let value = self.w.compose(lane_type, &args[count..]);
                let value = recast(self, texel_type, value);
                return self.effect(
                    Spv::ImageWrite,
                    &[vec![image, coordinates, value], self.texel_operands()].concat(),
                );
            }
            (_, Some(sampler)) => {
                let (sampler, pair_type) =
                    (self.load_sampler(sampler), self.w.type_of(Spv::TypeSampledImage, &[image_type]));
                let pair = self.w.compute(Spv::SampledImage, pair_type, &[image, sampler]);
                let mut operands = vec![pair, coordinates];
                match (detail, &args[count..]) {
                    (Some(Detail::Gradients), gradients) => {
                        operands.push(ImageOperands::GRAD.bits());
                        operands.extend(
                            gradients.chunks(gradients.len() / 2).map(|it| self.w.compose(Type::F32, it)),
                        );
                    }
                    (_, &[lod]) => operands.extend([ImageOperands::LOD.bits(), lod]),
                    _ => operands.extend([ImageOperands::LOD.bits(), self.w.constant(Type::F32, 0)]),
                }
                self.w.compute(Spv::ImageSampleExplicitLod, texel_type, &operands)
            }
            _ if is_sampled => {
                let level = args
                    .get(count)
                    .copied()
                    .or(level)
                    .into_iter()
                    .flat_map(|level| [ImageOperands::LOD.bits(), level]);
                self.w.compute(
                    Spv::ImageFetch,
                    texel_type,
                    &[image, coordinates].into_iter().chain(level).collect::<Vec<_>>(),
                )
            }
            _ => {
                self.w.need(Capability::StorageImageReadWithoutFormat);
                let operands = [vec![image, coordinates], self.texel_operands()].concat();
                self.w.compute(Spv::ImageRead, texel_type, &operands)
            }
        };
        recast(self, plain_type, read)
    }

    /// Gives the image's type and the image.
    fn load_image(
        &mut self,
        binding @ (argument, texel, has_levels): (u32, Texel, bool),
        shape: ImageShape,
        access: ImageAccess,
        lane: Id,
    ) -> (Id, Id) {
        let (w, is_sampled) = (&mut self.w, access == ImageAccess::ReadOnly);
        let (dim, capabilities) = match shape {
            ImageShape::Line | ImageShape::LineArray => {
                (Dim::Dim1D, Some((Capability::Sampled1D, Capability::Image1D)))
            }
            ImageShape::LineBuffer => {
                (Dim::DimBuffer, Some((Capability::SampledBuffer, Capability::ImageBuffer)))
            }
            ImageShape::Plane | ImageShape::PlaneArray => (Dim::Dim2D, None),
            ImageShape::Volume => (Dim::Dim3D, None),
        };
        w.capabilities
            .extend(capabilities.map(|(sampled, storage)| if is_sampled { sampled } else { storage }));
        let is_array = matches!(shape, ImageShape::LineArray | ImageShape::PlaneArray);
        let ty = w.type_of(
            Spv::TypeImage,
            &[lane, dim as u32, 0, is_array.into(), 0, if is_sampled { 1 } else { 2 }, 0],
        );
        let variable = *self.images.images.entry(binding).or_insert_with(|| {
            let variable = w.variable(StorageClass::UniformConstant, ty);
            let resource = if texel == Texel::Integers(Integers::Bits) {
                Resource::ImageBits { argument, is_sampled }
            } else if has_levels {
                Resource::ImageLevels { argument }
            } else if is_sampled {
                Resource::SampledImage { argument }
            } else {
                Resource::StorageImage { argument }
            };
            self.interface.bind(w, variable, resource);
            match access {
                ImageAccess::ReadOnly => {}
                ImageAccess::WriteOnly => w.decorate(variable, Decoration::NonReadable, &[]),
                ImageAccess::ReadWrite if self.uses_memory_model => {}
                ImageAccess::ReadWrite => w.decorate(variable, Decoration::Coherent, &[]),
            }
            variable
        });
        (ty, w.compute(Spv::Load, ty, &[variable]))
    }

    fn load_sampler(&mut self, sampler: Sampler) -> Id {
        let w = &mut self.w;
        let ty = w.type_of(Spv::TypeSampler, &[]);
        let variable = *self.images.samplers.entry(sampler).or_insert_with(|| {
            let variable = w.variable(StorageClass::UniformConstant, ty);
            let resource = match sampler {
                Sampler::Argument { argument, always_normalized } => {
                    Resource::Sampler { argument, always_normalized }
                }
                Sampler::Literal(state) => Resource::LiteralSampler(state),
            };
            self.interface.bind(w, variable, resource);
            variable
        });
        w.compute(Spv::Load, ty, &[variable])
    }
}
