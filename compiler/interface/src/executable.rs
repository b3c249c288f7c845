//! A compiled program.

use serde::{Deserialize, Serialize};

use crate::Kernel;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Executable {
    /// Valid Vulkan SPIR-V modules that need only the target's features, with every descriptor in set 0.
    /// Kernels may share one.
    pub shaders: Vec<Vec<u32>>,
    pub kernels: Vec<Kernel>,
    /// Buffers that live as long as the built program and that all its kernels share.
    pub data: Vec<ProgramData>,
    pub printf_strings: Vec<PrintfString>,
}

impl Executable {
    /// Those that a program may create.
    pub fn public_kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.kernels.iter().filter(|kernel| !kernel.is_initialiser)
    }
}

/// Program-scope constants or variables.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramData {
    pub initial: Vec<u8>,
    pub writable: bool,
    pub pointers: Vec<DataPointer>,
}

/// The 8 bytes at `at` start as the device address of byte `offset` of `Executable::data[data]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataPointer {
    pub at: u64,
    pub data: u32,
    pub offset: u64,
}

/// The size of the printf buffer, its first word included.
///
/// The buffer is 32-bit words. The first starts at zero; a call adds its record's length in words to it
/// atomically, and writes the record at one past the old value if all of it fits. A record is a
/// [`PrintfString::id`] and then each argument, padded to whole words.
pub const PRINTF_BUFFER_BYTES: u32 = 4 << 20;

/// In [`PrintfString::argument_bytes`], an argument that is a word with a length, and then that many bytes of text.
pub const PRINTF_INLINE_TEXT: u32 = u32::MAX;

/// A printf format, or a literal that is passed for `%s` as the 4 bytes of its `id`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrintfString {
    pub id: u32,
    pub text: Vec<u8>,
    /// The bytes that each argument takes in a record. A scalar float takes 4 or 8. A vector's elements are
    /// packed at the width that the format's length modifier gives.
    pub argument_bytes: Vec<u32>,
}
