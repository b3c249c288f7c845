//! Messages from the passes before clspv to the passes after it.
//!
//! clspv turns a call of `spirv.op.N` into SPIR-V's instruction N, and its optimiser sees only a function
//! call. A marker is an `OpCompositeConstruct` whose operands are [`MAGIC`], a [`Marker`], and its own.

use std::hash::{DefaultHasher, Hash, Hasher};

use kernel_interface::{ImageShape, RangeValue, Source};
use rspirv::spirv::Op;

use crate::ir::{Code, Type, Value};

pub const MAGIC: u32 = 0x7675_6c63;
/// The optimiser may merge, move or drop such calls.
pub const PURE: &str = "nounwind willreturn speculatable memory(none)";
/// Such calls stay in order, but loads and stores may pass them.
pub const IMPURE: &str = "nounwind willreturn memory(inaccessiblemem: readwrite)";
pub const CONVERGENT: &str = "convergent nounwind willreturn memory(inaccessiblemem: readwrite)";
/// The program's two buffers of constants: the one that clspv lays out, and the one with flat addresses.
pub const TYPED_DATA: u32 = 0;
pub const FLAT_DATA: u32 = 1;
/// Above all `CLK_*` flags of a sampler.
pub const SAMPLER_ARGUMENT: u32 = 0x1_0000;
pub const NO_GROUP_OPERATION: u32 = 0xffff;

/// Each variant's comment gives its operands. Those of an image start with its number, shape, access and
/// channel type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// The three words of an [`Input`].
    Input,
    /// A value that was loaded or will be stored.
    Volatile,
    /// A record's length in words.
    PrintfReserve,
    /// An index and a word.
    PrintfStore,
    /// An opcode, a group operation, and the instruction's values.
    Group,
    /// An axis.
    ImageSize,
    /// The coordinates.
    ImageRead,
    /// A sampler's number, and the coordinates.
    ImageSample,
    /// A colour, and the coordinates.
    ImageWrite,
}

/// The axes of one layer, and whether a layer's index follows them.
pub fn image_axes(shape: ImageShape) -> (usize, bool) {
    match shape {
        ImageShape::Line | ImageShape::LineBuffer => (1, false),
        ImageShape::LineArray => (1, true),
        ImageShape::Plane => (2, false),
        ImageShape::PlaneArray => (2, true),
        ImageShape::Volume => (3, false),
    }
}

impl Marker {
    const OF_IMAGES: [Self; 4] = [Self::ImageSize, Self::ImageRead, Self::ImageSample, Self::ImageWrite];

    pub fn from_number(number: u32) -> Option<Self> {
        let others = [Self::Input, Self::Volatile, Self::PrintfReserve, Self::PrintfStore, Self::Group];
        others.into_iter().chain(Self::OF_IMAGES).find(|&marker| marker as u32 == number)
    }

    pub fn takes_an_image(self) -> bool {
        Self::OF_IMAGES.contains(&self)
    }

    pub fn call(self, code: &mut Code, returns: &Type, operands: &[Value], attributes: &str) -> Value {
        let operands = [&[Value::int(32, MAGIC), Value::int(32, self as u32)], operands].concat();
        spirv_op(code, Op::CompositeConstruct, returns, &operands, attributes)
    }
}

/// Writes one SPIR-V instruction.
pub fn spirv_op(code: &mut Code, op: Op, returns: &Type, operands: &[Value], attributes: &str) -> Value {
    spirv_op_apart(code, op, returns, operands, attributes, ())
}

/// As [`spirv_op`], but never merged with one whose `tag` differs.
pub fn spirv_op_apart(
    code: &mut Code,
    op: Op,
    returns: &Type,
    operands: &[Value],
    attributes: &str,
    tag: impl Hash,
) -> Value {
    let mut signature = DefaultHasher::new();
    (returns, attributes, tag).hash(&mut signature);
    operands.iter().for_each(|operand| operand.ty.hash(&mut signature));
    // clspv demangles the name, so the signature poses as a class of 17 letters.
    let callee = format!("@_Z8spirv.op.{}.17s{:016x}", op as u32, signature.finish());
    code.call(returns, &callee, &[&[Value::int(32, op as u32)], operands].concat(), attributes)
}

