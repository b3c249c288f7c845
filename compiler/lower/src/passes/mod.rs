//! The passes that take a kernel from what a reader built to what the emitter takes.

mod bind_buffers;
mod bind_images;
mod convert_by_halves;
mod dead_code;
mod emulate_short_storage;
mod enclose_locks;
mod fence_sub_groups;
mod flow;
mod hide_bit_factors;
mod hide_halves;
mod hide_results;
mod hide_zeros;
mod inline;
mod join_conditions;
mod keep_loops_apart;
mod keep_repeated_loads;
mod keep_sign_bits;
mod lock_local_atomics;
mod loops;
mod lower_divisions;
mod lower_printf;
mod make_coherent;
mod memory;
mod merge_returns;
mod order_sequentially;
mod pin_rounding;
mod place_globals;
mod promote;
mod regroup_accesses;
mod separate_functions;
mod simplify;
mod size_sub_groups;
mod special;
mod spin_on_atomics;
mod split_longs;
mod translate_addresses;
mod trips;
mod unroll;
mod widen_integers;

use kernel_interface::{Facts, PrintfString, Target};

pub use bind_images::dimensions;
pub use inline::{callees, reachable};

use crate::ir::{Function, KernelDefinition, Module};
use crate::{Error, Observer, Result};

/// What the kernels of one program share.
pub struct Shared<'a> {
    pub module: Module,
    pub target: &'a Target,
    pub data: place_globals::Data,
    pub printf_strings: Vec<PrintfString>,
    inliner: inline::Inliner,
}

impl<'a> Shared<'a> {
    pub fn new(module: Module, target: &'a Target) -> Result<Self> {
        let (data, inliner) = (place_globals::Data::new(&module)?, inline::Inliner::new(&module));
        Ok(Self { module, target, data, printf_strings: Vec::new(), inliner })
    }
}

/// A kernel on its way, and what has been learnt about it.
#[derive(Default)]
pub struct Job {
    pub kernel: KernelDefinition,
    pub function: Function,
    /// The functions that are still called. They have no bodies before `separate_functions`.
    pub callees: Vec<Function>,
    /// Empty for the general pipeline.
    pub facts: Facts,
    /// The axis along which several of the launch's groups are one of Vulkan's, and how many.
    pub merged_groups: Option<(u8, u32)>,
    pub follows_stored_pointers: bool,
    /// It stores the address of a buffer, or computes with it as a number.
    pub shows_addresses: bool,
    pub translates_addresses: bool,
    pub uses_memory_model: bool,
    pub sub_group_size: Option<u32>,
    pub narrowed_sub_group_size: Option<u32>,
    pub local_bytes: u32,
    pub private_bytes: u32,
}

type Pass = fn(&mut Shared, &mut Job) -> Result<()>;

/// Whether a device needs a pass.
type Need = fn(&Target) -> bool;

const ALWAYS: Need = |_| true;

type Passes = &'static [(&'static str, Need, Pass)];

/// These settle what a kernel computes, and all that it shares with the program's others.
const EARLY: Passes = &[
    ("inline", ALWAYS, inline::run),
    ("size-sub-groups", ALWAYS, size_sub_groups::run),
    ("order-sequentially", ALWAYS, order_sequentially::run),
    ("promote", ALWAYS, |_, job| optimise(&mut job.function)),
    ("unroll-for-arrays", ALWAYS, unroll::for_arrays),
    ("bind-images", ALWAYS, bind_images::run),
    ("lower-printf", ALWAYS, lower_printf::run),
    ("drop-dead-code", ALWAYS, |_, job| simplify::run(&mut job.function)),
    ("join-conditions", ALWAYS, join_conditions::run),
    ("spin-on-atomics", |target| target.quirks.starves_lock_holders, spin_on_atomics::run),
    ("enclose-locks", ALWAYS, enclose_locks::run),
    ("place-globals", ALWAYS, place_globals::run),
    (
        "lock-local-atomics",
        |target| target.buffer_int64_atomics && !target.int64_atomics,
        lock_local_atomics::run,
    ),
    ("make-coherent", ALWAYS, make_coherent::run),
    ("keep-sign-bits", ALWAYS, keep_sign_bits::run),
    ("pin-rounding", ALWAYS, pin_rounding::run),
];

