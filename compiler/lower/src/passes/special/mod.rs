//! The passes that only a special pipeline gets. Each relies on `Job::facts`.
//!
//! None changes a result: they move, merge and drop accesses that no other can observe, and do no float arithmetic
//! in another order. A program with a data race or an access out of bounds has no one result to keep.

mod aliases;
pub mod assume_facts;
pub mod keep_in_registers;
pub mod merge_accesses;
pub mod merge_groups;
pub mod merge_local_loads;
pub mod narrow_indices;
pub mod sink_stores;
