//! C's rules for names that several units share.

use std::collections::HashSet;

use toolchain::Error;

use crate::ir::{Module, syntax};

/// clspv makes every `inline` function an external definition, so one in a shared header would clash.
pub fn share_inline_functions(module: &mut Module) {
    let inline = attribute_groups_with(module, "inlinehint");
    for function in module.functions.iter_mut().filter(|function| !function.is_kernel()) {
        if function.trail.split(' ').any(|group| inline.contains(group)) {
            function.lead = function.lead.replacen("define dso_local", "define weak_odr dso_local", 1);
        }
    }
}

/// Checks that each name is defined once. Returns the names that some unit defines for all, and the built-in
/// functions that are called and that none defines.
pub fn resolve(modules: &[Module]) -> Result<(HashSet<String>, Vec<String>), Error> {
    let (mut strong, mut defined, mut wanted) = (HashSet::new(), HashSet::new(), Vec::new());
    for module in modules {
        let functions =
            module.functions.iter().map(|function| (function.name.as_str(), function.lead.as_str()));
        let globals = module.globals.iter().filter_map(|line| syntax::name(line));
        for (name, lead) in functions.chain(globals) {
            match lead.split_whitespace().take(2).collect::<Vec<_>>()[..] {
                [_, "internal" | "private" | "appending"] => continue,
                ["declare", _] | [_, "external"] => {
                    wanted.push(name.to_owned());
                    continue;
                }
                [_, "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "available_externally"] => {}
                _ if !strong.insert(name.to_owned()) => return Err(fault(name, "is defined more than once")),
                _ => {}
            }
            defined.insert(name.to_owned());
        }
    }
    wanted.retain(|name| !defined.contains(name));
    match wanted.iter().find(|name| !is_built_in(name)) {
        Some(name) => Err(fault(name, "is used but not defined")),
        None => Ok((defined, wanted)),
    }
}

fn attribute_groups_with(module: &Module, attribute: &str) -> HashSet<String> {
    let groups = module.tail.iter().filter_map(|line| line.strip_prefix("attributes "));
    groups.filter(|group| group.contains(attribute)).map(|group| syntax::word(group).0.into()).collect()
}

fn is_built_in(name: &str) -> bool {
    ["@_Z", "@llvm.", "@__to_"].iter().any(|start| name.starts_with(start))
}

fn fault(name: &str, what: &str) -> Error {
    let name = syntax::unescape_text(name);
    Error::failed(format!("'{}' {what}", name.trim_start_matches("__clang_ocl_kern_imp_")))
}
