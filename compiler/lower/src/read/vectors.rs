//! Lanes of vectors. A lane is several scalars where its integer is wide.

use super::integers::select_all;
use super::shape::Shape;
use crate::Result;
use crate::builtins::pick;
use crate::error::error;
use crate::ir::{Builder, Value};

fn limbs(vector: &Shape) -> usize {
    vector.lane().scalars.max(1) as usize
}

pub fn extract(b: &Builder, vector: &Shape, values: &[Value], index: Value) -> Vec<Value> {
    let column = |limb| values.iter().copied().skip(limb).step_by(limbs(vector)).collect::<Vec<_>>();
    (0..limbs(vector)).filter_map(|limb| pick(b, &column(limb), index)).collect()
}

pub fn insert(b: &Builder, vector: &Shape, values: &[Value], new: &[Value], index: Value) -> Vec<Value> {
    let lanes = (0u64..).zip(values.chunks(limbs(vector)));
    lanes.flat_map(|(lane, old)| select_all(b, b.eq(index, lane), new, old)).collect()
}

pub fn shuffle(vector: &Shape, values: &[Value], indices: impl Iterator<Item = u64>) -> Result<Vec<Value>> {
    let mut result = Vec::new();
    for index in indices {
        let lane = values.chunks(limbs(vector)).nth(index as usize);
        result.extend(
            lane.ok_or_else(|| error!(Malformed, "a shuffle takes lane {index}, which does not exist"))?,
        );
    }
    Ok(result)
}
