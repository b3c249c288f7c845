//! The symbols of built-ins on numbers, vectors and pointers to them, in the library's own types.

use crate::mangling::{self, Type};
use crate::types::{Parameter, Value};

/// In the order of SPIR's numbers.
const SPACES: [&str; 4] = ["private", "global", "constant", "local"];
const WRITABLE_POINTERS: [&str; 3] = ["PU3AS1", "PU3AS3", "P"];
const GENERIC_POINTER: &str = "PU3AS4";

/// The symbol, or its three overloads for named address spaces if it takes a generic pointer. clspv turns
/// each call of the generic one into a call of one of those, and fails if the generic one is defined.
pub(crate) fn without_generic_pointer(symbol: &str) -> Vec<String> {
    if symbol.contains(GENERIC_POINTER) {
        WRITABLE_POINTERS.iter().map(|code| symbol.replace(GENERIC_POINTER, code)).collect()
    } else {
        vec![symbol.to_owned()]
    }
}

/// The function's name and its parameters, of which there is at least one.
pub(crate) fn signature(symbol: &str) -> Option<(&str, Vec<Parameter>)> {
    let (name, codes) = mangling::demangle(symbol)?;
    let parameters: Vec<_> = mangling::parameters(codes).map(|ty| parameter(ty?)).collect::<Option<_>>()?;
    (!parameters.is_empty()).then_some((name, parameters))
}

fn parameter(ty: Type) -> Option<Parameter> {
    let value = Value { element: ty.scalar?.name, width: ty.lanes };
    let space = match ty.space {
        Some(number) => Some(*SPACES.get(number as usize)?),
        None => None,
    };
    (!ty.is_volatile && !ty.is_atomic).then_some(Parameter { value, space })
}
