//! The show on the device. A frame is recorded once, and the host never waits or reads a count while it runs.
//!
//! Each method of `cl_client` is one OpenCL call; the comments name those that belong to the extensions.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use cl_client::sys::*;
use cl_client::{Command, CommandBuffer, Context, Device, Enqueue, EnqueueSvm, Groups, Info, Mem, Queue};
use cl_client::{EnqueueShared, Kernel, Result, Svm, Update};

use crate::{CAPACITY, Counts, GROUP, LIGHT_CELLS, Life, Motion, STEP_SOURCE, STEPS_A_FRAME, Scene, Sizes};

/// As in kernels.cl: each `Particles` is a pointer to motions and a pointer to lives.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct World {
    now: [u64; 2],
    next: [u64; 2],
    bursting: [u64; 2],
    light: u64,
}

struct Particles {
    motion: Svm<Motion>,
    life: Svm<Life>,
}

impl Particles {
    fn new(context: &Context) -> Result<Self> {
        // clSVMAlloc
        Ok(Self { motion: context.svm(0, CAPACITY)?, life: context.svm(0, CAPACITY)? })
    }

    fn pointers(&self) -> [u64; 2] {
        [self.motion.address(), self.life.address()]
    }
}

pub struct Show {
    queue: Queue,
    frame: CommandBuffer,
    fire: Command,
    expose: Kernel,
    counts: Mem,
    /// A command buffer need not keep its launches' arguments alive.
    _sizes: Mem,
    world: Svm<World>,
    arrays: [Particles; 3],
    light: Svm<f32>,
}

/// The first thing that the show needs and the device lacks.
pub fn missing_feature(device: Device) -> Result<Option<&'static str>> {
    for name in
        ["cl_vulcl_indirect_dispatch", "cl_khr_command_buffer_mutable_dispatch", "cl_ext_float_atomics"]
    {
        if !device.supports(name)? {
            return Ok(Some(name));
        }
    }
    let svm: cl_bitfield = device.info(CL_DEVICE_SVM_CAPABILITIES)?;
    Ok((svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER == 0).then_some("shared virtual memory"))
}

impl Show {
    pub fn new(context: &Context, queue: &Queue) -> Result<Self> {
        // An SVM pointer means the same to host and device, so the host can store some for kernels to follow.
        let arrays = [Particles::new(context)?, Particles::new(context)?, Particles::new(context)?];
        let (world, light) = (context.svm(0, 1)?, context.svm(0, LIGHT_CELLS)?);
        let [now, next, bursting] = arrays.each_ref().map(Particles::pointers);
        let pointers = World { now, next, bursting, light: light.address() };
        // clEnqueueSVMMap, clEnqueueSVMUnmap
        queue.mapped(&world, CL_MAP_WRITE, |world| world[0] = pointers)?;
        let counts = context.buffer_from(&[Counts::default()])?;
        let sizes = context.buffer_from(&[Sizes::default()])?;

        let source = [STEP_SOURCE, include_str!("../kernels/kernels.cl")].concat();
        let program = context.build(source, &crate::build_options())?;
        let kernel = |name| -> Result<_> {
            let kernel = program.kernel(name)?;
            // clSetKernelArgSVMPointer for the world, and clSetKernelExecInfo for all that it leads to.
            kernel.with(&[&world, &counts])?;
            kernel.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[pointers])?;
            Ok(kernel)
        };
        let (burst, advance, plan) = (kernel("burst")?, kernel("advance")?, kernel("plan")?);
        plan.set_arg(2, &sizes)?;

        // clCreateCommandBufferKHR. Its commands run in order, as the queue's do.
        let frame = queue.command_buffer(CL_COMMAND_BUFFER_MUTABLE_KHR)?;
        // clCommandNDRangeKernelKHR. The arguments that describe the shell come later, with each frame.
        let fire = frame.record().updatable(CL_MUTABLE_DISPATCH_ARGUMENTS_KHR).launch(&kernel("fire")?, 1)?;
        for _ in 0..STEPS_A_FRAME {
            // clCommandNDRangeKernelIndirectVULCL: `plan` wrote these numbers of groups. Zero groups is no work.
            let groups = |offset| Groups::at(&sizes, offset, [GROUP]);
            frame.record().launch_indirect(&burst, groups(offset_of!(Sizes, burst)))?;
            frame.record().launch_indirect(&advance, groups(offset_of!(Sizes, advance)))?;
            frame.record().launch(&plan, 1)?;
        }
        frame.finalize()?;

        let expose = kernel("expose")?;
        let show =
            Self { queue: queue.clone(), frame, fire, expose, counts, _sizes: sizes, world, arrays, light };
        show.darken().map(|()| show)
    }

    /// Enqueues a frame, and does not wait for it.
    pub fn play(&self, frame: u32) -> Result<()> {
        let (motion, life) = crate::shell(frame);
        // clUpdateMutableCommandsKHR. Replays that are already enqueued keep their own shells.
        let shell = Update { arguments: &[(2, &motion), (3, &life)], ..Update::default() };
        self.frame.update(&[(self.fire, shell)])?;
        // clEnqueueCommandBufferKHR
        self.queue.replay(&self.frame)
    }

    /// Puts the particles into a buffer of OpenGL's, whose later drawing waits for that by itself.
    pub fn expose(&self, vertices: &Mem) -> Result<()> {
        // clEnqueueAcquireGLObjects
        self.queue.acquire_gl(&[vertices])?;
        self.expose.set_arg(2, vertices)?;
        self.queue.launch(&self.expose, CAPACITY)?;
        // clEnqueueReleaseGLObjects
        self.queue.release_gl(&[vertices])
    }

    /// Starts a new exposure.
    pub fn darken(&self) -> Result<()> {
        // clEnqueueSVMMemFill
        self.queue.svm_fill(&self.light, &[0f32])
    }

    /// Waits for the frames so far.
    pub fn scene(&self) -> Result<Scene> {
        let queue = &self.queue;
        let live = queue.read_all::<Counts>(&self.counts)?[0].live as usize;
        // The device has been swapping `now` and `next`, and the pointers that it left are still the host's.
        let now = queue.svm_to_vec(&self.world)?[0].now;
        let now =
            self.arrays.iter().find(|array| array.pointers() == now).expect("`now` is one of the arrays");
        let particles = std::iter::zip(queue.svm_to_vec(&now.motion)?, queue.svm_to_vec(&now.life)?);
        Ok(Scene { particles: particles.take(live).collect(), light: queue.svm_to_vec(&self.light)? })
    }
}

impl Drop for Show {
    /// clSVMFree does not wait for the commands that use the memory.
    fn drop(&mut self) {
        // If the wait fails, so have the commands.
        let _ = self.queue.finish();
    }
}
