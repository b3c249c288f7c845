//! Special pipelines: when they are made and taken, and that they give the general one's results.

pub mod choosing;
pub mod merging;
pub mod results;
