//! Random graphs, irreducible ones too, must take the same path after they are structured.

use super::{Choice, LoopExits, Step, structure};
use crate::ir::{BlockId, Exit, Function, Op, Type};

fn function_of(successors: &[Vec<BlockId>]) -> Function {
    let mut function = Function::default();
    let selector = function.leaf(Op::Const(0), Type::I32);
    function.blocks = vec![Default::default(); successors.len()];
    for (block, targets) in function.blocks.iter_mut().zip(successors) {
        block.exit = match targets[..] {
            [] => Exit::leave(Vec::new()),
            [only] => Exit::jump(only, Vec::new()),
            [yes, no] => Exit::branch(selector, [yes, no]),
            [default, ref rest @ ..] => {
                Exit::switch(selector, default, &(0..).zip(rest.iter().copied()).collect::<Vec<_>>())
            }
        };
    }
    function
}

/// The step after the `arm`th `Arm` of the construct that `from` is directly in, or else after its `End`.
fn skip(steps: &[Step], from: usize, mut arm: usize) -> usize {
    let mut depth = 0;
    for (at, step) in steps.iter().enumerate().skip(from) {
        match step {
            Step::Choose(_) | Step::Loop => depth += 1,
            Step::End if depth > 0 => depth -= 1,
            Step::Arm if depth == 0 && arm > 0 => arm -= 1,
            Step::Arm | Step::End if depth == 0 => return at + 1,
            _ => {}
        }
    }
    panic!("a construct is not closed")
}

/// Runs the steps, and checks each block against the edge that was chosen before it.
fn follow(function: &Function, steps: &[Step], random: &mut fastrand::Rng) {
    const NO_ARM: usize = usize::MAX;
    let (mut at, mut next, mut routes) = (0, u32::MAX, std::collections::HashMap::new());
    let (mut expected, mut edge, mut open) = (Some(0), 0, Vec::new());
    for _ in 0..3000 {
        at += 1;
        match steps[at - 1] {
            Step::Block(block) => {
                assert_eq!(Some(block), expected, "{steps:?}");
                let edges = &function.blocks[block].exit.edges;
                edge = random.usize(..edges.len().max(1));
                expected = edges.get(edge).map(|edge| edge.target);
            }
            Step::Return(_) => return assert_eq!(expected, None),
            Step::SetNext(label) => next = label,
            Step::SetRoute { dispatcher, route } => _ = routes.insert(dispatcher, route as usize),
            Step::Choose(choice) => {
                let arm = match choice {
                    Choice::Exit(_) => edge,
                    Choice::Route { dispatcher, .. } => routes[&dispatcher],
                    Choice::NextIs(label) if next == label => 0,
                    Choice::NextIsBelow(label) if next < label => 0,
                    _ => NO_ARM,
                };
                open.extend((arm != NO_ARM).then_some(at - 1));
                at = skip(steps, at, arm);
            }
            Step::Loop => open.push(at - 1),
            Step::Arm | Step::End => match open.pop().unwrap() {
                start if steps[start] == Step::Loop => at = start,
                start => at = skip(steps, start + 1, NO_ARM),
            },
            Step::RepeatIf(label) if next == label => {}
            Step::Break | Step::RepeatIf(_) => {
                let start = std::iter::from_fn(|| open.pop()).find(|&start| steps[start] == Step::Loop);
                at = skip(steps, start.unwrap() + 1, NO_ARM);
            }
            Step::Pass { .. } => {}
        }
    }
}

#[test]
fn random_graphs_keep_their_paths() {
    let mut random = fastrand::Rng::with_seed(6);
    for round in 0..600 {
        // The long graphs are nested deeply enough to be flattened.
        let (count, reach) = if round % 20 == 0 { (300, 2) } else { (random.usize(2..24), 24) };
        let mut targets = |block: usize| {
            let edges = if reach == 2 { 2 } else { [0, 1, 1, 2, 2, 2, 2, 4][random.usize(..8)] };
            let mut target = |edge| match (reach, edge) {
                (2, 0) => (block + 1).min(count - 1),
                (2, _) if random.u8(..12) > 0 => random.usize(count - 4..count),
                _ => random.usize(1..count),
            };
            (0..edges).map(&mut target).collect()
        };
        let function = function_of(&(0..count).map(&mut targets).collect::<Vec<_>>());
        for exits in [LoopExits::Break, LoopExits::FallOut] {
            let steps = structure(&function, exits).unwrap();
            assert!(exits == LoopExits::Break || !steps.contains(&Step::Break));
            (0..4).for_each(|_| follow(&function, &steps, &mut random));
        }
    }
}

#[test]
fn structured_code_needs_no_guard() {
    // while (1) { if (2) 3; else 4; if (5) break; } 6
    let function = function_of(&[vec![1], vec![2, 6], vec![3, 4], vec![5], vec![5], vec![6, 1], vec![]]);
    let steps = structure(&function, LoopExits::Break).unwrap();
    assert!(
        !steps.iter().any(|step| matches!(step, Step::SetNext(_) | Step::Choose(Choice::NextIs(_)))),
        "{steps:?}"
    );
    assert_eq!(steps.iter().filter(|step| **step == Step::Loop).count(), 1);
}

#[test]
fn a_long_ladder_is_not_nested_deeply() {
    let count = 20_000;
    let rung = |block| if block + 1 == count { Vec::new() } else { vec![block + 1, count - 1] };
    let steps = structure(&function_of(&(0..count).map(rung).collect::<Vec<_>>()), LoopExits::Break).unwrap();
    let change = |step: &Step| i32::from(matches!(step, Step::Choose(_))) - i32::from(*step == Step::End);
    let depths = steps.iter().scan(0, |depth, step| Some(std::mem::replace(depth, *depth + change(step))));
    assert!(depths.max() < Some(64));
}
