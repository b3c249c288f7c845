//! The passes that take a kernel from what a reader built to what the emitter takes.

mod bind_buffers;
mod bind_images;
mod convert_by_halves;
mod dead_code;
mod emulate_short_storage;
mod enclose_locks;
mod fence_sub_groups;
mod flow;
mod hide_zeros;
mod inline;
mod keep_sign_bits;
mod lock_local_atomics;
mod lower_divisions;
mod lower_printf;
mod make_coherent;
mod memory;
mod merge_returns;
mod place_globals;
mod promote;
mod regroup_accesses;
mod simplify;
mod split_longs;
mod translate_addresses;
mod widen_integers;

use kernel_interface::{PrintfString, Target};

pub use bind_images::dimensions;
pub use inline::callees;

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
    pub follows_stored_pointers: bool,
    /// It stores the address of a buffer, or computes with it as a number.
    pub shows_addresses: bool,
    pub translates_addresses: bool,
    pub uses_memory_model: bool,
    pub local_bytes: u32,
    pub private_bytes: u32,
}

type Pass = fn(&mut Shared, &mut Job) -> Result<()>;

/// Whether a device needs a pass.
type Need = fn(&Target) -> bool;

const ALWAYS: Need = |_| true;

const PASSES: &[(&str, Need, Pass)] = &[
    ("inline", ALWAYS, inline::run),
    ("promote", ALWAYS, |_, job| optimise(&mut job.function)),
    ("bind-images", ALWAYS, bind_images::run),
    ("lower-printf", ALWAYS, lower_printf::run),
    ("drop-dead-code", ALWAYS, |_, job| simplify::run(&mut job.function)),
    ("enclose-locks", ALWAYS, enclose_locks::run),
    ("place-globals", ALWAYS, place_globals::run),
    (
        "lock-local-atomics",
        |target| target.buffer_int64_atomics && !target.int64_atomics,
        lock_local_atomics::run,
    ),
    ("make-coherent", ALWAYS, make_coherent::run),
    ("keep-sign-bits", ALWAYS, keep_sign_bits::run),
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
    ("convert-by-halves", |target| target.quirks.misrounds_unsigned_words, convert_by_halves::run),
    ("fence-sub-groups", |target| target.quirks.widens_sub_group_barriers, fence_sub_groups::run),
    ("simplify", ALWAYS, |_, job| simplify::run(&mut job.function)),
    ("hide-zeros", |target| target.quirks.confuses_signed_zeros, hide_zeros::run),
    ("merge-returns", ALWAYS, merge_returns::run),
];

pub fn run(shared: &mut Shared, mut kernel: KernelDefinition, mut observer: Observer) -> Result<Job> {
    let function = std::mem::take(&mut kernel.entry);
    let mut job = Job { kernel, function, ..Job::default() };
    for (index, (name, is_needed, pass)) in PASSES.iter().enumerate() {
        if !is_needed(shared.target) {
            continue;
        }
        pass(shared, &mut job)?;
        if let Some(observer) = &mut observer {
            observer(&job.kernel.name, name, &job.function);
        }
        if cfg!(debug_assertions) || index + 1 == PASSES.len() {
            job.function.verify().map_err(|fault| Error::Internal(format!("after `{name}`: {fault}")))?;
        }
    }
    Ok(job)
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
