//! The conversions that clspv gets wrong: it crashes on `convert_double` and on `vstore_half` of a double,
//! saturates NaN to no fixed value, and rounds by way of a `copysign` that is broken for doubles.

use crate::symbols::signature;
use crate::types::{Parameter, Value};
use crate::unit::Wrapper;

const INTEGERS: [(&str, &str, &str); 8] = [
    ("char", "CHAR_MIN", "CHAR_MAX"),
    ("uchar", "0", "UCHAR_MAX"),
    ("short", "SHRT_MIN", "SHRT_MAX"),
    ("ushort", "0", "USHRT_MAX"),
    ("int", "INT_MIN", "INT_MAX"),
    ("uint", "0", "UINT_MAX"),
    ("long", "LONG_MIN", "LONG_MAX"),
    ("ulong", "0", "ULONG_MAX"),
];

pub(crate) fn wrapper(symbol: &str) -> Option<Wrapper> {
    let (name, parameters) = signature(symbol)?;
    match parameters[..] {
        [Parameter { value, space: None }] => convert(symbol, name, value),
        [Parameter { value, space: None }, _, _] if value.element == "double" => {
            (name.starts_with("vstore_half") || name.starts_with("vstorea_half")).then(|| {
                let body = format!("    {name}({}, p1, p2);\n", as_odd_floats(value));
                Wrapper::new(symbol, "void", &parameters, &body, false)
            })
        }
        _ => None,
    }
}

fn as_odd_floats(source: Value) -> String {
    Value { element: "float", ..source }
        .gather(|index| format!("odd_float_f64({})", source.component("p0", index)))
}

fn convert(symbol: &str, name: &str, source: Value) -> Option<Wrapper> {
    let target = name.strip_prefix("convert_")?.split(|c: char| !c.is_ascii_alphabetic()).next()?;
    let (direction, rounding) = match name.rsplit('_').next()? {
        "rte" => (None, "rint"),
        "rtp" => (Some(1), "ceil"),
        "rtn" => (Some(-1), "floor"),
        "rtz" => (Some(0), "trunc"),
        _ => (None, "trunc"),
    };
    let directed = |element, helper: &str| {
        let (result, direction) = (Value { element, ..source }, direction?);
        let value =
            result.gather(|index| format!("{helper}({}, {direction})", source.component("p0", index)));
        Some((result, format!("    return {value};\n")))
    };
    let (result, body) = match (source.element, target) {
        ("double", "float") => directed("float", "directed_float_f64")?,
        ("long" | "ulong", "double") if direction.is_some() => {
            directed("double", &format!("directed_{}_f64", source.element))?
        }
        (_, "double") => {
            let result = Value { element: "double", ..source };
            (result, format!("    return {};\n", result.gather(|index| source.component("p0", index))))
        }
        ("double", "half") => {
            (Value { element: "half", ..source }, format!("    return {name}({});\n", as_odd_floats(source)))
        }
        // Without saturation too, so that the library's `rint` is used where a target has one.
        ("double", _) if rounding == "rint" => saturate(source, target, rounding)?,
        ("half" | "float" | "double", _) if name.contains("_sat") => saturate(source, target, rounding)?,
        _ => return None,
    };
    let parameters = [Parameter { value: source, space: None }];
    Some(Wrapper::new(symbol, result, &parameters, &body, source.element == "half" || target == "half"))
}

fn saturate(source: Value, target: &str, rounding: &str) -> Option<(Value, String)> {
    let (element, low, high) = INTEGERS.into_iter().find(|(integer, ..)| *integer == target)?;
    let (real, suffix) = if source.element == "double" { ("double", "_f64") } else { ("float", "") };
    let mut body = String::new();
    for index in 0..source.width {
        let (given, x) = (source.component("p0", index), format!("x{index}"));
        body += &format!("    {real} {x} = {rounding}{suffix}(({real}){given});\n");
        // `high` may round up as a real, but then nothing lies between it and its rounded value.
        let inside = format!("({element})({x} > {low} ? {x} : {x} == {x} ? {low} : 0)");
        body += &format!("    {element} result{index} = {x} >= {high} ? {high} : {inside};\n");
    }
    let result = Value { element, ..source };
    body += &format!("    return {};\n", result.gather(|index| format!("result{index}")));
    Some((result, body))
}
