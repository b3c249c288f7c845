//! The Vulkan end of the compile chain: shader module → set layout → pipeline layout → pipelines.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::slice::from_ref;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use ash::vk::{self, PipelineShaderStageCreateFlags as StageFlags};
use kernel_interface::{ArgumentKind, ImageShape, Kernel, Place, RangeValue, Resource, Source};
use parking_lot::{Mutex, RwLock};

use super::{Checked, DescriptorKind, Device};
use crate::error::Result;
use crate::{process, trace};

/// Where pipelines are kept between processes. It gives back the bytes that were stored under a key, or nothing.
#[derive(Clone, Copy)]
pub struct PipelineStore {
    pub load: fn(&[u8]) -> Option<Vec<u8>>,
    pub store: fn(&[u8], &[u8]),
}

pub struct Shader {
    device: Arc<Device>,
    module: vk::ShaderModule,
    digest: blake3::Hash,
}

impl Shader {
    pub fn new(device: &Arc<Device>, words: &[u32]) -> Result<Arc<Self>> {
        let create = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the module was written from verified IR by the native compiler, or has passed `spirv-val`. A
        // stored one has too, where that tool is installed; elsewhere it has its checksum and a sound outline.
        let module =
            unsafe { device.raw.create_shader_module(&create, None) }.checked("vkCreateShaderModule")?;
        Ok(Arc::new(Self {
            device: device.clone(),
            module,
            digest: blake3::hash(bytemuck::cast_slice(words)),
        }))
    }
}

impl Drop for Shader {
    fn drop(&mut self) {
        // SAFETY: pipelines do not need their module once they are made.
        self.device.destroy(|raw| unsafe { raw.destroy_shader_module(self.module, None) });
    }
}

/// Lives as long as the `ComputeKernel` that gave it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Pipeline(pub(super) vk::Pipeline);

/// One entry point, with a pipeline for each set of specialisation constants that a launch has needed.
pub struct ComputeKernel {
    pub name: String,
    /// The bits of a float: the nanoseconds that a work-item adds to a launch, or zero before any was timed.
    pub pace: AtomicU32,
    /// While tracing, the pipelines that have been dispatched.
    dispatched: Mutex<Vec<Pipeline>>,
    shader: Arc<Shader>,
    entry_point: CString,
    pub(super) bindings: Vec<(u32, DescriptorKind)>,
    pub(super) pushes_descriptors: bool,
    pub(super) set_layout: vk::DescriptorSetLayout,
    pub(super) layout: vk::PipelineLayout,
    ignores_sub_groups: bool,
    narrowed_sub_group_size: Option<u32>,
    /// The first local size is the constant of this index, or else fixed.
    width_constant: Option<usize>,
    required_width: Option<u32>,
    constants: Vec<vk::SpecializationMapEntry>,
    pipelines: RwLock<BTreeMap<Vec<u32>, Pipeline>>,
}

fn descriptor_kind(kernel: &Kernel, resource: Resource) -> DescriptorKind {
    let is_texels = |argument: u32| {
        matches!(
            kernel.arguments[argument as usize].kind,
            ArgumentKind::Image { shape: ImageShape::LineBuffer, .. }
        )
    };
    match resource {
        Resource::ArgumentBlock { uniform: true } => DescriptorKind::UNIFORM_BUFFER,
        Resource::Buffer { .. }
        | Resource::ArgumentBlock { .. }
        | Resource::Data { .. }
        | Resource::Window { .. }
        | Resource::Printf => DescriptorKind::STORAGE_BUFFER,
        Resource::SampledImage { argument } if is_texels(argument) => DescriptorKind::UNIFORM_TEXEL_BUFFER,
        Resource::StorageImage { argument } if is_texels(argument) => DescriptorKind::STORAGE_TEXEL_BUFFER,
        Resource::SampledImage { .. }
        | Resource::ImageLevels { .. }
        | Resource::ImageBits { is_sampled: true, .. } => DescriptorKind::SAMPLED_IMAGE,
        Resource::StorageImage { .. } | Resource::ImageBits { .. } => DescriptorKind::STORAGE_IMAGE,
        Resource::Sampler { .. } | Resource::LiteralSampler(_) => DescriptorKind::SAMPLER,
    }
}

