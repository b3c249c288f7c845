//! Decides where each input goes, and fetches it.

use kernel_interface::{Descriptor, Kernel, Place, RangeValue, Resource, Source, Target};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, StorageClass};

use super::writer::{Id, Writer};
use crate::ir::{Input, Spv, Type};

pub struct Interface {
    pub kernel: Kernel,
    /// The local size, where every launch has the same.
    pub fixed_local_size: Option<[u32; 3]>,
    constants: FxHashMap<Input, Id>,
    stored: FxHashMap<Input, Field>,
    built_ins: FxHashMap<BuiltIn, Id>,
    /// These two hold within the function that is being written.
    loaded: FxHashMap<Input, Id>,
    loaded_built_ins: FxHashMap<BuiltIn, Id>,
    specialisations: u32,
}

enum Supply {
    Specialised(Source),
    /// In push constants or the argument block.
    Stored(Source),
    BuiltIn(BuiltIn, u8),
}

fn supply(input: Input) -> Supply {
    use Supply::{Specialised, Stored};
    match input {
        Input::BuiltIn(which, axis) => Supply::BuiltIn(which, axis),
        // No launch has 2^31 groups on its third axis.
        Input::Unforeseen => Supply::BuiltIn(BuiltIn::NumWorkgroups, 2),
        Input::IsPlain => Specialised(Source::Range(RangeValue::IsPlain)),
        Input::WorkDim => Specialised(Source::Range(RangeValue::WorkDim)),
        Input::LocalSize(axis) => Specialised(Source::Range(RangeValue::LocalSize(axis))),
        Input::EnqueuedLocalSize(axis) => Specialised(Source::Range(RangeValue::EnqueuedLocalSize(axis))),
        Input::LocalElements { argument, element_bytes } => {
            Specialised(Source::LocalElements { argument, element_bytes })
        }
        Input::GlobalOffset(axis) => Stored(Source::Range(RangeValue::GlobalOffset(axis))),
        Input::GlobalSize(axis) => Stored(Source::Range(RangeValue::GlobalSize(axis))),
        Input::GroupCount(axis) => Stored(Source::Range(RangeValue::GroupCount(axis))),
        Input::RegionOffset(axis) => Stored(Source::Range(RangeValue::RegionOffset(axis))),
        Input::RegionGroupOffset(axis) => Stored(Source::Range(RangeValue::RegionGroupOffset(axis))),
        Input::ArgumentBytes { argument, from, .. } => Stored(Source::ArgumentBytes { argument, from }),
        Input::BufferAddress(argument) => Stored(Source::BufferAddress { argument }),
        Input::DataAddress(data) => Stored(Source::DataAddress { data }),
        Input::StorageBytes(storage) => Stored(Source::StorageBytes(storage)),
        Input::WindowIndex(storage) => Specialised(Source::WindowIndex(storage)),
        Input::WindowOffset(storage) => Stored(Source::WindowOffset(storage)),
        Input::PrintfAddress => Stored(Source::PrintfAddress),
        Input::AddressBias => Stored(Source::AddressBias),
        Input::ChannelOrder(argument) => Stored(Source::ImageChannelOrder { argument }),
        Input::ChannelType(argument) => Stored(Source::ImageChannelType { argument }),
        Input::LevelCount(argument) => Stored(Source::LevelCount { argument }),
        Input::TexelBytes(argument) => Stored(Source::TexelBytes { argument }),
        Input::SubGroup(_) => unreachable!("the first passes size the sub-groups"),
        Input::SamplerFlags(argument) => Stored(Source::SamplerFlags { argument }),
    }
}

fn place_at(w: &mut Writer, variable: Id, binding: u32) {
    w.decorate(variable, Decoration::DescriptorSet, &[0]);
    w.decorate(variable, Decoration::Binding, &[binding]);
}

struct Member {
    input: Input,
    ty: Type,
    offset: u32,
}

/// A member of a variable that has been declared.
#[derive(Clone, Copy)]
struct Field {
    variable: Id,
    class: StorageClass,
    index: u32,
    ty: Id,
}

