//! `vload_half`, `vstore_half` and their kin, one `ushort` at a time.
//!
//! clspv's own take a vector of an even length to be aligned as a whole, which only the `a` forms promise. On a
//! device without 16-bit types they also move whole words, and so get the second half of a word wrong.

use kernel_interface::Target;

use crate::symbols::signature;
use crate::types::{Parameter, Value, WIDTHS};
use crate::unit::Wrapper;

pub(crate) fn wrapper(symbol: &str, target: &Target) -> Option<Wrapper> {
    let (name, mut parameters) = signature(symbol)?;
    let (verb, form) = name.split_once("_half")?;
    let (width, mode) = form.split_once('_').unwrap_or((form, "rte"));
    let width = if width.is_empty() { 1 } else { width.parse().ok().filter(|it| WIDTHS.contains(it))? };
    let is_aligned = verb.ends_with('a');
    if target.int16 && (is_aligned || width % 2 == 1) {
        return None;
    }
    let stride = if is_aligned && width == 3 { 4 } else { width };
    parameters.last_mut()?.value.element = "ushort";
    match (verb, &parameters[..]) {
        ("vload" | "vloada", [_, _]) => {
            let result = Value { element: "float", width };
            let value = result.gather(|index| format!("from_half_bits_f32(p1[p0 * {stride} + {index}])"));
            Some(Wrapper::new(symbol, result, &parameters, &format!("    return {value};\n"), false))
        }
        ("vstore" | "vstorea", [Parameter { value, .. }, _, _]) => {
            let (_, direction) =
                [("rtn", -1), ("rtz", 0), ("rtp", 1), ("rte", 2)].into_iter().find(|(it, _)| *it == mode)?;
            let to_float = if value.element == "double" { "odd_float_f64" } else { "" };
            let store = |index| {
                let x = value.component("p0", index);
                format!("    p2[p1 * {stride} + {index}] = half_bits_f32({to_float}({x}), {direction});\n")
            };
            let body: String = (0..width).map(store).collect();
            Some(Wrapper::new(symbol, "void", &parameters, &body, false))
        }
        _ => None,
    }
}
