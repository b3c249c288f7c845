use rspirv::spirv::{Op, StorageClass};

use crate::marker::{InputKind, TYPED_DATA};
use crate::spirv::{Operands, Shader};

/// The address of the program's constants is all that clspv still keeps in push constants of its own. It
/// becomes an input like the others, and that block goes out of use.
pub fn read_as_input(shader: &mut Shader) {
    let types = shader.value_types();
    let is_pushed = |shader: &Shader, pointer| {
        matches!(
            types.get(&pointer).and_then(|&ty| shader.pointee(ty)),
            Some((StorageClass::PushConstant, _))
        )
    };
    shader.rewrite(|shader, instruction, _| {
        if !instruction.id_at(0).is_some_and(|pointer| is_pushed(shader, pointer)) {
            return;
        }
        match instruction.op() {
            Op::Load if instruction.result_type.and_then(|ty| shader.int_bits(ty)) == Some(64) => {
                instruction.turn_into(
                    Op::CompositeConstruct,
                    shader.input_operands(InputKind::DataAddress.of(TYPED_DATA)),
                );
            }
            Op::AccessChain => {
                instruction.result_type = Some(shader.uint(32));
                instruction.turn_into(Op::Undef, Vec::new());
            }
            _ => {}
        }
    });
}
