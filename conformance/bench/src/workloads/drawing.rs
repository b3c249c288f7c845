//! Frames in which OpenCL moves a million particles and OpenGL draws them.

use anyhow::{Result, anyhow, ensure};
use cl_client::{Context, Enqueue, EnqueueShared, Range};
use headless_gl::glow::{self, HasContext};
use headless_gl::{Api, Headless};

use super::{Bench, Missing, expect_each};
use crate::timing::time;

const MOVE: &str = "kernel void move(global float4 *particles) { particles[get_global_id(0)].z += 1; }";
const SHADERS: [(u32, &str); 2] = [
    (
        glow::VERTEX_SHADER,
        "#version 330\nlayout(location = 0) in vec4 at; void main() { gl_Position = vec4(at.xy, 0, 1); }",
    ),
    (glow::FRAGMENT_SHADER, "#version 330\nout vec4 colour; void main() { colour = vec4(1); }"),
];
const SIDE: i32 = 1024;
const FRAMES_IN_A_ROW: usize = 10;

/// Returns the bound vertex buffer.
fn set_up_drawing(gl: &glow::Context, particles: &[[f32; 4]]) -> Result<glow::Buffer, String> {
    // SAFETY: a context is current.
    unsafe {
        let (program, target, buffer) =
            (gl.create_program()?, gl.create_renderbuffer()?, gl.create_buffer()?);
        for (stage, source) in SHADERS {
            let shader = gl.create_shader(stage)?;
            gl.shader_source(shader, source);
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
        }
        gl.link_program(program);
        gl.use_program(Some(program));
        gl.bind_renderbuffer(glow::RENDERBUFFER, Some(target));
        gl.renderbuffer_storage(glow::RENDERBUFFER, glow::RGBA8, SIDE, SIDE);
        gl.bind_framebuffer(glow::FRAMEBUFFER, Some(gl.create_framebuffer()?));
        gl.framebuffer_renderbuffer(
            glow::FRAMEBUFFER,
            glow::COLOR_ATTACHMENT0,
            glow::RENDERBUFFER,
            Some(target),
        );
        gl.viewport(0, 0, SIDE, SIDE);
        gl.bind_vertex_array(Some(gl.create_vertex_array()?));
        gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer));
        gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(particles), glow::DYNAMIC_COPY);
        gl.enable_vertex_attrib_array(0);
        gl.vertex_attrib_pointer_f32(0, 4, glow::FLOAT, false, 0, 0);
        Ok(buffer)
    }
}

pub fn shared_frame(bench: &Bench) -> Result<Vec<f64>> {
    frame(bench, Way::Shared)
}

pub fn copied_frame(bench: &Bench) -> Result<Vec<f64>> {
    frame(bench, Way::Copied)
}

pub fn still_frame(bench: &Bench) -> Result<Vec<f64>> {
    frame(bench, Way::Still)
}

/// How the particles get from OpenCL to OpenGL.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Shared,
    Copied,
    /// They do not, which leaves the cost of drawing.
    Still,
}

fn frame(bench: &Bench, way: Way) -> Result<Vec<f64>> {
    let shares = way == Way::Shared;
    let (device, count) = (bench.queue.device()?, bench.size(1 << 20, 1 << 14));
    let headless = Headless::new(Api::Desktop).map_err(|_| Missing("EGL"))?;
    let (gl, mut random) = (&headless.gl, fastrand::Rng::with_seed(1));
    let mut particles: Vec<_> =
        (0..count).map(|_| [2.0 * random.f32() - 1.0, 2.0 * random.f32() - 1.0, 0.0, 0.0]).collect();
    let vertices = set_up_drawing(gl, &particles).map_err(|cause| anyhow!(cause))?;
    let properties = headless.properties(device.platform()?);
    let context = Context::with_properties(&[device], if shares { &properties } else { &[] })?;
    let (queue, kernel) = (context.queue(device, 0)?, context.build(MOVE, "")?.kernel("move")?);
    let buffer =
        if shares { context.gl_buffer(0, vertices.0.get())? } else { context.buffer_from(&particles)? };
    let launch = || queue.launch(kernel.with(&[&buffer])?, Range::new([count]).local([256]));
    // SAFETY: a context is current, and the slices have the buffer's size.
    unsafe {
        let timing = time(|| {
            for _ in 0..FRAMES_IN_A_ROW {
                if shares {
                    queue.acquire_gl(&[&buffer]).and(launch()).and(queue.release_gl(&[&buffer]))?;
                } else if way == Way::Copied {
                    launch().and(queue.read(&buffer, 0, &mut particles))?;
                    gl.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, 0, bytemuck::cast_slice(&particles));
                }
                gl.draw_arrays(glow::POINTS, 0, count as i32);
            }
            gl.finish();
            Ok(queue.finish()?)
        })?;
        gl.get_buffer_sub_data(glow::ARRAY_BUFFER, 0, bytemuck::cast_slice_mut(&mut particles));
        ensure!(gl.get_error() == glow::NO_ERROR, "OpenGL has an error");
        let moves: Vec<f32> = particles.iter().map(|particle| particle[2]).collect();
        expect_each(
            &moves,
            |_| if way == Way::Still { 0.0 } else { (timing.runs * FRAMES_IN_A_ROW) as f32 },
        )?;
        Ok(vec![timing.seconds * 1e6 / FRAMES_IN_A_ROW as f64])
    }
}
