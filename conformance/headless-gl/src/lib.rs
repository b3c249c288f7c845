//! An OpenGL context through EGL, with no display and no surface.

use anyhow::{Context as _, Result};
use cl_client::sys::{CL_CONTEXT_PLATFORM, CL_EGL_DISPLAY_KHR, CL_GL_CONTEXT_KHR};
pub use glow;
use khronos_egl as egl;

const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;

#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    Desktop,
    Embedded,
}

/// It is current on the thread that made it.
pub struct Headless {
    pub gl: glow::Context,
    egl: egl::DynamicInstance<egl::EGL1_5>,
    display: egl::Display,
    context: egl::Context,
}

impl Headless {
    pub fn new(api: Api) -> Result<Self> {
        // SAFETY: the library is the system's EGL, and this platform takes no native display.
        let (egl, display) = unsafe {
            let egl = egl::DynamicInstance::<egl::EGL1_5>::load_required().context("cannot load EGL")?;
            let display =
                egl.get_platform_display(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE])?;
            (egl, display)
        };
        egl.initialize(display)?;
        egl.bind_api(if api == Api::Desktop { egl::OPENGL_API } else { egl::OPENGL_ES_API })?;
        let wanted = [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, egl::OPENGL_BIT, egl::NONE];
        let config = egl.choose_first_config(display, &wanted)?.context("EGL has no configuration")?;
        let context =
            egl.create_context(display, config, None, &[egl::CONTEXT_MAJOR_VERSION, 3, egl::NONE])?;
        egl.make_current(display, None, None, Some(context))?;
        let find =
            |name: &str| egl.get_proc_address(name).map_or(std::ptr::null(), |function| function as *const _);
        // SAFETY: a context is current.
        let gl = unsafe { glow::Context::from_loader_function(find) };
        Ok(Self { gl, egl, display, context })
    }

    /// Those of an OpenCL context that shares with this one.
    pub fn properties(&self, platform: cl_client::Platform) -> [isize; 6] {
        let (context, display) = (self.context.as_ptr() as isize, self.display.as_ptr() as isize);
        [
            CL_CONTEXT_PLATFORM,
            platform.raw() as isize,
            CL_GL_CONTEXT_KHR,
            context,
            CL_EGL_DISPLAY_KHR,
            display,
        ]
    }

    pub fn is_current(&self) -> bool {
        self.egl.get_current_context() == Some(self.context)
    }

    pub fn set_current(&self, is_wanted: bool) -> Result<()> {
        Ok(self.egl.make_current(self.display, None, None, is_wanted.then_some(self.context))?)
    }

    /// Ends every context of the display.
    pub fn terminate(self) -> Result<()> {
        self.set_current(false)?;
        Ok(self.egl.terminate(self.display)?)
    }
}
