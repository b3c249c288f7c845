//! Turns clspv's SPIR-V and its reflection into an executable.

mod buffers;
mod descriptors;
mod images;
mod inputs;
mod memory;
mod printf;
mod reflection;
mod usage;

use std::collections::{BTreeMap, BTreeSet};

use descriptors::Descriptors;
use inputs::Inputs;
use kernel_interface::{
    ArgumentKind, Executable, Kernel, Place, ProgramData, RangeValue, Resource, Source, Target, Value,
};
use memory::Sizes;
use reflection::{Parameter, Reflection};
use rspirv::spirv::{Decoration, StorageClass, Word};
use toolchain::Error;
use usage::{Flow, Origin};

use crate::marker::TYPED_DATA;
use crate::spirv::{EntryPoint, Shader, invalid};
use crate::{Failure, Strategy, prepare, repair};

/// `outline` holds what the source says. The result is not validated yet.
pub fn executable(
    spirv: &[u8],
    outline: Executable,
    strategy: Strategy,
    target: &Target,
) -> Result<Executable, Failure> {
    let (mut shader, notes) = Shader::parse(spirv)?;
    let reflection = Reflection::read(&shader, &notes)?;
    let Executable { mut kernels, printf_strings, mut data, .. } = outline;
    repair::code(&mut shader, target)?;
    let entries = entry_points_of(&shader, &kernels)?;
    let mut descriptors = Descriptors::renumber(&mut shader);
    images::expand(&mut shader, &mut descriptors)?;
    printf::expand(&mut shader, &mut descriptors);
    if strategy.flat && !strategy.addresses {
        buffers::bind(&mut shader, &mut descriptors, target)?;
        data.iter_mut().for_each(|data| buffers::settle_pointers(data, target));
    }

    let (flow, sizes) = (Flow::new(&shader), Sizes::new(&shader));
    let mut may_alias = BTreeSet::new();
    for (entry, kernel) in entries.iter().zip(&mut kernels) {
        let parameters = parameters_of(kernel, &reflection, strategy)?;
        let resources = descriptors.describe(&shader, entry, &reflection, &parameters, kernel)?;
        note_usage(kernel, &flow, entry, &resources);
        may_alias.extend(aliasing_buffers(kernel, &resources));
        add_spec_constants(kernel, &reflection, &parameters);
        kernel.entry_point = entry.name.clone();
        kernel.local_bytes = sizes.declared(&shader, entry, StorageClass::Workgroup);
        kernel.private_bytes = sizes.declared(&shader, entry, StorageClass::Function);
    }
    let aliased = shader.decorated(Decoration::Aliased);
    may_alias.retain(|variable| !aliased.contains_key(variable));
    may_alias.into_iter().for_each(|variable| shader.decorate(variable, Decoration::Aliased, None));

    let mut inputs = Inputs::new(&mut shader, &entries, descriptors.first_free_binding(), target);
    entries
        .iter()
        .zip(&mut kernels)
        .try_for_each(|(entry, kernel)| inputs.place(&mut shader, entry, kernel))?;
    repair::declarations(&mut shader, target)?;

    let typed = reflection.constants.map(|(initial, _)| initial).unwrap_or_default();
    data.insert(TYPED_DATA as usize, ProgramData { initial: typed, ..ProgramData::default() });
    let data = used_data(data, &mut kernels);
    Ok(Executable { shaders: vec![shader.assemble()], kernels, data, printf_strings })
}

