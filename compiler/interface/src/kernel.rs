//! Where each of a kernel's inputs goes.
//!
//! The driver cuts a range into *regions*, each one Vulkan dispatch of equal groups: one for the whole
//! range where it can, more for partial groups at the edges and for group counts past Vulkan's limits.
//! Vulkan's built-in ids start at zero in each region.

use serde::{Deserialize, Serialize};

use crate::{Argument, SamplerState};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// An index into `Executable::shaders`.
    pub shader: u32,
    pub entry_point: String,
    /// As `CL_KERNEL_ATTRIBUTES` spells them.
    pub attributes: String,
    pub required_local_size: Option<[u32; 3]>,
    /// The local size must divide the global size: OpenCL C 1.x, or `-cl-uniform-work-group-size`.
    pub uniform_groups_only: bool,
    pub arguments: Vec<Argument>,
    /// Every binding of set 0 that the entry point uses. An unused argument need not have one.
    pub descriptors: Vec<Descriptor>,
    pub values: Vec<Value>,
    /// Covers the whole push-constant block that the entry point declares.
    pub push_constant_bytes: u32,
    /// The size of [`Resource::ArgumentBlock`]; zero without one.
    pub block_bytes: u32,
    /// Local memory that this kernel declares, without its `local` arguments.
    pub local_bytes: u32,
    pub private_bytes: u32,
    /// The kernel may reach global memory through a pointer that it loaded or made from an integer.
    pub follows_stored_pointers: bool,
    /// Nothing that it does depends on the size of a sub-group, so the device may choose one.
    #[serde(default)]
    pub ignores_sub_groups: bool,
    /// It takes pointers to shared virtual memory in the host's form, and adds [`Source::AddressBias`] itself.
    #[serde(default)]
    pub translates_addresses: bool,
    /// It filters images itself, so each of its samplers must take the nearest texel.
    #[serde(default)]
    pub filters_images: bool,
    /// Where it need not be the device's own.
    #[serde(default)]
    pub sub_group_size: Option<u32>,
    #[serde(default)]
    pub requires_sub_group_size: bool,
    /// The real size that its pipeline asks for: see [`crate::SubGroups::narrowed`].
    #[serde(default)]
    pub narrowed_sub_group_size: Option<u32>,
    /// It constructs program-scope objects: one work-item runs it before any other kernel, and no program sees it.
    #[serde(default)]
    pub is_initialiser: bool,
}

/// Where the host sees the shared virtual memory of a device whose own addresses it cannot use. Linux puts nothing
/// there by itself, and no such device has a buffer there. Its size is a power of two, to which it is aligned.
pub const HOST_WINDOW: std::ops::Range<u64> = 2 << 44..3 << 44;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Descriptor {
    pub binding: u32,
    pub resource: Resource,
}

/// `argument` is an index into `Kernel::arguments`, and `data` one into `Executable::data`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Resource {
    /// A storage buffer that starts at the argument's first byte. NULL binds a small placeholder.
    Buffer {
        argument: u32,
    },
    /// Holds the values placed at [`Place::Block`]: a uniform buffer, or else a storage buffer.
    ArgumentBlock {
        uniform: bool,
    },
    /// A sampled image, or a uniform texel buffer for `ImageShape::LineBuffer`.
    SampledImage {
        argument: u32,
    },
    /// A storage image, or a storage texel buffer for `ImageShape::LineBuffer`.
    StorageImage {
        argument: u32,
    },
    /// All the levels of a sampled image. The other resources have only the first.
    ImageLevels {
        argument: u32,
    },
    /// A 2D image with each texel as one unsigned integer.
    ImageBits {
        argument: u32,
        is_sampled: bool,
    },
    /// With `always_normalized` the Vulkan sampler takes normalised coordinates whatever the argument says:
    /// Vulkan has no others for arrays and volumes. The shader reads [`Source::SamplerFlags`] and scales.
    Sampler {
        argument: u32,
        always_normalized: bool,
    },
    LiteralSampler(SamplerState),
    /// A storage buffer.
    Data {
        data: u32,
    },
    /// A storage buffer.
    Printf,
    /// One of the storage buffers through which a kernel reaches more [`Storage`] than the device has descriptors.
    /// They are numbered from 0. Each launch decides what lies in which, and says so by [`Source::WindowIndex`].
    Window {
        index: u32,
    },
}

/// Global or constant memory that a launch is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Storage {
    Argument(u32),
    Data(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Value {
    pub source: Source,
    pub place: Place,
}

/// Numbers are little-endian, cut or zero-extended to `bytes`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Place {
    PushConstant {
        offset: u32,
        bytes: u32,
    },
    Block {
        offset: u32,
        bytes: u32,
    },
    /// A 32-bit specialisation constant: each distinct value costs a pipeline.
    SpecConstant {
        id: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// The bytes of an `ArgumentKind::Value` argument, from its byte `from` on. Not a specialisation constant.
    ArgumentBytes {
        argument: u32,
        from: u32,
    },
    /// The address of a buffer argument; zero for NULL. A device without addresses has made-up ones.
    BufferAddress {
        argument: u32,
    },
    /// One if a buffer argument is NULL, else zero.
    BufferIsNull {
        argument: u32,
    },
    /// The size of a `local` argument in elements, rounded up.
    LocalElements {
        argument: u32,
        element_bytes: u32,
    },
    /// The image's `CL_*` channel order, which equals its `CLK_*` value.
    ImageChannelOrder {
        argument: u32,
    },
    ImageChannelType {
        argument: u32,
    },
    LevelCount {
        argument: u32,
    },
    TexelBytes {
        argument: u32,
    },
    /// `SamplerState::flags` of a sampler argument.
    SamplerFlags {
        argument: u32,
    },
    DataAddress {
        data: u32,
    },
    PrintfAddress,
    /// What turns an address in [`HOST_WINDOW`] into the device's.
    AddressBias,
    /// The size, rounded up to whole words; zero for NULL.
    StorageBytes(Storage),
    /// Which [`Resource::Window`] holds it.
    WindowIndex(Storage),
    /// Where it starts in that window: a multiple of 16 bytes.
    WindowOffset(Storage),
    /// Known only once the range is cut into regions. A push or specialisation constant, never in the block.
    Range(RangeValue),
}

/// Each axis is 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RangeValue {
    WorkDim,
    /// One if the launch is a single region with a zero offset, and all its global ids are below 2^31. As a
    /// specialisation constant it lets Vulkan's built-ins stand for the offsets, sizes and counts below.
    IsPlain,
    GlobalOffset(u8),
    GlobalSize(u8),
    /// Of the whole range, partial groups included.
    GroupCount(u8),
    EnqueuedLocalSize(u8),
    /// The size of this region's groups.
    LocalSize(u8),
    /// The global id of the region's first work-item, the global offset included.
    RegionOffset(u8),
    /// The id of the region's first group.
    RegionGroupOffset(u8),
}
