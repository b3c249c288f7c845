//! Names the formats of a finished shader's storage images, for a device that cannot do without.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, Decoration, ImageFormat, StorageClass};

use crate::emit::Section;
use crate::ir::Spv;

/// The `CL_*` format of the image at a binding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BoundFormat {
    pub binding: u32,
    pub channels: u32,
    pub data_type: u32,
    /// SPIR-V has no such order, so the image is viewed as RGBA, and the shader exchanges red and blue.
    pub is_bgra: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Float,
    Signed,
    Unsigned,
}

/// A channel type, and its formats with one, two and four channels. The last of each class is one that all devices have.
const FORMATS: [(u32, Class, [ImageFormat; 3]); 12] = {
    use Class::*;
    use ImageFormat::*;
    [
        (0x10d0, Float, [R8Snorm, Rg8Snorm, Rgba8Snorm]),
        (0x10d1, Float, [R16Snorm, Rg16Snorm, Rgba16Snorm]),
        (0x10d2, Float, [R8, Rg8, Rgba8]),
        (0x10d3, Float, [R16, Rg16, Rgba16]),
        (0x10dd, Float, [R16f, Rg16f, Rgba16f]),
        (0x10de, Float, [R32f, Rg32f, Rgba32f]),
        (0x10d7, Signed, [R8i, Rg8i, Rgba8i]),
        (0x10d8, Signed, [R16i, Rg16i, Rgba16i]),
        (0x10d9, Signed, [R32i, Rg32i, Rgba32i]),
        (0x10da, Unsigned, [R8ui, Rg8ui, Rgba8ui]),
        (0x10db, Unsigned, [R16ui, Rg16ui, Rgba16ui]),
        (0x10dc, Unsigned, [R32ui, Rg32ui, Rgba32ui]),
    ]
};

impl BoundFormat {
    /// A kernel may have code for several classes of one image, of which only the right one runs.
    fn as_class(self, class: Class) -> u32 {
        let mut of_class = FORMATS.iter().filter(|row| row.1 == class);
        let row = of_class.clone().find(|row| row.0 == self.data_type).or(of_class.next_back());
        row.map_or(ImageFormat::Unknown, |row| row.2[self.channels as usize / 2]) as u32
    }
}

#[derive(Default)]
struct Namer {
    out: Section,
    next_id: u32,
    of_variable: FxHashMap<u32, BoundFormat>,
    classes: FxHashMap<u32, Class>,
    /// The operands of image types, and the pointees of pointer types.
    types: FxHashMap<u32, Vec<u32>>,
    made: FxHashMap<(Spv, Vec<u32>), u32>,
    /// The new image type of each variable.
    retyped: FxHashMap<u32, u32>,
    texel_types: FxHashMap<u32, u32>,
    bgra_images: FxHashSet<u32>,
}

/// `shader` is the native compiler's, and `formats` has all its images that are both read and written.
pub fn name_image_formats(shader: &[u32], formats: &[BoundFormat], can_write_unnamed: bool) -> Vec<u32> {
    let (header, mut rest) = shader.split_at(5);
    let mut namer = Namer { out: Section(header.to_vec()), next_id: header[3], ..Namer::default() };
    namer.out.put(Spv::Capability, &[Capability::StorageImageExtendedFormats as u32]);
    while let Some((words, later)) =
        rest.first().and_then(|first| rest.split_at_checked((first >> 16).max(1) as usize))
    {
        rest = later;
        let is_dropped = |capability| {
            capability == Capability::StorageImageReadWithoutFormat as u32
                || (capability == Capability::StorageImageWriteWithoutFormat as u32 && !can_write_unnamed)
        };
        match (Spv::from_u32(words[0] & 0xffff), &words[1..]) {
            (Some(Spv::Capability), &[capability]) if is_dropped(capability) => {}
            (Some(op), operands) if namer.rewrite(op, operands, formats).is_some() => {}
            _ => namer.out.0.extend(words),
        }
    }
    namer.out.0[3] = namer.next_id;
    namer.out.0
}

impl Namer {
    fn id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    fn type_of(&mut self, op: Spv, operands: Vec<u32>) -> u32 {
        let key = (op, operands);
        if let Some(&known) = self.made.get(&key) {
            return known;
        }
        let id = self.id();
        self.out.put(op, &[&[id], &key.1[..]].concat());
        self.made.insert(key, id);
        id
    }

    fn exchange_red_and_blue(&mut self, ty: u32, result: u32, texel: u32) {
        self.out.put(Spv::VectorShuffle, &[ty, result, texel, texel, 2, 1, 0, 3]);
    }

    /// `None` keeps the instruction.
    fn rewrite(&mut self, op: Spv, operands: &[u32], formats: &[BoundFormat]) -> Option<()> {
        match (op, operands) {
            (Spv::Variable, &[pointer, variable, class]) => {
                let format = *self.of_variable.get(&variable)?;
                let mut image = self.types.get(self.types.get(&pointer)?.first()?)?.clone();
                *image.last_mut()? = format.as_class(*self.classes.get(image.first()?)?);
                let image = self.type_of(Spv::TypeImage, image);
                let pointer =
                    self.type_of(Spv::TypePointer, vec![StorageClass::UniformConstant as u32, image]);
                self.retyped.insert(variable, image);
                self.out.put(op, &[pointer, variable, class]);
            }
            (Spv::Load, &[_, image, variable]) => {
                self.out.put(op, &[*self.retyped.get(&variable)?, image, variable]);
                self.bgra_images.extend(self.of_variable[&variable].is_bgra.then_some(image));
            }
            (Spv::ImageRead, &[ty, result, image, ref rest @ ..]) if self.bgra_images.contains(&image) => {
                let texel = self.id();
                self.out.put(op, &[&[ty, texel, image], rest].concat());
                self.exchange_red_and_blue(ty, result, texel);
            }
            (Spv::ImageWrite, &[image, place, texel, ref rest @ ..]) if self.bgra_images.contains(&image) => {
                let (ty, exchanged) = (*self.texel_types.get(&texel)?, self.id());
                self.exchange_red_and_blue(ty, exchanged, texel);
                self.out.put(op, &[&[image, place, exchanged], rest].concat());
            }
            _ => {
                self.note(op, operands, formats);
                return None;
            }
        }
        Some(())
    }

    fn note(&mut self, op: Spv, operands: &[u32], formats: &[BoundFormat]) {
        match (op, operands) {
            (Spv::Decorate, &[variable, decoration, binding]) if decoration == Decoration::Binding as u32 => {
                let format = formats.iter().find(|format| format.binding == binding);
                self.of_variable.extend(format.map(|&format| (variable, format)));
            }
            (Spv::TypeFloat, &[id, _]) => _ = self.classes.insert(id, Class::Float),
            (Spv::TypeInt, &[id, _, signed]) => {
                self.classes.insert(id, if signed == 1 { Class::Signed } else { Class::Unsigned });
            }
            (Spv::TypeImage, &[id, ref rest @ ..]) | (Spv::TypePointer, &[id, _, ref rest @ ..]) => {
                self.types.insert(id, rest.to_vec());
            }
            (Spv::CompositeConstruct | Spv::Bitcast, &[ty, id, ..]) => _ = self.texel_types.insert(id, ty),
            _ => {}
        }
    }
}
