//! Turns the markers of `prepare::images` into image instructions, and declares their descriptors.

use std::collections::HashMap;

use kernel_interface::{ImageAccess, ImageShape, Resource, SamplerState};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, Dim, ImageFormat, ImageOperands, Op, StorageClass, Word};
use toolchain::Error;

use super::descriptors::Descriptors;
use crate::marker::{Marker, SAMPLER_ARGUMENT, image_axes};
use crate::spirv::{Operands, Shader, ids};

pub fn expand(shader: &mut Shader, descriptors: &mut Descriptors) -> Result<(), Error> {
    // A size query has no channel type of its own, so it shares the variable of an access in its function.
    let mut accessed = HashMap::new();
    let mut function_of = HashMap::new();
    for (function, code) in shader.module.functions.iter().enumerate() {
        for instruction in code.all_inst_iter() {
            let Some((marker, image, _)) = image_marker(shader, instruction) else { continue };
            function_of.insert(instruction.result_id, function);
            if marker != Marker::ImageSize {
                accessed.insert((function, image.argument), image);
            }
        }
    }
    let mut all_known = true;
    shader.rewrite(|shader, instruction, before| {
        if !shader.marker(instruction).is_some_and(|(marker, _)| marker.takes_an_image()) {
            return;
        }
        let expanded = image_marker(shader, instruction).and_then(|(marker, mut image, rest)| {
            if marker == Marker::ImageSize {
                image = *accessed
                    .get(&(*function_of.get(&instruction.result_id)?, image.argument))
                    .unwrap_or(&image);
            }
            Writer { shader, descriptors, before, image }.write(marker, &rest, instruction)
        });
        all_known &= expanded.is_some();
    });
    all_known.then_some(()).ok_or_else(|| Error::failed("an image or a sampler is chosen at run time"))
}

#[derive(Clone, Copy)]
struct Image {
    argument: u32,
    shape: ImageShape,
    access: ImageAccess,
    /// Unsigned, signed or float.
    channels: u32,
}

fn image_marker(shader: &Shader, instruction: &Instruction) -> Option<(Marker, Image, Vec<Word>)> {
    use ImageShape::*;
    let (marker, operands) = shader.marker(instruction).filter(|(marker, _)| marker.takes_an_image())?;
    let (head, rest) = operands.split_first_chunk::<4>()?;
    let [argument, shape, access, channels] = head.map(|id| shader.word(id));
    let shapes = [Line, LineBuffer, LineArray, Plane, PlaneArray, Volume];
    let accesses = [ImageAccess::ReadOnly, ImageAccess::WriteOnly, ImageAccess::ReadWrite];
    let image = Image {
        argument: argument?,
        shape: shapes.into_iter().find(|&known| Some(known as u32) == shape)?,
        access: accesses.into_iter().find(|&known| Some(known as u32) == access)?,
        channels: channels?,
    };
    Some((marker, image, rest.to_vec()))
}

struct Writer<'a> {
    shader: &'a mut Shader,
    descriptors: &'a mut Descriptors,
    before: &'a mut Vec<Instruction>,
    image: Image,
}

