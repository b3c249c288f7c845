//! An opened device.

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::sync::{Arc, OnceLock};

use ash::{ext, khr, vk};
use kernel_interface::{Addressing, SamplerState};
use parking_lot::Mutex;

use super::allocator::Pools;
use super::{Adapter, Checked, Descriptor, PipelineStore, features, quirks};
use crate::error::Result;
use crate::process;

pub struct Device {
    pub adapter: &'static Adapter,
    pub(super) raw: ash::Device,
    /// In the order of the adapter's plan.
    pub(super) queues: Vec<Mutex<vk::Queue>>,
    /// The families that share buffers, and those that share images.
    pub(super) buffer_families: Vec<u32>,
    pub(super) image_families: Vec<u32>,
    pub(super) timeline: khr::timeline_semaphore::DeviceFn,
    pub(super) addresses: khr::buffer_device_address::DeviceFn,
    pub(super) push_descriptors: khr::push_descriptor::Device,
    pub(super) placed_maps: khr::map_memory2::Device,
    pub(super) memory_fds: khr::external_memory_fd::Device,
    pub(super) semaphore_fds: khr::external_semaphore_fd::Device,
    pub(super) host_memory: ext::external_memory_host::Device,
    pub(super) pipeline_store: PipelineStore,
    pub(super) pools: Mutex<Pools>,
    /// The memory behind each sparse buffer.
    pub(super) sparse_pieces: Mutex<HashMap<vk::Buffer, Vec<vk::DeviceMemory>>>,
    pub(super) address_bias: OnceLock<u64>,
    /// There are only twenty states, so each is made once and kept.
    samplers: Mutex<HashMap<SamplerState, vk::Sampler>>,
}

impl Device {
    pub fn open(adapter: &'static Adapter, pipeline_store: PipelineStore) -> Result<Arc<Self>> {
        let plan = &adapter.queues;
        let families = plan.families(plan.slots.len());
        let weights_of = |&family: &u32| {
            let own = plan.slots.iter().filter(|slot| slot.family == family);
            own.map(|slot| slot.priority.weight()).collect()
        };
        let weights: Vec<Vec<f32>> = families.iter().map(weights_of).collect();
        let queues: Vec<_> = std::iter::zip(&families, &weights)
            .map(|(&family, weights)| {
                vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(weights)
            })
            .collect();
        let extensions: Vec<_> =
            features::extensions_to_enable(&adapter.offer).into_iter().map(CStr::as_ptr).collect();
        let mut features = adapter.features;
        let mut features = features.chain(&adapter.offer);
        let create = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: every queue, extension and feature was read from this adapter.
        let raw = unsafe { adapter.instance.create_device(adapter.handle, &create, None) }
            .checked("vkCreateDevice")?;
        quirks::guard_forked_children(adapter.properties.driver.driver_id);
        let promoted_in_1_2 = |name: &CStr| {
            let suffix = if adapter.offer.api_version >= vk::API_VERSION_1_2 { "KHR".len() } else { 0 };
            let name = CString::new(&name.to_bytes()[..name.count_bytes() - suffix]).unwrap_or_default();
            // SAFETY: `raw` is a live device of this instance.
            let function = unsafe { adapter.instance.get_device_proc_addr(raw.handle(), name.as_ptr()) };
            function.map_or(std::ptr::null(), |function| function as *const _)
        };
        // SAFETY: the device was opened with each queue of the plan.
        let queues = plan.slots.iter().map(|slot| unsafe { raw.get_device_queue(slot.family, slot.index) });
        Ok(Arc::new(Self {
            adapter,
            queues: queues.map(Mutex::new).collect(),
            buffer_families: families,
            image_families: plan.families(plan.compute),
            sparse_pieces: Mutex::default(),
            timeline: khr::timeline_semaphore::DeviceFn::load(promoted_in_1_2),
            addresses: khr::buffer_device_address::DeviceFn::load(promoted_in_1_2),
            push_descriptors: khr::push_descriptor::Device::new(adapter.instance, &raw),
            placed_maps: khr::map_memory2::Device::new(adapter.instance, &raw),
            memory_fds: khr::external_memory_fd::Device::new(adapter.instance, &raw),
            semaphore_fds: khr::external_semaphore_fd::Device::new(adapter.instance, &raw),
            host_memory: ext::external_memory_host::Device::new(adapter.instance, &raw),
            pipeline_store,
            pools: Mutex::default(),
            address_bias: OnceLock::new(),
            samplers: Mutex::default(),
            raw,
        }))
    }

    /// Runs a destructor, unless the process is exiting.
    pub(super) fn destroy(&self, destroy: impl FnOnce(&ash::Device)) {
        if !process::is_exiting() {
            destroy(&self.raw);
        }
    }

    pub fn sampler(&self, state: SamplerState) -> Result<Descriptor> {
        let mut samplers = self.samplers.lock();
        if let Some(&sampler) = samplers.get(&state) {
            return Ok(Descriptor::Sampler(sampler));
        }
        let filter = if state.linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        // OpenCL leaves the repeating modes undefined without normalised coordinates; Vulkan forbids them.
        let mode = match state.addressing {
            Addressing::Clamp => vk::SamplerAddressMode::CLAMP_TO_BORDER,
            Addressing::Repeat if state.normalized => vk::SamplerAddressMode::REPEAT,
            Addressing::MirroredRepeat if state.normalized => vk::SamplerAddressMode::MIRRORED_REPEAT,
            _ => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        };
        let mut create = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(mode)
            .address_mode_v(mode)
            .address_mode_w(mode)
            .border_color(vk::BorderColor::FLOAT_TRANSPARENT_BLACK)
            .unnormalized_coordinates(!state.normalized);
        if state.normalized {
            [create.min_lod, create.max_lod] =
                state.levels.bounds.map(|bits| f32::from_bits(bits).min(vk::LOD_CLAMP_NONE));
            if state.levels.linear {
                create.mipmap_mode = vk::SamplerMipmapMode::LINEAR;
            }
        }
        // SAFETY: `create` meets the rules for unnormalised coordinates: one filter, no mip levels, clamping.
        let sampler = unsafe { self.raw.create_sampler(&create, None) }.checked("vkCreateSampler")?;
        samplers.insert(state, sampler);
        Ok(Descriptor::Sampler(sampler))
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.release_spare_memory();
        // SAFETY: every other object of the device holds an `Arc` to it, so none is left.
        self.destroy(|raw| unsafe {
            for &sampler in self.samplers.lock().values() {
                raw.destroy_sampler(sampler, None);
            }
            raw.destroy_device(None);
        });
    }
}
