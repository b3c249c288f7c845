//! Invalid calls get the code that the specification sets, and change nothing.

pub mod command_buffers;
pub mod commands;
pub mod objects;
pub mod svm;

/// Checks the status that a raw call returns.
macro_rules! returns {
    ($expected:expr, $call:expr) => {
        // SAFETY: the call is invalid only in ways that a driver must detect; its pointers are null or sound.
        expect_status($expected, unsafe { $call })
    };
}

/// Checks a raw call whose last argument, left out here, takes the status. It must make nothing.
macro_rules! makes_nothing {
    ($expected:expr, $function:ident($($argument:expr),*)) => {{
        let mut status = cl_int::MAX;
        // SAFETY: as in `returns`.
        let made = unsafe { $function($($argument,)* &mut status) };
        expect_status($expected, status);
        assert!(made.is_null() || status == CL_SUCCESS);
    }};
}

use {makes_nothing, returns};