fn check_descriptor_limits(device: &Device, name: &str, bindings: &[(u32, DescriptorKind)]) -> Result<()> {
    use vk::DescriptorType as Kind;
    let limits = device.adapter.limits();
    let groups: [(&[Kind], _, _); 4] = [
        (&[Kind::STORAGE_BUFFER], limits.max_per_stage_descriptor_storage_buffers, "buffers"),
        (
            &[Kind::SAMPLED_IMAGE, Kind::UNIFORM_TEXEL_BUFFER],
            limits.max_per_stage_descriptor_sampled_images,
            "read-only images",
        ),
        (
            &[Kind::STORAGE_IMAGE, Kind::STORAGE_TEXEL_BUFFER],
            limits.max_per_stage_descriptor_storage_images,
            "writable images",
        ),
        (&[Kind::SAMPLER], limits.max_per_stage_descriptor_samplers, "samplers"),
    ];
    for (kinds, most, what) in groups {
        let count = bindings.iter().filter(|(_, kind)| kinds.contains(kind)).count();
        ensure!(
            count <= most as usize,
            CL_OUT_OF_RESOURCES,
            "kernel {name} binds {count} {what}; the device allows {most}"
        );
    }
    Ok(())
}

impl ComputeKernel {
    pub fn new(shader: &Arc<Shader>, kernel: &Kernel) -> Result<Arc<Self>> {
        let device = &shader.device;
        let bindings: Vec<_> =
            kernel.descriptors.iter().map(|d| (d.binding, descriptor_kind(kernel, d.resource))).collect();
        check_descriptor_limits(device, &kernel.name, &bindings)?;
        let specialised = || {
            kernel.values.iter().filter_map(|value| match value.place {
                Place::SpecConstant { id } => Some((id, value.source)),
                _ => None,
            })
        };
        let entry = |(constant_id, index): (u32, u32)| vk::SpecializationMapEntry {
            constant_id,
            offset: 4 * index,
            size: 4,
        };
        let mut made = Self {
            name: kernel.name.clone(),
            pace: AtomicU32::new(0),
            dispatched: Mutex::default(),
            shader: shader.clone(),
            entry_point: CString::new(kernel.entry_point.as_str()).unwrap_or_default(),
            pushes_descriptors: bindings.len()
                <= device.adapter.properties.push_descriptors.max_push_descriptors as usize,
            bindings,
            set_layout: vk::DescriptorSetLayout::null(),
            layout: vk::PipelineLayout::null(),
            ignores_sub_groups: kernel.ignores_sub_groups,
            narrowed_sub_group_size: kernel.narrowed_sub_group_size,
            width_constant: specialised()
                .position(|(_, source)| source == Source::Range(RangeValue::LocalSize(0))),
            required_width: kernel.required_local_size.map(|size| size[0]),
            constants: specialised().map(|(id, _)| id).zip(0..).map(entry).collect(),
            pipelines: RwLock::default(),
        };
        made.create_layouts(kernel.push_constant_bytes.next_multiple_of(4))?;
        Ok(Arc::new(made))
    }

