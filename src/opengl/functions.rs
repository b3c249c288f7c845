//! The functions and constants of OpenGL that sharing needs.

use std::ffi::{CStr, c_char, c_void};

use crate::error::Result;

/// Defines a table of a library's functions, with their names and types in C.
macro_rules! functions {
    ($table:ident: $($name:ident($($type:ty),*) $(-> $result:ty)?;)+) => {
        #[allow(non_snake_case, reason = "the names are the library's")]
        pub(super) struct $table {
            $(pub $name: unsafe extern "C" fn($($type),*) $(-> $result)?,)+
        }

        impl $table {
            pub fn load(find: impl Fn(&std::ffi::CStr) -> *const std::ffi::c_void) -> crate::error::Result<Self> {
                Ok(Self {
                    // SAFETY: the function of this name has this type.
                    $($name: unsafe { super::functions::typed(concat!(stringify!($name), "\0"), &find)? },)+
                })
            }
        }
    };
}
pub(super) use functions;

/// # Safety
/// `F` is the type of the function with this name, which ends with a NUL.
pub(super) unsafe fn typed<F>(name: &str, find: impl Fn(&CStr) -> *const c_void) -> Result<F> {
    let name = CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default();
    let function = find(name);
    ensure!(
        !function.is_null(),
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
        "the system's OpenGL lacks {name:?}"
    );
    // SAFETY: the caller's promise.
    Ok(unsafe { std::mem::transmute_copy(&function) })
}

/// Finds functions in a library, which stays loaded.
pub(super) fn library(name: &str) -> Result<impl Fn(&CStr) -> *const c_void> {
    // SAFETY: the application has loaded these libraries already.
    let library = unsafe { libloading::Library::new(name) }
        .map_err(|cause| error!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "cannot load {name}: {cause}"))?;
    let library = std::mem::ManuallyDrop::new(library);
    // SAFETY: the symbol is only taken as an address.
    Ok(move |name: &CStr| unsafe { library.get(name.to_bytes()).map_or(std::ptr::null(), |symbol| *symbol) })
}

/// An address, or an offset into the bound pixel buffer.
type Pixels = usize;
type Sync = usize;

// The window systems give a stub for any name that the context lacks.
functions! { Gl:
    glGetError() -> u32;
    glFlush();
    glFinish();
    glGetString(u32) -> *const c_char;
    glGetStringi(u32, u32) -> *const c_char;
    glGetIntegerv(u32, &mut i32);
    glPixelStorei(u32, i32);
    glIsSync(Sync) -> u8;
    glClientWaitSync(Sync, u32, u64) -> u32;

    glIsBuffer(u32) -> u8;
    glGenBuffers(i32, &mut u32);
    glDeleteBuffers(i32, &u32);
    glBindBuffer(u32, u32);
    glBufferData(u32, isize, *const c_void, u32);
    glGetBufferParameteri64v(u32, u32, &mut i64);
    glCopyBufferSubData(u32, u32, isize, isize, isize);
    glMapBufferRange(u32, isize, isize, u32) -> *const u8;
    glUnmapBuffer(u32) -> u8;

    glIsTexture(u32) -> u8;
    glGenTextures(i32, &mut u32);
    glDeleteTextures(i32, &u32);
    glBindTexture(u32, u32);
    glTexImage2D(u32, i32, u32, i32, i32, i32, u32, u32, Pixels);
    glTexParameteri(u32, u32, u32);
    glGetTexLevelParameteriv(u32, i32, u32, &mut i32);
    glGetTexImage(u32, i32, u32, u32, Pixels);
    glTexSubImage1D(u32, i32, i32, i32, u32, u32, Pixels);
    glTexSubImage2D(u32, i32, i32, i32, i32, i32, u32, u32, Pixels);
    glTexSubImage3D(u32, i32, i32, i32, i32, i32, i32, i32, u32, u32, Pixels);
    glCopyImageSubData(u32, u32, i32, i32, i32, i32, u32, u32, i32, i32, i32, i32, i32, i32, i32);

    glIsRenderbuffer(u32) -> u8;
    glBindRenderbuffer(u32, u32);
    glGetRenderbufferParameteriv(u32, u32, &mut i32);
    glGenFramebuffers(i32, &mut u32);
    glDeleteFramebuffers(i32, &u32);
    glBindFramebuffer(u32, u32);
    glFramebufferTexture2D(u32, u32, u32, u32, i32);
    glFramebufferTextureLayer(u32, u32, u32, i32, i32);
    glReadPixels(i32, i32, i32, i32, u32, u32, Pixels);

    glGetUnsignedBytevEXT(u32, &mut [u8; 16]);
    glGetUnsignedBytei_vEXT(u32, u32, &mut [u8; 16]);
    glCreateMemoryObjectsEXT(i32, &mut u32);
    glDeleteMemoryObjectsEXT(i32, &u32);
    glImportMemoryFdEXT(u32, u64, u32, i32);
    glBufferStorageMemEXT(u32, isize, u32, u64);
    glGenSemaphoresEXT(i32, &mut u32);
    glDeleteSemaphoresEXT(i32, &u32);
    glImportSemaphoreFdEXT(u32, u32, i32);
    glSignalSemaphoreEXT(u32, u32, *const u32, u32, *const u32, *const u32);
    glWaitSemaphoreEXT(u32, u32, *const u32, u32, *const u32, *const u32);
}

