//! A context of ours under EGL. EGL checks its handles, so one that the application has destroyed only fails.

use std::ffi::{CStr, c_char, c_void};

use super::WindowSystem;
use super::functions::{functions, library};
use crate::error::Result;
use crate::process;

const NONE: i32 = 0x3038;
const CONFIG_ID: i32 = 0x3028;
const CONTEXT_CLIENT_TYPE: i32 = 0x3097;
const CONTEXT_CLIENT_VERSION: i32 = 0x3098;
const OPENGL_ES_API: i32 = 0x30A0;

functions! { Egl:
    eglGetProcAddress(*const c_char) -> *const c_void;
    eglGetError() -> i32;
    eglGetCurrentContext() -> usize;
    eglQueryContext(usize, usize, i32, &mut i32) -> u32;
    eglChooseConfig(usize, *const i32, &mut usize, i32, &mut i32) -> u32;
    eglBindAPI(i32) -> u32;
    eglCreateContext(usize, usize, usize, *const i32) -> usize;
    eglDestroyContext(usize, usize) -> u32;
    eglMakeCurrent(usize, usize, usize, usize) -> u32;
}

pub(super) struct Context {
    egl: Egl,
    display: usize,
    api: i32,
    handle: usize,
}

impl Context {
    pub fn new(display: usize, theirs: usize) -> Result<Self> {
        let egl = Egl::load(library(if cfg!(target_os = "android") { "libEGL.so" } else { "libEGL.so.1" })?)?;
        let (mut api, mut config_id, mut config) = (0, 0, 0);
        // SAFETY: EGL checks the handles, each list ends with `NONE`, and each result has its room.
        unsafe {
            let is_known = (egl.eglQueryContext)(display, theirs, CONTEXT_CLIENT_TYPE, &mut api) != 0
                && (egl.eglQueryContext)(display, theirs, CONFIG_ID, &mut config_id) != 0
                && (egl.eglBindAPI)(api) != 0;
            if config_id != 0 {
                (egl.eglChooseConfig)(display, [CONFIG_ID, config_id, NONE].as_ptr(), &mut config, 1, &mut 0);
            }
            let attributes: &[i32] =
                if api == OPENGL_ES_API { &[CONTEXT_CLIENT_VERSION, 3, NONE] } else { &[NONE] };
            let handle = if is_known {
                (egl.eglCreateContext)(display, config, theirs, attributes.as_ptr())
            } else {
                0
            };
            let code = (egl.eglGetError)();
            ensure!(
                handle != 0,
                CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                "the context cannot be shared: EGL error {code:#x}"
            );
            Ok(Self { egl, display, api, handle })
        }
    }
}

impl WindowSystem for Context {
    fn function(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name is a C string.
        unsafe { (self.egl.eglGetProcAddress)(name.as_ptr()) }
    }

    fn current(&self) -> usize {
        // SAFETY: the call takes nothing.
        unsafe { (self.egl.eglGetCurrentContext)() }
    }

    fn bind(&self, is_wanted: bool) -> bool {
        let egl = &self.egl;
        // SAFETY: EGL checks the handles.
        unsafe {
            (egl.eglBindAPI)(self.api) != 0
                && (egl.eglMakeCurrent)(self.display, 0, 0, if is_wanted { self.handle } else { 0 }) != 0
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !process::is_exiting() {
            // SAFETY: EGL checks the handles. The call sets the thread's last error, which must not be the application's.
            let _ = super::THREAD.call(|| unsafe { (self.egl.eglDestroyContext)(self.display, self.handle) });
        }
    }
}
