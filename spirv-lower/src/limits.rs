//! Past these a program is refused, so that no input exhausts the host's stack or memory.

/// Instructions of one function after inlining, and of all the functions that were read.
pub const INSTRUCTIONS: usize = 6_000_000;
/// Instructions made for one program, over all its functions and kernels.
pub const PROGRAM_INSTRUCTIONS: usize = 40_000_000;
/// Nesting of types and of constant expressions.
pub const NESTING: u32 = 128;
pub const LOOP_NESTING: u32 = 200;
/// Scalars in a value that is held in registers.
pub const VALUE_SCALARS: u64 = 1 << 14;
pub const INTEGER_BITS: u32 = 1024;
/// All the program-scope variables together.
pub const DATA_BYTES: u64 = 256 << 20;
pub const PRIVATE_BYTES: u64 = 1 << 20;
pub const ARGUMENT_BYTES: u64 = 64 << 10;
