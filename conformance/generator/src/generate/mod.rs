//! Makes a well-defined program from a seed.
//!
//! Each work-item keeps a hash `h` of what it has seen, which also steers its branches and indices. Nothing is
//! uninitialised or out of bounds, no padding is read, no pointer outlives its target, and no result depends on the
//! order of work-items. `zero` is a zero that the compiler cannot see.

mod control;
mod expressions;
mod kernel;
mod places;
mod searches;
mod statements;
mod types;

use std::collections::BTreeSet;

use crate::draft::Draft;
use crate::launch::OPTIONS_MARK;
use places::{Place, Pointers};

/// From here on, local and private memory holds simple types, and is neither cast nor pointed to. A compiler that
/// gives each pointer a type can take such programs.
const FIRST_PLAIN_SEED: u64 = 1_000_000;
/// From here on, plain programs also have the loops of `searches`, and choose the lanes of vectors at run time.
const FIRST_SEARCHING_SEED: u64 = 2_000_000;
pub const UNOPTIMISED: &str = " -cl-opt-disable";
const STIR: &str =
    "uint stir(uint h, ulong x) { return (h ^ h >> 15) * 0x2c1b3c6du + (uint)x + (uint)(x >> 32) * 7; }\n";

/// What a statement may use.
#[derive(Clone, Default)]
struct Scope {
    places: Vec<Place>,
    pointers: Vec<Pointers>,
    /// Names of `uint`s that are only read.
    counters: Vec<String>,
    /// Arrays that every work-item changes, by atomics only.
    shared_counters: Vec<String>,
    /// `break`, `continue` and `return`, where they are allowed.
    exits: Vec<String>,
    /// The end of a test that spends fuel, and its `goto`.
    labels: Vec<String>,
    depth: u32,
}

#[derive(Default)]
struct Generator {
    random: fastrand::Rng,
    draft: Draft,
    is_plain: bool,
    is_searching: bool,
    has_generic_pointers: bool,
    /// The statements that are still to come.
    budget: u32,
    names: u32,
    /// The text of the types and the program-scope variables, and that of the helpers.
    declarations: String,
    functions: String,
    types: Vec<types::Type>,
    favourite: Option<types::Type>,
    /// The types that casts use.
    aliased: BTreeSet<String>,
    helpers: Vec<control::Helper>,
    program_scope: Vec<Place>,
    shared: Vec<kernel::Shared>,
    scope: Scope,
}

pub fn generate(seed: u64) -> Draft {
    let mut this = Generator { random: fastrand::Rng::with_seed(seed), ..Generator::default() };
    this.is_plain = seed >= FIRST_PLAIN_SEED;
    this.is_searching = seed >= FIRST_SEARCHING_SEED;
    this.has_generic_pointers = this.chance(40) && !this.is_plain;
    this.budget = this.random.u32(8..20);
    let standard = if this.has_generic_pointers { "-cl-std=CL3.0" } else { "-cl-std=CL1.2" };
    let optimiser = if this.chance(15) { UNOPTIMISED } else { "" };
    let kernel = this.kernel();
    for ty in std::mem::take(&mut this.aliased) {
        this.declare_above(
            &format!("Any{ty}"),
            format!("typedef {ty} __attribute__((may_alias)) Any{ty};\n"),
        );
    }
    let Generator { mut draft, declarations, functions, .. } = this;
    draft.outline =
        format!("{OPTIONS_MARK}-w {standard}{optimiser}\n{declarations}{STIR}{functions}{kernel}");
    draft.drop_unused();
    draft
}

/// One source that holds programs with the same options, as the kernels `k0`, `k1` and so on.
pub fn bundle(drafts: &[&Draft]) -> String {
    let mut bundle = drafts[0].outline.split_inclusive('\n').next().unwrap_or_default().to_string();
    for (index, draft) in drafts.iter().enumerate() {
        let names: Vec<&str> = draft.outer_names().chain(["stir"]).collect();
        bundle.extend(names.iter().map(|name| format!("#define {name} {name}_{index}\n")));
        bundle += &draft.source().replacen("kernel void k(", &format!("kernel void k{index}("), 1);
        bundle.extend(names.iter().map(|name| format!("#undef {name}\n")));
    }
    bundle
}

impl Generator {
    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn name(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}{}", self.names)
    }

    fn declare_above(&mut self, name: &str, text: String) {
        self.declarations += &self.draft.declaration(name, text);
    }
}
