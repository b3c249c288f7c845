//! Past these a program is refused, so that no input exhausts the host's stack or memory.

use crate::Result;
use crate::error::ensure;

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
const PRIVATE_BYTES: u64 = 1 << 20;
/// The by-value arguments of one kernel together.
pub const ARGUMENT_BYTES: u64 = 16 << 10;

pub fn check_loop_nesting(depth: u32) -> Result<()> {
    ensure!(depth <= LOOP_NESTING, Limit, "loops nested more than {LOOP_NESTING} deep");
    Ok(())
}

pub fn check_private_bytes(bytes: u64) -> Result<()> {
    ensure!(bytes <= PRIVATE_BYTES, Limit, "more than {} KiB of private memory", PRIVATE_BYTES >> 10);
    Ok(())
}
