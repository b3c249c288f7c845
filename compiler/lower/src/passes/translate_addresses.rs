//! For `Quirks::has_high_addresses`: a pointer to shared virtual memory keeps the host's form, and becomes the
//! device's at each access. Any other address lies outside the host's window, and passes unchanged.
//!
//! A kernel whose pointers all come from its arguments, and go nowhere but into accesses, cannot tell the forms
//! apart. It is left alone, and the driver gives it the device's.

use kernel_interface::HOST_WINDOW;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Input, Type};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    if !job.follows_stored_pointers && !job.shows_addresses {
        return Ok(());
    }
    let window_bits = u64::from((HOST_WINDOW.end - HOST_WINDOW.start).ilog2());
    job.function.expand(|b, inst| {
        if inst.op.space().is_none() {
            return Ok(None);
        }
        let pointer = inst.args[0];
        let is_hosts = b.eq(b.low(b.shr(pointer, window_bits)), HOST_WINDOW.start >> window_bits);
        let bias = b.select(is_hosts, b.input(Input::AddressBias, Type::I64), 0);
        Ok(Some(b.emit(inst.op, inst.ty, &[&[b.offset(pointer, bias, 1)], &inst.args[1..]].concat())))
    })?;
    job.translates_addresses = true;
    Ok(())
}
