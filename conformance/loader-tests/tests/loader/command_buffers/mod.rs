//! `cl_khr_command_buffer` and `cl_khr_command_buffer_mutable_dispatch`.

pub mod replay;
pub mod updates;

use crate::harness::prelude::*;

/// A finalized command buffer, and what `record` returned.
pub fn recorded<T>(
    queue: &Queue,
    flags: cl_bitfield,
    record: impl FnOnce(&CommandBuffer) -> Result<T>,
) -> Result<(CommandBuffer, T)> {
    let buffer = queue.command_buffer(flags)?;
    let result = record(&buffer)?;
    buffer.finalize().map(|()| (buffer, result))
}

/// Launches of [`ADVANCE`] on eight words, one for each input.
pub fn advancing(
    queue: &Queue,
    kernel: &Kernel,
    state: &Mem,
    inputs: std::ops::Range<u32>,
) -> Result<CommandBuffer> {
    let record = |buffer: &CommandBuffer| {
        inputs
            .into_iter()
            .try_for_each(|input| buffer.record().launch(kernel.with(&[state, &input])?, 8).map(drop))
    };
    Ok(recorded(queue, 0, record)?.0)
}
