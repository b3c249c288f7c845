//! Writes structured control flow.
//!
//! There are no phis. Block parameters are function variables, and so is a value that is used outside the
//! construct that defines it. Every Vulkan compiler puts such variables back in registers first thing.

use kernel_interface::Quirks;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LoopControl, StorageClass};

use super::Emitter;
use super::decoy_exits::decoyed_loops;
use super::registers::{Register, dead_registers, kept_values};
use super::writer::Id;
use crate::Result;
use crate::error::ensure;
use crate::ir::{BlockId, ENTRY, ExitKind, Input, Spv, Type, Unrolling, Value};
use crate::structure::{Choice, Step};

/// The most that the SPIR-V specification promises.
const MOST_CASES: usize = 16383;
/// Under `Quirks::limits_nesting`, the depth that leaves room for the 32 turns that the driver may unroll.
const UNROLLING_DEPTH: u32 = 16;

struct Construct {
    merge: Id,
    /// The arms that are still to come, the next one last.
    arms: Vec<Id>,
    /// A loop's header and continue target.
    repeat: Option<(Id, Id)>,
    latch: Latch,
    /// With this construct.
    depth: Depth,
}

/// How a loop's continue target ends.
#[derive(Clone, Copy)]
enum Latch {
    Repeats,
    /// The loop is left only from there: see `Control::leave_or_repeat`.
    Votes,
    NextIs(u32),
}

/// A driver makes a switch of a loop and branches.
#[derive(Clone, Copy, Default)]
struct Depth {
    loops: u32,
    branches: u32,
}

struct Control<'a, 'e> {
    emitter: &'a mut Emitter<'e>,
    registers: FxHashMap<Register, Id>,
    kept: Vec<bool>,
    open: Vec<Construct>,
    /// The current block has no terminator yet.
    in_block: bool,
    /// No construct has been opened since the last one ended.
    follows_construct: bool,
}

impl Emitter<'_> {
    pub(super) fn steps(&mut self, steps: &[Step]) -> Result<()> {
        let kept = kept_values(self.function, steps);
        let dead = dead_registers(self.function, &kept, steps);
        let quirks = self.target.quirks;
        let decoyed = if quirks.loses_loop_invariants {
            decoyed_loops(self.function, steps)
        } else {
            FxHashSet::default()
        };
        if quirks.spins_on_twin_branches || !decoyed.is_empty() || !self.callees.is_empty() {
            // The first fetch must dominate the others.
            self.interface.fetch(&mut self.w, Input::Unforeseen);
        }
        let mut control = Control {
            emitter: self,
            registers: FxHashMap::default(),
            kept,
            open: Vec::new(),
            in_block: true,
            follows_construct: false,
        };
        for &param in &control.emitter.function.blocks[ENTRY].params {
            control.write(Register::Param(param), control.emitter.ids[param.index()]);
        }
        for (at, step) in steps.iter().enumerate() {
            control.step(step, steps.get(at + 1), decoyed.contains(&at))?;
            dead.get(&at).into_iter().flatten().for_each(|&register| control.clear(register));
        }
        control.leave(&[]);
        Ok(())
    }
}

impl Control<'_, '_> {
    fn register(&mut self, register: Register) -> (Id, Id) {
        let w = &mut self.emitter.w;
        let ty = w.scalar(match register {
            Register::Param(value) | Register::Kept(value) => self.emitter.function[value].ty,
            Register::Route(_) | Register::Next => Type::I32,
            Register::Leaves(_) => Type::Bool,
        });
        (ty, *self.registers.entry(register).or_insert_with(|| w.variable(StorageClass::Function, ty)))
    }

    fn read(&mut self, register: Register) -> Id {
        let (ty, variable) = self.register(register);
        self.emitter.w.compute(Spv::Load, ty, &[variable])
    }

    fn write(&mut self, register: Register, id: Id) {
        let variable = self.register(register).1;
        self.emitter.w.code.put(Spv::Store, &[variable, id]);
    }

    fn clear(&mut self, register: Register) {
        let (ty, _) = self.register(register);
        let nothing = self.emitter.w.undefined(ty);
        self.write(register, nothing);
    }

    fn write_number(&mut self, register: Register, number: u32) {
        let id = self.emitter.w.word(number);
        self.write(register, id);
    }

    fn get(&mut self, value: Value) -> Id {
        if self.kept[value.index()] {
            self.read(Register::Kept(value))
        } else {
            self.emitter.ids[value.index()]
        }
    }

    fn set(&mut self, value: Value, id: Id) {
        self.emitter.ids[value.index()] = id;
        if self.kept[value.index()] {
            self.write(Register::Kept(value), id);
        }
    }

    fn terminate(&mut self, op: Spv, operands: &[u32]) {
        if std::mem::take(&mut self.in_block) {
            self.emitter.w.code.put(op, operands);
        }
    }

    fn leave(&mut self, results: &[Value]) {
        if std::mem::take(&mut self.in_block) {
            let results: Vec<Id> = results.iter().map(|&result| self.get(result)).collect();
            self.emitter.leave(&results);
        }
    }

