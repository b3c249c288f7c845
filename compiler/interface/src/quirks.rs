//! The faults and traits of Vulkan drivers that our compilers work round. Each workaround runs only where it is needed.

macro_rules! quirks {
    ($($(#[doc = $fault:literal])+ $field:ident,)+) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct Quirks {
            $($(#[doc = $fault])+ pub $field: bool,)+
        }

        impl Quirks {
            pub const NAMES: &[&str] = &[$(stringify!($field),)+];

            /// These quirks, and those that are `wanted` by name.
            pub fn with(self, wanted: impl Fn(&str) -> bool) -> Self {
                Self { $($field: self.$field || wanted(stringify!($field)),)+ }
            }
        }
    };
}

quirks! {
    /// NVIDIA 580: of two 64-bit divisions by one divisor, both may give the first one's result.
    merges_wide_divisions,
    /// NVIDIA 580: 8- and 16-bit integers lose or gain signs in bit counts, divisions and conversions.
    miscompiles_short_integers,
    /// NVIDIA 580: the high word of an extended integer, or the low bit of a sum, may come out wrong at 64 bits.
    miscompiles_longs,
    /// NVIDIA 580: where `x` has 64 bits, `(x & 1) * y` tests it against constants with arbitrary high words.
    miscompiles_bit_products,
    /// NVIDIA 580: a number that is converted to a half and then widened is not rounded at all.
    skips_half_rounding,
    /// NVIDIA 580: a loop at the very start of another becomes one with it, so a sub-group does not meet again after it.
    merges_nested_loops,
    /// NVIDIA 580: it moves a lock's release out of the loop again, and those that spin may never let the holder run.
    starves_lock_holders,
    /// NVIDIA 580: its compiler may crash if neighbouring words are loaded again after a store into a private array.
    crashes_on_repeated_loads,
    /// NVIDIA 580: a shader that has device addresses gives wrong values if it declares `VariablePointers`.
    miscompiles_variable_pointers,
    /// NVIDIA 580: about one group starts in a nanosecond, which is what limits a light kernel.
    starts_groups_slowly,
    /// NVIDIA 560 and later: `DontInline` is obeyed. Much code with jumps in the place of calls takes it many minutes.
    keeps_calls,
    /// Mesa 25.0: a choice between the bits of 1.0 or -1.0 and a zero may give the other zero, and lavapipe takes
    /// `x + 0.0` for `x`.
    confuses_signed_zeros,
    /// lavapipe 25.0: a sub-group barrier waits as a work-group's does, and work after it is dropped unless every
    /// sub-group meets as many.
    widens_sub_group_barriers,
    /// lavapipe: loops or branches nested over 80 deep overrun its stacks.
    limits_nesting,
    /// lavapipe 25.0: a loop invariant that is computed in a branch, and used after the loop, makes invalid LLVM code.
    loses_loop_invariants,
    /// lavapipe 25.0: `Trunc` and `RoundEven` of a double are wrong.
    misrounds_doubles,
    /// SwiftShader: an unsigned word with its top bit set is rounded twice on its way to a float.
    misrounds_unsigned_words,
    /// Any GPU, as Vulkan allows: a float is divided by way of a reciprocal, which may overflow or be flushed.
    divides_by_reciprocal,
    /// Mesa's GPU drivers, and any other as Vulkan allows: a quotient of doubles is not correctly rounded.
    misrounds_double_quotients,
    /// AMD's and Intel's drivers: buffer addresses lie where the host cannot map anything.
    has_high_addresses,
    /// V3DV 25.0: its optimiser never ends if a value passes between two neighbouring branches on one condition.
    spins_on_twin_branches,
    /// V3DV, as Vulkan allows: images of 32-bit floats have no linear filter.
    cannot_filter_floats,
}

impl Quirks {
    /// The depth of loops, and of branches, that is safe under `limits_nesting`. The driver adds a few levels itself.
    pub const SAFE_NESTING: u32 = 72;
}
