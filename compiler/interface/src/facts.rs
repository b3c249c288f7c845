//! What a kernel's launches have in common, and a special pipeline may assume. Each such launch is plain: see
//! `RangeValue::IsPlain`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Facts {
    pub work_dim: u32,
    pub local_size: [u32; 3],
    pub group_count: [Option<u32>; 3],
    /// One for each argument.
    pub arguments: Vec<Fact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fact {
    Unknown,
    /// The bytes of a value of at most eight.
    Scalar(u64),
    LocalBytes(u64),
    Buffer(BufferFact),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BufferFact {
    /// No other argument shares a byte with it, unless the kernel writes neither.
    pub is_apart: bool,
    /// It has at most [`BufferFact::SMALL_BYTES`].
    pub is_small: bool,
    /// It starts at a multiple of 16 bytes.
    pub is_aligned: bool,
}

impl BufferFact {
    /// An offset into such a buffer fits a signed word, also with [`BufferFact::SLACK`] added or taken away.
    pub const SMALL_BYTES: u64 = (1 << 31) - Self::SLACK as u64;
    pub const SLACK: u32 = 1 << 28;
}

impl Fact {
    /// What holds of both.
    pub fn shared_with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Buffer(a), Self::Buffer(b)) => Self::Buffer(BufferFact {
                is_apart: a.is_apart && b.is_apart,
                is_small: a.is_small && b.is_small,
                is_aligned: a.is_aligned && b.is_aligned,
            }),
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

impl Facts {
    pub fn buffer(&self, argument: u32) -> BufferFact {
        match self.arguments.get(argument as usize) {
            Some(&Fact::Buffer(fact)) => fact,
            _ => BufferFact::default(),
        }
    }
}
