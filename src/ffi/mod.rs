//! The boundary with C: the table of entry points, and the one way in that they share.

#[macro_use]
mod entry;
mod table;
