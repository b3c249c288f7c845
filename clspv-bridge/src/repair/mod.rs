//! Passes over clspv's SPIR-V. Each mends one kind of fault, or makes one thing faster.

mod broken_loops;
mod capabilities;
mod constants_address;
mod float_atomics;
mod floats;
mod indices;
mod interfaces;
mod narrow_integers;
mod nesting;
mod short_operands;
mod signed_bytes;
mod sub_groups;
mod volatile;

use kernel_interface::Target;
use toolchain::Error;

use crate::Failure;
use crate::spirv::Shader;

/// The passes that change code. They run before the kernels' interfaces are worked out.
pub fn code(shader: &mut Shader, target: &Target) -> Result<(), Failure> {
    broken_loops::refuse(shader)?;
    if target.quirks.limits_nesting {
        nesting::refuse(shader)?;
    }
    sub_groups::expand(shader);
    if target.quirks.widens_sub_group_barriers {
        sub_groups::fence_instead_of_barriers(shader);
    }
    volatile::restore(shader);
    constants_address::read_as_input(shader);
    indices::narrow(shader);
    float_atomics::retype_variables(shader);
    floats::keep_fma_whole(shader);
    floats::mend_double_copysign(shader);
    narrow_integers::widen(shader, target);
    if target.quirks.miscompiles_short_integers {
        short_operands::widen(shader);
        signed_bytes::extend_by_arithmetic(shader);
    }
    Ok(())
}

/// The passes that declare what the finished code needs.
pub fn declarations(shader: &mut Shader, target: &Target) -> Result<(), Error> {
    interfaces::list_variables(shader);
    floats::declare_modes(shader, target);
    capabilities::add_for_atomics(shader);
    capabilities::trim_variable_pointers(shader);
    capabilities::check(shader, target)
}
