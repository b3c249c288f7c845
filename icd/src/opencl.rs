//! The little of OpenCL that the command needs, from a library named at run time: the driver or a loader.
//!
//! The command is short-lived, so it releases no OpenCL object.

use std::ffi::{CStr, OsStr, c_void};
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};

use libloading::Library;
use opencl_sys::cl_function_types::*;
use opencl_sys::*;

use crate::error::{Error, Result};
use crate::installation;

/// Drivers start threads, so a loaded one is never unloaded.
pub struct OpenCl(ManuallyDrop<Library>);

#[derive(Clone, Copy)]
pub struct Device<'a> {
    api: &'a OpenCl,
    id: cl_device_id,
}

pub struct Program<'a> {
    device: Device<'a>,
    context: cl_context,
    id: cl_program,
}

/// Calls the library's function `$name`, whose type is `$type`. The caller vouches for the arguments.
macro_rules! call {
    ($api:expr, $name:ident as $type:ty, $($argument:expr),*) => {
        $api.0.get::<$type>(concat!(stringify!($name), "\0").as_bytes())?
            .ok_or(libloading::Error::DlSymUnknown)?($($argument),*)
    };
}

/// Like `call!`, for a function that returns a status.
macro_rules! checked {
    ($api:expr, $name:ident as $type:ty, $($argument:expr),*) => {
        check(stringify!($name), call!($api, $name as $type, $($argument),*))
    };
}

/// Like `call!`, for a function that returns an object and stores its status through its last parameter.
macro_rules! create {
    ($api:expr, $name:ident as $type:ty, $($argument:expr),*) => {{
        let mut status = CL_SUCCESS;
        let object = call!($api, $name as $type, $($argument,)* &mut status);
        check(stringify!($name), status)?;
        object
    }};
}

/// The bytes that a `clGet…Info` function gives.
macro_rules! info {
    ($api:expr, $name:ident as $type:ty, $($argument:expr),*) => {{
        let mut size = 0;
        checked!($api, $name as $type, $($argument,)* 0, null_mut(), &mut size)?;
        let mut bytes = vec![0u8; size];
        checked!($api, $name as $type, $($argument,)* size, bytes.as_mut_ptr().cast(), null_mut())?;
        bytes
    }};
}

fn check(call: &'static str, code: cl_int) -> Result<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(Error::OpenCl { call, code }) }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').into()
}

impl OpenCl {
    pub fn driver() -> Result<Self> {
        Self::open(installation::driver()?.as_os_str())
    }

    pub fn loader() -> Result<Self> {
        Self::open("libOpenCL.so.1".as_ref())
    }

    fn open(library: &OsStr) -> Result<Self> {
        // SAFETY: an OpenCL library's initialisers ask nothing of the program that loads it.
        Ok(Self(ManuallyDrop::new(unsafe { Library::new(library) }?)))
    }

    fn platforms(&self) -> Result<Vec<cl_platform_id>> {
        let mut count = 0;
        // SAFETY: the first call stores one count, and the second at most that many handles.
        unsafe {
            match call!(self, clGetPlatformIDs as clGetPlatformIDs_t, 0, null_mut(), &mut count) {
                CL_PLATFORM_NOT_FOUND_KHR => return Ok(Vec::new()),
                status => check("clGetPlatformIDs", status)?,
            }
            let mut ids = vec![null_mut(); count as usize];
            checked!(self, clGetPlatformIDs as clGetPlatformIDs_t, count, ids.as_mut_ptr(), null_mut())?;
            Ok(ids)
        }
    }

    pub fn platform_names(&self) -> Result<Vec<String>> {
        let name = |platform| {
            // SAFETY: the platform is this library's.
            Ok(text(&unsafe {
                info!(self, clGetPlatformInfo as clGetPlatformInfo_t, platform, CL_PLATFORM_NAME)
            }))
        };
        self.platforms()?.into_iter().map(name).collect()
    }

    /// The devices of every platform; at least one.
    pub fn devices(&self) -> Result<Vec<Device<'_>>> {
        let mut devices = Vec::new();
        for platform in self.platforms()? {
            let (all, mut count) = (CL_DEVICE_TYPE_ALL, 0);
            // SAFETY: the platform is this library's. The first call stores one count, and the second at most
            // that many handles.
            unsafe {
                match call!(
                    self,
                    clGetDeviceIDs as clGetDeviceIDs_t,
                    platform,
                    all,
                    0,
                    null_mut(),
                    &mut count
                ) {
                    CL_DEVICE_NOT_FOUND => continue,
                    status => check("clGetDeviceIDs", status)?,
                }
                let mut ids = vec![null_mut(); count as usize];
                checked!(
                    self,
                    clGetDeviceIDs as clGetDeviceIDs_t,
                    platform,
                    all,
                    count,
                    ids.as_mut_ptr(),
                    null_mut()
                )?;
                devices.extend(ids.into_iter().map(|id| Device { api: self, id }));
            }
        }
        if devices.is_empty() {
            return Err(settings::get().device.clone().map_or(Error::NoDevice, Error::NoSuchDevice));
        }
        Ok(devices)
    }
}

