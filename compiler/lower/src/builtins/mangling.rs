//! Built-ins by the symbols that clang gives them.

use super::{Call, Context, Expansion};
use crate::ir::Builder;

/// Like [`super::expand`], for a call whose name is a symbol.
pub fn expand_symbol(context: &mut Context, b: &Builder, call: Call) -> Expansion {
    let (name, parameters) = match call.name {
        "printf" | "__to_global" | "__to_local" | "__to_private" | "__translate_sampler_initializer" => {
            (call.name.trim_start_matches('_'), "")
        }
        symbol => match symbol.strip_prefix("_Z").and_then(counted) {
            Some(parts) => parts,
            None => return Ok(None),
        },
    };
    let (signed, pointee_bytes, rest) = first_parameter(parameters);
    // A back-reference in second place can only repeat the first vector.
    let second_signed = if rest.starts_with('S') { signed } else { first_parameter(rest).0 };
    super::expand(context, b, &Call { name, signed, second_signed, pointee_bytes, ..call })
}

fn leading_number(text: &str) -> Option<(usize, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

/// Splits `5sqrtf` into `sqrt` and the rest.
fn counted(text: &str) -> Option<(&str, &str)> {
    leading_number(text).and_then(|(length, rest)| rest.split_at_checked(length))
}

/// Whether the first mangled parameter, or what it points to, is signed; the size of that; and what follows.
/// A first parameter holds no back-references.
fn first_parameter(mut text: &str) -> (bool, u64, &str) {
    let mut lanes = 1;
    loop {
        text = text.trim_start_matches(['P', 'K', 'V', 'r']);
        if let Some((_, rest)) = text.strip_prefix('U').and_then(counted) {
            text = rest;
        } else if let Some((count, rest)) = text.strip_prefix("Dv").and_then(leading_number) {
            (lanes, text) = (count.min(16).next_power_of_two() as u64, rest.trim_start_matches('_'));
        } else {
            let bytes = match text.as_bytes() {
                [b's' | b't', ..] | [b'D', b'h', ..] => 2,
                [b'i' | b'j' | b'f', ..] => 4,
                [b'l' | b'm' | b'd', ..] => 8,
                _ => 1,
            };
            return (text.starts_with(['c', 'a', 's', 'i', 'l']), bytes * lanes, text.get(1..).unwrap_or(""));
        }
    }
}
