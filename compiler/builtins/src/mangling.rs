//! Reads the Itanium names that clang gives to built-ins on numbers, vectors and pointers to them.

use crate::types::{Parameter, Value, WIDTHS};

const ELEMENTS: [(&str, &str); 11] = [
    ("Dh", "half"),
    ("f", "float"),
    ("d", "double"),
    ("c", "char"),
    ("h", "uchar"),
    ("s", "short"),
    ("t", "ushort"),
    ("i", "int"),
    ("j", "uint"),
    ("l", "long"),
    ("m", "ulong"),
];

const POINTERS: [(&str, &str); 3] = [("PU3AS1", "global"), ("PU3AS3", "local"), ("P", "private")];
const CONSTANT_POINTER: (&str, &str) = ("PU3AS2", "constant");
const GENERIC_POINTER: &str = "PU3AS4";

/// The symbol, or its three overloads for named address spaces if it takes a generic pointer. clspv turns
/// each call of the generic one into a call of one of those, and fails if the generic one is defined.
pub(crate) fn without_generic_pointer(symbol: &str) -> Vec<String> {
    if symbol.contains(GENERIC_POINTER) {
        POINTERS.iter().map(|(code, _)| symbol.replace(GENERIC_POINTER, code)).collect()
    } else {
        vec![symbol.to_owned()]
    }
}

/// The function's name and its parameters, of which there is at least one.
pub(crate) fn demangle(symbol: &str) -> Option<(&str, Vec<Parameter>)> {
    let mut rest = symbol.strip_prefix("_Z")?;
    let length = take_number(&mut rest)?;
    let (name, mut rest) = rest.split_at_checked(length as usize)?;
    let mut vectors = Vec::new();
    let mut parameters = Vec::new();
    loop {
        let space = take_one_of(&mut rest, &[CONSTANT_POINTER]).or_else(|| take_one_of(&mut rest, &POINTERS));
        // `const` on what is pointed to.
        rest = rest.strip_prefix('K').unwrap_or(rest);
        parameters.push(Parameter { value: take_value(&mut rest, &mut vectors)?, space });
        if rest.is_empty() {
            return Some((name, parameters));
        }
    }
}

/// A built-in's pointer comes last, so a back reference can only be to an earlier vector.
fn take_value(rest: &mut &str, vectors: &mut Vec<Value>) -> Option<Value> {
    if let Some(index) = take_one_of(rest, &[("S_", 0), ("S0_", 1)]) {
        return vectors.get(index).copied();
    }
    let Some(after) = rest.strip_prefix("Dv") else {
        return Some(Value { element: take_one_of(rest, &ELEMENTS)?, width: 1 });
    };
    *rest = after;
    let width = take_number(rest).filter(|width| WIDTHS[1..].contains(width))?;
    *rest = rest.strip_prefix('_')?;
    vectors.push(Value { element: take_one_of(rest, &ELEMENTS)?, width });
    vectors.last().copied()
}

fn take_number(rest: &mut &str) -> Option<u32> {
    let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    *rest = after;
    digits.parse().ok()
}

fn take_one_of<T: Copy>(rest: &mut &str, choices: &[(&str, T)]) -> Option<T> {
    let (after, meaning) =
        choices.iter().find_map(|(code, meaning)| Some((rest.strip_prefix(code)?, *meaning)))?;
    *rest = after;
    Some(meaning)
}
