//! Folds constants, shares equal values, and straightens control flow.

use rustc_hash::FxHashMap;

use super::dead_code;
use crate::Result;
use crate::ir::{ENTRY, Exit, ExitKind, Function, Graph, Replacements};

/// Each round may decide branches that the last made constant. The device's compiler finishes the job.
const ROUNDS: usize = 6;

pub fn run(function: &mut Function) -> Result<()> {
    for _ in 0..ROUNDS {
        share_values(function)?;
        let decided = decide_branches(function);
        let graph = function.graph();
        function.drop_unreachable(&graph);
        let replaced = replace_trivial_params(function, &graph);
        dead_code::run(function);
        merge_blocks(function, &graph);
        if !decided && !replaced {
            break;
        }
    }
    Ok(())
}

fn share_values(function: &mut Function) -> Result<()> {
    let graph = function.graph();
    let mut latest = FxHashMap::default();
    function.rewrite(&graph, |_, block, value, inst| {
        if !inst.op.is_pure() {
            return Ok(None);
        }
        let entry = latest.entry(inst.clone()).or_insert((block, value));
        if !graph.dominates(entry.0, block) {
            *entry = (block, value);
        }
        Ok(Some(entry.1).filter(|&earlier| earlier != value))
    })
}

fn decide_branches(function: &mut Function) -> bool {
    let mut changed = false;
    for id in 0..function.blocks.len() {
        let exit = &function.blocks[id].exit;
        let taken = match (&exit.kind, exit.args.first().and_then(|&arg| function.constant(arg))) {
            (ExitKind::Branch, Some(truth)) => usize::from(truth == 0),
            (ExitKind::Switch(cases), Some(selector)) => {
                cases.iter().find(|case| case.0 == selector).map_or(0, |case| case.1)
            }
            (ExitKind::Switch(cases), _) if cases.is_empty() => 0,
            _ => continue,
        };
        let edge = exit.edges[taken].clone();
        function.blocks[id].exit = Exit::jump(edge.target, edge.args);
        changed = true;
    }
    changed
}

/// A parameter that is only ever given one other value is that value.
fn replace_trivial_params(function: &mut Function, graph: &Graph) -> bool {
    let mut replacements = Replacements::default();
    for &id in &graph.order[1..] {
        for (index, &param) in function.blocks[id].params.iter().enumerate() {
            let given = graph.incoming[id]
                .iter()
                .map(|&(from, edge)| function.blocks[from].exit.edges[edge].args[index]);
            let mut others = given.map(|value| replacements.resolve(value)).filter(|&value| value != param);
            if let Some(first) = others.next()
                && others.all(|other| other == first)
            {
                replacements.set(param, first);
            }
        }
    }
    function.replace_uses(&mut replacements);
    !replacements.is_empty()
}

fn merge_blocks(function: &mut Function, graph: &Graph) {
    for &id in &graph.order {
        while let (ExitKind::Jump, [edge]) =
            (&function.blocks[id].exit.kind, &function.blocks[id].exit.edges[..])
            && let target = edge.target
            && graph.incoming[target].len() == 1
            && edge.args.is_empty()
            && target != ENTRY
        {
            let merged = std::mem::take(&mut function.blocks[target]);
            function.blocks[id].body.extend(merged.body);
            function.blocks[id].exit = merged.exit;
        }
    }
}
