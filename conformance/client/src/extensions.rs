//! The functions of the extensions that the ICD loader does not export, and the constants that `opencl-sys` lacks.
#![allow(non_snake_case)]

use std::ffi::c_void;
use std::mem::transmute;

use opencl_sys::*;

use crate::Platform;
use crate::sys::clGetExtensionFunctionAddressForPlatform;

pub const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_uint = 0x4231;
pub const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_uint = 0x4232;
pub const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_uint = 0x4233;

pub const CL_DEVICE_MAX_INDIRECT_GROUP_COUNT_VULCL: cl_uint = 0x5643_0001;

/// Defines [`Extensions`]. Each `recording` function also takes what all `clCommand*` calls do, around its own.
macro_rules! functions {
    (recording { $($name:ident($($argument:ident: $type:ty),*);)* } $($others:tt)*) => {
        functions! {
            $($name(
                buffer: cl_command_buffer_khr, queue: cl_command_queue, properties: *const cl_ulong,
                $($argument: $type,)*
                count: cl_uint, waits: *const cl_sync_point_khr, point: *mut cl_sync_point_khr,
                handle: *mut cl_mutable_command_khr
            ) -> cl_int;)*
            $($others)*
        }
    };
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        /// A platform's extension functions, with command buffers at version 0.9.8.
        pub struct Extensions {
            $($name: Option<unsafe extern "system" fn($($type),*) -> $result>,)*
        }

        impl Extensions {
            pub fn of(platform: Platform) -> Self {
                Self {
                    // SAFETY: the name ends in a NUL, and the answer is null or a function of this type.
                    $($name: unsafe {
                        let name = concat!(stringify!($name), "\0").as_ptr().cast();
                        transmute::<*mut c_void, Option<unsafe extern "system" fn($($type),*) -> $result>>(
                            clGetExtensionFunctionAddressForPlatform(platform.raw(), name),
                        )
                    },)*
                }
            }

            $(
                /// # Safety
                /// As in C.
                ///
                /// # Panics
                /// If the platform lacks the function.
                #[allow(clippy::too_many_arguments)]
                pub unsafe fn $name(&self, $($argument: $type),*) -> $result {
                    let function = self.$name.expect(concat!("the platform has ", stringify!($name)));
                    // SAFETY: the caller vouches for the arguments.
                    unsafe { function($($argument),*) }
                }
            )*
        }
    };
}

type Sizes = *const usize;

