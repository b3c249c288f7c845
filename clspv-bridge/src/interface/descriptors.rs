//! Moves every descriptor into set 0, and says what each is for in each kernel.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use kernel_interface::{Descriptor, Kernel, Resource};
use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, StorageClass, Word};
use toolchain::Error;

use super::reflection::{Parameter, Reflection, Slot};
use crate::marker::TYPED_DATA;
use crate::spirv::{EntryPoint, Operands, Shader, invalid};

pub struct Descriptors {
    /// Where clspv put each variable.
    slots: HashMap<Word, Slot>,
    bindings: BTreeMap<Slot, u32>,
    /// The resources that clspv does not know of. Their bindings follow its own, in this order.
    added: Vec<Resource>,
    /// Their variables, by position in `added`, type and decorations.
    variables: HashMap<(usize, Word, &'static [Decoration]), Word>,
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
        Self { slots, bindings, added: Vec::new(), variables: HashMap::new() }
    }

    pub fn first_free_binding(&self) -> u32 {
        (self.bindings.len() + self.added.len()) as u32
    }

    /// A variable of type `ty` for a resource, declared if it is new. Kernels share it.
    pub fn variable(
        &mut self,
        shader: &mut Shader,
        resource: Resource,
        class: StorageClass,
        ty: Word,
        decorations: &'static [Decoration],
    ) -> Word {
        let position = self.added.iter().position(|&known| known == resource).unwrap_or_else(|| {
            self.added.push(resource);
            self.added.len() - 1
        });
        *self.variables.entry((position, ty, decorations)).or_insert_with(|| {
            let variable = shader.add_variable(class, ty);
            shader.bind(variable, (self.bindings.len() + position) as u32);
            decorations.iter().for_each(|&decoration| shader.decorate(variable, decoration, None));
            variable
        })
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
        let added: HashMap<_, _> =
            self.variables.iter().map(|(&(position, ..), &variable)| (variable, position)).collect();
        for variable in shader.reached_variables(entry) {
            let (binding, resource) = match (self.slots.get(&variable), added.get(&variable)) {
                (Some(&slot), _) => (self.bindings[&slot], resource(slot, reflection, parameters)),
                (_, Some(&position)) => ((self.bindings.len() + position) as u32, Some(self.added[position])),
                _ => continue,
            };
            let resource = resource
                .filter(|resource| {
                    argument_of(resource).is_none_or(|index| (index as usize) < kernel.arguments.len())
                })
                .ok_or_else(|| {
                    invalid(format!("{} uses a descriptor that its reflection lacks", kernel.name))
                })?;
            let descriptor = Descriptor { binding, resource };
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
        return Some(Resource::Data { data: TYPED_DATA });
    }
    parameters.iter().find_map(|&(argument, parameter)| {
        matches!(parameter, Parameter::Buffer(at) if at == slot).then_some(Resource::Buffer { argument })
    })
}

fn argument_of(resource: &Resource) -> Option<u32> {
    match *resource {
        Resource::Buffer { argument }
        | Resource::SampledImage { argument }
        | Resource::StorageImage { argument }
        | Resource::Sampler { argument, .. } => Some(argument),
        _ => None,
    }
}
