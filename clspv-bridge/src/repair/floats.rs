use kernel_interface::Target;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, ExecutionMode, GlslStd450Op, Op};

use crate::spirv::{Operands, Shader};

/// Vulkan may split an `Fma` into two roundings unless it is marked.
pub fn keep_fma_whole(shader: &mut Shader) {
    let marked = shader.decorated(Decoration::NoContraction);
    let fused = shader
        .code()
        .filter(|it| it.op() == Op::ExtInst && it.literal_at(1) == Some(GlslStd450Op::Fma as u32));
    for id in fused.filter_map(|fma| fma.result_id).filter(|id| !marked.contains_key(id)).collect::<Vec<_>>()
    {
        shader.decorate(id, Decoration::NoContraction, None);
    }
}

/// Asks for IEEE behaviour, as far as the device has it, for each float type in the module.
pub fn declare_modes(shader: &mut Shader, target: &Target) {
    let types = shader.module.types_global_values.iter().filter(|ty| ty.op() == Op::TypeFloat);
    let widths: Vec<_> = types.filter_map(|ty| ty.literal_at(0)).collect();
    for (bits, controls) in [(16u32, target.float16), (32, Some(target.float32)), (64, target.float64)] {
        let Some(controls) = controls.filter(|_| widths.contains(&bits)) else { continue };
        let modes = [
            (controls.denorm_preserve, ExecutionMode::DenormPreserve, Capability::DenormPreserve),
            (controls.round_to_nearest_even, ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE),
            (
                controls.signed_zero_inf_nan_preserve,
                ExecutionMode::SignedZeroInfNanPreserve,
                Capability::SignedZeroInfNanPreserve,
            ),
        ];
        for (_, mode, capability) in modes.into_iter().filter(|&(offered, ..)| offered) {
            shader.require(capability, Some("SPV_KHR_float_controls"));
            for function in shader.module.entry_points.iter().filter_map(|entry| entry.id_at(1)) {
                let operands = vec![Operand::IdRef(function), mode.into(), bits.into()];
                shader.module.execution_modes.push(Instruction::new(Op::ExecutionMode, None, None, operands));
            }
        }
    }
}
