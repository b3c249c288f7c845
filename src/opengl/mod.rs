//! Every call to OpenGL and its window systems. They are loaded at run time, and only for a context that shares.
//!
//! Work runs in a context of our own, which shares the application's objects and is current only on a thread of
//! ours, so the application's state, errors and current context stay as they are. The one exception is `InPlace`.

mod contents;
mod egl;
mod formats;
mod functions;
mod glx;
mod in_place;

use std::ffi::{CStr, c_void};

pub use contents::{Bridge, GlObject, Source};
pub use in_place::InPlace;

use self::functions::{Gl, names::*};
use crate::error::Result;
use crate::process;
use crate::workers::Workers;

/// One for all contexts, and it stays: NVIDIA's driver takes 40 ms over each new thread that has a context.
static THREAD: Workers = Workers::new("vulcl-gl", || 1);

#[derive(Clone, Copy)]
pub enum Display {
    Egl(usize),
    Glx(usize),
}

/// The application's.
#[derive(Clone, Copy)]
pub struct GlContext {
    pub display: Display,
    pub handle: usize,
}

/// A context of ours, under EGL or GLX. Dropping it destroys it.
trait WindowSystem: Send + Sync {
    fn function(&self, name: &CStr) -> *const c_void;
    /// The calling thread's current context.
    fn current(&self) -> usize;
    /// Makes ours current on the calling thread, or leaves that with none.
    fn bind(&self, is_wanted: bool) -> bool;
}

pub struct OwnContext {
    system: Box<dyn WindowSystem>,
    theirs: usize,
    gl: Gl,
    pub traits: Traits,
}

#[derive(Default)]
pub struct Traits {
    is_embedded: bool,
    /// The UUIDs of its device and its driver, if it imports memory.
    pub identity: Option<[[u8; 16]; 2]>,
    pub imports_semaphores: bool,
}

/// Shows that our context is current.
pub struct Current<'a> {
    gl: &'a Gl,
    is_embedded: bool,
}

impl OwnContext {
    pub fn beside(theirs: GlContext) -> Result<Self> {
        // EGL's chosen API and last error belong to the thread.
        let system: Box<dyn WindowSystem> = THREAD.call(|| -> Result<Box<dyn WindowSystem>> {
            Ok(match theirs.display {
                Display::Egl(display) => Box::new(egl::Context::new(display, theirs.handle)?),
                Display::Glx(display) => Box::new(glx::Context::new(display, theirs.handle)?),
            })
        })??;
        let gl = Gl::load(|name| system.function(name))?;
        let mut this = Self { system, theirs: theirs.handle, gl, traits: Traits::default() };
        this.traits = this.with(|current| current.traits())?;
        Ok(this)
    }

    /// Any error that `work` leaves in OpenGL is its own.
    pub fn with<T: Send>(&self, work: impl FnOnce(&Current) -> Result<T> + Send) -> Result<T> {
        let is_usable = || !process::is_exiting() && self.system.bind(true);
        THREAD.call(|| {
            ensure!(
                is_usable(),
                CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                "the OpenGL context's display is gone"
            );
            let current = Current { gl: &self.gl, is_embedded: self.traits.is_embedded };
            let (outcome, code) = (work(&current), current.take_error());
            self.system.bind(false);
            let value = outcome?;
            ensure!(code == 0, CL_OUT_OF_RESOURCES, "OpenGL failed with error {code:#x}");
            Ok(value)
        })?
    }

    /// Whichever context the calling thread has, which need not be the one that ours was made beside.
    pub fn in_place(&self) -> Option<InPlace<'_>> {
        let current = self.system.current();
        (current != 0).then(|| InPlace::new(&self.gl, current == self.theirs))
    }
}

impl Current<'_> {
    fn take_error(&self) -> u32 {
        // SAFETY: a context is current.
        unsafe { (self.gl.glGetError)() }
    }

    fn traits(&self) -> Result<Traits> {
        let gl = self.gl;
        // SAFETY: a context is current, its strings last, and each result has the room that its query needs.
        unsafe {
            let mut count = 0;
            (gl.glGetIntegerv)(NUM_EXTENSIONS, &mut count);
            ensure!(
                self.take_error() == 0,
                CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                "sharing needs OpenGL 3.1 or OpenGL ES 3.1"
            );
            let has = |name: &CStr| {
                (0..count as u32).any(|index| CStr::from_ptr((gl.glGetStringi)(EXTENSIONS, index)) == name)
            };
            let identity = has(c"GL_EXT_memory_object_fd").then(|| {
                let (mut device, mut driver) = ([0; 16], [0; 16]);
                (gl.glGetUnsignedBytei_vEXT)(DEVICE_UUID, 0, &mut device);
                (gl.glGetUnsignedBytevEXT)(DRIVER_UUID, &mut driver);
                [device, driver]
            });
            (gl.glPixelStorei)(PACK_ALIGNMENT, 1);
            (gl.glPixelStorei)(UNPACK_ALIGNMENT, 1);
            let is_embedded = CStr::from_ptr((gl.glGetString)(VERSION)).to_bytes().starts_with(b"OpenGL ES");
            Ok(Traits { is_embedded, identity, imports_semaphores: has(c"GL_EXT_semaphore_fd") })
        }
    }

    pub fn finish(&self) {
        // SAFETY: a context is current.
        unsafe { (self.gl.glFinish)() }
    }

    /// None for what is no sync object.
    pub fn has_passed(&self, sync: usize, nanoseconds: u64) -> Option<bool> {
        // SAFETY: a context is current, and OpenGL checks the handle.
        unsafe {
            ((self.gl.glIsSync)(sync) != 0)
                .then(|| (self.gl.glClientWaitSync)(sync, 0, nanoseconds) != TIMEOUT_EXPIRED)
        }
    }
}