    fn create_layouts(&mut self, push_bytes: u32) -> Result<()> {
        let raw = &self.shader.device.raw;
        let stage = vk::ShaderStageFlags::COMPUTE;
        let mut create = vk::PipelineLayoutCreateInfo::default();
        if !self.bindings.is_empty() {
            let binding = |&(index, kind): &_| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(index);
                binding.descriptor_type(kind).descriptor_count(1).stage_flags(stage)
            };
            let bindings: Vec<_> = self.bindings.iter().map(binding).collect();
            let mut set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            if self.pushes_descriptors {
                set = set.flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
            }
            // SAFETY: the bindings are distinct and within the device's limits.
            self.set_layout = unsafe { raw.create_descriptor_set_layout(&set, None) }
                .checked("vkCreateDescriptorSetLayout")?;
            create = create.set_layouts(from_ref(&self.set_layout));
        }
        let range = [vk::PushConstantRange { stage_flags: stage, offset: 0, size: push_bytes }];
        if push_bytes > 0 {
            create = create.push_constant_ranges(&range);
        }
        // SAFETY: the compiler kept the push constants within the target's limit.
        self.layout =
            unsafe { raw.create_pipeline_layout(&create, None) }.checked("vkCreatePipelineLayout")?;
        Ok(())
    }

    /// `constants` has a value for each `Place::SpecConstant` of the kernel, in order.
    pub fn pipeline(&self, constants: &[u32]) -> Result<Pipeline> {
        if let Some(&pipeline) = self.pipelines.read().get(constants) {
            return Ok(pipeline);
        }
        let made = process::on_deep_stack(|| self.create_pipeline(constants))??;
        let kept = *self.pipelines.write().entry(constants.to_vec()).or_insert(made);
        if kept != made {
            // SAFETY: another thread made the same pipeline first, so this one was never used.
            unsafe { self.shader.device.raw.destroy_pipeline(made.0, None) };
        }
        Ok(kept)
    }

    /// Whether this is the first time that it is asked of the pipeline.
    pub fn is_first_dispatch(&self, pipeline: Pipeline) -> bool {
        let mut dispatched = self.dispatched.lock();
        let is_first = !dispatched.contains(&pipeline);
        dispatched.extend(is_first.then_some(pipeline));
        is_first
    }

    /// Each pipeline has a Vulkan cache of its own on disk, so a new one costs no rewriting of the others.
    fn create_pipeline(&self, constants: &[u32]) -> Result<Pipeline> {
        let _span = trace::span("pipeline", &self.name);
        let device = &self.shader.device;
        let local_width = self.width_constant.map(|index| constants[index]).or(self.required_width);
        let constants: &[u8] = bytemuck::cast_slice(constants);
        let key = [
            b"pipeline".as_slice(),
            &device.adapter.properties.core.pipeline_cache_uuid,
            self.shader.digest.as_bytes(),
            self.entry_point.as_bytes_with_nul(),
            constants,
        ]
        .concat();
        let stored = (device.pipeline_store.load)(&key).unwrap_or_default();

        let specialization = vk::SpecializationInfo::default().map_entries(&self.constants).data(constants);
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(self.shader.module)
            .name(&self.entry_point)
            .specialization_info(&specialization);
        let mut sub_groups = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        match device.adapter.pinned_sub_group_size() {
            Some(_) if self.ignores_sub_groups => stage.flags = StageFlags::ALLOW_VARYING_SUBGROUP_SIZE,
            Some(usual) => {
                let size = self.narrowed_sub_group_size.unwrap_or(usual);
                // Vulkan promises full sub-groups only if asked, and can be asked only for such groups.
                if device.adapter.can_fill_sub_groups()
                    && local_width.is_some_and(|width| width.is_multiple_of(size))
                {
                    stage.flags = StageFlags::REQUIRE_FULL_SUBGROUPS;
                }
                sub_groups.required_subgroup_size = size;
                stage = stage.push_next(&mut sub_groups);
            }
            None => {}
        }
        let create = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        let open_cache = vk::PipelineCacheCreateInfo::default().initial_data(&stored);
        // SAFETY: the stored bytes are checksummed and come from a driver with this cache UUID. The module is
        // valid, and the layout was made from its interface.
        let (pipeline, fresh) = unsafe {
            let cache =
                device.raw.create_pipeline_cache(&open_cache, None).checked("vkCreatePipelineCache")?;
            let made =
                device.raw.create_compute_pipelines(cache, &[create], None).map_err(|(_, result)| result);
            let fresh = stored.is_empty().then(|| device.raw.get_pipeline_cache_data(cache).ok()).flatten();
            device.raw.destroy_pipeline_cache(cache, None);
            (made.checked("vkCreateComputePipelines")?[0], fresh)
        };
        if let Some(fresh) =
            fresh.filter(|bytes| bytes.len() > size_of::<vk::PipelineCacheHeaderVersionOne>())
        {
            (device.pipeline_store.store)(&key, &fresh);
        }
        Ok(Pipeline(pipeline))
    }
}

impl Drop for ComputeKernel {
    fn drop(&mut self) {
        // SAFETY: launches keep the kernel alive until they complete, and the layouts may be null.
        self.shader.device.destroy(|raw| unsafe {
            for pipeline in self.pipelines.read().values() {
                raw.destroy_pipeline(pipeline.0, None);
            }
            raw.destroy_pipeline_layout(self.layout, None);
            raw.destroy_descriptor_set_layout(self.set_layout, None);
        });
    }
}
