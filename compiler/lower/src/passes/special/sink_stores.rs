//! Moves stores down past the loads that they cannot affect, so that the device may start those loads together.
//! On the way, a load of what was just loaded or stored is dropped, and so is a store that the next overwrites.

use rustc_hash::FxHashSet;

use super::aliases::{Aliases, Site};
use crate::Result;
use crate::ir::{Function, Op, Replacements, Value};
use crate::passes::{Job, Shared, simplify};

/// Each holds its value in registers.
const MOST_DELAYED: usize = 16;
const MOST_REMEMBERED: usize = 64;

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let aliases = Aliases::new(function, &job.facts);
    let used: FxHashSet<Value> = function.uses().collect();
    let mut replacements = Replacements::default();
    for block in 0..function.blocks.len() {
        let mut schedule = Schedule::default();
        for value in std::mem::take(&mut function.blocks[block].body) {
            let op = function[value].op;
            let is_awaited = matches!(op, Op::Atomic(..)) && used.contains(&value);
            match aliases.site(function, &function[value]).filter(|_| !op.orders_memory() && !is_awaited) {
                Some(site) if site.writes => schedule.write(function, value, site),
                Some(site) => {
                    if let Some(known) = schedule.load(value, site) {
                        let known = loaded_from(function, known, &mut replacements);
                        replacements.set(value, known);
                    }
                }
                None => {
                    if op.has_effect() || matches!(op, Op::SubGroup(..)) {
                        schedule.flush();
                        schedule.remembered.clear();
                    }
                    schedule.body.push(value);
                }
            }
        }
        schedule.flush();
        function.blocks[block].body = schedule.body;
    }
    function.replace_uses(&mut replacements);
    simplify::run(function)
}

/// What a load gives straight after this access to the same bytes.
fn loaded_from(function: &mut Function, access: Value, replacements: &mut Replacements) -> Value {
    let lanes: Vec<Value> =
        function[access].args[1..].iter().map(|&lane| replacements.resolve(lane)).collect();
    match lanes[..] {
        [] => access,
        [only] => only,
        _ => function.create(Op::Tuple, crate::ir::Type::Void, &lanes),
    }
}

#[derive(Default)]
struct Schedule {
    body: Vec<Value>,
    /// Stores, and atomics whose results nothing uses, in their order.
    delayed: Vec<(Value, Site)>,
    /// Accesses whose bytes have not changed since.
    remembered: Vec<(Value, Site)>,
}

impl Schedule {
    fn flush(&mut self) {
        self.body.extend(self.delayed.drain(..).map(|(value, _)| value));
    }

    fn remember(&mut self, value: Value, site: Site) {
        if self.remembered.len() == MOST_REMEMBERED {
            self.remembered.remove(0);
        }
        self.remembered.push((value, site));
    }

    /// Gives an earlier access that makes the load needless.
    fn load(&mut self, value: Value, site: Site) -> Option<Value> {
        if let Some(&(known, _)) = self.remembered.iter().find(|(_, known)| known.is_same_as(&site)) {
            return Some(known);
        }
        if self.delayed.iter().any(|(_, delayed)| delayed.conflicts_with(&site)) {
            self.flush();
        }
        self.body.push(value);
        self.remember(value, site);
        None
    }

    fn write(&mut self, function: &Function, value: Value, site: Site) {
        let is_store = |value: Value| matches!(function[value].op, Op::Store(_));
        self.remembered.retain(|(_, known)| !known.conflicts_with(&site));
        if is_store(value) {
            if self.delayed.iter().all(|&(earlier, _)| is_store(earlier)) {
                self.delayed.retain(|(_, delayed)| !delayed.is_same_as(&site));
            }
            self.remember(value, site.clone());
        }
        if self.delayed.len() == MOST_DELAYED {
            self.flush();
        }
        self.delayed.push((value, site));
    }
}
