//! What an instruction does. Arithmetic is named by the Vulkan SPIR-V instruction that it becomes.

use kernel_interface::{Resource, SamplerState, Storage};
use spirv::{BuiltIn, GroupOperation, Scope};

use super::{FunctionId, GlobalId, Glsl, Space, Spv, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a number, zero-extended. Like the next four, a leaf: it is in no block.
    Const(u64),
    Input(Input),
    /// The low word of a 64-bit input, or its high one.
    InputWord {
        input: Input,
        is_high: bool,
    },
    /// The address of one of `Function::variables`.
    Variable(u32),
    Global(GlobalId),
    /// A parameter of a block.
    Param,
    /// Stands for a value until a reader meets its definition.
    Placeholder,
    /// Several results, which `Extract` takes apart at once. Never in a block.
    Tuple,
    Extract(u32),
    /// The 64-bit integer of two words, the low one first.
    Pair,
    /// The low word of a 64-bit integer, or its high one.
    Word {
        is_high: bool,
    },
    /// `UMulExtended` gives only the high half.
    Core(Spv),
    /// Float arithmetic that may be fused, or a division that may be rough.
    Loose(Spv),
    Glsl(Glsl),
    /// `a * b + c`, fused or not.
    Mad,
    /// Its operand, which no compiler may take for a constant: see `passes::pin_rounding`.
    Opaque,
    /// `pointer + index * scale`. Unlike an addition, it points into the same variable or buffer.
    Offset {
        scale: u64,
    },
    /// Whether a generic pointer points into this space.
    InSpace(Space),
    /// Of one of the module's functions; after inlining, of one of `Job::callees`.
    Call(FunctionId),
    /// Gives a callee's parameters, while its body stands in the kernel: see `passes::inline::calls`. It takes what
    /// the callee shares with its callers, so that such a variable stays in memory.
    Enter(FunctionId),
    /// Takes its results there.
    Leave,
    /// The place at an address, given as its two words. Like the next, it stands just before its one use.
    AtAddress,
    /// The place at an index into a descriptor, which counts in what the access moves.
    AtElement(Resource),
    /// Takes a pointer or a place.
    Load(Access),
    /// Takes a pointer and each lane.
    Store(Access),
    /// A relaxed atomic. Takes a pointer and the operands of the SPIR-V instruction. Until memory is lowered,
    /// floats stand as their bits.
    Atomic(Spv, Space),
    /// These three take an index into one of `Function::arrays` in place of a pointer.
    LoadElement {
        array: u32,
        lanes: u8,
        volatile: bool,
    },
    StoreElement {
        array: u32,
        volatile: bool,
    },
    AtomicElement(Spv, u32),
    /// These two take such an index, and that of one lane of the element.
    LoadLane(u32),
    StoreLane(u32),
    Barrier(Scope, Fence),
    Fence(Fence),
    /// Stands before a sequentially consistent atomic, or for such a fence: see `passes::order_sequentially`.
    Sequence {
        is_fence: bool,
    },
    /// The two words of a clock that this scope shares.
    Clock(Scope),
    /// An `OpGroupNonUniform*` instruction.
    SubGroup(Spv, Option<GroupOperation>),
    /// Takes an image handle, a sampler handle if it samples, each coordinate, and a texel if it writes.
    Image(ImageOp),
    /// The same without handles, on the kernel's argument of this index.
    BoundImage(ImageOp, u32, Option<Sampler>),
    /// Takes the format, then for each argument its number of lanes and those lanes.
    Printf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// A power of two.
    pub align: u32,
    /// From 1 to 4. A load of more than one is read through `Extract`.
    pub lanes: u8,
    pub volatile: bool,
    /// Nothing writes these bytes while the kernel runs.
    pub is_read_only: bool,
    /// What memory holds, where the one lane is a word that stands for a short integer.
    pub held_as: Option<Type>,
}

