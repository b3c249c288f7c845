use kernel_interface::Target;
use rspirv::spirv::{Capability, Op, StorageClass};
use toolchain::Error;

use crate::spirv::{Operands, Shader};

/// clspv leaves out `Int64Atomics`.
pub fn add_for_atomics(shader: &mut Shader) {
    let types = shader.value_types();
    let atomics = shader.code().filter(|instruction| instruction.class.opname.starts_with("Atomic"));
    let mut pointees = atomics.filter_map(|atomic| shader.pointee(*types.get(&atomic.id_at(0)?)?));
    let wide = pointees.any(|(_, ty)| shader.int_bits(ty) == Some(64));
    drop(pointees);
    if wide {
        shader.require(Capability::Int64Atomics, None);
    }
}

/// Declares variable pointers only where the code has one. clspv also declares them for physical pointers,
/// and NVIDIA's driver 580 then computes wrong values in local memory.
pub fn trim_variable_pointers(shader: &mut Shader) {
    let types = shader.value_types();
    let (mut needs_all, mut needs_buffers) = (false, false);
    for instruction in shader.module.all_inst_iter() {
        let ty = match instruction.op() {
            Op::Select
            | Op::Phi
            | Op::PtrAccessChain
            | Op::Load
            | Op::ConstantNull
            | Op::Undef
            | Op::FunctionCall
            | Op::FunctionParameter => instruction.result_type,
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                instruction.id_at(0).and_then(|id| types.get(&id).copied())
            }
            Op::Variable => instruction.result_type.and_then(|ty| Some(shader.pointee(ty)?.1)),
            _ => None,
        };
        let class = ty.and_then(|ty| shader.pointee(ty)).map(|(class, _)| class);
        // The lesser capability keeps each pointer inside one buffer.
        let chooses = matches!(instruction.op(), Op::Select | Op::Phi);
        needs_all |=
            class == Some(StorageClass::Workgroup) || (chooses && class == Some(StorageClass::StorageBuffer));
        needs_buffers |= class == Some(StorageClass::StorageBuffer);
    }
    let both = [Capability::VariablePointers, Capability::VariablePointersStorageBuffer].map(Into::into);
    shader.module.capabilities.retain(|declared| !declared.operands.iter().any(|it| both.contains(it)));
    let needed = [
        (needs_all, Capability::VariablePointers),
        (needs_buffers, Capability::VariablePointersStorageBuffer),
    ];
    needed
        .into_iter()
        .filter(|&(needed, _)| needed)
        .for_each(|(_, capability)| shader.require(capability, None));
}

/// Refuses a module that needs more than the device has.
pub fn check(shader: &Shader, target: &Target) -> Result<(), Error> {
    use Capability::*;
    let physical = shader.capabilities().any(|capability| capability == PhysicalStorageBufferAddresses);
    let offered = |capability| match capability {
        Int8 => target.int8,
        Int16 => target.int16,
        Int64 => target.int64,
        Int64Atomics => target.int64_atomics,
        Float16 => target.float16.is_some(),
        Float64 => target.float64.is_some(),
        VariablePointers => {
            target.variable_pointers && !(physical && target.quirks.miscompiles_variable_pointers)
        }
        VariablePointersStorageBuffer => target.variable_pointers_storage_buffer,
        StorageBuffer8BitAccess => target.storage8.storage_buffer,
        StorageBuffer16BitAccess => target.storage16.storage_buffer,
        StorageImageReadWithoutFormat => target.image_read_without_format,
        GroupNonUniform | GroupNonUniformVote | GroupNonUniformArithmetic | GroupNonUniformBallot => {
            target.sub_groups.is_some()
        }
        GroupNonUniformShuffle => target.sub_groups.is_some_and(|groups| groups.shuffle),
        GroupNonUniformShuffleRelative => target.sub_groups.is_some_and(|groups| groups.shuffle_relative),
        GroupNonUniformClustered => target.sub_groups.is_some_and(|groups| groups.clustered),
        GroupNonUniformRotateKHR => false,
        DotProduct => target.integer_dot_product,
        _ => true,
    };
    match shader.capabilities().find(|&capability| !offered(capability)) {
        Some(lacking) => {
            Err(Error::failed(format!("the program needs {lacking:?}, which this device lacks")))
        }
        None => Ok(()),
    }
}
