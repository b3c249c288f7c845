//! vulcl's maths built-ins.
//!
//! They are written in OpenCL C, in `cl/`. This crate writes one self-contained OpenCL C 1.2 unit with the
//! functions that a program calls, tuned for a device. A compiler builds that unit apart from the program,
//! with none of the program's options, and links the two.

mod call;
mod catalogue;
mod conversion;
mod half_memory;
pub mod mangling;
mod symbols;
mod types;
mod unit;

use std::collections::BTreeSet;

use kernel_interface::Target;

use call::Call;
use catalogue::Catalogue;
pub use types::Precision;
use unit::Unit;

/// The build options that change which code is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `-cl-fast-relaxed-math` or `-cl-unsafe-math-optimizations`.
    pub relaxed: bool,
}

/// One overload of a built-in, with the operands of its `OpenCL.std` instruction.
/// A pointer operand points to private memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Builtin {
    /// The name in OpenCL C, such as `sin`, `clamp` or `half_exp`.
    pub name: String,
    pub precision: Precision,
    /// The number of components of the first argument.
    pub width: u32,
}

impl Builtin {
    pub fn is_supplied(&self) -> bool {
        Call::of_builtin(self, &Catalogue::new(&Target::default())).is_some()
    }

    /// The name of the function that [`for_builtins`] defines.
    pub fn symbol(&self) -> String {
        format!("__vulcl_{}{}x{}", self.name, self.precision.suffix(), self.width)
    }
}

/// A unit that defines the [`Builtin::symbol`] of each built-in that is supplied.
pub fn for_builtins(builtins: &[Builtin], target: &Target, options: Options) -> String {
    let catalogue = Catalogue::new(target);
    let calls = builtins.iter().filter_map(|builtin| Call::of_builtin(builtin, &catalogue));
    Unit::write(&calls.map(|call| call.wrapper(&catalogue, options)).collect(), &catalogue)
}

/// A unit for clspv that defines those of a program's undefined, mangled symbols that clspv gets wrong or
/// makes slow. `None` if there are none.
pub fn for_symbols(
    symbols: impl IntoIterator<Item = impl AsRef<str>>,
    target: &Target,
    options: Options,
) -> Option<String> {
    let catalogue = Catalogue::new(target);
    let wrappers: BTreeSet<_> = symbols
        .into_iter()
        .flat_map(|symbol| symbols::without_generic_pointer(symbol.as_ref()))
        .filter_map(|symbol| match Call::of_symbol(&symbol, &catalogue) {
            Some(call) => (!call.suits_clspv()).then(|| call.wrapper(&catalogue, options)),
            None => half_memory::wrapper(&symbol, target).or_else(|| conversion::wrapper(&symbol)),
        })
        .collect();
    (!wrappers.is_empty()).then(|| Unit::write(&wrappers, &catalogue))
}
