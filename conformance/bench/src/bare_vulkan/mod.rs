//! The floor under the launch workloads: the same dispatches, recorded into one command buffer and submitted.

mod setup;
mod shader;

use std::cell::Cell;

use anyhow::Result;
use ash::vk;

use crate::timing::time;
use crate::workloads::expect_each;
use crate::workloads::launches::{ITEMS, Series};

const BUFFERS: usize = Series::INDEPENDENT.buffers;
/// The size of one state, which is also the largest alignment that Vulkan may ask of a descriptor.
const STRIDE: u64 = 4 * ITEMS as u64;

pub struct Bare {
    device: ash::Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    timeline: vk::Semaphore,
    submitted: Cell<u64>,
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSet>,
    states: vk::Buffer,
    readback: vk::Buffer,
    readback_start: *const u32,
}

#[derive(Clone, Copy)]
enum Wait {
    Poll,
    Block,
}

impl Bare {
    /// Records, submits and waits.
    fn execute(&self, wait: Wait, record: impl FnOnce()) -> Result<()> {
        let (device, commands, timeline) = (&self.device, [self.commands], [self.timeline]);
        let value = [self.submitted.get() + 1];
        self.submitted.set(value[0]);
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&value);
        let submit = vk::SubmitInfo::default()
            .command_buffers(&commands)
            .signal_semaphores(&timeline)
            .push_next(&mut values);
        // SAFETY: the last call waited for the command buffer, so it is free to be recorded again.
        unsafe {
            device.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            device.begin_command_buffer(self.commands, &once)?;
            record();
            device.end_command_buffer(self.commands)?;
            device.queue_submit(self.queue, &[submit], vk::Fence::null())?;
            match wait {
                Wait::Poll => while device.get_semaphore_counter_value(self.timeline)? < value[0] {},
                Wait::Block => {
                    device.wait_semaphores(
                        &vk::SemaphoreWaitInfo::default().semaphores(&timeline).values(&value),
                        u64::MAX,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn barrier(&self, from: vk::PipelineStageFlags, to: vk::PipelineStageFlags) {
        let access = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        // SAFETY: called only while `execute` is recording.
        unsafe {
            self.device.cmd_pipeline_barrier(
                self.commands,
                from,
                to,
                vk::DependencyFlags::empty(),
                &[access],
                &[],
                &[],
            )
        };
    }

    /// A barrier stands only where a buffer comes round again.
    fn record(&self, series: Series) {
        let (device, commands, compute) = (&self.device, self.commands, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: called only while `execute` is recording; the sets and the constant match the layout.
        unsafe {
            device.cmd_bind_pipeline(commands, compute, self.pipeline);
            for launch in 0..series.launches {
                let buffer = launch % series.buffers;
                if buffer == 0 {
                    self.barrier(
                        vk::PipelineStageFlags::COMPUTE_SHADER,
                        vk::PipelineStageFlags::COMPUTE_SHADER,
                    );
                }
                if launch == 0 || series.buffers > 1 {
                    device.cmd_bind_descriptor_sets(
                        commands,
                        compute,
                        self.layout,
                        0,
                        &[self.sets[buffer]],
                        &[],
                    );
                }
                let input = (launch as u32 + 1).to_ne_bytes();
                device.cmd_push_constants(commands, self.layout, vk::ShaderStageFlags::COMPUTE, 0, &input);
                device.cmd_dispatch(commands, 1, 1, 1);
            }
        }
    }

    fn series(&self, series: Series, wait: Wait) -> Result<f64> {
        use vk::PipelineStageFlags as Stage;
        self.execute(Wait::Block, || {
            // SAFETY: `execute` is recording.
            unsafe { self.device.cmd_fill_buffer(self.commands, self.states, 0, vk::WHOLE_SIZE, 0) };
            self.barrier(Stage::TRANSFER, Stage::COMPUTE_SHADER);
        })?;
        let timing = time(|| self.execute(wait, || self.record(series)))?;
        self.execute(Wait::Block, || {
            self.barrier(Stage::COMPUTE_SHADER, Stage::TRANSFER);
            let all = vk::BufferCopy::default().size(STRIDE * BUFFERS as u64);
            // SAFETY: `execute` is recording, and both buffers have this size.
            unsafe { self.device.cmd_copy_buffer(self.commands, self.states, self.readback, &[all]) };
            self.barrier(Stage::TRANSFER, Stage::HOST | Stage::TRANSFER);
        })?;
        // SAFETY: the mapping holds all the states, and the device is idle.
        let states = unsafe { std::slice::from_raw_parts(self.readback_start, series.buffers * ITEMS) };
        for (buffer, state) in states.chunks(ITEMS).enumerate() {
            let expected = series.expected(buffer, timing.runs);
            expect_each(state, |_| expected)?;
        }
        Ok(series.microseconds_each(&timing))
    }

    /// Polling wins on a GPU, and blocking can win where the device needs the same cores.
    fn best(&self, series: Series) -> Result<f64> {
        Ok(self.series(series, Wait::Poll)?.min(self.series(series, Wait::Block)?))
    }
}

pub fn one_launch(bare: &Bare) -> Result<f64> {
    bare.best(Series::ONE)
}

pub fn dependent(bare: &Bare) -> Result<f64> {
    bare.best(Series::DEPENDENT)
}

pub fn independent(bare: &Bare) -> Result<f64> {
    bare.best(Series::INDEPENDENT)
}
