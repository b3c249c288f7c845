//! Inlines calls. Most of Vulkan's drivers would inline each one that is left, however large the shader grew.
//!
//! Each function is optimised once, before its callers, with its small callees inlined. The large ones are then inlined
//! from the kernel down, which takes linear time. Where that would give a huge kernel, the calls of a function share one
//! copy: `calls` keeps them for a driver that does, and `subroutines` makes jumps of them for any other.

mod calls;
mod copy;
mod site;
mod subroutines;

use std::collections::BTreeMap;

use kernel_interface::Target;
use rustc_hash::FxHashSet;

use super::{Job, Shared};
use crate::error::{bail, ensure, error};
use crate::ir::{Builder, ENTRY, Exit, Function, FunctionId, Module, Op, Symbols, Type};
use crate::{Result, limits};
use calls::Calls;
use copy::copy;
use site::Site;
use subroutines::Subroutines;

/// These count instructions.
const SMALL: u64 = 150;
/// A shared copy runs slower, so only functions that would grow past `HUGE` get any, until they are down to `BEARABLE`.
const HUGE: u64 = 150_000;
const BEARABLE: u64 = 8_000;
const LEAST_SAVING: u64 = 1_000;
/// Calls need workarounds on NVIDIA, and jumps none, so only code that it could not compile in time with jumps keeps them.
const MOST_WITH_JUMPS: u64 = 10_000;

#[derive(Clone, Copy)]
enum State {
    Untouched,
    Waiting,
    Finished(Summary),
}

#[derive(Clone, Copy, Default)]
struct Summary {
    /// A caller's is higher than its callee's.
    rank: usize,
    own_size: u64,
    inlined_size: u64,
    /// Neither it nor a callee does what `subroutines::forbids`.
    may_share: bool,
}

pub struct Inliner {
    states: Vec<State>,
    finished: usize,
    copied: u64,
}

/// A pointer that is passed to a callee must be an address.
pub fn keeps_calls(target: &Target) -> bool {
    target.quirks.keeps_calls && target.addresses && target.int64
}

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let (inliner, functions) = (&mut shared.inliner, &mut shared.module.functions);
    let mut path = vec![(None, callees(&job.function))];
    while let Some((caller, waiting)) = path.last_mut() {
        if let Some(callee) = waiting.pop() {
            match inliner.states[callee as usize] {
                State::Untouched => {
                    inliner.states[callee as usize] = State::Waiting;
                    path.push((Some(callee), callees(functions.get(callee)?)));
                }
                State::Waiting => bail!(Unsupported, "recursion through `{}`", functions.name(callee)),
                State::Finished(_) => {}
            }
            continue;
        }
        if let Some(id) = *caller {
            let mut function = functions.slot(id).take().unwrap_or_default();
            inliner.inline_small_calls(functions, &mut function)?;
            inliner.finished += 1;
            inliner.finish(functions, id, function, inliner.finished)?;
        }
        path.pop();
    }
    inliner.inline_small_calls(functions, &mut job.function)?;
    if !callees(&job.function).is_empty() {
        super::optimise(&mut job.function)?;
        inliner.flatten_huge_callees(functions, &job.function)?;
        (job.function, job.callees) =
            inliner.flattened(functions, &job.function, keeps_calls(shared.target))?;
    }
    Ok(())
}

pub fn callees(function: &Function) -> Vec<FunctionId> {
    function
        .instructions()
        .filter_map(|(_, inst)| if let Op::Call(callee) = inst.op { Some(callee) } else { None })
        .collect()
}

/// The functions that the roots call, directly or not. Some may have no definition.
pub fn reachable<'f>(
    functions: &Symbols<Function>,
    roots: impl IntoIterator<Item = &'f Function>,
) -> FxHashSet<FunctionId> {
    let mut waiting: Vec<_> = roots.into_iter().flat_map(callees).collect();
    let mut reached = FxHashSet::default();
    while let Some(id) = waiting.pop() {
        if reached.insert(id) {
            waiting.extend(functions.get(id).into_iter().flat_map(callees));
        }
    }
    reached
}

impl Inliner {
    pub fn new(module: &Module) -> Self {
        Self { states: vec![State::Untouched; module.functions.count()], finished: 0, copied: 0 }
    }

    fn summary(&self, id: FunctionId) -> Summary {
        if let State::Finished(summary) = self.states[id as usize] { summary } else { Summary::default() }
    }

    fn summarise(&self, function: &Function) -> Summary {
        let own_size = function.blocks.iter().filter(|block| !block.body.is_empty());
        let own_size = own_size.map(|block| 1 + block.body.len() as u64).sum();
        let may_share = !function.instructions().any(|(_, inst)| subroutines::forbids(inst.op));
        let mut summary = Summary { rank: 0, own_size, inlined_size: own_size, may_share };
        for callee in callees(function).into_iter().map(|id| self.summary(id)) {
            summary.inlined_size = summary.inlined_size.saturating_add(callee.inlined_size);
            summary.may_share &= callee.may_share;
        }
        summary
    }

    fn finish(
        &mut self,
        functions: &mut Symbols<Function>,
        id: FunctionId,
        mut function: Function,
        rank: usize,
    ) -> Result<()> {
        super::optimise(&mut function)?;
        // `copy` relies on this.
        function.verify().map_err(|fault| error!(Internal, "`{}`: {fault}", functions.name(id)))?;
        self.flatten_huge_callees(functions, &function)?;
        self.states[id as usize] = State::Finished(Summary { rank, ..self.summarise(&function) });
        *functions.slot(id) = Some(function);
        Ok(())
    }

