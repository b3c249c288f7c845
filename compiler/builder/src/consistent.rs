//! Whether an executable's parts fit each other, so that the driver can index by them, and Vulkan gets a layout
//! that covers what each shader uses.
//!
//! A checksum finds damage. This finds a binary that some other program wrote.

use std::collections::HashSet;

use kernel_interface::{
    ArgumentKind, Executable, Kernel, Place, RangeValue, Resource, Source, Storage, Target,
};

use crate::shader_outline::ShaderOutline;

pub fn executable(executable: &Executable, target: &Target) -> bool {
    let outlines: Option<Vec<_>> =
        executable.shaders.iter().map(|shader| ShaderOutline::read(shader, target.spirv_minor)).collect();
    let Some(outlines) = outlines else { return false };
    let has_data = |data: u32| (data as usize) < executable.data.len();
    let data_fits = executable.data.iter().all(|data| {
        let inside = |at: u64| at.checked_add(8).is_some_and(|end| end <= data.initial.len() as u64);
        data.pointers.iter().all(|pointer| has_data(pointer.data) && inside(pointer.at))
    });
    let kernels_fit = executable.kernels.iter().all(|kernel| {
        outlines.get(kernel.shader as usize).is_some_and(|outline| layout_fits(kernel, outline))
            && kernel.sub_group_size != Some(0)
            && kernel.narrowed_sub_group_size.is_none_or(|size| {
                let group = target.sub_groups.zip(kernel.required_local_size);
                group.and_then(|(sub_groups, local_size)| sub_groups.narrowed(size, local_size)) == Some(size)
            })
            && kernel.push_constant_bytes <= target.max_push_constant_bytes
            && kernel
                .descriptors
                .iter()
                .all(|descriptor| resource_fits(kernel, descriptor.resource, has_data))
            && kernel.values.iter().all(|value| value_fits(kernel, value.source, value.place, has_data))
    });
    data_fits && kernels_fit
}

fn layout_fits(kernel: &Kernel, outline: &ShaderOutline) -> bool {
    let (mut bindings, mut constants) = (HashSet::new(), HashSet::new());
    let is_new_constant =
        |place| if let Place::SpecConstant { id } = place { constants.insert(id) } else { true };
    kernel.descriptors.iter().all(|descriptor| bindings.insert(descriptor.binding))
        && kernel.values.iter().map(|value| value.place).all(is_new_constant)
        && outline
            .bindings_of(&kernel.entry_point)
            .is_some_and(|mut used| used.all(|it| bindings.contains(&it)))
}

fn kind(kernel: &Kernel, argument: u32) -> Option<ArgumentKind> {
    kernel.arguments.get(argument as usize).map(|argument| argument.kind)
}

fn is_buffer(kernel: &Kernel, argument: u32) -> bool {
    matches!(kind(kernel, argument), Some(ArgumentKind::Global { .. } | ArgumentKind::Constant))
}

fn is_image(kernel: &Kernel, argument: u32) -> bool {
    matches!(kind(kernel, argument), Some(ArgumentKind::Image { .. }))
}

fn resource_fits(kernel: &Kernel, resource: Resource, has_data: impl Fn(u32) -> bool) -> bool {
    match resource {
        Resource::Buffer { argument } => is_buffer(kernel, argument),
        Resource::SampledImage { argument }
        | Resource::StorageImage { argument }
        | Resource::ImageLevels { argument }
        | Resource::ImageBits { argument, .. } => is_image(kernel, argument),
        Resource::Sampler { argument, .. } => kind(kernel, argument) == Some(ArgumentKind::Sampler),
        Resource::Data { data } => has_data(data),
        Resource::ArgumentBlock { .. }
        | Resource::LiteralSampler(_)
        | Resource::Printf
        | Resource::Window { .. } => true,
    }
}

fn value_fits(kernel: &Kernel, source: Source, place: Place, has_data: impl Fn(u32) -> bool) -> bool {
    use RangeValue::*;
    let within =
        |offset: u32, bytes: u32, size: u32| offset.checked_add(bytes).is_some_and(|end| end <= size);
    let (placed, bytes) = match place {
        Place::PushConstant { offset, bytes } => (within(offset, bytes, kernel.push_constant_bytes), bytes),
        Place::Block { offset, bytes } => (within(offset, bytes, kernel.block_bytes), bytes),
        Place::SpecConstant { .. } => (true, 4),
    };
    let known = match source {
        Source::ArgumentBytes { argument, from } => {
            matches!(kind(kernel, argument), Some(ArgumentKind::Value { bytes: size }) if within(from, bytes, size))
        }
        _ if bytes > 8 => false,
        Source::BufferAddress { argument } | Source::BufferIsNull { argument } => is_buffer(kernel, argument),
        Source::LocalElements { argument, element_bytes } => {
            element_bytes > 0 && kind(kernel, argument) == Some(ArgumentKind::Local)
        }
        Source::ImageChannelOrder { argument }
        | Source::ImageChannelType { argument }
        | Source::LevelCount { argument }
        | Source::TexelBytes { argument } => is_image(kernel, argument),
        Source::SamplerFlags { argument } => kind(kernel, argument) == Some(ArgumentKind::Sampler),
        Source::DataAddress { data } => has_data(data),
        Source::StorageBytes(storage) | Source::WindowIndex(storage) | Source::WindowOffset(storage) => {
            match storage {
                Storage::Argument(argument) => is_buffer(kernel, argument),
                Storage::Data(data) => has_data(data),
            }
        }
        Source::PrintfAddress | Source::AddressBias | Source::Range(WorkDim | IsPlain) => true,
        Source::Range(
            GlobalOffset(axis)
            | GlobalSize(axis)
            | GroupCount(axis)
            | EnqueuedLocalSize(axis)
            | LocalSize(axis)
            | RegionOffset(axis)
            | RegionGroupOffset(axis),
        ) => axis < 3,
    };
    placed && known
}
