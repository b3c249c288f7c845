//! A driver lives inside other people's programs: whatever they do, it gives the right result or a clear error.

pub mod callbacks;
pub mod faults;
pub mod growth;
pub mod host_state;
pub mod load;
pub mod process;
