use std::ptr::null_mut;

use opencl_sys::cl_function_types::{clGetPlatformIDs_t, clGetPlatformInfo_t};

use crate::handle::{Query, handle};
use crate::library::Function;
use crate::sys::*;
use crate::{Error, Info, Library, Result, check};

handle!(
    #[derive(Clone, Copy)]
    Platform,
    clGetPlatformInfo
);
handle!(
    #[derive(Clone, Copy)]
    Device,
    clGetDeviceInfo
);

// SAFETY: a device is immutable.
unsafe impl Sync for Device {}

/// Counts and then fetches handles. `none` is the status that stands for an empty list.
fn enumerate(
    call: &'static str,
    none: cl_int,
    ask: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int,
) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    match ask(0, null_mut(), &mut count) {
        code if code == none => return Ok(Vec::new()),
        code => check(call, code)?,
    }
    let mut handles = vec![null_mut(); count as usize];
    check(call, ask(count, handles.as_mut_ptr(), null_mut())).map(|()| handles)
}

/// A library that cannot be used offers no platform.
fn unusable(cause: libloading::Error) -> Error {
    Error { call: "clGetPlatformIDs", code: CL_PLATFORM_NOT_FOUND_KHR, log: cause.to_string() }
}

impl Library {
    fn platforms(self) -> Result<Vec<cl_platform_id>> {
        // SAFETY: the type is the one that OpenCL's headers give this name.
        let get: Function<clGetPlatformIDs_t> =
            unsafe { self.function("clGetPlatformIDs") }.map_err(unusable)?;
        // SAFETY: `out` has room for `room` handles.
        enumerate("clGetPlatformIDs", CL_PLATFORM_NOT_FOUND_KHR, |room, out, count| unsafe {
            get(room, out, count)
        })
    }

    /// Works on any library, not only on that of the process.
    pub fn platform_names(self) -> Result<Vec<String>> {
        // SAFETY: the type is the one that OpenCL's headers give this name.
        let get: Function<clGetPlatformInfo_t> =
            unsafe { self.function("clGetPlatformInfo") }.map_err(unusable)?;
        let name = |platform| {
            // SAFETY: the platform is this library's, and `query_bytes` passes a buffer of `size` bytes or none.
            let ask = |name, size, value, size_ret| unsafe { get(platform, name, size, value, size_ret) };
            Query("clGetPlatformInfo", ask).info_string(CL_PLATFORM_NAME)
        };
        self.platforms()?.into_iter().map(name).collect()
    }
}

impl Platform {
    pub fn all() -> Result<Vec<Self>> {
        let handles = Library::of_process().map_err(unusable)?.platforms()?;
        Ok(handles.into_iter().map(Self).collect())
    }

    pub fn name(&self) -> Result<String> {
        self.info_string(CL_PLATFORM_NAME)
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        let handles = enumerate("clGetDeviceIDs", CL_DEVICE_NOT_FOUND, |room, out, count| {
            // SAFETY: `out` has room for `room` handles.
            unsafe { clGetDeviceIDs(self.0, CL_DEVICE_TYPE_ALL, room, out, count) }
        })?;
        Ok(handles.into_iter().map(Device).collect())
    }
}

impl Device {
    /// The first device of the first platform that has one.
    pub fn first() -> Result<Self> {
        for platform in Platform::all()? {
            if let Some(&device) = platform.devices()?.first() {
                return Ok(device);
            }
        }
        let log = "no OpenCL platform offers a device".into();
        Err(Error { call: "clGetDeviceIDs", code: CL_DEVICE_NOT_FOUND, log })
    }

    pub fn name(&self) -> Result<String> {
        self.info_string(CL_DEVICE_NAME)
    }

    pub fn platform(&self) -> Result<Platform> {
        Ok(Platform(self.info::<usize>(CL_DEVICE_PLATFORM)? as _))
    }

    /// Whether the device lists this extension or OpenCL C feature.
    pub fn supports(&self, name: &str) -> Result<bool> {
        if !name.starts_with("__opencl_c_") {
            return Ok(self.info_string(CL_DEVICE_EXTENSIONS)?.split_whitespace().any(|word| word == name));
        }
        Ok(self.version_in(CL_DEVICE_OPENCL_C_FEATURES, name)?.is_some())
    }

    /// Whether the device has command buffers at the version whose functions [`Extensions`] declares.
    pub fn has_command_buffers(&self) -> Result<bool> {
        const NAME: &str = "cl_khr_command_buffer";
        const VERSION_0_9_8: u32 = 9 << 12 | 8;
        Ok(self.supports(NAME)?
            && self.version_in(CL_DEVICE_EXTENSIONS_WITH_VERSION, NAME)? == Some(VERSION_0_9_8))
    }

    fn version_in(&self, list: cl_device_info, name: &str) -> Result<Option<u32>> {
        // Each `cl_name_version` is a 4-byte version and a 64-byte name.
        let entries = self.info_vec::<[u8; 68]>(list)?;
        let entry =
            entries.iter().find(|entry| entry[4..].split(|&byte| byte == 0).next() == Some(name.as_bytes()));
        Ok(entry.map(|entry| bytemuck::pod_read_unaligned(&entry[..4])))
    }

    pub fn extensions(&self) -> Result<Extensions> {
        self.platform().map(Extensions::of)
    }
}
