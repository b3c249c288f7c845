//! The types of values, and the address spaces.

use kernel_interface::Target;

/// Every value is a scalar. Pointers, and handles of images and samplers, are `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Void,
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    /// Where one access to global memory goes, on a device whose addresses are not integers.
    Place,
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Void | Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 | Self::Place => 64,
        }
    }

    pub fn bytes(self) -> u64 {
        self.bits().div_ceil(8).into()
    }

    pub fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_short_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16)
    }

    /// Whether the device computes with it, if it is an integer.
    pub fn is_native(self, target: &Target) -> bool {
        match self {
            Self::I8 => target.int8,
            Self::I16 => target.int16,
            Self::I64 => target.int64,
            _ => true,
        }
    }

    /// Whether the device loads and stores it in buffers.
    pub fn is_storable(self, target: &Target) -> bool {
        match self.bytes() {
            // Two words become a pointer by `OpBitcast`, which may not name a type that is only for storage.
            1 | 2 if target.addresses && !target.int64 && !self.is_native(target) => false,
            1 => target.storage8.storage_buffer,
            2 => target.storage16.storage_buffer,
            _ => true,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The narrowest integer type with room for `bits`, or the widest.
    pub fn int_holding(bits: u32) -> Self {
        match bits {
            0..=8 => Self::I8,
            9..=16 => Self::I16,
            17..=32 => Self::I32,
            _ => Self::I64,
        }
    }

    pub fn int_of_bytes(bytes: u64) -> Self {
        Self::int_holding(bytes.min(8) as u32 * 8)
    }

    pub fn as_int(self) -> Self {
        Self::int_holding(self.bits())
    }

    /// The float of the same size, for a type of 16 bits or more.
    pub fn as_float(self) -> Self {
        match self.bits() {
            64 => Self::F64,
            32 => Self::F32,
            _ => Self::F16,
        }
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        ((bits << unused) as i64) >> unused
    }

    /// The stored bits of a float's significand.
    pub fn fraction_bits(self) -> u32 {
        match self.bits() {
            64 => 52,
            32 => 23,
            16 => 10,
            _ => 0,
        }
    }

    /// The bits of a float's positive infinity.
    pub fn infinity_bits(self) -> u64 {
        (self.mask() >> 1) >> self.fraction_bits() << self.fraction_bits()
    }

    /// The bits of the float that is nearest to `number`.
    pub fn nearest_bits(self, number: f64) -> u64 {
        match self.bits() {
            64 => number.to_bits(),
            16 => half::f16::from_f64(number).to_bits().into(),
            _ => (number as f32).to_bits().into(),
        }
    }

    pub fn exponent_bias(self) -> u64 {
        self.infinity_bits() >> (self.fraction_bits() + 1)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Space {
    #[default]
    Private,
    Global,
    Constant,
    Local,
    Generic,
}