const SPECIAL: Passes = &[
    ("assume-facts", ALWAYS, special::assume_facts::run),
    ("merge-groups", |target| target.quirks.starts_groups_slowly, special::merge_groups::run),
    ("unroll-short-loops", ALWAYS, unroll::short_loops),
    ("keep-in-registers", ALWAYS, special::keep_in_registers::run),
    ("unroll-in-part", ALWAYS, unroll::in_part),
    ("sink-stores", ALWAYS, special::sink_stores::run),
    ("merge-accesses", ALWAYS, special::merge_accesses::run),
    ("narrow-indices", ALWAYS, special::narrow_indices::run),
];

const LATE: Passes = &[
    ("hide-operands", ALWAYS, pin_rounding::finish),
    ("hide-halves", |target| target.quirks.skips_half_rounding, hide_halves::run),
    ("regroup-accesses", regroup_accesses::is_needed, regroup_accesses::run),
    ("lower-memory", ALWAYS, memory::run),
    ("emulate-short-storage", emulate_short_storage::is_needed, emulate_short_storage::run),
    (
        "translate-addresses",
        |target| target.addresses && target.quirks.has_high_addresses,
        translate_addresses::run,
    ),
    ("bind-buffers", |target| !target.addresses, bind_buffers::run),
    ("lower-divisions", |target| !target.int64 || target.quirks.merges_wide_divisions, lower_divisions::run),
    ("widen-integers", widen_integers::is_needed, widen_integers::run),
    ("split-longs", |target| !target.int64, split_longs::run),
    (
        "hide-bit-factors",
        |target| target.int64 && target.quirks.miscompiles_bit_products,
        hide_bit_factors::run,
    ),
    ("split-numbers", |target| target.int64 && target.quirks.miscompiles_longs, split_longs::numbers::run),
    ("convert-by-halves", |target| target.quirks.misrounds_unsigned_words, convert_by_halves::run),
    ("fence-sub-groups", |target| target.quirks.widens_sub_group_barriers, fence_sub_groups::run),
    ("simplify", ALWAYS, |_, job| simplify::run(&mut job.function)),
    ("merge-local-loads", ALWAYS, special::merge_local_loads::run),
    ("keep-loops-apart", |target| target.quirks.merges_nested_loops, keep_loops_apart::run),
    ("keep-repeated-loads", |target| target.quirks.crashes_on_repeated_loads, keep_repeated_loads::run),
    ("hide-zeros", |target| target.quirks.confuses_signed_zeros, hide_zeros::run),
    ("hide-results", inline::keeps_calls, hide_results::run),
    ("separate-functions", inline::keeps_calls, separate_functions::run),
    ("merge-returns", ALWAYS, merge_returns::run),
];

impl Job {
    /// Runs the passes that every pipeline of the kernel shares.
    pub fn start(shared: &mut Shared, mut kernel: KernelDefinition, observer: Observer) -> Result<Self> {
        let function = std::mem::take(&mut kernel.entry);
        Self { kernel, function, ..Self::default() }.through(EARLY, shared, observer)
    }

    pub fn specialise(self, shared: &mut Shared, facts: &Facts, observer: Observer) -> Result<Self> {
        Self { facts: facts.clone(), ..self }.through(SPECIAL, shared, observer)?.verified("specialising")
    }

    pub fn finish(self, shared: &mut Shared, observer: Observer) -> Result<Self> {
        self.through(LATE, shared, observer)?.verified("the last pass")
    }

    fn through(mut self, passes: Passes, shared: &mut Shared, mut observer: Observer) -> Result<Self> {
        for (name, _, pass) in passes.iter().filter(|(_, is_needed, _)| is_needed(shared.target)) {
            pass(shared, &mut self)?;
            if let Some(observer) = &mut observer {
                observer(&self.kernel.name, name, &self.function);
            }
            if cfg!(debug_assertions) {
                self = self.verified(name)?;
            }
        }
        Ok(self)
    }

    fn verified(self, step: &str) -> Result<Self> {
        let verdict = self.functions().try_for_each(Function::verify);
        verdict.map_err(|fault| Error::Internal(format!("after {step}: {fault}")))?;
        Ok(self)
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        std::iter::once(&self.function).chain(&self.callees)
    }
}

/// Promoting a variable that held a pointer may let the next round promote what it pointed to.
fn optimise(function: &mut Function) -> Result<()> {
    const ROUNDS: usize = 8;
    simplify::run(function)?;
    for _ in 0..ROUNDS {
        if !promote::run(function) {
            break;
        }
        simplify::run(function)?;
    }
    Ok(())
}
