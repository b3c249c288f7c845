//! One command buffer, with the descriptor sets and timestamp queries that it uses.
//!
//! Every `unsafe` block here rests on the same facts: the buffer is recording and is ours alone; ranges were
//! checked in `api/`; and the caller keeps each object that it passes alive until the buffer has run.

use std::slice::from_ref;
use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use smallvec::SmallVec;

use super::descriptors::{DescriptorPools, with_writes};
use super::image::WHOLE_IMAGE;
use super::{Buffer, Checked, ComputeKernel, Descriptor, Device, Image, Pipeline, Queue, TexelBox};
use crate::error::Result;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
const REGIONS_IN_A_CALL: usize = 512;

/// Texels in a buffer, and the part of an image that they match. The pitches are in bytes.
#[derive(Clone, Copy)]
pub struct TexelCopy {
    pub offset: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub part: TexelBox,
}

pub struct Recorder {
    device: Arc<Device>,
    family: u32,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    is_recording: bool,
    /// A secondary command buffer, which any number of others may run, also at once.
    is_reusable: bool,
    /// All the stages and accesses that commands on this queue family have.
    stages: Stage,
    writes: Access,
    reads: Access,
    has_new_counts: bool,
    bound: Pipeline,
    descriptors: DescriptorPools,
    queries: vk::QueryPool,
    timestamps: u32,
}

impl Recorder {
    pub const MOST_TIMESTAMPS: u32 = 512;

    pub fn new(queue: &Queue, is_reusable: bool) -> Result<Self> {
        let device = &queue.device;
        let create = vk::CommandPoolCreateInfo::default().queue_family_index(queue.family);
        // SAFETY: the device has a queue of this family.
        let pool = unsafe { device.raw.create_command_pool(&create, None) }.checked("vkCreateCommandPool")?;
        let mut recorder = Self {
            device: device.clone(),
            family: queue.family,
            pool,
            commands: vk::CommandBuffer::null(),
            is_recording: false,
            is_reusable,
            stages: Stage::TRANSFER,
            writes: Access::TRANSFER_WRITE,
            reads: Access::TRANSFER_READ,
            has_new_counts: false,
            bound: Pipeline::default(),
            descriptors: DescriptorPools::default(),
            queries: vk::QueryPool::null(),
            timestamps: 0,
        };
        if queue.is_compute() {
            recorder.stages |= Stage::COMPUTE_SHADER;
            recorder.writes |= Access::SHADER_WRITE;
            recorder.reads |= Access::SHADER_READ;
        }
        let level =
            if is_reusable { vk::CommandBufferLevel::SECONDARY } else { vk::CommandBufferLevel::PRIMARY };
        let allocate =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
        // SAFETY: the pool is new and ours.
        recorder.commands =
            unsafe { device.raw.allocate_command_buffers(&allocate) }.checked("vkAllocateCommandBuffers")?[0];
        Ok(recorder)
    }

