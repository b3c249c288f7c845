//! The constants, structures and functions of the extensions that the ICD loader does not export.
#![allow(non_camel_case_types, non_snake_case)]

use std::mem::transmute;

use cl_sys::*;

use crate::Platform;

pub type cl_command_buffer_khr = *mut c_void;
pub type cl_mutable_command_khr = *mut c_void;
pub type cl_sync_point_khr = cl_uint;

pub const CL_INVALID_COMMAND_BUFFER_KHR: cl_int = -1138;
pub const CL_INVALID_SYNC_POINT_WAIT_LIST_KHR: cl_int = -1139;
pub const CL_INVALID_MUTABLE_COMMAND_KHR: cl_int = -1141;

pub const CL_COMMAND_BUFFER_FLAGS_KHR: cl_ulong = 0x1293;
pub const CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR: cl_bitfield = 1 << 0;
pub const CL_COMMAND_BUFFER_MUTABLE_KHR: cl_bitfield = 1 << 1;
pub const CL_COMMAND_BUFFER_QUEUES_KHR: cl_uint = 0x1294;
pub const CL_COMMAND_BUFFER_NUM_QUEUES_KHR: cl_uint = 0x1295;
pub const CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: cl_uint = 0x1296;
pub const CL_COMMAND_BUFFER_STATE_KHR: cl_uint = 0x1297;
pub const CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: cl_uint = 0x1298;
pub const CL_COMMAND_BUFFER_CONTEXT_KHR: cl_uint = 0x1299;
pub const CL_COMMAND_BUFFER_STATE_RECORDING_KHR: cl_uint = 0;
pub const CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR: cl_uint = 1;
pub const CL_COMMAND_BUFFER_STATE_FINALIZED_KHR: cl_uint = 2;
pub const CL_COMMAND_COMMAND_BUFFER_KHR: cl_uint = 0x12A8;

pub const CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR: cl_ulong = 0x12B1;
pub const CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR: cl_bitfield = 1 << 0;
pub const CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR: cl_bitfield = 1 << 1;
pub const CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR: cl_bitfield = 1 << 2;
pub const CL_MUTABLE_DISPATCH_ARGUMENTS_KHR: cl_bitfield = 1 << 3;
pub const CL_MUTABLE_DISPATCH_EXEC_INFO_KHR: cl_bitfield = 1 << 4;
pub const CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR: cl_uint = 0x12A1;
pub const CL_MUTABLE_DISPATCH_KERNEL_KHR: cl_uint = 0x12A3;
pub const CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR: cl_uint = 0x12A5;
pub const CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR: cl_uint = 0x12A6;
pub const CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR: cl_uint = 0x12A7;
pub const CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR: cl_uint = 0;

pub const CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT: cl_ulong = 0x5000;
pub const CL_MEM_DEVICE_ADDRESS_EXT: cl_uint = 0x5001;
pub const CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT: cl_uint = 0x5002;

pub const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_uint = 0x4231;
pub const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_uint = 0x4232;
pub const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_uint = 0x4233;

pub const CL_DEVICE_MAX_INDIRECT_GROUP_COUNT_VULCL: cl_uint = 0x5643_0001;

/// `cl_mutable_dispatch_exec_info_khr` has the same layout, with a name in place of the index.
#[repr(C)]
pub struct cl_mutable_dispatch_arg_khr {
    pub index: cl_uint,
    pub size: usize,
    pub value: *const c_void,
}

#[repr(C)]
pub struct cl_mutable_dispatch_config_khr {
    pub command: cl_mutable_command_khr,
    pub num_args: cl_uint,
    pub num_svm_args: cl_uint,
    pub num_exec_infos: cl_uint,
    pub work_dim: cl_uint,
    pub arg_list: *const cl_mutable_dispatch_arg_khr,
    pub arg_svm_list: *const cl_mutable_dispatch_arg_khr,
    pub exec_info_list: *const cl_mutable_dispatch_arg_khr,
    pub global_work_offset: *const usize,
    pub global_work_size: *const usize,
    pub local_work_size: *const usize,
}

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
}
