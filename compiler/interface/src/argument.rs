//! A kernel's parameters as the application sees them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    /// As `CL_KERNEL_ARG_TYPE_NAME` spells it, such as `float4*`.
    pub type_name: String,
    pub qualifiers: TypeQualifiers,
    pub kind: ArgumentKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TypeQualifiers {
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// A `global` pointer. `written` is false only where the SPIR-V shows that nothing is stored through it.
    Global {
        written: bool,
    },
    Constant,
    Local,
    /// A scalar, vector, struct or union, of the size that `clSetKernelArg` must be given.
    Value {
        bytes: u32,
    },
    Image {
        shape: ImageShape,
        access: ImageAccess,
    },
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageShape {
    Line,
    LineBuffer,
    LineArray,
    Plane,
    PlaneArray,
    Volume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SamplerState {
    pub normalized: bool,
    pub addressing: Addressing,
    pub linear: bool,
    /// A sampler in a kernel's source has the default.
    #[serde(skip)]
    pub levels: LevelChoice,
}

/// How a sampler chooses among the levels of a mipmapped image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LevelChoice {
    pub linear: bool,
    /// The bits of two floats: the least and the greatest level of detail.
    pub bounds: [u32; 2],
}

impl Default for LevelChoice {
    fn default() -> Self {
        Self { linear: false, bounds: [0.0, f32::MAX].map(f32::to_bits) }
    }
}

/// The discriminants are OpenCL C's `CLK_ADDRESS_*` values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

impl SamplerState {
    const NORMALIZED: u32 = 0x1;
    const ADDRESSING: u32 = 0xe;
    const NEAREST: u32 = 0x10;
    const LINEAR: u32 = 0x20;

    /// Reads the `CLK_*` flags that initialise a `sampler_t`.
    pub fn from_flags(flags: u32) -> Option<Self> {
        use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
        let addressing = [Addressing::None, ClampToEdge, Clamp, Repeat, MirroredRepeat]
            .into_iter()
            .find(|&mode| mode as u32 == flags & Self::ADDRESSING)?;
        Some(Self {
            normalized: flags & Self::NORMALIZED != 0,
            addressing,
            linear: flags & Self::LINEAR != 0,
            levels: LevelChoice::default(),
        })
    }

    pub fn flags(self) -> u32 {
        let filter = if self.linear { Self::LINEAR } else { Self::NEAREST };
        u32::from(self.normalized) | self.addressing as u32 | filter
    }
}