/// A 32- or 64-bit number that the driver supplies to a launch. The order is that of their places in the
/// push constants: range values cannot go anywhere else, so they come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Input {
    pub kind: InputKind,
    /// An axis, an argument's index, or an index into the program's data.
    pub index: u32,
    /// For `ArgumentBytes`, the first byte.
    pub from: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum InputKind {
    RegionOffset,
    GlobalOffset,
    GlobalSize,
    GroupCount,
    RegionGroupOffset,
    EnqueuedLocalSize,
    WorkDim,
    BufferAddress,
    DataAddress,
    BufferIsNull,
    ImageChannelOrder,
    ImageChannelType,
    SamplerFlags,
    ArgumentBytes,
    /// A specialisation constant, so it takes no place.
    IsPlain,
}

impl InputKind {
    /// Reads 32 bits for an index that becomes a constant only once functions are inlined.
    pub fn read_at(self, code: &mut Code, index: &Value) -> Value {
        Marker::Input.call(
            code,
            &Type::Int(32),
            &[Value::int(32, self as u32), index.clone(), Value::int(32, 0)],
            PURE,
        )
    }

    pub fn of(self, index: u32) -> Input {
        Input { kind: self, index, from: 0 }
    }
}

impl Input {
    pub fn read(self, code: &mut Code, bits: u32) -> Value {
        let words = [self.kind as u32, self.index, self.from].map(|word| Value::int(32, word));
        Marker::Input.call(code, &Type::Int(bits), &words, PURE)
    }

    pub fn from_words([kind, index, from]: [u32; 3]) -> Option<Self> {
        use InputKind::*;
        let range =
            [RegionOffset, GlobalOffset, GlobalSize, GroupCount, RegionGroupOffset, EnqueuedLocalSize];
        let images = [ImageChannelOrder, ImageChannelType, SamplerFlags];
        let others = [WorkDim, BufferAddress, DataAddress, BufferIsNull, ArgumentBytes, IsPlain];
        let kind = range.into_iter().chain(images).chain(others).find(|&known| known as u32 == kind)?;
        Some(Self { kind, index, from })
    }

    pub fn source(self) -> Source {
        let (argument, axis) = (self.index, self.index as u8);
        match self.kind {
            InputKind::RegionOffset => Source::Range(RangeValue::RegionOffset(axis)),
            InputKind::GlobalOffset => Source::Range(RangeValue::GlobalOffset(axis)),
            InputKind::GlobalSize => Source::Range(RangeValue::GlobalSize(axis)),
            InputKind::GroupCount => Source::Range(RangeValue::GroupCount(axis)),
            InputKind::RegionGroupOffset => Source::Range(RangeValue::RegionGroupOffset(axis)),
            InputKind::EnqueuedLocalSize => Source::Range(RangeValue::EnqueuedLocalSize(axis)),
            InputKind::WorkDim => Source::Range(RangeValue::WorkDim),
            InputKind::IsPlain => Source::Range(RangeValue::IsPlain),
            InputKind::BufferAddress => Source::BufferAddress { argument },
            InputKind::DataAddress => Source::DataAddress { data: self.index },
            InputKind::BufferIsNull => Source::BufferIsNull { argument },
            InputKind::ImageChannelOrder => Source::ImageChannelOrder { argument },
            InputKind::ImageChannelType => Source::ImageChannelType { argument },
            InputKind::SamplerFlags => Source::SamplerFlags { argument },
            InputKind::ArgumentBytes => Source::ArgumentBytes { argument, from: self.from },
        }
    }
}
