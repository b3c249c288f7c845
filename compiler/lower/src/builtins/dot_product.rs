//! `cl_khr_integer_dot_product`, through Vulkan's instructions on packed bytes where the device has them.

use super::{Call, Context, Expansion};
use crate::error::ensure;
use crate::ir::{Builder, Spv, Type};

pub(super) fn expand(context: &mut Context, b: &Builder, call: &Call) -> Expansion {
    let Some(form) = call.name.strip_prefix("dot").filter(|_| call.first_type(b).is_int()) else {
        return Ok(None);
    };
    let signs = match form.trim_start_matches("_acc_sat").strip_prefix("_4x8packed_").map(str::as_bytes) {
        Some([first, second, ..]) => (*first == b's', *second == b's'),
        _ => (call.signed, call.second_signed),
    };
    let [x, y] = [call.lanes(0)?, call.lanes(1)?];
    let are_words = [x, y].iter().all(|lanes| lanes.len() as u64 * b.ty(lanes[0]).bytes() == 4);
    ensure!(are_words, Unsupported, "`{}` of these integers", call.name);
    let [x, y] = [x, y].map(|lanes| b.join_bits(lanes, Type::I32));
    let product = match signs {
        _ if !context.target.integer_dot_product => {
            let byte = |word, index: u64, signed| {
                let on_top = b.shl(word, 24 - 8 * index);
                if signed { b.sar(on_top, 24) } else { b.shr(on_top, 24) }
            };
            (0..4).fold(b.word(0), |sum, index| {
                b.add(sum, b.mul(byte(x, index, signs.0), byte(y, index, signs.1)))
            })
        }
        (true, true) => b.core(Spv::SDot, Type::I32, &[x, y]),
        (true, false) => b.core(Spv::SUDot, Type::I32, &[x, y]),
        (false, true) => b.core(Spv::SUDot, Type::I32, &[y, x]),
        (false, false) => b.core(Spv::UDot, Type::I32, &[x, y]),
    };
    if !form.starts_with("_acc_sat") {
        return super::one(product);
    }
    let sum = Call::new("add_sat", vec![product.into(), call.scalar(2)?.into()], Type::I32, 1);
    super::integer::expand(context, b, &Call { signed: signs.0 || signs.1, ..sum })
}
