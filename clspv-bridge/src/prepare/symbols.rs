//! C's rules for names that several units share.

use std::collections::{HashMap, HashSet};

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

/// A function or variable, as one module knows it.
struct Symbol<'a> {
    name: &'a str,
    linkage: Linkage,
    /// Its code or its initialiser.
    text: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Linkage {
    Own,
    Wanted,
    Weak,
    Strong,
}

fn symbols(module: &Module) -> impl Iterator<Item = Symbol<'_>> {
    let functions = module.functions.iter();
    let functions = functions
        .map(|it| (it.name.as_str(), it.lead.as_str(), it.body.iter().map(String::as_str).collect()));
    let globals = module
        .globals
        .iter()
        .filter_map(|line| syntax::name(line))
        .map(|(name, rest)| (name, rest, vec![rest]));
    functions.chain(globals).map(|(name, lead, text)| {
        let linkage = match lead.split_whitespace().take(2).collect::<Vec<_>>()[..] {
            [_, "internal" | "private" | "appending"] => Linkage::Own,
            ["declare", _] | [_, "external"] => Linkage::Wanted,
            [_, "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "available_externally"] => Linkage::Weak,
            _ => Linkage::Strong,
        };
        Symbol { name, linkage, text }
    })
}

pub fn check_defined_once(modules: &[Module]) -> Result<(), Error> {
    let mut seen = HashSet::new();
    let mut strong = modules.iter().flat_map(symbols).filter(|symbol| symbol.linkage == Linkage::Strong);
    strong
        .find(|symbol| !seen.insert(symbol.name))
        .map_or(Ok(()), |twice| Err(fault(twice.name, "is defined more than once")))
}

/// Drops all that no kernel reaches. That spares clspv work, and code that it might choke on.
pub fn drop_unreached(modules: &mut [Module]) {
    // A name that is not a module's own belongs to all of them.
    let mut texts: HashMap<(Option<usize>, &str), Vec<_>> = HashMap::new();
    for (index, module) in modules.iter().enumerate() {
        for Symbol { name, linkage, text } in symbols(module) {
            texts.entry(((linkage == Linkage::Own).then_some(index), name)).or_default().push((index, text));
        }
    }
    let kernels = modules.iter().flat_map(|module| &module.functions).filter(|function| function.is_kernel());
    let mut pending: Vec<_> = kernels.map(|kernel| (None, kernel.name.as_str())).collect();
    let mut reached = HashSet::new();
    while let Some(symbol) = pending.pop() {
        if !reached.insert(symbol) {
            continue;
        }
        for (index, text) in texts.get(&symbol).into_iter().flatten() {
            let names = text.iter().flat_map(|line| syntax::global_names(line));
            pending.extend(
                names.map(|name| {
                    (Some(*index).filter(|&index| texts.contains_key(&(Some(index), name))), name)
                }),
            );
        }
    }
    let reached: HashSet<_> = reached.into_iter().map(|(owner, name)| (owner, name.to_owned())).collect();
    for (index, module) in modules.iter_mut().enumerate() {
        let keeps =
            |name: &str| [None, Some(index)].into_iter().any(|owner| reached.contains(&(owner, name.into())));
        module.functions.retain(|function| keeps(&function.name));
        module.globals.retain(|line| syntax::name(line).is_some_and(|(name, _)| keeps(name)));
    }
}

/// The names that some unit defines for all, and the built-in functions that are called and that none defines.
pub fn resolve(modules: &[Module]) -> Result<(HashSet<String>, Vec<String>), Error> {
    let shared = modules.iter().flat_map(symbols).filter(|symbol| symbol.linkage != Linkage::Own);
    let (wanted, defined): (Vec<_>, Vec<_>) = shared.partition(|symbol| symbol.linkage == Linkage::Wanted);
    let defined: HashSet<String> = defined.iter().map(|symbol| symbol.name.into()).collect();
    let wanted: Vec<String> =
        wanted.iter().map(|symbol| symbol.name.into()).filter(|name| !defined.contains(name)).collect();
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
    Error::failed(format!("'{}' {what}", syntax::source_name(name)))
}
