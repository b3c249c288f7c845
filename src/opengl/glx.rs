//! A context of ours under GLX.
//!
//! Xlib ends the process on an error, and frees a display that is closed. So errors are caught while the context is
//! made, and the display tells us of its end.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::WindowSystem;
use super::functions::{functions, library};
use crate::error::Result;
use crate::process;

const SCREEN: c_int = 0x800C;
const DRAWABLE_TYPE: c_int = 0x8010;
const PBUFFER_BIT: c_int = 4;
const RGBA_TYPE: c_int = 0x8014;
const PBUFFER_HEIGHT: c_int = 0x8040;
const PBUFFER_WIDTH: c_int = 0x8041;

type Handler = Option<extern "C" fn(usize, usize) -> c_int>;

functions! { Glx:
    glXGetProcAddressARB(*const c_char) -> *const c_void;
    glXGetCurrentContext() -> usize;
    glXQueryContext(usize, usize, c_int, &mut c_int) -> c_int;
    glXChooseFBConfig(usize, c_int, *const c_int, &mut c_int) -> *mut usize;
    glXCreateNewContext(usize, usize, c_int, usize, c_int) -> usize;
    glXDestroyContext(usize, usize);
    glXCreatePbuffer(usize, usize, *const c_int) -> c_ulong;
    glXDestroyPbuffer(usize, c_ulong);
    glXMakeContextCurrent(usize, c_ulong, c_ulong, usize) -> c_int;
}

functions! { Xlib:
    XSync(usize, c_int) -> c_int;
    XFree(*mut usize) -> c_int;
    XSetErrorHandler(Handler) -> Handler;
    // What it gives starts with the extension's number.
    XAddExtension(usize) -> *const c_int;
    XESetCloseDisplay(usize, c_int, Handler) -> Handler;
}

/// The displays that have been shared with and not closed.
static OPEN: Mutex<Vec<(usize, Arc<AtomicBool>)>> = Mutex::new(Vec::new());
/// Held while Xlib's one error handler is ours.
static CATCHING: Mutex<()> = Mutex::new(());
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

extern "C" fn note_error(_display: usize, _event: usize) -> c_int {
    HAS_FAILED.store(true, Ordering::Relaxed);
    0
}

extern "C" fn note_closing(display: usize, _codes: usize) -> c_int {
    OPEN.lock()
        .extract_if(.., |open| open.0 == display)
        .for_each(|open| open.1.store(false, Ordering::SeqCst));
    0
}

pub(super) struct Context {
    glx: Glx,
    display: usize,
    is_open: Arc<AtomicBool>,
    handle: usize,
    surface: c_ulong,
}

/// # Safety
/// The display is open.
unsafe fn watch(xlib: &Xlib, display: usize) -> Arc<AtomicBool> {
    let mut open = OPEN.lock();
    if let Some(known) = open.iter().find(|open| open.0 == display) {
        return known.1.clone();
    }
    // SAFETY: the caller's promise; the library is never unloaded, so the handler stays valid.
    unsafe {
        if let Some(&extension) = (xlib.XAddExtension)(display).as_ref() {
            (xlib.XESetCloseDisplay)(display, extension, Some(note_closing));
        }
    }
    let is_open = Arc::new(AtomicBool::new(true));
    open.push((display, is_open.clone()));
    is_open
}

impl Context {
    pub fn new(display: usize, theirs: usize) -> Result<Self> {
        let (glx, xlib) = (Glx::load(library("libGL.so.1")?)?, Xlib::load(library("libX11.so.6")?)?);
        let _alone = CATCHING.lock();
        // SAFETY: the display is the application's, GLX checks the other handles, and each list ends with 0.
        unsafe {
            let mut this = Self { glx, display, is_open: watch(&xlib, display), handle: 0, surface: 0 };
            let (glx, mut screen, mut count) = (&this.glx, 0, 0);
            (xlib.XSync)(display, 0);
            let handler = (xlib.XSetErrorHandler)(Some(note_error));
            if (glx.glXQueryContext)(display, theirs, SCREEN, &mut screen) == 0 {
                let configs = (glx.glXChooseFBConfig)(
                    display,
                    screen,
                    [DRAWABLE_TYPE, PBUFFER_BIT, 0].as_ptr(),
                    &mut count,
                );
                if count > 0 {
                    this.handle = (glx.glXCreateNewContext)(display, *configs, RGBA_TYPE, theirs, 1);
                    this.surface = (glx.glXCreatePbuffer)(
                        display,
                        *configs,
                        [PBUFFER_WIDTH, 1, PBUFFER_HEIGHT, 1, 0].as_ptr(),
                    );
                    (xlib.XFree)(configs);
                }
            }
            (xlib.XSync)(display, 0);
            let is_made = !HAS_FAILED.load(Ordering::Relaxed) && this.handle != 0;
            let made = is_made.then_some(this);
            (xlib.XSync)(display, 0);
            (xlib.XSetErrorHandler)(handler);
            HAS_FAILED.store(false, Ordering::Relaxed);
            made.ok_or_else(|| {
                error!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "GLX cannot share with the context")
            })
        }
    }

    fn is_usable(&self) -> bool {
        self.is_open.load(Ordering::SeqCst) && !process::is_exiting()
    }
}

impl WindowSystem for Context {
    fn function(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name is a C string.
        unsafe { (self.glx.glXGetProcAddressARB)(name.as_ptr()) }
    }

    fn current(&self) -> usize {
        // SAFETY: the call takes nothing.
        unsafe { (self.glx.glXGetCurrentContext)() }
    }

    fn bind(&self, is_wanted: bool) -> bool {
        let (surface, context) = if is_wanted { (self.surface, self.handle) } else { (0, 0) };
        // SAFETY: the display is open, and the other handles are ours.
        self.is_usable()
            && unsafe { (self.glx.glXMakeContextCurrent)(self.display, surface, surface, context) } != 0
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: as in `bind`.
        unsafe {
            if self.is_usable() && self.handle != 0 {
                (self.glx.glXDestroyContext)(self.display, self.handle);
            }
            if self.is_usable() && self.surface != 0 {
                (self.glx.glXDestroyPbuffer)(self.display, self.surface);
            }
        }
    }
}