/// Drops the data that no kernel reaches, and renumbers the rest.
fn used_data(mut all: Vec<ProgramData>, kernels: &mut [Kernel]) -> Vec<ProgramData> {
    let mut used = Vec::new();
    for kernel in kernels {
        let bound = kernel.descriptors.iter_mut().filter_map(|descriptor| match &mut descriptor.resource {
            Resource::Data { data } => Some(data),
            _ => None,
        });
        let addressed = kernel.values.iter_mut().filter_map(|value| match &mut value.source {
            Source::DataAddress { data } => Some(data),
            _ => None,
        });
        for index in bound.chain(addressed) {
            used.extend(Some(*index).filter(|index| !used.contains(index)));
            *index = used.iter().take_while(|&known| known != index).count() as u32;
        }
    }
    let take = |(new, old): (u32, u32)| {
        let mut data = all.get_mut(old as usize).map(std::mem::take).unwrap_or_default();
        data.pointers.iter_mut().for_each(|pointer| pointer.data = new);
        // Vulkan has no empty buffer.
        data.initial.resize(data.initial.len().max(1).next_multiple_of(4), 0);
        data
    };
    (0..).zip(used).map(take).collect()
}

fn entry_points_of(shader: &Shader, kernels: &[Kernel]) -> Result<Vec<EntryPoint>, Error> {
    let mut entries: BTreeMap<_, _> =
        shader.entry_points().into_iter().map(|entry| (entry.name.clone(), entry)).collect();
    let entry = |kernel: &Kernel| {
        entries.remove(&kernel.name).ok_or_else(|| invalid(format!("it lacks {}", kernel.name)))
    };
    kernels.iter().map(entry).collect()
}

/// clspv's parameters, each with the index of its argument.
fn parameters_of(
    kernel: &Kernel,
    reflection: &Reflection,
    strategy: Strategy,
) -> Result<Vec<(u32, Parameter)>, Error> {
    let kept = (0..)
        .zip(&kernel.arguments)
        .filter(|(_, argument)| prepare::stays_a_parameter(argument.kind, strategy));
    let kept: Vec<u32> = kept.map(|(index, _)| index).collect();
    let parameters = reflection.parameters.get(&kernel.name).into_iter().flatten();
    let parameters =
        parameters.map(|&(position, parameter)| Some((*kept.get(position as usize)?, parameter)));
    parameters
        .collect::<Option<_>>()
        .ok_or_else(|| invalid(format!("{} has too many parameters", kernel.name)))
}

fn note_usage(kernel: &mut Kernel, flow: &Flow, entry: &EntryPoint, resources: &BTreeMap<Word, Resource>) {
    let (mut written, read) = flow.written_and_read(entry);
    for (&variable, resource) in resources {
        if let (Resource::Buffer { argument }, true) =
            (resource, written.contains(&Origin::Variable(variable)))
        {
            written.insert(Origin::Argument(*argument));
        }
    }
    let anywhere = written.contains(&Origin::Unknown);
    kernel.follows_stored_pointers = anywhere || read.contains(&Origin::Unknown);
    for (index, argument) in (0..).zip(&mut kernel.arguments) {
        if let ArgumentKind::Global { written: flag } = &mut argument.kind {
            *flag = anywhere || written.contains(&Origin::Argument(index));
        }
    }
}

/// Vulkan assumes that descriptors do not overlap. OpenCL lets them, unless they are `restrict`.
fn aliasing_buffers(kernel: &Kernel, resources: &BTreeMap<Word, Resource>) -> Vec<Word> {
    let unrestricted = resources.iter().filter(|(_, resource)| match resource {
        Resource::Buffer { argument } => !kernel.arguments[*argument as usize].qualifiers.is_restrict,
        _ => false,
    });
    unrestricted.map(|(&variable, _)| variable).collect()
}

fn add_spec_constants(kernel: &mut Kernel, reflection: &Reflection, parameters: &[(u32, Parameter)]) {
    let sides = (0..).zip(reflection.local_size_spec_ids.into_iter().flatten());
    let sides = sides.map(|(axis, id)| (Source::Range(RangeValue::LocalSize(axis)), id));
    let lengths = parameters.iter().filter_map(|&(argument, parameter)| match parameter {
        Parameter::Local { spec_id, element_bytes: element_bytes @ 1.. } => {
            Some((Source::LocalElements { argument, element_bytes }, spec_id))
        }
        _ => None,
    });
    kernel
        .values
        .extend(sides.chain(lengths).map(|(source, id)| Value { source, place: Place::SpecConstant { id } }));
}
