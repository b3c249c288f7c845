use std::collections::HashSet;

use rspirv::dr::Operand;
use rspirv::spirv::{MemoryAccess, Op};

use crate::marker::Marker;
use crate::spirv::{Operands, Shader, ids};

/// Makes the loads and stores that `prepare::volatile` marked volatile again.
pub fn restore(shader: &mut Shader) {
    let (mut loaded, mut stored) = (HashSet::new(), HashSet::new());
    shader.rewrite(|shader, instruction, _| {
        if let Some((Marker::Volatile, value)) = shader.marker(instruction) {
            loaded.extend(value.first().copied());
            stored.extend(instruction.result_id);
            instruction.turn_into(Op::CopyObject, ids(value));
        }
    });
    shader.rewrite(|_, access, _| {
        let flags_at = match access.op() {
            Op::Load if access.result_id.is_some_and(|id| loaded.contains(&id)) => 1,
            Op::Store if access.id_at(1).is_some_and(|id| stored.contains(&id)) => 2,
            _ => return,
        };
        match access.operands.get_mut(flags_at) {
            Some(Operand::MemoryAccess(flags)) => *flags |= MemoryAccess::VOLATILE,
            _ => access.operands.push(MemoryAccess::VOLATILE.into()),
        }
    });
}