/// Orders accesses to these kinds of memory, as seen within `scope`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fence {
    pub scope: Scope,
    pub local: bool,
    pub global: bool,
    pub image: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageOp {
    Sample(Integers),
    Read(Integers),
    Write(Integers),
    /// Reads a mipmapped image. What chooses the level follows the coordinates.
    ReadLevels(Integers, Detail),
    LevelCount,
    /// Before binding: width, height, depth and layers. After it: as Vulkan lists them.
    Size,
    ChannelOrder,
    ChannelType,
    TexelBytes,
}

impl ImageOp {
    pub fn has_sampler(self) -> bool {
        matches!(self, Self::Sample(_) | Self::ReadLevels(_, Detail::Lod | Detail::Gradients))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Detail {
    /// An integer, with no sampler.
    Level,
    Lod,
    Gradients,
}

/// What a texel's lanes mean, unless they are floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Integers {
    Unsigned,
    Signed,
    /// The first is the whole texel, with no conversion.
    Bits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubGroupInput {
    Size,
    Id,
    Lane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampler {
    Argument { argument: u32, always_normalized: bool },
    Literal(SamplerState),
}

/// A handle is a constant: one of these, plus an argument's index or a literal sampler's flags.
pub mod handle {
    pub const ARGUMENT: u64 = 1 << 32;
    pub const LITERAL_SAMPLER: u64 = 2 << 32;
}

/// A value that the launch supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    ArgumentBytes {
        argument: u32,
        from: u32,
        bytes: u32,
    },
    BufferAddress(u32),
    DataAddress(u32),
    PrintfAddress,
    AddressBias,
    StorageBytes(Storage),
    WindowIndex(Storage),
    WindowOffset(Storage),
    ChannelOrder(u32),
    ChannelType(u32),
    TexelBytes(u32),
    LevelCount(u32),
    SamplerFlags(u32),
    /// As the program sees it, until `passes::size_sub_groups` says how that follows from the device's.
    SubGroup(SubGroupInput),
    LocalElements {
        argument: u32,
        element_bytes: u32,
    },
    /// One component of a Vulkan built-in variable.
    BuiltIn(BuiltIn, u8),
    /// A word below 2^31, of which nothing else is ever assumed.
    Unforeseen,
    IsPlain,
    WorkDim,
    LocalSize(u8),
    EnqueuedLocalSize(u8),
    GlobalOffset(u8),
    GlobalSize(u8),
    GroupCount(u8),
    RegionOffset(u8),
    RegionGroupOffset(u8),
}

impl Op {
    pub fn is_leaf(self) -> bool {
        matches!(
            self,
            Self::Const(_) | Self::Input(_) | Self::InputWord { .. } | Self::Variable(_) | Self::Global(_)
        )
    }

    /// The space that an access through a pointer declares.
    pub fn space(self) -> Option<Space> {
        match self {
            Self::Load(access) | Self::Store(access) => Some(access.space),
            Self::Atomic(_, space) => Some(space),
            _ => None,
        }
    }

    /// How many values it gives, or 1 if it gives none.
    pub fn lanes(self) -> usize {
        match self {
            Self::Load(Access { lanes, .. }) | Self::LoadElement { lanes, .. } => lanes.into(),
            _ => 1,
        }
    }

    /// Equal operands give an equal result, anywhere.
    pub fn is_pure(self) -> bool {
        use Op::*;
        matches!(
            self,
            Core(_)
                | Loose(_)
                | Glsl(_)
                | Mad
                | Opaque
                | Offset { .. }
                | InSpace(_)
                | Extract(_)
                | Pair
                | Word { .. }
        )
    }

    /// No access may move past it.
    pub fn orders_memory(self) -> bool {
        use Op::*;
        match self {
            Load(access) | Store(access) => access.volatile,
            Atomic(..) => false,
            _ => self.has_effect(),
        }
    }

    /// It must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        use Op::*;
        match self {
            Load(Access { volatile, .. }) | LoadElement { volatile, .. } => volatile,
            Image(op) | BoundImage(op, ..) => matches!(op, ImageOp::Write(_)),
            SubGroup(..) | LoadLane(_) | AtAddress | AtElement(_) => false,
            _ => !self.is_pure(),
        }
    }
}
