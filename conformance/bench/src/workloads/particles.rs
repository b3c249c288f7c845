//! The step of the fireworks example, at about 10,000 particles.
//!
//! A driver with the example's extensions runs the example itself. Any other runs the same passes over plain buffers,
//! and reads the counts back once a step to size them.

use anyhow::Result;
use cl_client::sys::CL_MEM_READ_WRITE;
use cl_client::{Arg, Enqueue, Kernel, Mem, Queue, Range};
use fireworks::model::Model;
use fireworks::show::{Show, missing_feature};
use fireworks::{
    CAPACITY, Counts, FRAMES_OF_A_SHELL, GROUP, LIGHT_CELLS, Life, Motion, STEPS_A_FRAME, Scene, Sizes,
};

use super::Bench;
use crate::timing::time;

trait System {
    fn play(&mut self, frame: u32) -> Result<()>;
    fn darken(&self) -> Result<()>;
    fn scene(&self) -> Result<Scene>;
}

impl System for Show {
    fn play(&mut self, frame: u32) -> Result<()> {
        Ok(Show::play(self, frame)?)
    }

    fn darken(&self) -> Result<()> {
        Ok(Show::darken(self)?)
    }

    fn scene(&self) -> Result<Scene> {
        Ok(Show::scene(self)?)
    }
}

struct ReadBack {
    queue: Queue,
    fire: Kernel,
    burst: Kernel,
    advance: Kernel,
    plan: Kernel,
    counts: Mem,
    sizes: Mem,
    last_read: [Sizes; 1],
    /// Motions and lives: the next, the bursting and the present particles.
    arrays: [[Mem; 2]; 3],
    light: Mem,
}

impl ReadBack {
    fn new(bench: &Bench) -> Result<Self> {
        let source = [fireworks::STEP_SOURCE, include_str!("../../kernels/particles_read_back.cl")].concat();
        let program = bench.context.build(source, &fireworks::build_options())?;
        let array = |width| bench.context.buffer(CL_MEM_READ_WRITE, CAPACITY * width);
        let particles = || anyhow::Ok([array(size_of::<Motion>())?, array(size_of::<Life>())?]);
        let last_read = [Sizes::default()];
        Ok(Self {
            queue: bench.queue.clone(),
            fire: program.kernel("fire")?,
            burst: program.kernel("burst")?,
            advance: program.kernel("advance")?,
            plan: program.kernel("plan")?,
            counts: bench.context.buffer_from(&[Counts::default()])?,
            sizes: bench.context.buffer_from(&last_read)?,
            last_read,
            arrays: [particles()?, particles()?, particles()?],
            light: bench.context.buffer_from(&vec![0f32; LIGHT_CELLS])?,
        })
    }

    fn step(&mut self) -> Result<()> {
        let [next, bursting, now] = &self.arrays;
        let arguments: [&dyn Arg; 8] =
            [&self.counts, &next[0], &next[1], &bursting[0], &bursting[1], &now[0], &now[1], &self.light];
        let [sizes] = self.last_read;
        for (kernel, taken, groups) in [(&self.burst, 5, sizes.burst), (&self.advance, 8, sizes.advance)] {
            if groups > 0 {
                let range = Range::new([groups as usize * GROUP]).local([GROUP]);
                self.queue.launch(kernel.with(&arguments[..taken])?, range)?;
            }
        }
        self.queue.launch(self.plan.with(&[&self.counts, &self.sizes])?, 1)?;
        self.arrays.swap(0, 2);
        Ok(self.queue.read(&self.sizes, 0, &mut self.last_read)?)
    }
}

impl System for ReadBack {
    fn play(&mut self, frame: u32) -> Result<()> {
        let ((motion, life), next) = (fireworks::shell(frame), &self.arrays[0]);
        self.queue.launch(self.fire.with(&[&self.counts, &next[0], &next[1], &motion, &life])?, 1)?;
        (0..STEPS_A_FRAME).try_for_each(|_| self.step())
    }

    fn darken(&self) -> Result<()> {
        Ok(self.queue.fill(&self.light, &[0f32], 0, 4 * LIGHT_CELLS)?)
    }

    fn scene(&self) -> Result<Scene> {
        let [motion, life] = &self.arrays[2];
        let particles = std::iter::zip(self.queue.read_all(motion)?, self.queue.read_all(life)?);
        let particles =
            particles.take(self.queue.read_all::<Counts>(&self.counts)?[0].live as usize).collect();
        Ok(Scene { particles, light: self.queue.read_all(&self.light)? })
    }
}

fn microseconds_a_step(bench: &Bench, mut system: impl System) -> Result<f64> {
    let frames_a_run = bench.size(32, 2) as u32;
    let mut played = FRAMES_OF_A_SHELL;
    (0..played).try_for_each(|frame| system.play(frame))?;
    let timing = time(|| {
        (played..played + frames_a_run).try_for_each(|frame| system.play(frame))?;
        played += frames_a_run;
        Ok(bench.queue.finish()?)
    })?;

    // The model needs only the shells that may still show. The light is compared for one further frame.
    let mut model = Model::default();
    (played - FRAMES_OF_A_SHELL..played).for_each(|frame| model.play(frame));
    model.scene.light.fill(0.0);
    model.play(played);
    system.darken()?;
    system.play(played)?;
    model.check(&system.scene()?)?;
    Ok(timing.seconds * 1e6 / (frames_a_run as usize * STEPS_A_FRAME) as f64)
}

pub fn step(bench: &Bench) -> Result<Vec<f64>> {
    Ok(vec![match missing_feature(bench.queue.device()?)? {
        None => microseconds_a_step(bench, Show::new(&bench.context, &bench.queue)?)?,
        Some(_) => microseconds_a_step(bench, ReadBack::new(bench)?)?,
    }])
}