functions! {
    recording {
        clCommandBarrierWithWaitListKHR();
        clCommandCopyBufferKHR(from: cl_mem, to: cl_mem, from_offset: usize, to_offset: usize, size: usize);
        clCommandCopyBufferRectKHR(
            from: cl_mem, to: cl_mem, source: Sizes, target: Sizes, region: Sizes,
            from_row: usize, from_slice: usize, to_row: usize, to_slice: usize
        );
        clCommandCopyBufferToImageKHR(from: cl_mem, to: cl_mem, offset: usize, origin: Sizes, region: Sizes);
        clCommandCopyImageKHR(from: cl_mem, to: cl_mem, source: Sizes, target: Sizes, region: Sizes);
        clCommandCopyImageToBufferKHR(from: cl_mem, to: cl_mem, origin: Sizes, region: Sizes, offset: usize);
        clCommandFillBufferKHR(to: cl_mem, pattern: *const c_void, width: usize, offset: usize, size: usize);
        clCommandFillImageKHR(to: cl_mem, colour: *const c_void, origin: Sizes, region: Sizes);
        clCommandNDRangeKernelKHR(kernel: cl_kernel, axes: cl_uint, offset: Sizes, global: Sizes, local: Sizes);
        clCommandNDRangeKernelIndirectVULCL(
            kernel: cl_kernel, axes: cl_uint, groups: cl_mem, offset: usize, local: Sizes
        );
        clCommandSVMMemcpyKHR(to: *mut c_void, from: *const c_void, size: usize);
        clCommandSVMMemFillKHR(to: *mut c_void, pattern: *const c_void, width: usize, size: usize);
    }
    clCreateCommandBufferKHR(
        count: cl_uint, queues: *const cl_command_queue, properties: *const cl_ulong, status: *mut cl_int
    ) -> cl_command_buffer_khr;
    clFinalizeCommandBufferKHR(buffer: cl_command_buffer_khr) -> cl_int;
    clRetainCommandBufferKHR(buffer: cl_command_buffer_khr) -> cl_int;
    clReleaseCommandBufferKHR(buffer: cl_command_buffer_khr) -> cl_int;
    clEnqueueCommandBufferKHR(
        queue_count: cl_uint, queues: *const cl_command_queue, buffer: cl_command_buffer_khr,
        count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int;
    clGetCommandBufferInfoKHR(
        buffer: cl_command_buffer_khr, name: cl_uint, size: usize, value: *mut c_void, size_ret: *mut usize
    ) -> cl_int;
    clUpdateMutableCommandsKHR(
        buffer: cl_command_buffer_khr, count: cl_uint, types: *const cl_uint, configs: *const *const c_void
    ) -> cl_int;
    clGetMutableCommandInfoKHR(
        command: cl_mutable_command_khr, name: cl_uint, size: usize, value: *mut c_void, size_ret: *mut usize
    ) -> cl_int;
    clEnqueueNDRangeKernelIndirectVULCL(
        queue: cl_command_queue, kernel: cl_kernel, axes: cl_uint, groups: cl_mem, offset: usize, local: Sizes,
        count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int;
    clSetKernelArgDevicePointerEXT(kernel: cl_kernel, index: cl_uint, address: cl_ulong) -> cl_int;

    clCreateSemaphoreWithPropertiesKHR(context: cl_context, properties: *const cl_ulong, status: *mut cl_int) -> *mut c_void;
    clReleaseSemaphoreKHR(semaphore: *mut c_void) -> cl_int;
    clGetSemaphoreInfoKHR(semaphore: *mut c_void, name: cl_uint, size: usize, value: *mut c_void, size_ret: *mut usize) -> cl_int;
    clGetSemaphoreHandleForTypeKHR(
        semaphore: *mut c_void, device: cl_device_id, kind: cl_uint, size: usize, handle: *mut c_void, size_ret: *mut usize
    ) -> cl_int;
    clEnqueueWaitSemaphoresKHR(
        queue: cl_command_queue, length: cl_uint, semaphores: *const *mut c_void, payloads: *const cl_ulong,
        count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int;
    clEnqueueSignalSemaphoresKHR(
        queue: cl_command_queue, length: cl_uint, semaphores: *const *mut c_void, payloads: *const cl_ulong,
        count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int;
    clEnqueueAcquireExternalMemObjectsKHR(
        queue: cl_command_queue, length: cl_uint, objects: *const cl_mem, count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int;
    clEnqueueReleaseExternalMemObjectsKHR(
        queue: cl_command_queue, length: cl_uint, objects: *const cl_mem, count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int;
    clImportMemoryARM(
        context: cl_context, flags: cl_mem_flags, properties: *const isize, memory: *mut c_void, size: usize, status: *mut cl_int
    ) -> cl_mem;
    clCreateEventFromGLsyncKHR(context: cl_context, sync: *mut c_void, status: *mut cl_int) -> cl_event;

    clHostMemAllocINTEL(
        context: cl_context, properties: *const cl_ulong, size: usize, alignment: cl_uint, status: *mut cl_int
    ) -> *mut c_void;
    clDeviceMemAllocINTEL(
        context: cl_context, device: cl_device_id, properties: *const cl_ulong, size: usize, alignment: cl_uint,
        status: *mut cl_int
    ) -> *mut c_void;
    clSharedMemAllocINTEL(
        context: cl_context, device: cl_device_id, properties: *const cl_ulong, size: usize, alignment: cl_uint,
        status: *mut cl_int
    ) -> *mut c_void;
    clMemFreeINTEL(context: cl_context, pointer: *mut c_void) -> cl_int;
    clMemBlockingFreeINTEL(context: cl_context, pointer: *mut c_void) -> cl_int;
    clGetMemAllocInfoINTEL(
        context: cl_context, pointer: *const c_void, name: cl_uint, size: usize, value: *mut c_void, size_ret: *mut usize
    ) -> cl_int;
    clSetKernelArgMemPointerINTEL(kernel: cl_kernel, index: cl_uint, pointer: *const c_void) -> cl_int;
    clEnqueueMemFillINTEL(
        queue: cl_command_queue, to: *mut c_void, pattern: *const c_void, width: usize, size: usize,
        count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int;
    clEnqueueMemcpyINTEL(
        queue: cl_command_queue, blocking: cl_bool, to: *mut c_void, from: *const c_void, size: usize,
        count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int;
    clEnqueueMigrateMemINTEL(
        queue: cl_command_queue, pointer: *const c_void, size: usize, flags: cl_ulong,
        count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int;
    clEnqueueMemAdviseINTEL(
        queue: cl_command_queue, pointer: *const c_void, size: usize, advice: cl_uint,
        count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int;
}