    fn count_copy(&mut self, id: FunctionId) -> Result<()> {
        self.copied += 1 + self.summary(id).own_size;
        let limit = limits::PROGRAM_INSTRUCTIONS as u64;
        ensure!(self.copied < limit, Limit, "inlining makes more than {limit} instructions");
        Ok(())
    }

    fn inline_small_calls(&mut self, functions: &Symbols<Function>, caller: &mut Function) -> Result<()> {
        caller.expand(|b, inst| match inst.op {
            Op::Call(id) => {
                let callee = functions.get(id)?;
                let params = callee.blocks[ENTRY].params.iter().map(|&param| callee[param].ty);
                let fits = params.eq(inst.args.iter().map(|&arg| b.ty(arg)));
                ensure!(fits, Link, "a call of `{}` does not match its parameters", functions.name(id));
                if self.summary(id).own_size > SMALL {
                    return Ok(None);
                }
                self.count_copy(id)?;
                let results = copy(b, callee, &inst.args, |id, args| b.emit(Op::Call(id), Type::Void, args));
                Ok(Some(b.tuple(&results)))
            }
            Op::Extract(index) => {
                let fits = match b.inst(inst.args[0]).op {
                    Op::Call(id) => functions.get(id)?.results.get(index as usize) == Some(&inst.ty),
                    op => op != Op::Tuple,
                };
                ensure!(fits, Link, "a call expects another result than its function gives");
                Ok(None)
            }
            _ => Ok(None),
        })
    }

    /// Where a caller may share no copies, its callees still may, each within itself.
    fn flatten_huge_callees(&mut self, functions: &mut Symbols<Function>, caller: &Function) -> Result<()> {
        if self.summarise(caller).may_share {
            return Ok(());
        }
        for id in callees(caller) {
            let summary = self.summary(id);
            if summary.may_share && summary.inlined_size > HUGE.max(summary.own_size) {
                let (flat, _) = self.flattened(functions, functions.get(id)?, false)?;
                self.finish(functions, id, flat, summary.rank)?;
            }
        }
        Ok(())
    }

    /// Also gives the signatures of the functions that it still calls.
    fn flattened(
        &mut self,
        functions: &Symbols<Function>,
        root: &Function,
        may_keep_calls: bool,
    ) -> Result<(Function, Vec<Function>)> {
        let Summary { inlined_size, may_share, .. } = self.summarise(root);
        let shares = may_share && inlined_size > HUGE;
        let keeps_calls = shares && may_keep_calls && self.size_of_callees(functions, root) > MOST_WITH_JUMPS;
        let mut flat = Function::default();
        flat.results = root.results.clone();
        let b = Builder::new(&mut flat, ENTRY);
        let params = b.add_params(ENTRY, root.blocks[ENTRY].params.iter().map(|&param| root[param].ty));
        let start = b.new_block();
        b.end_block(Exit::jump(start, Vec::new()));
        b.move_to(start);

        let mut found = Vec::new();
        let copy_here = |function: &Function, args: &[_], found: &mut Vec<_>| {
            copy(&b, function, args, |id, args| {
                let results = functions.get(id).map_or(&[][..], |callee| &callee.results);
                let (site, results) = Site::cut(&b, args, results);
                found.push((id, site));
                b.tuple(&results)
            })
        };
        b.end_block(Exit::leave(copy_here(root, &params, &mut found)));
        let (mut subroutines, mut calls) = (Subroutines::default(), Calls::default());
        let mut waiting: BTreeMap<_, Vec<Site>> = BTreeMap::new();
        loop {
            for (id, site) in found.drain(..) {
                waiting.entry((self.summary(id).rank, id)).or_default().push(site);
            }
            // All its callers have been copied, so these are all its calls.
            let Some(((_, id), sites)) = waiting.pop_last() else { break };
            let callee = functions.get(id)?;
            let saving = self.summary(id).inlined_size.saturating_mul(sites.len() as u64 - 1);
            if shares && saving >= LEAST_SAVING && self.size_with(&b, &waiting, id, &sites) > BEARABLE {
                self.count_copy(id)?;
                let body = |args: &[_]| copy_here(callee, args, &mut found);
                if keeps_calls {
                    calls.add(&b, callee, sites, body)
                } else {
                    subroutines.add(&b, sites, body)
                }
                continue;
            }
            for site in sites {
                self.count_copy(id).and(b.function().check_size())?;
                site.inline(&b, |args| copy_here(callee, args, &mut found));
            }
        }
        subroutines.connect(&mut flat, start);
        let signatures = calls.connect(&mut flat, start);
        Ok((flat, signatures))
    }

    /// Of all that `root` calls, directly or not, each counted once.
    fn size_of_callees(&self, functions: &Symbols<Function>, root: &Function) -> u64 {
        reachable(functions, [root]).into_iter().map(|id| self.summary(id).own_size).sum()
    }

    /// What the function would grow to if all the calls that are left were inlined.
    fn size_with(
        &self,
        b: &Builder,
        waiting: &BTreeMap<(usize, FunctionId), Vec<Site>>,
        id: FunctionId,
        sites: &[Site],
    ) -> u64 {
        let calls = waiting.iter().map(|(key, sites)| (key.1, sites.len())).chain([(id, sites.len())]);
        calls.fold(b.function().value_count() as u64, |size, (id, count)| {
            size.saturating_add(self.summary(id).inlined_size.saturating_mul(count as u64))
        })
    }
}