impl<'a> Device<'a> {
    fn bytes(self, query: cl_device_info) -> Result<Vec<u8>> {
        // SAFETY: the device is this library's.
        Ok(unsafe { info!(self.api, clGetDeviceInfo as clGetDeviceInfo_t, self.id, query) })
    }

    pub fn text(self, query: cl_device_info) -> Result<String> {
        Ok(text(&self.bytes(query)?))
    }

    /// An unsigned answer of any width.
    pub fn number(self, query: cl_device_info) -> Result<u64> {
        Ok(self.bytes(query)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// Returns the program and its build log.
    pub fn build(self, source: &[u8], options: &CStr) -> Result<(Program<'a>, String)> {
        let Self { api, id: device } = self;
        // A length of zero would make OpenCL look for a terminator.
        let source = if source.is_empty() { b"\n" } else { source };
        // SAFETY: the handles are this library's, and each count is that of the one item passed with it.
        unsafe {
            let context =
                create!(api, clCreateContext as clCreateContext_t, null(), 1, &device, None, null_mut());
            let (mut strings, lengths) = ([source.as_ptr().cast()], [source.len()]);
            let id = create!(
                api,
                clCreateProgramWithSource as clCreateProgramWithSource_t,
                context,
                1,
                strings.as_mut_ptr(),
                lengths.as_ptr()
            );
            let built = checked!(
                api,
                clBuildProgram as clBuildProgram_t,
                id,
                1,
                &device,
                options.as_ptr(),
                None,
                null_mut()
            );
            let log = text(&info!(
                api,
                clGetProgramBuildInfo as clGetProgramBuildInfo_t, id, device, CL_PROGRAM_BUILD_LOG
            ));
            match built {
                Ok(()) => Ok((Program { device: self, context, id }, log)),
                Err(error) if log.trim().is_empty() => Err(error),
                Err(_) => Err(Error::Build { log }),
            }
        }
    }
}

impl Program<'_> {
    pub fn binary(&self) -> Result<Vec<u8>> {
        let get = |query, answer: *mut c_void| {
            // SAFETY: the program has one device, so both queries take one word, which `answer` points to.
            unsafe {
                checked!(
                    self.device.api,
                    clGetProgramInfo as clGetProgramInfo_t,
                    self.id,
                    query,
                    size_of::<usize>(),
                    answer,
                    null_mut()
                )
            }
        };
        let mut size = 0usize;
        get(CL_PROGRAM_BINARY_SIZES, (&raw mut size).cast())?;
        let mut binary = vec![0u8; size];
        get(CL_PROGRAM_BINARIES, [binary.as_mut_ptr()].as_mut_ptr().cast())?;
        Ok(binary)
    }

    /// Runs a kernel, whose one argument is a buffer, with a work-item for each of `words`.
    pub fn run_in_place(&self, kernel: &CStr, words: &mut [u32]) -> Result<()> {
        let Device { api, id: device } = self.device;
        let (items, bytes, host) = (words.len(), size_of_val(words), words.as_mut_ptr().cast());
        // SAFETY: the handles are this library's, `host` is valid for `bytes`, and the read blocks.
        unsafe {
            let queue = create!(api, clCreateCommandQueue as clCreateCommandQueue_t, self.context, device, 0);
            let buffer = create!(
                api,
                clCreateBuffer as clCreateBuffer_t,
                self.context,
                CL_MEM_COPY_HOST_PTR,
                bytes,
                host
            );
            let kernel = create!(api, clCreateKernel as clCreateKernel_t, self.id, kernel.as_ptr());
            checked!(
                api,
                clSetKernelArg as clSetKernelArg_t,
                kernel,
                0,
                size_of::<cl_mem>(),
                (&raw const buffer).cast()
            )?;
            checked!(
                api,
                clEnqueueNDRangeKernel as clEnqueueNDRangeKernel_t,
                queue,
                kernel,
                1,
                null(),
                &items,
                null(),
                0,
                null(),
                null_mut()
            )?;
            checked!(
                api,
                clEnqueueReadBuffer as clEnqueueReadBuffer_t,
                queue,
                buffer,
                CL_TRUE,
                0,
                bytes,
                host,
                0,
                null(),
                null_mut()
            )
        }
    }
}
