//! Writes one kernel as one Vulkan shader.

mod conditions;
mod control;
mod decoy_exits;
mod functions;
mod global_memory;
mod images;
mod instructions;
mod interface;
mod ordering;
mod registers;
mod writer;

use kernel_interface::{Kernel, Resource, Target};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel, StorageClass,
};

use crate::Result;
use crate::error::ensure;
use crate::ir::{Array, Function, Input, Inst, Op, Space, Spv, Type};
use crate::passes::Job;
use interface::Interface;
pub use writer::Section;
use writer::{Id, Writer, string};

const ENTRY_POINT: &str = "main";

struct Emitter<'a> {
    /// The one that is being written.
    function: &'a Function,
    callees: &'a [(Id, &'a Function)],
    arrays: &'a [Array],
    target: &'a Target,
    uses_memory_model: bool,
    w: Writer,
    interface: Interface,
    glsl: Id,
    /// For each value, the id that holds it.
    ids: Vec<Id>,
    /// For those of `arrays` that are in use.
    array_variables: FxHashMap<u32, Id>,
    condition_arrays: FxHashMap<Type, Id>,
    views: FxHashMap<(Resource, global_memory::View), Id>,
    images: images::Bindings,
}

pub fn emit(job: &Job, target: &Target, shader: u32) -> Result<(Kernel, Vec<u32>)> {
    let (definition, function) = (&job.kernel, &job.function);
    let kernel = Kernel {
        name: definition.name.clone(),
        shader,
        entry_point: ENTRY_POINT.into(),
        attributes: definition.attributes.join(" "),
        required_local_size: definition.required_local_size,
        uniform_groups_only: definition.uniform_groups_only,
        arguments: definition.arguments.clone(),
        local_bytes: job.local_bytes,
        private_bytes: job.private_bytes,
        follows_stored_pointers: job.follows_stored_pointers,
        translates_addresses: job.translates_addresses,
        filters_images: target.quirks.cannot_filter_floats,
        sub_group_size: job.sub_group_size,
        narrowed_sub_group_size: job.narrowed_sub_group_size,
        requires_sub_group_size: definition.required_sub_group_size.is_some(),
        is_initialiser: definition.is_initialiser,
        ..Kernel::default()
    };
    let mut w = Writer::default();
    let (glsl, interface) = (w.id(), Interface::new(&mut w, kernel));
    let (main, callees) = (w.id(), Vec::from_iter(job.callees.iter().map(|callee| (w.id(), callee))));
    let mut emitter = Emitter {
        function,
        callees: &callees,
        arrays: &function.arrays,
        target,
        uses_memory_model: job.uses_memory_model,
        w,
        interface,
        glsl,
        ids: Vec::new(),
        array_variables: FxHashMap::default(),
        condition_arrays: FxHashMap::default(),
        views: FxHashMap::default(),
        images: Default::default(),
    };
    emitter.interface.place_stored(&mut emitter.w, &inputs(job), target);
    emitter.write_function(main, function, FunctionControl::NONE)?;
    for &(id, callee) in &callees {
        emitter.write_function(id, callee, FunctionControl::DONT_INLINE)?;
    }
    let words = emitter.finish(main, definition.finite_math)?;
    let sees_sub_groups =
        emitter.w.capabilities.contains(&Capability::GroupNonUniform) || counts_on_lockstep(function);
    Ok((Kernel { ignores_sub_groups: !sees_sub_groups, ..emitter.interface.kernel }, words))
}

/// Each once, in the order of their first uses.
fn inputs(job: &Job) -> Vec<(Input, Type)> {
    let input = |leaf: &Inst| match leaf.op {
        Op::Input(input) => Some((input, leaf.ty)),
        Op::InputWord { input, .. } => Some((input, Type::I64)),
        _ => None,
    };
    let operands = job.functions().flat_map(|function| function.uses().map(|value| &function[value]));
    let mut seen = FxHashSet::default();
    operands.filter_map(input).filter(|&input| seen.insert(input)).collect()
}

