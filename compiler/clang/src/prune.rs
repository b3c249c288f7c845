//! Takes from LLVM text the functions that nothing calls, before clang spends time on optimising them.
//!
//! Programs include whole libraries of plain functions and use a few. Only at link time is it known which.

use std::collections::{HashMap, HashSet};

/// The names after each `@`, with their quotes if they have any.
fn symbols(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).map(|rest| {
        let end = match rest.strip_prefix('"') {
            Some(quoted) => quoted.find('"').map(|end| end + 2),
            None => rest.find(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)),
        };
        &rest[..end.unwrap_or(rest.len())]
    })
}

/// The functions that a unit declares or defines for others: what another unit must not hide.
pub fn shared_functions(text: &str) -> impl Iterator<Item = &str> {
    let is_shared = |line: &&str| {
        line.starts_with("declare ") || (line.starts_with("define ") && !line.starts_with("define internal "))
    };
    text.lines().filter(is_shared).filter_map(|line| symbols(line).next())
}

/// Keeps the kernels, the functions that are `wanted` and what those call. The callees become internal.
pub fn prune(text: &str, wanted: impl Fn(&str) -> bool) -> String {
    // Each piece but the first is a definition without its keyword, and what stands before the next one.
    let mut pieces = text.split("\ndefine ");
    let mut pruned = pieces.next().unwrap_or_default().to_string();
    let pieces: Vec<(&str, &str)> =
        pieces.map(|piece| piece.split_at(piece.find("\n}").map_or(piece.len(), |end| end + 2))).collect();
    let name_of = |definition| symbols(definition).next().unwrap_or_default();
    let is_root = |definition: &str| {
        let is_kernel = definition.split('@').next().is_some_and(|start| start.contains("spir_kernel"));
        is_kernel || symbols(definition).next().is_some_and(&wanted)
    };
    let definitions: HashMap<&str, &str> = pieces.iter().map(|piece| (name_of(piece.0), piece.0)).collect();
    let others = pieces
        .iter()
        .flat_map(|piece| piece.1.lines())
        .chain(text.lines().take_while(|line| !line.starts_with("define ")));
    let mut waiting: Vec<&str> = others.flat_map(symbols).collect();
    waiting.extend(pieces.iter().filter(|piece| is_root(piece.0)).map(|piece| name_of(piece.0)));
    let mut kept = HashSet::new();
    while let Some(name) = waiting.pop() {
        if kept.insert(name) {
            waiting.extend(definitions.get(name).into_iter().flat_map(|definition| symbols(definition)));
        }
    }
    for &(definition, rest) in &pieces {
        if kept.contains(name_of(definition)) {
            // The optimiser would drop the body of an `extern inline` function, which may be the only one.
            let (linkage, definition) = match definition.strip_prefix("available_externally ") {
                Some(rest) => ("weak_odr ", rest),
                None => ("", definition),
            };
            let is_plain = definition.trim_start_matches("dso_local ").starts_with("spir_func ");
            pruned.push_str("\ndefine ");
            pruned.push_str(if is_plain && !is_root(definition) { "internal " } else { linkage });
            pruned.push_str(definition);
        }
        pruned.push_str(rest);
    }
    pruned
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_kernel_or_another_unit_reaches_is_kept() {
        let define =
            |start: &str, callee: &str| format!("\ndefine {start}() {{\n  call void @{callee}()\n}}\n");
        let text = [
            "@g = global i32 0\n".into(),
            define("spir_func void @unused", "also_unused"),
            define("spir_func void @also_unused", "outside"),
            "declare void @outside()\n".into(),
            define("spir_func void @\"a b\"", "outside"),
            define("spir_func void @exported", "outside"),
            define("spir_kernel void @k", "\"a b\""),
        ];
        let pruned = prune(&text.concat(), |name| name == "exported");
        let starts: Vec<&str> = pruned.lines().filter(|line| line.starts_with(['@', 'd'])).collect();
        let expected = [
            "@g = global i32 0",
            "declare void @outside()",
            "define internal spir_func void @\"a b\"() {",
            "define spir_func void @exported() {",
            "define spir_kernel void @k() {",
        ];
        assert_eq!(starts, expected);
        assert_eq!(shared_functions(&pruned).collect::<Vec<_>>(), ["outside", "exported", "k"]);
    }
}
