//! `opencl-sys`, with each function taken from the process's [`Library`] when it is first called.
#![allow(non_upper_case_globals)]

pub use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

use opencl_sys::cl_function_types::*;
pub use opencl_sys::*;

pub use crate::extensions::*;
use crate::library::{Function, Library};

macro_rules! functions {
    ($($name:ident: $type:ty,)*) => {$(
        pub static $name: LazyLock<Function<$type>> = LazyLock::new(|| {
            // SAFETY: the type is the one that OpenCL's headers give this name.
            let found = Library::of_process().and_then(|library| unsafe { library.function(stringify!($name)) });
            found.unwrap_or_else(|error| panic!("{error}"))
        });
    )*};
}

functions! {
    clBuildProgram: clBuildProgram_t, clCloneKernel: clCloneKernel_t, clCompileProgram: clCompileProgram_t,
    clCreateBuffer: clCreateBuffer_t, clCreateBufferWithProperties: clCreateBufferWithProperties_t,
    clCreateCommandQueue: clCreateCommandQueue_t,
    clCreateCommandQueueWithProperties: clCreateCommandQueueWithProperties_t,
    clCreateContext: clCreateContext_t, clCreateContextFromType: clCreateContextFromType_t,
    clCreateImage: clCreateImage_t, clCreateImage2D: clCreateImage2D_t, clCreateKernel: clCreateKernel_t,
    clCreateKernelsInProgram: clCreateKernelsInProgram_t, clCreatePipe: clCreatePipe_t,
    clCreateProgramWithBinary: clCreateProgramWithBinary_t,
    clCreateProgramWithBuiltInKernels: clCreateProgramWithBuiltInKernels_t,
    clCreateProgramWithIL: clCreateProgramWithIL_t, clCreateProgramWithSource: clCreateProgramWithSource_t,
    clCreateSampler: clCreateSampler_t, clCreateSubBuffer: clCreateSubBuffer_t,
    clCreateSubDevices: clCreateSubDevices_t, clCreateUserEvent: clCreateUserEvent_t,
    clEnqueueBarrierWithWaitList: clEnqueueBarrierWithWaitList_t, clEnqueueCopyBuffer: clEnqueueCopyBuffer_t,
    clEnqueueCopyBufferRect: clEnqueueCopyBufferRect_t,
    clEnqueueCopyBufferToImage: clEnqueueCopyBufferToImage_t, clEnqueueCopyImage: clEnqueueCopyImage_t,
    clEnqueueCopyImageToBuffer: clEnqueueCopyImageToBuffer_t, clEnqueueFillBuffer: clEnqueueFillBuffer_t,
    clEnqueueFillImage: clEnqueueFillImage_t, clEnqueueMapBuffer: clEnqueueMapBuffer_t,
    clEnqueueMapImage: clEnqueueMapImage_t, clEnqueueMarkerWithWaitList: clEnqueueMarkerWithWaitList_t,
    clEnqueueMigrateMemObjects: clEnqueueMigrateMemObjects_t,
    clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t, clEnqueueNativeKernel: clEnqueueNativeKernel_t,
    clEnqueueReadBuffer: clEnqueueReadBuffer_t, clEnqueueReadBufferRect: clEnqueueReadBufferRect_t,
    clEnqueueReadImage: clEnqueueReadImage_t, clEnqueueSVMFree: clEnqueueSVMFree_t,
    clEnqueueSVMMap: clEnqueueSVMMap_t, clEnqueueSVMMemFill: clEnqueueSVMMemFill_t,
    clEnqueueSVMMemcpy: clEnqueueSVMMemcpy_t, clEnqueueSVMMigrateMem: clEnqueueSVMMigrateMem_t,
    clEnqueueSVMUnmap: clEnqueueSVMUnmap_t, clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t,
    clEnqueueWriteBuffer: clEnqueueWriteBuffer_t, clEnqueueWriteBufferRect: clEnqueueWriteBufferRect_t,
    clEnqueueWriteImage: clEnqueueWriteImage_t, clFinish: clFinish_t, clFlush: clFlush_t,
    clGetCommandQueueInfo: clGetCommandQueueInfo_t, clGetContextInfo: clGetContextInfo_t,
    clGetDeviceAndHostTimer: clGetDeviceAndHostTimer_t, clGetDeviceIDs: clGetDeviceIDs_t,
    clGetDeviceInfo: clGetDeviceInfo_t, clGetEventInfo: clGetEventInfo_t,
    clGetEventProfilingInfo: clGetEventProfilingInfo_t,
    clGetExtensionFunctionAddressForPlatform: clGetExtensionFunctionAddressForPlatform_t,
    clGetHostTimer: clGetHostTimer_t, clGetImageInfo: clGetImageInfo_t,
    clGetKernelArgInfo: clGetKernelArgInfo_t, clGetKernelInfo: clGetKernelInfo_t,
    clGetKernelSubGroupInfo: clGetKernelSubGroupInfo_t, clGetKernelWorkGroupInfo: clGetKernelWorkGroupInfo_t,
    clGetMemObjectInfo: clGetMemObjectInfo_t, clGetPlatformIDs: clGetPlatformIDs_t,
    clGetPlatformInfo: clGetPlatformInfo_t, clGetProgramBuildInfo: clGetProgramBuildInfo_t,
    clGetProgramInfo: clGetProgramInfo_t, clGetSamplerInfo: clGetSamplerInfo_t,
    clGetSupportedImageFormats: clGetSupportedImageFormats_t, clLinkProgram: clLinkProgram_t,
    clReleaseCommandQueue: clReleaseCommandQueue_t, clReleaseContext: clReleaseContext_t,
    clReleaseDevice: clReleaseDevice_t, clReleaseEvent: clReleaseEvent_t, clReleaseKernel: clReleaseKernel_t,
    clReleaseMemObject: clReleaseMemObject_t, clReleaseProgram: clReleaseProgram_t,
    clReleaseSampler: clReleaseSampler_t, clRetainCommandQueue: clRetainCommandQueue_t,
    clRetainContext: clRetainContext_t, clRetainDevice: clRetainDevice_t, clRetainEvent: clRetainEvent_t,
    clRetainKernel: clRetainKernel_t, clRetainMemObject: clRetainMemObject_t,
    clRetainProgram: clRetainProgram_t, clRetainSampler: clRetainSampler_t, clSVMAlloc: clSVMAlloc_t,
    clSVMFree: clSVMFree_t, clSetContextDestructorCallback: clSetContextDestructorCallback_t,
    clSetDefaultDeviceCommandQueue: clSetDefaultDeviceCommandQueue_t,
    clSetEventCallback: clSetEventCallback_t, clSetKernelArg: clSetKernelArg_t,
    clSetKernelArgSVMPointer: clSetKernelArgSVMPointer_t, clSetKernelExecInfo: clSetKernelExecInfo_t,
    clSetMemObjectDestructorCallback: clSetMemObjectDestructorCallback_t,
    clSetProgramReleaseCallback: clSetProgramReleaseCallback_t,
    clSetProgramSpecializationConstant: clSetProgramSpecializationConstant_t,
    clSetUserEventStatus: clSetUserEventStatus_t, clUnloadPlatformCompiler: clUnloadPlatformCompiler_t,
    clCreateSamplerWithProperties: clCreateSamplerWithProperties_t,
    clWaitForEvents: clWaitForEvents_t, clCreateImageWithProperties: clCreateImageWithProperties_t,
    clCreateFromGLBuffer: clCreateFromGLBuffer_t, clCreateFromGLTexture: clCreateFromGLTexture_t,
    clCreateFromGLRenderbuffer: clCreateFromGLRenderbuffer_t, clGetGLObjectInfo: clGetGLObjectInfo_t,
    clEnqueueAcquireGLObjects: clEnqueueAcquireGLObjects_t, clEnqueueReleaseGLObjects: clEnqueueReleaseGLObjects_t,
}