/// Programs pass values within a sub-group through its barrier, or with none: through volatile local memory, or across
/// a fence.
fn counts_on_lockstep(function: &Function) -> bool {
    function.instructions().any(|(_, inst)| match inst.op {
        Op::Barrier(among, _) => among == spirv::Scope::Subgroup,
        Op::Fence(fence) => fence.local && !fence.global,
        Op::LoadElement { array, volatile, .. } => {
            volatile && function.arrays[array as usize].space == Space::Local
        }
        _ => false,
    })
}

/// A shader of ours without the mode of maximal reconvergence, which SPIRV-Tools before 2024 takes for an error.
pub fn for_old_validators(shader: &[u32]) -> Vec<u32> {
    let is_the_mode = |words: &[u32]| {
        words[0] == 3 << 16 | Spv::ExecutionMode as u32
            && words[2] == ExecutionMode::MaximallyReconvergesKHR as u32
    };
    match shader.windows(3).position(is_the_mode) {
        Some(at) => [&shader[..at], &shader[at + 3..]].concat(),
        None => shader.to_vec(),
    }
}

impl Emitter<'_> {
    /// A pointer to an element of one of the function's arrays.
    fn element(&mut self, id: u32, index: Id) -> Id {
        let array = &self.arrays[id as usize];
        let class = match array.space {
            Space::Local => StorageClass::Workgroup,
            _ if self.callees.is_empty() => StorageClass::Function,
            _ => StorageClass::Private,
        };
        let element = self.w.vector(array.scalar, array.lanes.into());
        let variable = self.array_variables.get(&id).copied().unwrap_or_else(|| {
            let length = self.length(array);
            let ty = self.w.type_of(Spv::TypeArray, &[element, length]);
            self.w.variable(class, ty)
        });
        self.array_variables.insert(id, variable);
        let pointer = self.w.pointer(class, element);
        self.w.compute(Spv::AccessChain, pointer, &[variable, index])
    }

    /// A pointer to one lane of an element in local memory. The first two operands say which.
    fn lane(&mut self, id: u32, operands: &[Id]) -> Id {
        let (element, scalar) =
            (self.element(id, operands[0]), self.w.scalar(self.arrays[id as usize].scalar));
        let pointer = self.w.pointer(StorageClass::Workgroup, scalar);
        self.w.compute(Spv::AccessChain, pointer, &[element, operands[1]])
    }

    fn length(&mut self, array: &Array) -> Id {
        let (w, mut terms) = (&mut self.w, Vec::new());
        let word = w.scalar(Type::I32);
        terms.extend((array.fixed_length > 0).then(|| w.word(array.fixed_length)));
        for &(count, factor) in &array.extra_lengths {
            let (count, scale) = (self.interface.fetch(w, count), w.word(factor));
            terms.push(if factor == 1 {
                count
            } else {
                w.declare(Spv::SpecConstantOp, word, &[Spv::IMul as u32, count, scale])
            });
        }
        let sum = terms
            .into_iter()
            .reduce(|sum, term| w.declare(Spv::SpecConstantOp, word, &[Spv::IAdd as u32, sum, term]));
        sum.unwrap_or_else(|| w.word(1))
    }

    fn execution_modes(&mut self, main: Id, finite_math: bool) -> Result<Section> {
        let target = self.target;
        let mut modes = Section::default();
        if let Some([x, y, z]) = self.interface.fixed_local_size {
            modes.put(Spv::ExecutionMode, &[main, ExecutionMode::LocalSize as u32, x, y, z]);
        }
        for (ty, controls) in
            [(Type::F16, target.halves()), (Type::F32, Some(target.float32)), (Type::F64, target.float64)]
        {
            let is_used = self.w.floats.contains(&ty);
            ensure!(
                !is_used || controls.is_some(),
                Unsupported,
                "{}-bit floats on a device without them",
                ty.bits()
            );
            let Some(controls) = controls.filter(|_| is_used) else { continue };
            let special_values = controls.signed_zero_inf_nan_preserve && !finite_math;
            for (wanted, mode, capability) in [
                (controls.denorm_preserve, ExecutionMode::DenormPreserve, Capability::DenormPreserve),
                (controls.round_to_nearest_even, ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE),
                (
                    special_values,
                    ExecutionMode::SignedZeroInfNanPreserve,
                    Capability::SignedZeroInfNanPreserve,
                ),
            ] {
                if wanted {
                    self.w.need(capability);
                    modes.put(Spv::ExecutionMode, &[main, mode as u32, ty.bits()]);
                }
            }
        }
        if target.maximal_reconvergence && self.w.capabilities.contains(&Capability::GroupNonUniform) {
            modes.put(Spv::ExecutionMode, &[main, ExecutionMode::MaximallyReconvergesKHR as u32]);
        }
        Ok(modes)
    }

    fn finish(&mut self, main: Id, finite_math: bool) -> Result<Vec<u32>> {
        let target = self.target;
        let minor = target.spirv_minor.clamp(3, 5);
        let modes = self.execution_modes(main, finite_math)?;
        let w = &mut self.w;
        w.need(Capability::Shader);
        w.capabilities.extend(target.addresses.then_some(Capability::PhysicalStorageBufferAddresses));
        if self.uses_memory_model {
            w.capabilities.extend([Capability::VulkanMemoryModel, Capability::VulkanMemoryModelDeviceScope]);
        }
        // A short integer that is only loaded, stored and converted needs just its storage capability.
        w.capabilities.retain(|&it| {
            (it != Capability::Int8 || target.int8) && (it != Capability::Int16 || target.int16)
        });
        let mut module = Section(vec![spirv::MAGIC_NUMBER, 1 << 16 | minor << 8, 0, w.last_id + 1, 0]);
        w.capabilities.iter().for_each(|&capability| module.put(Spv::Capability, &[capability as u32]));
        let has = |capability| w.capabilities.contains(&capability);
        let has_float_controls = has(Capability::DenormPreserve)
            || has(Capability::RoundingModeRTE)
            || has(Capability::SignedZeroInfNanPreserve);
        for (wanted, extension) in [
            (minor < 5 && target.addresses, "SPV_KHR_physical_storage_buffer"),
            (minor < 5 && has(Capability::StorageBuffer8BitAccess), "SPV_KHR_8bit_storage"),
            (minor < 5 && self.uses_memory_model, "SPV_KHR_vulkan_memory_model"),
            (has(Capability::ShaderClockKHR), "SPV_KHR_shader_clock"),
            (has(Capability::DotProduct), "SPV_KHR_integer_dot_product"),
            (
                has(Capability::AtomicFloat32AddEXT) || has(Capability::AtomicFloat64AddEXT),
                "SPV_EXT_shader_atomic_float_add",
            ),
            (minor < 4 && has_float_controls, "SPV_KHR_float_controls"),
            (
                target.maximal_reconvergence && has(Capability::GroupNonUniform),
                "SPV_KHR_maximal_reconvergence",
            ),
        ] {
            if wanted {
                module.put(Spv::Extension, &string(extension));
            }
        }
        module.put(Spv::ExtInstImport, &[vec![self.glsl], string("GLSL.std.450")].concat());
        let addressing = if target.addresses {
            AddressingModel::PhysicalStorageBuffer64
        } else {
            AddressingModel::Logical
        };
        let model = if self.uses_memory_model { MemoryModel::Vulkan } else { MemoryModel::GLSL450 };
        module.put(Spv::MemoryModel, &[addressing as u32, model as u32]);
        let listed = w
            .globals
            .iter()
            .filter(|global| minor >= 4 || global.1 == StorageClass::Input)
            .map(|global| global.0);
        let entry =
            [vec![ExecutionModel::GLCompute as u32, main], string(ENTRY_POINT), listed.collect()].concat();
        ensure!(entry.len() < 0xffff, Limit, "a kernel with {} variables", entry.len());
        module.put(Spv::EntryPoint, &entry);
        let sections = [&modes, &w.annotations, &w.declarations, &w.functions];
        module.0.extend(sections.into_iter().flat_map(|section| &section.0));
        Ok(module.0)
    }
}