impl Interface {
    pub fn new(w: &mut Writer, kernel: Kernel) -> Self {
        let fixed_local_size =
            kernel.required_local_size.filter(|size| kernel.uniform_groups_only && !size.contains(&0));
        let mut this = Self {
            kernel,
            fixed_local_size,
            constants: FxHashMap::default(),
            stored: FxHashMap::default(),
            built_ins: FxHashMap::default(),
            loaded: FxHashMap::default(),
            loaded_built_ins: FxHashMap::default(),
            specialisations: 0,
        };
        if let Some(size) = fixed_local_size {
            for (axis, size) in (0..).zip(size) {
                this.constants.extend(
                    [Input::LocalSize(axis), Input::EnqueuedLocalSize(axis)]
                        .map(|input| (input, w.word(size))),
                );
            }
        } else {
            let sizes = [0, 1, 2].map(|axis| this.fetch(w, Input::LocalSize(axis)));
            let ty = w.vector(Type::I32, 3);
            let size = w.declare(Spv::SpecConstantComposite, ty, &sizes);
            w.decorate(size, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
        }
        this
    }

    /// Lays out all the stored inputs. The range's values come first: they must be push constants, and always fit.
    pub fn place_stored(&mut self, w: &mut Writer, inputs: &[(Input, Type)], target: &Target) {
        let stored = |&(input, ty)| {
            if let Supply::Stored(source) = supply(input) { Some((input, ty, source)) } else { None }
        };
        let mut stored: Vec<(Input, Type, Source)> = inputs.iter().filter_map(stored).collect();
        stored.sort_by_key(|&(_, ty, source)| match source {
            Source::Range(_) => (0, 0, 0),
            Source::ArgumentBytes { argument, from } => (if ty == Type::I64 { 2 } else { 4 }, argument, from),
            _ => (if ty == Type::I64 { 1 } else { 3 }, 0, 0),
        });
        let (mut pushed, mut in_block) = (Vec::new(), Vec::new());
        for (input, ty, source) in stored {
            let size = ty.bytes() as u32;
            let bytes = if let Input::ArgumentBytes { bytes, .. } = input { bytes } else { size };
            let kernel = &mut self.kernel;
            let is_pushed = matches!(source, Source::Range(_))
                || kernel.push_constant_bytes + size <= target.max_push_constant_bytes;
            let end = if is_pushed { &mut kernel.push_constant_bytes } else { &mut kernel.block_bytes };
            let offset = std::mem::replace(end, *end + size);
            if is_pushed { &mut pushed } else { &mut in_block }.push(Member { input, ty, offset });
            self.add_value(
                source,
                if is_pushed {
                    Place::PushConstant { offset, bytes }
                } else {
                    Place::Block { offset, bytes }
                },
            );
        }
        self.declare_members(w, &pushed, StorageClass::PushConstant, target);
        let uniform = self.kernel.block_bytes <= target.max_uniform_bytes;
        let class = if uniform { StorageClass::Uniform } else { StorageClass::StorageBuffer };
        if let Some(block) = self.declare_members(w, &in_block, class, target) {
            self.bind(w, block, Resource::ArgumentBlock { uniform });
        }
    }

    /// Neighbouring pieces of one argument are one copy for the driver.
    fn add_value(&mut self, source: Source, place: Place) {
        if let Source::ArgumentBytes { argument, from } = source
            && let Some(last) = self.kernel.values.last_mut()
            && let (Place::PushConstant { bytes: more, .. }, Place::PushConstant { bytes, .. })
            | (Place::Block { bytes: more, .. }, Place::Block { bytes, .. }) = (place, &mut last.place)
            && last.source == (Source::ArgumentBytes { argument, from: from.wrapping_sub(*bytes) })
        {
            *bytes += more;
        } else {
            self.kernel.values.push(kernel_interface::Value { source, place });
        }
    }

    fn declare_members(
        &mut self,
        w: &mut Writer,
        members: &[Member],
        class: StorageClass,
        target: &Target,
    ) -> Option<Id> {
        members.first()?;
        let declare = |member: &Member| {
            if member.ty.is_native(target) { w.scalar(member.ty) } else { w.vector(Type::I32, 2) }
        };
        let types: Vec<Id> = members.iter().map(declare).collect();
        let block = w.new_type(Spv::TypeStruct, &types);
        w.decorate(block, Decoration::Block, &[]);
        let variable = w.variable(class, block);
        for ((index, member), ty) in (0..).zip(members).zip(types) {
            w.annotations.put(Spv::MemberDecorate, &[block, index, Decoration::Offset as u32, member.offset]);
            self.stored.insert(member.input, Field { variable, class, index, ty });
        }
        Some(variable)
    }

    pub fn bind(&mut self, w: &mut Writer, variable: Id, resource: Resource) {
        let binding = self.kernel.descriptors.len() as u32;
        self.kernel.descriptors.push(Descriptor { binding, resource });
        place_at(w, variable, binding);
    }

    /// For a resource that several variables stand for.
    pub fn bind_shared(&mut self, w: &mut Writer, variable: Id, resource: Resource) {
        match self.kernel.descriptors.iter().find(|descriptor| descriptor.resource == resource) {
            Some(descriptor) => place_at(w, variable, descriptor.binding),
            None => self.bind(w, variable, resource),
        }
    }

    /// A function's first call for each input must come before any branch, and after `place_stored`.
    pub fn fetch(&mut self, w: &mut Writer, input: Input) -> Id {
        if let Some(&known) = self.constants.get(&input).or(self.loaded.get(&input)) {
            return known;
        }
        let id = match supply(input) {
            Supply::Specialised(source) => return self.specialised(w, input, source),
            Supply::BuiltIn(which, axis) => self.built_in(w, which, axis),
            Supply::Stored(_) => {
                let Field { variable, class, index, ty } = self.stored[&input];
                let (pointer, index) = (w.pointer(class, ty), w.word(index));
                let pointer = w.compute(Spv::AccessChain, pointer, &[variable, index]);
                w.compute(Spv::Load, ty, &[pointer])
            }
        };
        self.loaded.insert(input, id);
        id
    }

    pub fn forget_loads(&mut self) {
        self.loaded.clear();
        self.loaded_built_ins.clear();
    }

    fn specialised(&mut self, w: &mut Writer, input: Input, source: Source) -> Id {
        let word = w.scalar(Type::I32);
        let mut id = w.declare(Spv::SpecConstant, word, &[1]);
        w.decorate(id, Decoration::SpecId, &[self.specialisations]);
        self.add_value(source, Place::SpecConstant { id: self.specialisations });
        self.specialisations += 1;
        if input == Input::IsPlain {
            let (boolean, zero) = (w.scalar(Type::Bool), w.word(0));
            id = w.declare(Spv::SpecConstantOp, boolean, &[Spv::INotEqual as u32, id, zero]);
        }
        self.constants.insert(input, id);
        id
    }

    fn built_in(&mut self, w: &mut Writer, which: BuiltIn, axis: u8) -> Id {
        let of_sub_group = matches!(which, BuiltIn::SubgroupId | BuiltIn::SubgroupLocalInvocationId);
        w.capabilities.extend(of_sub_group.then_some(Capability::GroupNonUniform));
        let is_scalar = of_sub_group || which == BuiltIn::LocalInvocationIndex;
        let ty = w.vector(Type::I32, if is_scalar { 1 } else { 3 });
        let variable = *self.built_ins.entry(which).or_insert_with(|| {
            let variable = w.variable(StorageClass::Input, ty);
            w.decorate(variable, Decoration::BuiltIn, &[which as u32]);
            variable
        });
        let whole =
            *self.loaded_built_ins.entry(which).or_insert_with(|| w.compute(Spv::Load, ty, &[variable]));
        let word = w.scalar(Type::I32);
        if is_scalar { whole } else { w.compute(Spv::CompositeExtract, word, &[whole, axis.into()]) }
    }
}