impl Gl {
    /// Copies from a place in a buffer to the start of `bridge` if `acquires`, and else back. Both stay bound.
    ///
    /// # Safety
    /// A context is current.
    pub(super) unsafe fn copy_between(&self, place: (u32, isize), bridge: u32, bytes: isize, acquires: bool) {
        use names::{COPY_READ_BUFFER, COPY_WRITE_BUFFER};
        let (from, to) = if acquires { (place, (bridge, 0)) } else { ((bridge, 0), place) };
        // SAFETY: the caller's promise; OpenGL checks names and sizes.
        unsafe {
            (self.glBindBuffer)(COPY_READ_BUFFER, from.0);
            (self.glBindBuffer)(COPY_WRITE_BUFFER, to.0);
            (self.glCopyBufferSubData)(COPY_READ_BUFFER, COPY_WRITE_BUFFER, from.1, to.1, bytes);
        }
    }
}

pub(super) mod names {
    pub const VERSION: u32 = 0x1F02;
    pub const EXTENSIONS: u32 = 0x1F03;
    pub const NUM_EXTENSIONS: u32 = 0x821D;
    pub const PACK_ALIGNMENT: u32 = 0x0D05;
    pub const UNPACK_ALIGNMENT: u32 = 0x0CF5;
    pub const TIMEOUT_EXPIRED: u32 = 0x911B;
    pub const DEVICE_UUID: u32 = 0x9597;
    pub const DRIVER_UUID: u32 = 0x9598;
    pub const HANDLE_TYPE_OPAQUE_FD: u32 = 0x9586;
    pub const COPY_READ_BUFFER: u32 = 0x8F36;
    pub const COPY_WRITE_BUFFER: u32 = 0x8F37;
    pub const PIXEL_PACK_BUFFER: u32 = 0x88EB;
    pub const PIXEL_UNPACK_BUFFER: u32 = 0x88EC;
    pub const BUFFER_SIZE: u32 = 0x8764;
    pub const STREAM_COPY: u32 = 0x88E2;
    pub const MAP_READ_BIT: u32 = 1;
    pub const TEXTURE_1D: u32 = 0x0DE0;
    pub const TEXTURE_2D: u32 = 0x0DE1;
    pub const TEXTURE_3D: u32 = 0x806F;
    pub const TEXTURE_1D_ARRAY: u32 = 0x8C18;
    pub const TEXTURE_2D_ARRAY: u32 = 0x8C1A;
    pub const TEXTURE_RECTANGLE: u32 = 0x84F5;
    pub const TEXTURE_BUFFER: u32 = 0x8C2A;
    pub const TEXTURE_CUBE_MAP: u32 = 0x8513;
    pub const TEXTURE_CUBE_MAP_POSITIVE_X: u32 = 0x8515;
    pub const TEXTURE_CUBE_MAP_NEGATIVE_Z: u32 = 0x851A;
    pub const TEXTURE_MAG_FILTER: u32 = 0x2800;
    pub const TEXTURE_MIN_FILTER: u32 = 0x2801;
    pub const NEAREST: u32 = 0x2600;
    pub const TEXTURE_WIDTH: u32 = 0x1000;
    pub const TEXTURE_HEIGHT: u32 = 0x1001;
    pub const TEXTURE_DEPTH: u32 = 0x8071;
    pub const TEXTURE_INTERNAL_FORMAT: u32 = 0x1003;
    pub const TEXTURE_BUFFER_DATA_STORE_BINDING: u32 = 0x8C2D;
    pub const TEXTURE_BUFFER_OFFSET: u32 = 0x919D;
    pub const RENDERBUFFER: u32 = 0x8D41;
    pub const RENDERBUFFER_WIDTH: u32 = 0x8D42;
    pub const RENDERBUFFER_HEIGHT: u32 = 0x8D43;
    pub const RENDERBUFFER_INTERNAL_FORMAT: u32 = 0x8D44;
    pub const RENDERBUFFER_SAMPLES: u32 = 0x8CAB;
    pub const READ_FRAMEBUFFER: u32 = 0x8CA8;
    pub const COLOR_ATTACHMENT0: u32 = 0x8CE0;
}