    /// Starts a block. What comes before, if it has not ended, goes to `otherwise`.
    fn start(&mut self, label: Id, otherwise: Id) {
        self.terminate(Spv::Branch, &[otherwise]);
        self.emitter.w.code.put(Spv::Label, &[label]);
        self.in_block = true;
    }

    fn deepen(&self, loops: u32, branches: u32) -> Result<Depth> {
        let outer = self.open.last().map_or(Depth::default(), |construct| construct.depth);
        let depth = Depth { loops: outer.loops + loops, branches: outer.branches + branches };
        let limit = Quirks::SAFE_NESTING;
        let fits = !self.emitter.target.quirks.limits_nesting || depth.loops.max(depth.branches) <= limit;
        ensure!(
            fits,
            Limit,
            "loops or switches nested more than {limit} deep, which this device's driver gets wrong"
        );
        Ok(depth)
    }

    fn step(&mut self, step: &Step, next: Option<&Step>, has_decoy: bool) -> Result<()> {
        let function = self.emitter.function;
        match *step {
            Step::Block(block) => self.block(block)?,
            Step::Pass { from, edge } => {
                let edge = &function.blocks[from].exit.edges[edge];
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    let id = self.get(arg);
                    self.write(Register::Param(param), id);
                }
            }
            Step::SetNext(label) => self.write_number(Register::Next, label),
            Step::SetRoute { dispatcher, route } => self.write_number(Register::Route(dispatcher), route),
            Step::Choose(choice) => self.choose(choice)?,
            Step::Arm => {
                if let Some((arm, merge)) =
                    self.open.last_mut().and_then(|construct| Some((construct.arms.pop()?, construct.merge)))
                {
                    self.start(arm, merge);
                }
            }
            Step::Loop => {
                let first = if let Some(&Step::Block(first)) = next { Some(first) } else { None };
                self.open_loop(first, has_decoy)?;
            }
            Step::End => match self.open.pop() {
                Some(Construct { merge, repeat: Some((header, again)), latch, .. }) => {
                    self.start(again, again);
                    match latch {
                        Latch::Repeats => {}
                        Latch::Votes => self.leave_or_repeat(merge, header),
                        Latch::NextIs(label) => {
                            let repeats = self.compare_next(Spv::IEqual, label);
                            let repeats = self.emitter.as_if_uniform(repeats, Type::Bool);
                            self.terminate(Spv::BranchConditional, &[repeats, header, merge]);
                        }
                    }
                    self.start(merge, header);
                }
                Some(Construct { merge, .. }) => self.start(merge, merge),
                None => {}
            },
            Step::Break => match self.open.iter().rfind(|construct| construct.repeat.is_some()) {
                Some(&Construct { merge, repeat: Some((_, again)), latch: Latch::Votes, .. }) => {
                    self.write_leaves(merge, true);
                    self.terminate(Spv::Branch, &[again]);
                }
                around => self.terminate(Spv::Branch, around.map(|construct| construct.merge).as_slice()),
            },
            Step::RepeatIf(label) => {
                self.open.last_mut().into_iter().for_each(|it| it.latch = Latch::NextIs(label))
            }
            Step::Return(block) => self.leave(&function.blocks[block].exit.args),
        }
        if let Step::End | Step::Arm | Step::Loop = step {
            self.follows_construct = *step == Step::End;
        }
        Ok(())
    }

    /// A loop with several entries has no `first` block.
    fn open_loop(&mut self, first: Option<BlockId>, has_decoy: bool) -> Result<()> {
        let (target, first) = (self.emitter.target, first.map(|first| &self.emitter.function.blocks[first]));
        let [header, body, again, merge] = [(); 4].map(|()| self.emitter.w.id());
        self.start(header, header);
        let depth = self.deepen(1, 0)?;
        // Unrolling a loop that has two exits nests each turn in the one before.
        let has_room = !target.quirks.limits_nesting || depth.branches <= UNROLLING_DEPTH;
        let hint = match first.map_or(Unrolling::Free, |first| first.marks.unrolling) {
            Unrolling::Free if has_room => LoopControl::NONE,
            Unrolling::Wanted if has_room => LoopControl::UNROLL,
            _ => LoopControl::DONT_UNROLL,
        };
        let stays = has_decoy.then(|| self.unforeseen_truth(merge));
        self.emitter.w.code.put(Spv::LoopMerge, &[merge, again, hint.bits()]);
        if let Some(stays) = stays {
            self.terminate(Spv::BranchConditional, &[stays, body, merge]);
        }
        self.start(body, body);
        let votes = first.is_some_and(|first| first.marks.encloses_lock)
            && target.quirks.starves_lock_holders
            && target.sub_groups.is_some();
        if votes {
            self.write_leaves(merge, false);
        }
        self.open.push(Construct {
            merge,
            arms: Vec::new(),
            repeat: Some((header, again)),
            latch: if votes { Latch::Votes } else { Latch::Repeats },
            depth,
        });
        Ok(())
    }

    fn write_leaves(&mut self, merge: Id, leaves: bool) {
        let id = self.emitter.w.constant(Type::Bool, leaves.into());
        self.write(Register::Leaves(merge), id);
    }

    /// No compiler may copy a vote or go round it, so the sub-group meets here in each turn, after the holder of the
    /// lock has freed it.
    fn leave_or_repeat(&mut self, merge: Id, header: Id) {
        let leaves = self.read(Register::Leaves(merge));
        let any_leaves = self.emitter.sub_group(Spv::GroupNonUniformAny, None, Type::Bool, &[leaves]);
        let boolean = self.emitter.w.scalar(Type::Bool);
        let condition = self.emitter.w.compute(Spv::LogicalAnd, boolean, &[any_leaves, leaves]);
        self.terminate(Spv::BranchConditional, &[condition, merge, header]);
    }

    fn block(&mut self, block: BlockId) -> Result<()> {
        let function = self.emitter.function;
        for &param in &function.blocks[block].params {
            let id = self.read(Register::Param(param));
            self.set(param, id);
        }
        for &value in &function.blocks[block].body {
            let args: smallvec::SmallVec<[Id; 4]> =
                function[value].args.iter().map(|&arg| self.get(arg)).collect();
            let id = self.emitter.instruction(&function[value], &args)?;
            self.set(value, id);
        }
        Ok(())
    }

    /// True, in a form that the driver can neither fold nor match with that of another `number`.
    fn unforeseen_truth(&mut self, number: u32) -> Id {
        let Emitter { w, interface, .. } = &mut *self.emitter;
        let (boolean, never, word) =
            (w.scalar(Type::Bool), w.word(1 << 31 | number), interface.fetch(w, Input::Unforeseen));
        w.compute(Spv::INotEqual, boolean, &[word, never])
    }

    fn compare_next(&mut self, op: Spv, label: u32) -> Id {
        let (next, w) = (self.read(Register::Next), &mut self.emitter.w);
        let (boolean, label) = (w.scalar(Type::Bool), w.word(label));
        w.compute(op, boolean, &[next, label])
    }

    fn choose(&mut self, choice: Choice) -> Result<()> {
        let (function, merge) = (self.emitter.function, self.emitter.w.id());
        let count = match choice {
            Choice::Exit(block) => function.blocks[block].exit.edges.len(),
            Choice::Route { count, .. } => count,
            Choice::NextIs(_) | Choice::NextIsBelow(_) => 1,
        };
        let arms: Vec<Id> = (0..count).map(|_| self.emitter.w.id()).collect();
        let switch = |selector, is_wide: bool, cases: &[(u64, usize)]| {
            ensure!(cases.len() <= MOST_CASES, Limit, "a switch of more than {MOST_CASES} cases");
            let case = |&(on, arm): &(u64, usize)| {
                [on as u32].into_iter().chain(is_wide.then_some((on >> 32) as u32)).chain([arms[arm]])
            };
            Ok((Spv::Switch, [selector, arms[0]].into_iter().chain(cases.iter().flat_map(case)).collect()))
        };
        let (op, mut operands): (Spv, Vec<u32>) = match choice {
            Choice::Exit(block) => {
                let exit = &function.blocks[block].exit;
                let tested = self.get(exit.args[0]);
                match &exit.kind {
                    ExitKind::Switch(cases) => switch(tested, function[exit.args[0]].ty == Type::I64, cases)?,
                    _ => (Spv::BranchConditional, vec![tested, arms[0], arms[1]]),
                }
            }
            Choice::Route { dispatcher, .. } => switch(
                self.read(Register::Route(dispatcher)),
                false,
                &(1..).zip(1..count).collect::<Vec<_>>(),
            )?,
            Choice::NextIs(label) | Choice::NextIsBelow(label) => {
                let op = if let Choice::NextIs(_) = choice { Spv::IEqual } else { Spv::ULessThan };
                (Spv::BranchConditional, vec![self.compare_next(op, label), arms[0], merge])
            }
        };
        if op == Spv::BranchConditional
            && self.follows_construct
            && self.emitter.target.quirks.spins_on_twin_branches
        {
            let (always, boolean) = (self.unforeseen_truth(merge), self.emitter.w.scalar(Type::Bool));
            operands[0] = self.emitter.w.compute(Spv::LogicalAnd, boolean, &[operands[0], always]);
        }
        if !self.emitter.callees.is_empty() {
            let ty = match choice {
                Choice::Exit(block) => function[function.blocks[block].exit.args[0]].ty,
                Choice::Route { .. } => Type::I32,
                Choice::NextIs(_) | Choice::NextIsBelow(_) => Type::Bool,
            };
            operands[0] = self.emitter.as_if_uniform(operands[0], ty);
        }
        self.emitter.w.code.put(Spv::SelectionMerge, &[merge, 0]);
        self.terminate(op, &operands);
        let depth = self.deepen((op == Spv::Switch).into(), 1)?;
        self.open.push(Construct {
            merge,
            arms: arms.into_iter().rev().collect(),
            repeat: None,
            latch: Latch::Repeats,
            depth,
        });
        Ok(())
    }
}
