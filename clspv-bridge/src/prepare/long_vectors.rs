//! Sets a lane of a long vector by comparing each lane's number with the index. clspv silently drops such a write
//! when the index is not a constant.

use crate::ir::{Instruction, Module, Value, syntax};

/// Vulkan's own vectors have no more.
const MOST_PLAIN_LANES: u64 = 4;

pub fn set_lanes_by_choice(module: &mut Module) {
    module.edit_lines(|code, _, line| {
        let Instruction { result: Some(name), opcode: "insertelement", operands } = Instruction::parse(line)
        else {
            return None;
        };
        let [vector, lane, index] = syntax::items(operands)[..] else { return None };
        let (vector, lane, index) = (Value::parse(vector)?, Value::parse(lane)?, Value::parse(index)?);
        if vector.ty.lanes().0 <= MOST_PLAIN_LANES || !index.text.starts_with('%') {
            return None;
        }
        let old_lanes = code.lanes_of(&vector);
        let choose = |(number, old)| {
            let is_named = code.compare("icmp eq", &index, number);
            code.select(&is_named, &lane, old)
        };
        let lanes: Vec<_> = old_lanes.iter().enumerate().map(choose).collect();
        let value = code.gather(&lanes);
        code.bind(name, &value);
        Some(())
    });
}
