//! Finds whether a kernel takes an image's pixels for floats or integers, since Vulkan wants a format to match.

use cl_client::sys::*;
use kernel_interface::{Kernel, Resource};
use rspirv::dr::{Module, Operand};
use rspirv::spirv::{Decoration, Op};

/// `None` where the argument is no image that the kernel reads or writes.
pub fn of_argument(shader: &Module, kernel: &Kernel, index: u32) -> Option<cl_channel_type> {
    let descriptor = kernel.descriptors.iter().find(|descriptor| {
        matches!(descriptor.resource, Resource::SampledImage { argument } | Resource::StorageImage { argument } if argument == index)
    })?;
    let binding = [Operand::Decoration(Decoration::Binding), Operand::LiteralBit32(descriptor.binding)];
    let decoration = shader.annotations.iter().find(|annotation| annotation.operands.ends_with(&binding))?;
    let definition = |id| shader.types_global_values.iter().find(|global| global.result_id == id);
    let variable = definition(decoration.operands[0].id_ref_any())?;
    let pointer = definition(variable.result_type)?;
    let image = definition(pointer.operands[1].id_ref_any())?;
    let component = definition(image.operands[0].id_ref_any())?;
    Some(match (component.class.opcode, component.operands.get(1)) {
        (Op::TypeInt, Some(Operand::LiteralBit32(0))) => CL_UNSIGNED_INT32,
        (Op::TypeInt, _) => CL_SIGNED_INT32,
        _ => CL_FLOAT,
    })
}
