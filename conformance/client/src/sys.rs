//! `cl-sys`, and what OpenCL 2.2, 3.0 and the extensions added to it.

pub use cl_sys::*;

pub use crate::extensions::*;

pub const CL_INVALID_SPEC_ID: cl_int = -71;

pub const CL_PLATFORM_NUMERIC_VERSION: cl_uint = 0x0906;
pub const CL_PLATFORM_EXTENSIONS_WITH_VERSION: cl_uint = 0x0907;
pub const CL_PLATFORM_ICD_SUFFIX_KHR: cl_uint = 0x0920;
pub const CL_DEVICE_NUMERIC_VERSION: cl_uint = 0x105E;
pub const CL_DEVICE_EXTENSIONS_WITH_VERSION: cl_uint = 0x1060;
pub const CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: cl_uint = 0x1063;
pub const CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: cl_uint = 0x1065;
pub const CL_DEVICE_UUID_KHR: cl_uint = 0x106A;
pub const CL_DRIVER_UUID_KHR: cl_uint = 0x106B;
pub const CL_DEVICE_OPENCL_C_FEATURES: cl_uint = 0x106F;
pub const CL_DEVICE_PIPE_SUPPORT: cl_uint = 0x1071;
pub const CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: cl_uint = 0x1072;
pub const CL_DEVICE_PCI_BUS_INFO_KHR: cl_uint = 0x410F;
pub const CL_QUEUE_PROPERTIES_ARRAY: cl_uint = 0x1098;
pub const CL_MEM_PROPERTIES: cl_uint = 0x110A;
pub const CL_COMMAND_SVM_MIGRATE_MEM: cl_uint = 0x120E;

#[link(name = "OpenCL")]
unsafe extern "system" {
    pub fn clUnloadPlatformCompiler(platform: cl_platform_id) -> cl_int;
    pub fn clSetProgramSpecializationConstant(
        program: cl_program,
        id: cl_uint,
        size: size_t,
        value: *const c_void,
    ) -> cl_int;
    pub fn clSetProgramReleaseCallback(
        program: cl_program,
        notify: Option<extern "C" fn(cl_program, *mut c_void)>,
        user_data: *mut c_void,
    ) -> cl_int;
    pub fn clSetContextDestructorCallback(
        context: cl_context,
        notify: Option<extern "C" fn(cl_context, *mut c_void)>,
        user_data: *mut c_void,
    ) -> cl_int;
    pub fn clCreateBufferWithProperties(
        context: cl_context,
        properties: *const cl_ulong,
        flags: cl_mem_flags,
        size: size_t,
        host: *mut c_void,
        status: *mut cl_int,
    ) -> cl_mem;
}
