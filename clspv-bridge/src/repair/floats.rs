use std::collections::HashMap;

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

/// The optimiser makes `copysign` out of other code, and for doubles clspv writes it with a float's masks.
pub fn mend_double_copysign(shader: &mut Shader) {
    const WRONG: [u64; 2] = [0xffff_ffff_8000_0000, 0x7fff_ffff];
    const RIGHT: [u64; 2] = [1 << 63, !(1 << 63)];
    let definitions: HashMap<_, _> =
        shader.module.all_inst_iter().filter_map(|value| Some((value.result_id?, value))).collect();
    let masks_with = |id: Option<u32>, mask: u64| {
        let and = definitions.get(&id?).filter(|and| and.op() == Op::BitwiseAnd)?;
        let (bits, constant) = (definitions.get(&and.id_at(0)?)?, and.id_at(1)?);
        let lane = shader.global(constant)?.id_at(0).unwrap_or(constant);
        let wide = shader.int_bits(shader.global(lane)?.result_type?) == Some(64);
        (bits.op() == Op::Bitcast && wide && shader.constant_value(lane) == Some(mask)).then_some(id?)
    };
    let joins = shader.code().filter(|join| join.op() == Op::BitwiseOr);
    let pairs = joins.flat_map(|join| {
        [[0, 1], [1, 0]].map(|[sign, rest]| {
            masks_with(join.id_at(sign), WRONG[0]).zip(masks_with(join.id_at(rest), WRONG[1]))
        })
    });
    let masks: HashMap<_, _> =
        pairs.flatten().flat_map(|(sign, rest)| [(sign, RIGHT[0]), (rest, RIGHT[1])]).collect();
    shader.rewrite(|shader, and, _| {
        let Some(&mask) = and.result_id.and_then(|id| masks.get(&id)) else { return };
        let mask = Operand::IdRef(shader.wide_constant(64, mask));
        let lanes =
            and.id_at(1).and_then(|old| shader.global(old)).map_or(0, |old| old.id_operands().count());
        and.operands[1] = match lanes {
            0 => mask,
            _ => Operand::IdRef(shader.intern(Op::ConstantComposite, and.result_type, vec![mask; lanes])),
        };
    });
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
