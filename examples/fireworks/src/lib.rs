//! Fireworks: shells rise and burst into sparks, and all of them leave light on a long exposure.
//!
//! [`show`] is the part to read: it runs the system on the device, which alone knows how many particles there are.
//! This file holds what host and kernels agree on, and [`model`] is the same system on the CPU.

pub mod model;
pub mod picture;
pub mod show;

use bytemuck::{Pod, Zeroable};

/// The passes of a step, for kernels to call.
pub const STEP_SOURCE: &str = include_str!("../kernels/step.cl");

pub const WIDTH: usize = 960;
pub const HEIGHT: usize = 440;
/// Each pixel sums the light of each colour apart.
pub const COLOURS: usize = 6;
pub const LIGHT_CELLS: usize = WIDTH * HEIGHT * COLOURS;

pub const GROUP: usize = 128;
/// A frame fires one shell and then makes this many steps.
pub const STEPS_A_FRAME: usize = 8;
/// With their mean life of 156 steps, these make about 10,000 particles once the show is under way.
const SPARKS: u32 = 512;
const SHORTEST_LIFE: u32 = 96;
const LIFE_SPREAD: u32 = 121;
const SHORTEST_FUSE: u32 = 56;
const FUSE_SPREAD: u32 = 24;
const DRAG: f32 = 0.975;
const GRAVITY: f32 = 0.016;

/// After this many frames, nothing is left of a shell.
pub const FRAMES_OF_A_SHELL: u32 =
    (SHORTEST_FUSE + FUSE_SPREAD + SHORTEST_LIFE + LIFE_SPREAD) / STEPS_A_FRAME as u32 + 1;
/// So no array of particles can overflow.
pub const CAPACITY: usize = (FRAMES_OF_A_SHELL * SPARKS) as usize;

pub fn build_options() -> String {
    format!(
        "-cl-std=CL3.0 -DWIDTH={WIDTH} -DHEIGHT={HEIGHT} -DCOLOURS={COLOURS} -DGROUP={GROUP} -DSPARKS={SPARKS} \
         -DSHORTEST_LIFE={SHORTEST_LIFE} -DLIFE_SPREAD={LIFE_SPREAD} -DDRAG={DRAG}f -DGRAVITY={GRAVITY}f"
    )
}

/// The position, then the velocity, in pixels and steps. y points down.
pub type Motion = [f32; 4];

/// What decides a particle's fate. It is all whole numbers, so device and CPU agree exactly on who lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Life {
    pub seed: u32,
    pub steps_left: u32,
    pub colour: u32,
    pub is_shell: u32,
}

/// As in step.cl.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    pub live: u32,
    pub kept: u32,
    pub bursts: u32,
}

/// As in step.cl.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Sizes {
    pub burst: u32,
    pub advance: u32,
}

/// The state between two frames.
pub struct Scene {
    /// In any order.
    pub particles: Vec<(Motion, Life)>,
    pub light: Vec<f32>,
}

fn scramble(x: u32) -> u32 {
    let round = |x: u32| (x ^ (x >> 16)).wrapping_mul(0x45d_9f3b);
    let x = round(round(x));
    x ^ (x >> 16)
}

/// The shell that a frame fires.
pub fn shell(frame: u32) -> (Motion, Life) {
    let seed = scramble(frame + 1);
    // Steps of the golden ratio spread the bursts evenly across the sky.
    let across = (f64::from(frame) * 0.618_034 + 0.5).fract() as f32 - 0.5;
    let climb = 7.0 + (seed >> 8 & 0xff) as f32 / 52.0;
    let motion = [WIDTH as f32 * (0.5 + 0.45 * across), HEIGHT as f32, 11.0 * across, -climb];
    let steps_left = SHORTEST_FUSE + (seed >> 16) % FUSE_SPREAD;
    (motion, Life { seed, steps_left, colour: frame % COLOURS as u32, is_shell: 1 })
}