impl Writer<'_> {
    fn write(&mut self, marker: Marker, operands: &[Word], instruction: &mut Instruction) -> Option<()> {
        let (word, float, channel) = (self.shader.uint(32), self.float(), self.channel());
        let texel = self.shader.vector(channel, 4);
        let (image_type, image) = self.load_image();
        let sampled = self.image.access == ImageAccess::ReadOnly;
        let has_levels = sampled && self.image.shape != ImageShape::LineBuffer;
        let level = |shader: &mut Shader, ty| {
            let zero = shader.intern(Op::Constant, Some(ty), vec![0u32.into()]);
            vec![ImageOperands::LOD.into(), Operand::IdRef(zero)]
        };
        let (op, operands) = match (marker, operands) {
            (Marker::ImageSize, &[axis]) => {
                return self.size(image, has_levels, self.shader.word(axis)?, instruction);
            }
            (Marker::ImageWrite, &[colour, ref place @ ..]) => {
                self.shader.require(Capability::StorageImageWriteWithoutFormat, None);
                let (place, colour) =
                    (self.gather(word, place), self.emit(Op::Bitcast, texel, ids([colour])));
                *instruction = Instruction::new(Op::ImageWrite, None, None, ids([image, place, colour]));
                return Some(());
            }
            (Marker::ImageSample, &[sampler, ref place @ ..]) => {
                let (sampler, place) =
                    (self.load_sampler(self.shader.word(sampler)?)?, self.gather(float, place));
                let both = self.shader.intern(Op::TypeSampledImage, None, ids([image_type]));
                let both = self.emit(Op::SampledImage, both, ids([image, sampler]));
                (Op::ImageSampleExplicitLod, [ids([both, place]), level(self.shader, float)].concat())
            }
            (_, place) if sampled => {
                let operands = ids([image, self.gather(word, place)]);
                (
                    Op::ImageFetch,
                    if has_levels { [operands, level(self.shader, word)].concat() } else { operands },
                )
            }
            (_, place) => {
                self.shader.require(Capability::StorageImageReadWithoutFormat, None);
                (Op::ImageRead, ids([image, self.gather(word, place)]))
            }
        };
        // clspv's integers are all unsigned.
        let value = self.emit(op, texel, operands);
        instruction.turn_into(Op::Bitcast, ids([value]));
        Some(())
    }

    fn size(
        &mut self,
        image: Word,
        has_levels: bool,
        axis: u32,
        instruction: &mut Instruction,
    ) -> Option<()> {
        self.shader.require(Capability::ImageQuery, None);
        let (sides, layered) = image_axes(self.image.shape);
        let (word, count) = (self.shader.uint(32), sides + usize::from(layered));
        let (ty, level) = (self.shader.vector(word, count), self.shader.constant(0));
        let sizes = match has_levels {
            true => self.emit(Op::ImageQuerySizeLod, ty, ids([image, level])),
            false => self.emit(Op::ImageQuerySize, ty, ids([image])),
        };
        match count {
            1 => instruction.turn_into(Op::CopyObject, ids([sizes])),
            _ => instruction.turn_into(Op::CompositeExtract, vec![Operand::IdRef(sizes), axis.into()]),
        }
        Some(())
    }

    fn emit(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        self.shader.emit(self.before, op, ty, operands)
    }

    fn float(&mut self) -> Word {
        self.shader.intern(Op::TypeFloat, None, vec![32u32.into()])
    }

    fn channel(&mut self) -> Word {
        match self.image.channels {
            signed @ 0..2 => self.shader.intern(Op::TypeInt, None, vec![32u32.into(), signed.into()]),
            _ => self.float(),
        }
    }

    fn gather(&mut self, lane_type: Word, lanes: &[Word]) -> Word {
        self.shader.gather(self.before, lane_type, lanes)
    }

    /// The image's type, and the image.
    fn load_image(&mut self) -> (Word, Word) {
        let Image { argument, shape, access, .. } = self.image;
        let sampled = access == ImageAccess::ReadOnly;
        let (dimension, capabilities) = match shape {
            ImageShape::Line | ImageShape::LineArray => {
                (Dim::Dim1D, Some([Capability::Image1D, Capability::Sampled1D]))
            }
            ImageShape::LineBuffer => {
                (Dim::DimBuffer, Some([Capability::ImageBuffer, Capability::SampledBuffer]))
            }
            ImageShape::Plane | ImageShape::PlaneArray => (Dim::Dim2D, None),
            ImageShape::Volume => (Dim::Dim3D, None),
        };
        capabilities.into_iter().for_each(|both| self.shader.require(both[usize::from(sampled)], None));
        let numbers = [0, u32::from(image_axes(shape).1), 0, if sampled { 1 } else { 2 }].map(Operand::from);
        let operands = [
            &[Operand::IdRef(self.channel()), dimension.into()],
            &numbers[..],
            &[ImageFormat::Unknown.into()],
        ];
        let ty = self.shader.intern(Op::TypeImage, None, operands.concat());
        let resource =
            if sampled { Resource::SampledImage { argument } } else { Resource::StorageImage { argument } };
        let decorations: &[_] = match access {
            ImageAccess::ReadOnly => &[],
            ImageAccess::WriteOnly => &[Decoration::NonReadable],
            ImageAccess::ReadWrite => &[Decoration::Aliased, Decoration::Coherent],
        };
        let variable =
            self.descriptors.variable(self.shader, resource, StorageClass::UniformConstant, ty, decorations);
        (ty, self.emit(Op::Load, ty, ids([variable])))
    }

    fn load_sampler(&mut self, number: u32) -> Option<Word> {
        let (sides, layered) = image_axes(self.image.shape);
        let always_normalized = layered || sides == 3;
        let resource = match number.checked_sub(SAMPLER_ARGUMENT) {
            Some(argument) => Resource::Sampler { argument, always_normalized },
            None => {
                let state = SamplerState::from_flags(number)?;
                Resource::LiteralSampler(SamplerState {
                    normalized: state.normalized || always_normalized,
                    ..state
                })
            }
        };
        let ty = self.shader.intern(Op::TypeSampler, None, Vec::new());
        let variable =
            self.descriptors.variable(self.shader, resource, StorageClass::UniformConstant, ty, &[]);
        Some(self.emit(Op::Load, ty, ids([variable])))
    }
}
