//! Messages from the passes before clspv to the passes after it.
//!
//! clspv turns a call of `spirv.op.N` into SPIR-V's instruction N, and its optimiser sees only a function
//! call. A marker is an `OpCompositeConstruct` whose operands are [`MAGIC`], a [`Marker`], and its own.

use std::hash::{DefaultHasher, Hash, Hasher};

use kernel_interface::{RangeValue, Source};
use rspirv::spirv::Op;

use crate::ir::{Code, Type, Value};

pub const MAGIC: u32 = 0x7675_6c63;
/// The optimiser may merge, move or drop such calls.
pub const PURE: &str = "nounwind willreturn speculatable memory(none)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// Operands: the three words of an [`Input`].
    Input,
}

impl Marker {
    const ALL: [Self; 1] = [Self::Input];

    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|&marker| marker as u32 == number)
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
}

impl InputKind {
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
        let others = [WorkDim, BufferAddress, DataAddress, BufferIsNull, ArgumentBytes];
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
