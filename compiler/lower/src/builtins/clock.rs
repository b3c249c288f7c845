//! `cl_khr_kernel_clock`.

use spirv::Scope;

use super::{Call, Context, Expansion, one};
use crate::error::ensure;
use crate::ir::{Builder, Op, Type};

pub(super) fn expand(context: &mut Context, b: &Builder, call: &Call) -> Expansion {
    let Some(shared_by) = call.name.strip_prefix("clock_read_") else { return Ok(None) };
    let (scope, is_there) = match shared_by.trim_start_matches("hilo_") {
        "sub_group" => (Scope::Subgroup, context.target.sub_group_clock),
        "work_group" | "device" => (Scope::Device, context.target.device_clock),
        _ => return Ok(None),
    };
    ensure!(is_there, Unsupported, "`{}` on a device without that clock", call.name);
    let words = b.emit_lanes(Op::Clock(scope), Type::I32, 2, &[]);
    if call.result_lanes == 2 { Ok(Some(words)) } else { one(b.join_bits(&words, Type::I64)) }
}
