//! Moves every descriptor into set 0, and says what each is for in each kernel.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use kernel_interface::{Descriptor, Kernel, Resource, SamplerState};
use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Word};
use toolchain::Error;

use super::reflection::{Parameter, Reflection, Slot};
use crate::spirv::{EntryPoint, Operands, Shader, invalid};

pub struct Descriptors {
    /// Where clspv put each variable.
    slots: HashMap<Word, Slot>,
    bindings: BTreeMap<Slot, u32>,
}

impl Descriptors {
    pub fn renumber(shader: &mut Shader) -> Self {
        let sets = shader.decorated(Decoration::DescriptorSet);
        let slots = shader.decorated(Decoration::Binding).into_iter();
        let slots: HashMap<_, _> =
            slots.filter_map(|(id, binding)| Some((id, (*sets.get(&id)?, binding)))).collect();
        let bindings: BTreeMap<_, _> =
            slots.values().copied().collect::<BTreeSet<_>>().into_iter().zip(0..).collect();
        for note in &mut shader.module.annotations {
            let Some(slot) = note.id_at(0).and_then(|id| slots.get(&id)) else { continue };
            match &mut note.operands[..] {
                [_, Operand::Decoration(Decoration::DescriptorSet), set] => *set = 0u32.into(),
                [_, Operand::Decoration(Decoration::Binding), binding] => *binding = bindings[slot].into(),
                _ => {}
            }
        }
        Self { slots, bindings }
    }

    pub fn first_free_binding(&self) -> u32 {
        self.bindings.len() as u32
    }

    /// Adds the descriptors that `entry` uses to `kernel`, and returns the resource behind each variable.
    pub fn describe(
        &self,
        shader: &Shader,
        entry: &EntryPoint,
        reflection: &Reflection,
        parameters: &[(u32, Parameter)],
        kernel: &mut Kernel,
    ) -> Result<BTreeMap<Word, Resource>, Error> {
        let mut resources = BTreeMap::new();
        for variable in shader.reached_variables(entry) {
            let Some(&slot) = self.slots.get(&variable) else { continue };
            let resource = resource(slot, reflection, parameters).ok_or_else(|| {
                invalid(format!("{} uses a descriptor that its reflection lacks", kernel.name))
            })?;
            let descriptor = Descriptor { binding: self.bindings[&slot], resource };
            kernel
                .descriptors
                .extend(Some(descriptor).filter(|descriptor| !kernel.descriptors.contains(descriptor)));
            resources.insert(variable, resource);
        }
        Ok(resources)
    }
}

fn resource(slot: Slot, reflection: &Reflection, parameters: &[(u32, Parameter)]) -> Option<Resource> {
    if reflection.constants.as_ref().is_some_and(|(_, at)| *at == Some(slot)) {
        return Some(Resource::Data { data: 0 });
    }
    if let Some(&flags) = reflection.literal_samplers.get(&slot) {
        return SamplerState::from_flags(flags).map(Resource::LiteralSampler);
    }
    parameters.iter().find_map(|&(argument, parameter)| match parameter {
        Parameter::Buffer(at) if at == slot => Some(Resource::Buffer { argument }),
        Parameter::SampledImage(at) if at == slot => Some(Resource::SampledImage { argument }),
        Parameter::StorageImage(at) if at == slot => Some(Resource::StorageImage { argument }),
        Parameter::Sampler(at) if at == slot => {
            Some(Resource::Sampler { argument, always_normalized: false })
        }
        _ => None,
    })
}
