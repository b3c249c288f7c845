//! The show in a window. OpenGL draws from a buffer that a kernel fills, so no particle passes through the program.

use std::ffi::CString;
use std::ptr::null;
use std::time::Instant;

use anyhow::{Result, ensure};
use cl_client::sys::{CL_CONTEXT_PLATFORM, CL_GL_CONTEXT_KHR, CL_GLX_DISPLAY_KHR, CL_MEM_WRITE_ONLY};
use cl_client::{Context, Device, Mem};
use fireworks::picture::PALETTE;
use fireworks::show::Show;
use fireworks::{CAPACITY, COLOURS, HEIGHT, STEPS_A_FRAME, WIDTH};
use miniquad::conf::Conf;
use miniquad::gl::*;
use miniquad::{EventHandler, window};

const STEPS_A_SECOND: f32 = 60.0;
/// As `expose` writes it: the motion, then the steps left and the colour.
const VERTEX_BYTES: usize = 32;

const VERTEX_SHADER: &str = "
    layout(location = 0) in vec4 motion;
    layout(location = 1) in vec2 life;
    uniform float ahead;
    uniform vec3 palette[COLOURS];
    out vec3 light;
    void main() {
        vec2 at = (motion.xy + ahead * motion.zw) / SIZE;
        gl_Position = vec4(2 * at.x - 1, 1 - 2 * at.y, 0, 1);
        gl_PointSize = 3;
        light = palette[int(life.y)] * min(life.x / 40, 1);
    }";
const FRAGMENT_SHADER: &str = "in vec3 light; out vec4 colour; void main() { colour = vec4(light, 1); }";

struct Stage {
    show: Show,
    vertices: Mem,
    /// The uniform for the steps since the last frame.
    ahead: GLint,
    frames: u32,
    last_frame: Instant,
    opened: Instant,
    seconds: Option<u32>,
}

pub fn run(device: Device, seconds: Option<u32>) {
    let (window_width, window_height) = (WIDTH as i32, HEIGHT as i32);
    let conf =
        Conf { window_title: "vulcl fireworks".into(), window_width, window_height, ..Conf::default() };
    miniquad::start(conf, move || Box::new(or_exit(Stage::new(device, seconds))));
}

/// The window's loop has no way to return an error.
fn or_exit<T>(outcome: Result<T>) -> T {
    outcome.unwrap_or_else(|error| {
        eprintln!("Error: {error:#}");
        std::process::exit(1)
    })
}

/// An OpenCL context that shares with the thread's current GLX context.
fn sharing_context(device: Device) -> Result<Context> {
    // SAFETY: the window has loaded this library, and these are the functions' types.
    let [context, display] = unsafe {
        let glx = libloading::Library::new("libGL.so.1")?;
        let ask = |name: &[u8]| glx.get::<extern "C" fn() -> isize>(name).map(|function| function());
        [ask(b"glXGetCurrentContext")?, ask(b"glXGetCurrentDisplay")?]
    };
    let platform = device.platform()?.raw() as isize;
    let properties = [CL_CONTEXT_PLATFORM, platform, CL_GL_CONTEXT_KHR, context, CL_GLX_DISPLAY_KHR, display];
    Ok(Context::with_properties(&[device], &properties)?)
}

/// Returns the program, in use.
fn use_shaders() -> Result<GLuint> {
    let header = format!("#version 330\n#define COLOURS {COLOURS}\n#define SIZE vec2({WIDTH}, {HEIGHT})\n");
    // SAFETY: the window's context is current, and each pointer is to as much as the call reads.
    unsafe {
        let (program, mut is_linked) = (glCreateProgram(), 0);
        for (stage, source) in [(GL_VERTEX_SHADER, VERTEX_SHADER), (GL_FRAGMENT_SHADER, FRAGMENT_SHADER)] {
            let (shader, source) = (glCreateShader(stage), CString::new(format!("{header}{source}"))?);
            glShaderSource(shader, 1, &source.as_ptr(), null());
            glCompileShader(shader);
            glAttachShader(program, shader);
        }
        glLinkProgram(program);
        glGetProgramiv(program, GL_LINK_STATUS, &mut is_linked);
        ensure!(is_linked != 0, "the window needs OpenGL 3.3");
        glUseProgram(program);
        glUniform3fv(
            glGetUniformLocation(program, c"palette".as_ptr()),
            COLOURS as i32,
            PALETTE.as_ptr().cast(),
        );
        Ok(program)
    }
}

impl Stage {
    fn new(device: Device, seconds: Option<u32>) -> Result<Self> {
        let (program, mut array, mut buffer) = (use_shaders()?, 0, 0);
        // SAFETY: the window's context is current.
        let ahead = unsafe {
            glGenVertexArrays(1, &mut array);
            glBindVertexArray(array);
            glGenBuffers(1, &mut buffer);
            glBindBuffer(GL_ARRAY_BUFFER, buffer);
            glBufferData(GL_ARRAY_BUFFER, (CAPACITY * VERTEX_BYTES) as _, null(), GL_STREAM_DRAW);
            for (location, lanes, offset) in [(0, 4, 0), (1, 2, 16)] {
                glEnableVertexAttribArray(location);
                glVertexAttribPointer(location, lanes, GL_FLOAT, 0, VERTEX_BYTES as i32, offset as *const _);
            }
            glEnable(GL_PROGRAM_POINT_SIZE);
            glEnable(GL_BLEND);
            glBlendFunc(GL_ONE, GL_ONE);
            glGetUniformLocation(program, c"ahead".as_ptr())
        };
        let context = sharing_context(device)?;
        // clCreateFromGLBuffer
        let vertices = context.gl_buffer(CL_MEM_WRITE_ONLY, buffer)?;
        let show = Show::new(&context, &context.queue(device, 0)?)?;
        show.expose(&vertices)?;
        Ok(Self {
            show,
            vertices,
            ahead,
            frames: 0,
            last_frame: Instant::now(),
            opened: Instant::now(),
            seconds,
        })
    }

    fn steps_ahead(&self) -> f32 {
        self.last_frame.elapsed().as_secs_f32() * STEPS_A_SECOND
    }

    fn report(&self, [width, height]: [i32; 2]) {
        let mut pixels = vec![[0u8; 4]; (width * height) as usize];
        // SAFETY: the window's context is current, and there is room for each pixel.
        unsafe { glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels.as_mut_ptr().cast()) };
        let lit = pixels.iter().filter(|pixel| pixel[..3] != [0; 3]).count();
        println!("window:  {lit} pixels were lit after {} frames", self.frames);
    }
}

impl EventHandler for Stage {
    fn update(&mut self) {
        if self.steps_ahead() >= STEPS_A_FRAME as f32 {
            or_exit(self.show.play(self.frames).and(self.show.expose(&self.vertices)).map_err(Into::into));
            (self.frames, self.last_frame) = (self.frames + 1, Instant::now());
        }
    }

    fn draw(&mut self) {
        let size = <[f32; 2]>::from(window::screen_size()).map(|side| side as i32);
        // SAFETY: the window's context is current.
        unsafe {
            glViewport(0, 0, size[0], size[1]);
            glClear(GL_COLOR_BUFFER_BIT);
            glUniform1f(self.ahead, self.steps_ahead());
            glDrawArrays(GL_POINTS, 0, CAPACITY as i32);
        }
        if self.seconds.take_if(|seconds| self.opened.elapsed().as_secs() >= u64::from(*seconds)).is_some() {
            self.report(size);
            window::order_quit();
        }
    }
}
