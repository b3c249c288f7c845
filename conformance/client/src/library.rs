//! The library that answers the calls. It is opened at run time, so a program starts where there is no loader.

use std::ffi::OsStr;
use std::sync::OnceLock;

use libloading::Error;

/// `opencl-sys` gives the type of each function as an `Option`, whose item is the function itself.
pub type Function<Optional> = <Optional as IntoIterator>::Item;

static OF_PROCESS: OnceLock<Library> = OnceLock::new();

/// An ICD loader, or a driver that exports OpenCL's functions. Drivers start threads, so it is never unloaded.
#[derive(Clone, Copy)]
pub struct Library(&'static libloading::Library);

impl Library {
    pub fn open(path: impl AsRef<OsStr>) -> Result<Self, Error> {
        // SAFETY: an OpenCL library's initialisers ask nothing of the program that loads it.
        let library = unsafe { libloading::Library::new(path) }?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    pub fn loader() -> Result<Self, Error> {
        Self::open("libOpenCL.so.1")
    }

    /// The library of every call: the one that `open` gives, unless the process has one already.
    pub fn of_process_or(open: impl FnOnce() -> Result<Self, Error>) -> Result<Self, Error> {
        if let Some(&library) = OF_PROCESS.get() {
            return Ok(library);
        }
        let library = open()?;
        Ok(*OF_PROCESS.get_or_init(|| library))
    }

    pub(crate) fn of_process() -> Result<Self, Error> {
        Self::of_process_or(Self::loader)
    }

    /// # Safety
    /// `F` is the type of a pointer to the function `name`.
    pub(crate) unsafe fn function<F: Copy>(self, name: &str) -> Result<F, Error> {
        // SAFETY: the caller vouches for the type, and the library outlives the pointer.
        unsafe { self.0.get::<F>(name.as_bytes()) }.map(|symbol| *symbol)
    }
}
