use rspirv::dr::Operand;
use rspirv::spirv::{Capability, GroupOperation, MemorySemantics, Op, Scope};

use crate::marker::Marker;
use crate::spirv::{Operands, Shader, ids};

/// Turns the markers of `prepare::sub_groups` into group instructions.
pub fn expand(shader: &mut Shader) {
    shader.rewrite(|shader, instruction, _| {
        let Some((Marker::Group, operands)) = shader.marker(instruction) else { return };
        let [op, operation, values @ ..] = &operands[..] else { return };
        let Some((mut op, mut capability)) =
            shader.word(*op).and_then(Op::from_u32).and_then(with_capability)
        else {
            return;
        };
        let operation = shader.word(*operation).and_then(GroupOperation::from_u32);
        if operation == Some(GroupOperation::ClusteredReduce) {
            capability = Capability::GroupNonUniformClustered;
        }
        // Without a further Vulkan feature a broadcast takes only a constant.
        if op == Op::GroupNonUniformBroadcast && values.last().and_then(|&from| shader.word(from)).is_none() {
            (op, capability) = (Op::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle);
        }
        shader.require(capability, None);
        let scope = Operand::IdScope(shader.constant(Scope::Subgroup as u32));
        let operands =
            [scope].into_iter().chain(operation.map(Operand::from)).chain(ids(values.iter().copied()));
        instruction.turn_into(op, operands.collect());
    });
}

fn with_capability(op: Op) -> Option<(Op, Capability)> {
    // SPIR-V numbers the instructions of each capability in one run.
    let first_of_each = [
        (Op::GroupNonUniformIAdd, Capability::GroupNonUniformArithmetic),
        (Op::GroupNonUniformShuffleUp, Capability::GroupNonUniformShuffleRelative),
        (Op::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle),
        (Op::GroupNonUniformBroadcast, Capability::GroupNonUniformBallot),
        (Op::GroupNonUniformAll, Capability::GroupNonUniformVote),
        (Op::GroupNonUniformElect, Capability::GroupNonUniform),
    ];
    first_of_each
        .into_iter()
        .find(|&(first, _)| first as u32 <= op as u32)
        .map(|(_, capability)| (op, capability))
}

/// For `Quirks::widens_sub_group_barriers`.
pub fn fence_instead_of_barriers(shader: &mut Shader) {
    shader.rewrite(|shader, instruction, _| {
        let among = instruction.id_at(0).and_then(|scope| shader.word(scope));
        if instruction.op() == Op::ControlBarrier && among == Some(Scope::Subgroup as u32) {
            let ordering = MemorySemantics::ACQUIRE_RELEASE
                | MemorySemantics::UNIFORM_MEMORY
                | MemorySemantics::WORKGROUP_MEMORY;
            let [scope, ordering] =
                [Scope::Workgroup as u32, ordering.bits()].map(|word| shader.constant(word));
            instruction.turn_into(
                Op::MemoryBarrier,
                vec![Operand::IdScope(scope), Operand::IdMemorySemantics(ordering)],
            );
        }
    });
}
