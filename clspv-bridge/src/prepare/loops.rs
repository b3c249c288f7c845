//! Gives loops a single entry and a single exit. clspv silently miscompiles a loop that a `goto` or a `case` jumps
//! into, and some that are left in several ways.
//!
//! Each such jump instead notes where it was going, and goes to a new block that then chooses. The front end keeps
//! all variables in memory and jumps only between statements, so no value or `phi` is disturbed.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rspirv::spirv::Op;

use crate::ir::{Code, Function, Module, Type, syntax};
use crate::marker::{CONVERGENT, spirv_op};

#[derive(Clone, Copy, PartialEq)]
enum Jumps {
    All,
    FromInside,
}

pub fn single_entries(module: &mut Module) {
    module.edit(|module, code| {
        for function in &mut module.functions {
            // Each round mends one loop, and no function has more loops than lines.
            for _ in 0..function.body.len() {
                let Some(found) = tangled_loop(&function.body) else { break };
                dispatch(function, &found.entries, &found.blocks, Jumps::All, code);
            }
        }
    });
}

/// It hides from the optimiser which way a loop was left, so it is only for programs that need it.
pub fn single_exits(module: &mut Module) {
    module.edit(|module, code| {
        for function in &mut module.functions {
            let mut mended = BTreeSet::new();
            while let Some(found) =
                find_loop(&function.body, |found| found.exits.len() > 1 && !mended.contains(&found.entries))
            {
                dispatch(function, &Vec::from_iter(found.exits), &found.blocks, Jumps::FromInside, code);
                mended.insert(found.entries);
            }
        }
    });
}

/// The label that a line defines, without its `%`.
fn label_of(line: &str) -> Option<&str> {
    syntax::word(line).0.strip_suffix(':')
}

fn targets_of(line: &str) -> impl Iterator<Item = &str> {
    line.match_indices("label %")
        .filter_map(|(at, _)| Some(&syntax::name(&line[at + "label ".len()..])?.0[1..]))
}

/// A loop, by the labels of its blocks.
struct Loop {
    entries: Vec<String>,
    /// The blocks outside that it jumps to.
    exits: BTreeSet<String>,
    blocks: BTreeSet<String>,
}

fn tangled_loop(body: &[String]) -> Option<Loop> {
    find_loop(body, |found| found.entries.len() > 1)
}

/// A loop is offered before those inside it.
fn find_loop(body: &[String], is_wanted: impl Fn(&Loop) -> bool) -> Option<Loop> {
    let (mut whole, mut block) = (DiGraphMap::<&str, ()>::new(), "");
    for line in body {
        block = label_of(line).unwrap_or(block);
        targets_of(line).for_each(|target| _ = whole.add_edge(block, target, ()));
    }
    // Taking a loop's entry away leaves the loops that are nested in it.
    let mut pending = vec![whole.clone()];
    while let Some(graph) = pending.pop() {
        for cycle in kosaraju_scc(&graph).into_iter().filter(|cycle| cycle.len() > 1) {
            let mut inside: BTreeSet<_> = cycle.into_iter().collect();
            let entered = |block: &&str| {
                whole.neighbors_directed(block, petgraph::Incoming).any(|from| !inside.contains(from))
            };
            let targets = inside.iter().flat_map(|&from| whole.neighbors(from));
            let found = Loop {
                entries: inside.iter().copied().filter(entered).map(Into::into).collect(),
                exits: targets.filter(|to| !inside.contains(to)).map(Into::into).collect(),
                blocks: inside.iter().copied().map(Into::into).collect(),
            };
            let Some(entry) = found.entries.first() else { continue };
            if is_wanted(&found) {
                return Some(found);
            }
            inside.remove(entry.as_str());
            let edges = inside.iter().flat_map(|&from| graph.neighbors(from).map(move |to| (from, to)));
            pending.push(edges.filter(|(_, to)| inside.contains(to)).collect());
        }
    }
    None
}

/// Sends the jumps to `targets` through one new block: those from inside the loop, and with `Jumps::All` the others.
fn dispatch(
    function: &mut Function,
    targets: &[String],
    blocks: &BTreeSet<String>,
    jumps: Jumps,
    code: &mut Code,
) {
    let choice = code.fresh();
    let prefix = &choice[1..];
    let numbers: HashMap<_, _> = targets.iter().map(String::as_str).zip(0..).collect();
    // Jumps from inside and from outside take different ways. A block that both shared would be an entry again.
    let sides: &[_] = if jumps == Jumps::All { &["in", "out"] } else { &["in"] };
    let mut side = "out";
    for line in &mut function.body {
        side = label_of(line).map_or(side, |block| if blocks.contains(block) { "in" } else { "out" });
        if !sides.contains(&side) {
            continue;
        }
        let mut pieces = line.split("label ");
        let start = pieces.next().unwrap_or_default().to_owned();
        *line = pieces.fold(start, |line, piece| {
            match syntax::name(piece).and_then(|(name, rest)| Some((numbers.get(&name[1..])?, rest))) {
                Some((number, rest)) => format!("{line}label {choice}.{side}{number}{rest}"),
                None => format!("{line}label {piece}"),
            }
        });
    }
    for (side, number) in (0..targets.len()).flat_map(|number| sides.iter().map(move |side| (side, number))) {
        code.line(format_args!(
            "{prefix}.{side}{number}:\nstore i32 {number}, ptr {choice}\nbr label {choice}.choose"
        ));
    }
    code.line(format_args!("{prefix}.choose:"));
    let word = Type::Int(32);
    let chosen = code.value(&word, format_args!("load i32, ptr {choice}"));
    // Else the optimiser would see through the choice, or copy this block, and undo it.
    let chosen = spirv_op(code, Op::CopyObject, &word, &[chosen], CONVERGENT);
    let cases: Vec<_> =
        (1..).zip(&targets[1..]).map(|(number, target)| format!("i32 {number}, label %{target}")).collect();
    code.line(format_args!("switch {chosen}, label %{} [ {} ]", targets[0], cases.join(" ")));
    function.body.extend(code.take());
    function.prepend(vec![format!("{choice} = alloca i32")]);
}
