//! The Vulkan objects that the dispatches need. They last until the process ends.

use anyhow::{Context, Result};
use ash::{Device, Entry, Instance, vk};

use super::{BUFFERS, Bare, STRIDE, shader};

/// The device whose name is part of the OpenCL device's, and a queue family of it that computes.
fn choose(instance: &Instance, opencl_name: &str) -> Result<(vk::PhysicalDevice, u32)> {
    // SAFETY: the instance is live, and the devices are its own.
    unsafe {
        let is_named = |&device: &vk::PhysicalDevice| {
            let properties = instance.get_physical_device_properties(device);
            properties.device_name_as_c_str().is_ok_and(|name| opencl_name.contains(&*name.to_string_lossy()))
        };
        let device = instance.enumerate_physical_devices()?.into_iter().find(is_named);
        let device = device.with_context(|| format!("no Vulkan device is {opencl_name:?}"))?;
        let families = instance.get_physical_device_queue_family_properties(device);
        let family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
        Ok((device, family.context("the device has no compute queue")? as u32))
    }
}

/// A buffer with room for all the states, in the first memory type that has `wanted`.
fn buffer(
    device: &Device,
    memory: &vk::PhysicalDeviceMemoryProperties,
    wanted: vk::MemoryPropertyFlags,
) -> Result<(vk::Buffer, vk::DeviceMemory)> {
    use vk::BufferUsageFlags as Usage;
    let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    // SAFETY: the device is live, and the memory has the size and a type that the buffer asks for.
    unsafe {
        let buffer = device.create_buffer(
            &vk::BufferCreateInfo::default().size(STRIDE * BUFFERS as u64).usage(usage),
            None,
        )?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let fits = |&index: &u32| {
            needs.memory_type_bits >> index & 1 == 1
                && memory.memory_types[index as usize].property_flags.contains(wanted)
        };
        let index = (0..memory.memory_type_count).find(fits).context("no memory type fits")?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        let allocation = device.allocate_memory(&info, None)?;
        device.bind_buffer_memory(buffer, allocation, 0)?;
        Ok((buffer, allocation))
    }
}

/// The pipeline, its layout, and a descriptor set for each state.
fn pipeline(
    device: &Device,
    states: vk::Buffer,
) -> Result<(vk::Pipeline, vk::PipelineLayout, Vec<vk::DescriptorSet>)> {
    let (kind, stage) = (vk::DescriptorType::STORAGE_BUFFER, vk::ShaderStageFlags::COMPUTE);
    // SAFETY: the device is live, the shader is valid and matches the layout, and each structure outlives its call.
    unsafe {
        let bindings = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(kind)
            .descriptor_count(1)
            .stage_flags(stage)];
        let set_layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let set_layouts = [device.create_descriptor_set_layout(&set_layout, None)?; BUFFERS];
        let constants = [vk::PushConstantRange::default().stage_flags(stage).size(4)];
        let layout = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts[..1])
            .push_constant_ranges(&constants);
        let layout = device.create_pipeline_layout(&layout, None)?;

        let module = device
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&shader::advance()?), None)?;
        let entry = vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main");
        let info = vk::ComputePipelineCreateInfo::default().stage(entry).layout(layout);
        let pipeline = device
            .create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
            .map_err(|(_, error)| error)?[0];

        let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: BUFFERS as u32 }];
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(BUFFERS as u32).pool_sizes(&sizes);
        let pool = device.create_descriptor_pool(&pool, None)?;
        let sets = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
        let sets = device.allocate_descriptor_sets(&sets)?;
        for (index, &set) in (0..).zip(&sets) {
            let state = [vk::DescriptorBufferInfo { buffer: states, offset: index * STRIDE, range: STRIDE }];
            let write =
                vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(kind).buffer_info(&state);
            device.update_descriptor_sets(&[write], &[]);
        }
        Ok((pipeline, layout, sets))
    }
}

impl Bare {
    pub fn open(opencl_name: &str) -> Result<Self> {
        use vk::MemoryPropertyFlags as Memory;
        // SAFETY: the loader is never unloaded, each object is made from live ones, and each structure outlives its call.
        unsafe {
            let entry = Box::leak(Box::new(Entry::load()?));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let instance = entry
                .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let (physical, family) = choose(&instance, opencl_name)?;
            let queues =
                [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let mut features = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            let device = instance.create_device(physical, &info, None)?;

            let memory = instance.get_physical_device_memory_properties(physical);
            let (states, _) = buffer(&device, &memory, Memory::DEVICE_LOCAL)?;
            let (readback, visible) = buffer(&device, &memory, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
            let readback_start =
                device.map_memory(visible, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast();
            let (pipeline, layout, sets) = pipeline(&device, states)?;

            let pool = device.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(family),
                None,
            )?;
            let commands =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&commands)?[0];
            let mut timeline =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let timeline = device
                .create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut timeline), None)?;
            let (queue, submitted) = (device.get_device_queue(family, 0), 0.into());
            Ok(Self {
                device,
                queue,
                pool,
                commands,
                timeline,
                submitted,
                pipeline,
                layout,
                sets,
                states,
                readback,
                readback_start,
            })
        }
    }
}
