//! Built-ins by the symbols that clang gives them.

use device_library::mangling::{self, Type};

use super::{Call, Context, Expansion};
use crate::ir::Builder;

/// Like [`super::expand`], for a call whose name is a symbol.
pub fn expand_symbol(context: &mut Context, b: &Builder, call: Call) -> Expansion {
    let (name, codes) = match call.name {
        "printf" | "__to_global" | "__to_local" | "__to_private" | "__translate_sampler_initializer" => {
            (call.name.trim_start_matches('_'), "")
        }
        symbol => match mangling::demangle(symbol) {
            Some(parts) => parts,
            None => return Ok(None),
        },
    };
    let mut types = mangling::parameters(codes).flatten();
    let (first, second) = (types.next(), types.next());
    let [signed, second_signed] = [first, second].map(|ty| ty.is_some_and(Type::is_signed));
    let pointee_bytes = first.and_then(Type::bytes).unwrap_or(call.pointee_bytes);
    super::expand(context, b, &Call { name, signed, second_signed, pointee_bytes, ..call })
}