    /// Starts afresh, unless it is recording. What was recorded before must have run, or never been submitted.
    pub fn begin(&mut self) -> Result<()> {
        if self.is_recording {
            return Ok(());
        }
        let (begin, inherited) = (vk::CommandBufferBeginInfo::default(), Default::default());
        let begin = if self.is_reusable {
            begin.flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE).inheritance_info(&inherited)
        } else {
            begin.flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
        };
        // SAFETY: the device has finished with the pool's one buffer and with its descriptor sets.
        unsafe {
            self.device
                .raw
                .reset_command_pool(self.pool, Default::default())
                .checked("vkResetCommandPool")?;
            self.descriptors.reset(&self.device)?;
            self.device.raw.begin_command_buffer(self.commands, &begin).checked("vkBeginCommandBuffer")?;
        }
        (self.is_recording, self.bound, self.timestamps) = (true, Pipeline::default(), 0);
        Ok(())
    }

    pub fn end(&mut self) -> Result<vk::CommandBuffer> {
        self.is_recording = false;
        // SAFETY: see the module's comment.
        unsafe { self.device.raw.end_command_buffer(self.commands) }.checked("vkEndCommandBuffer")?;
        Ok(self.commands)
    }

    /// Orders everything before it on the queue against everything after it.
    pub fn barrier(&mut self) {
        let (mut stages, mut accesses) = (self.stages, self.reads | self.writes);
        if std::mem::take(&mut self.has_new_counts) {
            stages |= Stage::DRAW_INDIRECT;
            accesses |= Access::INDIRECT_COMMAND_READ;
        }
        self.memory_barrier(stages, accesses);
    }

    /// Has the next barrier also let indirect dispatches read what was written.
    pub fn note_counts_written(&mut self) {
        self.has_new_counts = true;
    }

    /// Lets the host see what the commands so far write to mapped memory. Vulkan requires it, at 2 to 4 µs a round trip.
    pub fn host_barrier(&mut self) {
        self.memory_barrier(Stage::HOST, Access::HOST_READ);
    }

    fn memory_barrier(&mut self, stages: Stage, accesses: Access) {
        let barrier = [vk::MemoryBarrier::default().src_access_mask(self.writes).dst_access_mask(accesses)];
        // SAFETY: see the module's comment.
        unsafe {
            self.device.raw.cmd_pipeline_barrier(
                self.commands,
                self.stages,
                stages,
                Default::default(),
                &barrier,
                &[],
                &[],
            )
        };
    }

    pub fn set_first_layout(&mut self, image: &Image) {
        let barrier = [vk::ImageMemoryBarrier::default()
            .dst_access_mask(self.reads | self.writes)
            .new_layout(GENERAL)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image.handle)
            .subresource_range(WHOLE_IMAGE)];
        let (from, to) = (Stage::TOP_OF_PIPE, self.stages);
        // SAFETY: see the module's comment.
        unsafe {
            self.device.raw.cmd_pipeline_barrier(
                self.commands,
                from,
                to,
                Default::default(),
                &[],
                &[],
                &barrier,
            )
        };
    }

    /// Takes a buffer over from whoever shares its memory, or gives it back.
    pub fn hand_over_buffer(&mut self, buffer: &Buffer, acquires: bool) {
        let ([from, to], [before, after]) = self.handover(&self.device.buffer_families, acquires);
        let barrier = vk::BufferMemoryBarrier::default().buffer(buffer.handle()).size(vk::WHOLE_SIZE);
        let barrier = barrier.src_queue_family_index(from).dst_queue_family_index(to);
        self.ownership_barrier(&[barrier.src_access_mask(before).dst_access_mask(after)], &[]);
    }

    pub fn hand_over_image(&mut self, image: &Image, acquires: bool) {
        let ([from, to], [before, after]) = self.handover(&self.device.image_families, acquires);
        let barrier = vk::ImageMemoryBarrier::default().image(image.handle).subresource_range(WHOLE_IMAGE);
        let barrier = barrier
            .old_layout(GENERAL)
            .new_layout(GENERAL)
            .src_queue_family_index(from)
            .dst_queue_family_index(to);
        self.ownership_barrier(&[], &[barrier.src_access_mask(before).dst_access_mask(after)]);
    }

    /// The families and the accesses on either side.
    fn handover(&self, sharers: &[u32], acquires: bool) -> ([u32; 2], [Access; 2]) {
        let own = if sharers.len() > 1 { vk::QUEUE_FAMILY_IGNORED } else { self.family };
        match acquires {
            true => ([vk::QUEUE_FAMILY_EXTERNAL, own], [Access::NONE, self.reads | self.writes]),
            false => ([own, vk::QUEUE_FAMILY_EXTERNAL], [self.writes, Access::NONE]),
        }
    }

    fn ownership_barrier(&mut self, buffers: &[vk::BufferMemoryBarrier], images: &[vk::ImageMemoryBarrier]) {
        let (raw, all) = (&self.device.raw, Stage::ALL_COMMANDS);
        // SAFETY: see the module's comment.
        unsafe {
            raw.cmd_pipeline_barrier(self.commands, all, all, Default::default(), &[], buffers, images)
        };
    }

    /// Each run is a source offset, a destination offset and a length.
    pub fn copy(&mut self, from: &Buffer, to: &Buffer, runs: impl IntoIterator<Item = (u64, u64, u64)>) {
        let region = |(source, target, size)| vk::BufferCopy {
            src_offset: from.at(source),
            dst_offset: to.at(target),
            size,
        };
        let mut regions = runs.into_iter().map(region).peekable();
        while regions.peek().is_some() {
            let some: SmallVec<[_; 4]> = regions.by_ref().take(REGIONS_IN_A_CALL).collect();
            // SAFETY: see the module's comment.
            unsafe { self.device.raw.cmd_copy_buffer(self.commands, from.handle(), to.handle(), &some) };
        }
    }

    /// `offset` and `size` are multiples of 4.
    pub fn fill(&mut self, buffer: &Buffer, offset: u64, size: u64, word: u32) {
        // SAFETY: see the module's comment.
        unsafe {
            self.device.raw.cmd_fill_buffer(self.commands, buffer.handle(), buffer.at(offset), size, word)
        };
    }

    /// Carries the bytes in the command buffer. `offset` and their count are multiples of 4.
    pub fn update(&mut self, buffer: &Buffer, offset: u64, bytes: &[u8]) {
        // SAFETY: see the module's comment.
        unsafe {
            self.device.raw.cmd_update_buffer(self.commands, buffer.handle(), buffer.at(offset), bytes)
        };
    }

    pub fn copy_to_image(&mut self, from: &Buffer, to: &Image, copy: TexelCopy) {
        let region = [texel_region(from, to, copy)];
        // SAFETY: see the module's comment.
        unsafe {
            self.device.raw.cmd_copy_buffer_to_image(
                self.commands,
                from.handle(),
                to.handle,
                GENERAL,
                &region,
            )
        };
    }

    pub fn copy_from_image(&mut self, from: &Image, to: &Buffer, copy: TexelCopy) {
        let region = [texel_region(to, from, copy)];
        // SAFETY: see the module's comment.
        unsafe {
            self.device.raw.cmd_copy_image_to_buffer(
                self.commands,
                from.handle,
                GENERAL,
                to.handle(),
                &region,
            )
        };
    }

    pub fn copy_image(&mut self, from: &Image, source: TexelBox, to: &Image, target: TexelBox) {
        let ((src_subresource, src_offset, extent), (dst_subresource, dst_offset, _)) =
            (from.spec.locate(source), to.spec.locate(target));
        let region = [vk::ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent }];
        // SAFETY: see the module's comment.
        unsafe {
            self.device.raw.cmd_copy_image(self.commands, from.handle, GENERAL, to.handle, GENERAL, &region)
        };
    }

    pub fn bind_descriptors(&mut self, kernel: &ComputeKernel, descriptors: &[Descriptor]) -> Result<()> {
        let (device, commands) = (&*self.device, self.commands);
        if kernel.pushes_descriptors {
            // SAFETY: see the module's comment.
            with_writes(kernel, vk::DescriptorSet::null(), descriptors, |writes| unsafe {
                device.push_descriptors.cmd_push_descriptor_set(commands, COMPUTE, kernel.layout, 0, writes);
            });
        } else {
            let set = self.descriptors.allocate(device, kernel)?;
            // SAFETY: see the module's comment; the set is new.
            with_writes(kernel, set, descriptors, |writes| unsafe {
                device.raw.update_descriptor_sets(writes, &[]);
                device.raw.cmd_bind_descriptor_sets(commands, COMPUTE, kernel.layout, 0, from_ref(&set), &[]);
            });
        }
        Ok(())
    }

    pub fn bind_pipeline(&mut self, kernel: &ComputeKernel, pipeline: Pipeline, push_constants: &[u8]) {
        let (raw, commands) = (&self.device.raw, self.commands);
        // SAFETY: see the module's comment.
        unsafe {
            if std::mem::replace(&mut self.bound, pipeline) != pipeline {
                raw.cmd_bind_pipeline(commands, COMPUTE, pipeline.0);
            }
            if !push_constants.is_empty() {
                raw.cmd_push_constants(
                    commands,
                    kernel.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    push_constants,
                );
            }
        }
    }

    pub fn dispatch(&mut self, [x, y, z]: [u32; 3]) {
        // SAFETY: see the module's comment.
        unsafe { self.device.raw.cmd_dispatch(self.commands, x, y, z) };
    }

    /// `groups` starts with three counts that are within the device's limits.
    pub fn dispatch_indirect(&mut self, groups: &Buffer) {
        // SAFETY: see the module's comment.
        unsafe { self.device.raw.cmd_dispatch_indirect(self.commands, groups.handle(), groups.at(0)) };
    }

    /// `reusable` has ended.
    pub fn run(&mut self, reusable: &Self) {
        // SAFETY: see the module's comment.
        unsafe { self.device.raw.cmd_execute_commands(self.commands, from_ref(&reusable.commands)) };
        self.bound = Pipeline::default();
    }

    /// Notes the time at which all earlier commands have run. Returns its index, if the device keeps time.
    pub fn timestamp(&mut self) -> Result<Option<usize>> {
        if self.device.adapter.timestamp_bits == 0 || self.timestamps == Self::MOST_TIMESTAMPS {
            return Ok(None);
        }
        let raw = &self.device.raw;
        // SAFETY: see the module's comment; each query is reset before it is written, and is written once.
        unsafe {
            if self.queries == vk::QueryPool::null() {
                let create = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
                let create = create.query_count(Self::MOST_TIMESTAMPS);
                self.queries = raw.create_query_pool(&create, None).checked("vkCreateQueryPool")?;
            }
            if self.timestamps == 0 {
                raw.cmd_reset_query_pool(self.commands, self.queries, 0, Self::MOST_TIMESTAMPS);
            }
            raw.cmd_write_timestamp(self.commands, Stage::BOTTOM_OF_PIPE, self.queries, self.timestamps);
        }
        self.timestamps += 1;
        Ok(Some(self.timestamps as usize - 1))
    }

    /// For a buffer that never ran, whose queries will never have results.
    pub fn forget_timestamps(&mut self) {
        self.timestamps = 0;
    }

    /// The ticks of each timestamp, once the buffer has run.
    pub fn take_timestamps(&mut self) -> Result<Vec<u64>> {
        let mut ticks = vec![0; std::mem::take(&mut self.timestamps) as usize];
        if !ticks.is_empty() {
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: these queries were written by commands that have completed.
            unsafe { self.device.raw.get_query_pool_results(self.queries, 0, &mut ticks, flags) }
                .checked("vkGetQueryPoolResults")?;
        }
        Ok(ticks)
    }
}

fn texel_region(buffer: &Buffer, image: &Image, copy: TexelCopy) -> vk::BufferImageCopy {
    let (image_subresource, image_offset, image_extent) = image.spec.locate(copy.part);
    let [_, rows, slices] = copy.part.size;
    let is_one_row = rows == 1 && slices == 1;
    vk::BufferImageCopy {
        buffer_offset: buffer.at(copy.offset),
        buffer_row_length: if is_one_row { 0 } else { (copy.row_pitch / image.spec.texel_bytes) as u32 },
        buffer_image_height: if slices == 1 { 0 } else { (copy.slice_pitch / copy.row_pitch) as u32 },
        image_subresource,
        image_offset,
        image_extent,
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // SAFETY: a recorder is kept until what it recorded has run, and the query pool may be null.
        self.device.destroy(|raw| unsafe {
            raw.destroy_command_pool(self.pool, None);
            raw.destroy_query_pool(self.queries, None);
            self.descriptors.handles().for_each(|pool| raw.destroy_descriptor_pool(pool, None));
        });
    }
}
