//! Every entry point: its C signature, and the function in `api/` behind it. `entry.rs` explains the kinds.

use std::ffi::{c_char, c_void};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::entry;
use crate::api::*;
use crate::error::Result;
use crate::objects::{
    CommandBuffer, Context, Event, Kernel, Memory, Platform, Program, Queue, Sampler, Semaphore,
};

type ObjectCallback = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;
type EventCallback = Option<unsafe extern "C" fn(cl_event, i32, *mut c_void)>;
type ErrorCallback = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;
type FreeCallback = Option<unsafe extern "C" fn(cl_command_queue, u32, *mut *mut c_void, *mut c_void)>;
type NativeKernel = Option<unsafe extern "C" fn(*mut c_void)>;
type Sizes = *const usize;
type Events = *const cl_event;
type Raw = *mut c_void;

fn extension_function(name: In<u8>) -> Result<Raw> {
    Ok(function_named(name.text().unwrap_or_default()))
}

fn extension_function_of(platform: Handle<Platform>, name: In<u8>) -> Result<Raw> {
    platform.get().and_then(|_| extension_function(name))
}

macro_rules! entry_points {
    (
        dispatch { $($kind:ident $name:ident $arguments:tt => $body:path;)* }
        by_name { $($other_kind:ident $other:ident $other_arguments:tt => $other_body:path;)* }
    ) => {
        $(entry!($kind $name $arguments $body);)*
        $(entry!($other_kind $other $other_arguments $other_body);)*

        pub(super) static DISPATCH: cl_icd_dispatch = cl_icd_dispatch { $($name: Some($name),)* };

        fn function_named(name: &[u8]) -> *mut c_void {
            let functions = [
                $((stringify!($other), $other as *mut c_void),)*
                // Some loaders ask for this one by name before they trust the table.
                ("clGetPlatformInfo", clGetPlatformInfo as *mut c_void),
                ("clGetKernelSubGroupInfoKHR", clGetKernelSubGroupInfoKHR as *mut c_void),
                ("clGetGLContextInfoKHR", clGetGLContextInfoKHR as *mut c_void),
                ("clCreateEventFromGLsyncKHR", clCreateEventFromGLsyncKHR as *mut c_void),
                ("clCreateFromGLBuffer", clCreateFromGLBuffer as *mut c_void),
                ("clCreateFromGLRenderbuffer", clCreateFromGLRenderbuffer as *mut c_void),
                ("clCreateFromGLTexture", clCreateFromGLTexture as *mut c_void),
                ("clCreateFromGLTexture2D", clCreateFromGLTexture2D as *mut c_void),
                ("clCreateFromGLTexture3D", clCreateFromGLTexture3D as *mut c_void),
                ("clGetGLObjectInfo", clGetGLObjectInfo as *mut c_void),
                ("clGetGLTextureInfo", clGetGLTextureInfo as *mut c_void),
                ("clEnqueueAcquireGLObjects", clEnqueueAcquireGLObjects as *mut c_void),
                ("clEnqueueReleaseGLObjects", clEnqueueReleaseGLObjects as *mut c_void),
            ];
            functions.iter().find(|(known, _)| known.as_bytes() == name).map_or(std::ptr::null_mut(), |found| found.1)
        }
    };
}

entry_points! {
    dispatch {
        status clGetPlatformIDs(room: u32, platforms: *mut Raw, count: *mut u32) => platform::list;
        info clGetPlatformInfo(platform: Raw, name: u32) => platform::info;
        pointer clGetExtensionFunctionAddress(name: *const c_char) => extension_function;
        pointer clGetExtensionFunctionAddressForPlatform(platform: Raw, name: *const c_char) => extension_function_of;
        status clUnloadCompiler() => platform::unload_compiler;
        status clUnloadPlatformCompiler(platform: Raw) => platform::unload_compiler_of;

        status clGetDeviceIDs(platform: Raw, types: u64, room: u32, devices: *mut Raw, count: *mut u32) => device::list;
        info clGetDeviceInfo(device: Raw, name: u32) => device_info::info;
        status clRetainDevice(device: Raw) => device::check;
        status clReleaseDevice(device: Raw) => device::check;
        status clGetHostTimer(device: Raw, host: *mut u64) => device::host_timer;
        status clGetDeviceAndHostTimer(device: Raw, on_device: *mut u64, host: *mut u64) => device::both_timers;

        create clCreateContext(properties: *const isize, count: u32, devices: *const Raw, notify: ErrorCallback, data: Raw) => context::create;
        create clCreateContextFromType(properties: *const isize, types: u64, notify: ErrorCallback, data: Raw) => context::create_from_type;
        status clRetainContext(context: Raw) => Handle::<Context>::retain;
        status clReleaseContext(context: Raw) => Handle::<Context>::release;
        info clGetContextInfo(context: Raw, name: u32) => context::info;
        status clSetContextDestructorCallback(context: Raw, notify: ObjectCallback, data: Raw) => context::on_destruction;

        create clCreateCommandQueue(context: Raw, device: Raw, flags: u64) => queue::create;
        create clCreateCommandQueueWithProperties(context: Raw, device: Raw, properties: *const u64) => queue::create_with_properties;
        status clRetainCommandQueue(queue: Raw) => Handle::<Queue>::retain;
        status clReleaseCommandQueue(queue: Raw) => queue::release;
        info clGetCommandQueueInfo(queue: Raw, name: u32) => queue::info;
        status clFlush(queue: Raw) => queue::flush;
        status clFinish(queue: Raw) => queue::finish;
        enqueue clEnqueueMarkerWithWaitList(queue: Raw) => queue::marker;
        enqueue clEnqueueBarrierWithWaitList(queue: Raw) => queue::barrier;
        status clEnqueueMarker(queue: Raw, event: *mut Raw) => queue::plain_marker;
        status clEnqueueBarrier(queue: Raw) => queue::plain_barrier;
        status clEnqueueWaitForEvents(queue: Raw, count: u32, events: Events) => queue::wait_for_events;

        create clCreateUserEvent(context: Raw) => event::create_for_user;
        status clSetUserEventStatus(event: Raw, status: i32) => event::set_status;
        status clWaitForEvents(count: u32, events: Events) => event::wait;
        status clSetEventCallback(event: Raw, status: i32, notify: EventCallback, data: Raw) => event::on_status;
        status clRetainEvent(event: Raw) => Handle::<Event>::retain;
        status clReleaseEvent(event: Raw) => Handle::<Event>::release;
        info clGetEventInfo(event: Raw, name: u32) => event::info;
        info clGetEventProfilingInfo(event: Raw, name: u32) => event::profile;

        create clCreateBuffer(context: Raw, flags: u64, size: usize, host: Raw) => buffer::create;
        create clCreateBufferWithProperties(context: Raw, properties: *const u64, flags: u64, size: usize, host: Raw) => buffer::create_with_properties;
        create clCreateSubBuffer(buffer: Raw, flags: u64, kind: u32, region: *const c_void) => buffer::create_part;
        enqueue clEnqueueReadBuffer(queue: Raw, buffer: Raw, blocking: u32, offset: usize, size: usize, host: Raw) => buffer_commands::read;
        enqueue clEnqueueWriteBuffer(queue: Raw, buffer: Raw, blocking: u32, offset: usize, size: usize, host: *const c_void) => buffer_commands::write;
        enqueue clEnqueueCopyBuffer(queue: Raw, from: Raw, to: Raw, source: usize, target: usize, size: usize) => buffer_commands::copy::<Handle<Queue>>;
        enqueue clEnqueueFillBuffer(queue: Raw, buffer: Raw, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize) => buffer_commands::fill::<Handle<Queue>>;
        enqueue clEnqueueReadBufferRect(queue: Raw, buffer: Raw, blocking: u32, origin: Sizes, host_origin: Sizes, region: Sizes, row: usize, slice: usize, host_row: usize, host_slice: usize, host: Raw) => rectangles::read;
        enqueue clEnqueueWriteBufferRect(queue: Raw, buffer: Raw, blocking: u32, origin: Sizes, host_origin: Sizes, region: Sizes, row: usize, slice: usize, host_row: usize, host_slice: usize, host: *const c_void) => rectangles::write;
        enqueue clEnqueueCopyBufferRect(queue: Raw, from: Raw, to: Raw, source: Sizes, target: Sizes, region: Sizes, source_row: usize, source_slice: usize, target_row: usize, target_slice: usize) => rectangles::copy::<Handle<Queue>>;
        map clEnqueueMapBuffer(queue: Raw, buffer: Raw, blocking: u32, flags: u64, offset: usize, size: usize) => buffer_commands::map;

        status clRetainMemObject(memory: Raw) => Handle::<Memory>::retain;
        status clReleaseMemObject(memory: Raw) => Handle::<Memory>::release;
        info clGetMemObjectInfo(memory: Raw, name: u32) => memory::info;
        status clSetMemObjectDestructorCallback(memory: Raw, notify: ObjectCallback, data: Raw) => memory::on_destruction;
        enqueue clEnqueueUnmapMemObject(queue: Raw, memory: Raw, mapped: Raw) => memory::unmap;
        enqueue clEnqueueMigrateMemObjects(queue: Raw, length: u32, objects: *const Raw, flags: u64) => memory::migrate;

        create clCreateImage(context: Raw, flags: u64, format: *const cl_image_format, description: *const cl_image_desc, host: Raw) => image::create;
        create clCreateImageWithProperties(context: Raw, properties: *const u64, flags: u64, format: *const cl_image_format, description: *const cl_image_desc, host: Raw) => image::create_with_properties;
        create clCreateImage2D(context: Raw, flags: u64, format: *const cl_image_format, width: usize, height: usize, row: usize, host: Raw) => image::create_2d;
        create clCreateImage3D(context: Raw, flags: u64, format: *const cl_image_format, width: usize, height: usize, depth: usize, row: usize, slice: usize, host: Raw) => image::create_3d;
        status clGetSupportedImageFormats(context: Raw, flags: u64, kind: u32, room: u32, formats: *mut cl_image_format, count: *mut u32) => image_info::formats;
        info clGetImageInfo(image: Raw, name: u32) => image_info::info;
        enqueue clEnqueueReadImage(queue: Raw, image: Raw, blocking: u32, origin: Sizes, region: Sizes, row: usize, slice: usize, host: Raw) => image_commands::read;
        enqueue clEnqueueWriteImage(queue: Raw, image: Raw, blocking: u32, origin: Sizes, region: Sizes, row: usize, slice: usize, host: *const c_void) => image_commands::write;
        enqueue clEnqueueCopyImage(queue: Raw, from: Raw, to: Raw, source: Sizes, target: Sizes, region: Sizes) => image_commands::copy::<Handle<Queue>>;
        enqueue clEnqueueCopyImageToBuffer(queue: Raw, image: Raw, buffer: Raw, origin: Sizes, region: Sizes, offset: usize) => image_commands::copy_to_buffer::<Handle<Queue>>;
        enqueue clEnqueueCopyBufferToImage(queue: Raw, buffer: Raw, image: Raw, offset: usize, origin: Sizes, region: Sizes) => image_commands::copy_from_buffer::<Handle<Queue>>;
        enqueue clEnqueueFillImage(queue: Raw, image: Raw, colour: *const c_void, origin: Sizes, region: Sizes) => image_commands::fill::<Handle<Queue>>;
        map clEnqueueMapImage(queue: Raw, image: Raw, blocking: u32, flags: u64, origin: Sizes, region: Sizes, row: *mut usize, slice: *mut usize) => image_commands::map;

        create clCreateSampler(context: Raw, normalized: u32, addressing: u32, filter: u32) => sampler::create;
        create clCreateSamplerWithProperties(context: Raw, properties: *const u64) => sampler::create_with_properties;
        status clRetainSampler(sampler: Raw) => Handle::<Sampler>::retain;
        status clReleaseSampler(sampler: Raw) => Handle::<Sampler>::release;
        info clGetSamplerInfo(sampler: Raw, name: u32) => sampler::info;

        create clCreateProgramWithSource(context: Raw, count: u32, strings: *mut *const c_char, lengths: Sizes) => program::from_source;
        create clCreateProgramWithIL(context: Raw, il: *const c_void, length: usize) => program::from_il;
        create clCreateProgramWithBinary(context: Raw, count: u32, devices: *const Raw, lengths: Sizes, binaries: *mut *const u8, statuses: *mut i32) => program::from_binaries;
        create clCreateProgramWithBuiltInKernels(context: Raw, count: u32, devices: *const Raw, names: *const c_char) => program::from_built_ins;
        status clRetainProgram(program: Raw) => Handle::<Program>::retain;
        status clReleaseProgram(program: Raw) => Handle::<Program>::release;
        status clSetProgramSpecializationConstant(program: Raw, id: u32, size: usize, value: *const c_void) => program::specialize;
        info clGetProgramInfo(program: Raw, name: u32) => program::info;
        status clBuildProgram(program: Raw, count: u32, devices: *const Raw, options: *const c_char, notify: ObjectCallback, data: Raw) => build::build;
        status clCompileProgram(program: Raw, count: u32, devices: *const Raw, options: *const c_char, header_count: u32, headers: *const Raw, names: *mut *const c_char, notify: ObjectCallback, data: Raw) => build::compile;
        link clLinkProgram(context: Raw, count: u32, devices: *const Raw, options: *const c_char, input_count: u32, inputs: *const Raw, notify: ObjectCallback, data: Raw) => build::link;
        info clGetProgramBuildInfo(program: Raw, device: Raw, name: u32) => build::info;

        create clCreateKernel(program: Raw, name: *const c_char) => kernel::create;
        status clCreateKernelsInProgram(program: Raw, room: u32, kernels: *mut Raw, count: *mut u32) => kernel::create_all;
        create clCloneKernel(kernel: Raw) => kernel::clone;
        status clRetainKernel(kernel: Raw) => Handle::<Kernel>::retain;
        status clReleaseKernel(kernel: Raw) => Handle::<Kernel>::release;
        status clSetKernelArg(kernel: Raw, index: u32, size: usize, value: *const c_void) => kernel::set_argument;
        info clGetKernelInfo(kernel: Raw, name: u32) => kernel_info::info;
        info clGetKernelArgInfo(kernel: Raw, index: u32, name: u32) => kernel_info::argument;
        info clGetKernelWorkGroupInfo(kernel: Raw, device: Raw, name: u32) => kernel_info::work_group;
        info clGetKernelSubGroupInfo(kernel: Raw, device: Raw, name: u32, input_size: usize, input: *const c_void) => kernel_info::sub_group;
        info clGetKernelSubGroupInfoKHR(kernel: Raw, device: Raw, name: u32, input_size: usize, input: *const c_void) => kernel_info::sub_group;
        enqueue clEnqueueNDRangeKernel(queue: Raw, kernel: Raw, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes) => launch::range;
        enqueue clEnqueueTask(queue: Raw, kernel: Raw) => launch::task;
        status clGetKernelSuggestedLocalWorkSize(queue: Raw, kernel: Raw, dimensions: u32, offset: Sizes, global: Sizes, local: *mut usize) => launch::suggest_local_size;

        pointer clSVMAlloc(context: Raw, flags: u64, size: usize, alignment: u32) => svm::allocate;
        void clSVMFree(context: Raw, pointer: Raw) => svm::free;
        enqueue clEnqueueSVMFree(queue: Raw, length: u32, pointers: *mut Raw, free: FreeCallback, data: Raw) => svm::enqueue_free;
        enqueue clEnqueueSVMMemcpy(queue: Raw, blocking: u32, to: Raw, from: *const c_void, size: usize) => svm::copy;
        enqueue clEnqueueSVMMemFill(queue: Raw, to: Raw, pattern: *const c_void, pattern_size: usize, size: usize) => svm::fill::<Handle<Queue>>;
        enqueue clEnqueueSVMMap(queue: Raw, blocking: u32, flags: u64, pointer: Raw, size: usize) => svm::map;
        enqueue clEnqueueSVMUnmap(queue: Raw, pointer: Raw) => svm::unmap;
        enqueue clEnqueueSVMMigrateMem(queue: Raw, length: u32, pointers: *mut *const c_void, sizes: Sizes, flags: u64) => svm::migrate;
        status clSetKernelArgSVMPointer(kernel: Raw, index: u32, pointer: *const c_void) => kernel::set_svm_pointer;
        status clSetKernelExecInfo(kernel: Raw, name: u32, size: usize, value: *const c_void) => kernel::set_information;

        info clGetGLContextInfoKHR(properties: *const isize, name: u32) => gl::context_info;
        create clCreateFromGLBuffer(context: Raw, flags: u64, buffer: u32) => gl::from_buffer;
        create clCreateFromGLRenderbuffer(context: Raw, flags: u64, buffer: u32) => gl::from_renderbuffer;
        create clCreateFromGLTexture(context: Raw, flags: u64, target: u32, level: i32, texture: u32) => gl::from_texture;
        create clCreateFromGLTexture2D(context: Raw, flags: u64, target: u32, level: i32, texture: u32) => gl::from_texture;
        create clCreateFromGLTexture3D(context: Raw, flags: u64, target: u32, level: i32, texture: u32) => gl::from_texture;
        create clCreateEventFromGLsyncKHR(context: Raw, sync: Raw) => gl::event_from_sync;
        status clGetGLObjectInfo(memory: Raw, kind: *mut u32, name: *mut u32) => gl::object_info;
        info clGetGLTextureInfo(memory: Raw, name: u32) => gl::texture_info;
        enqueue clEnqueueAcquireGLObjects(queue: Raw, length: u32, objects: *const Raw) => gl::acquire;
        enqueue clEnqueueReleaseGLObjects(queue: Raw, length: u32, objects: *const Raw) => gl::release;

        refuse clCreateSubDevices(device: Raw, properties: *const isize, room: u32, devices: *mut Raw, count: *mut u32) => absent::partition;
        refuse clCreateSubDevicesEXT(device: Raw, properties: *const u64, room: u32, devices: *mut Raw, count: *mut u32) => absent::partition;
        status clRetainDeviceEXT(device: Raw) => device::check;
        status clReleaseDeviceEXT(device: Raw) => device::check;
        refuse clSetCommandQueueProperty(queue: Raw, flags: u64, enable: u32, old: *mut u64) => absent::on::<Queue>;
        refuse clSetDefaultDeviceCommandQueue(context: Raw, device: Raw, queue: Raw) => absent::on::<Context>;
        refuse clSetProgramReleaseCallback(program: Raw, notify: ObjectCallback, data: Raw) => absent::on::<Program>;
        refuse clEnqueueNativeKernel(queue: Raw, function: NativeKernel, arguments: Raw, size: usize, length: u32, buffers: *const Raw, places: *mut *const c_void, count: u32, waits: Events, event: *mut Raw) => absent::on::<Queue>;
        refuse_object clCreatePipe(context: Raw, flags: u64, packet: u32, packets: u32, properties: *const isize) => absent::on::<Context>;
        refuse clGetPipeInfo(pipe: Raw, name: u32, room: usize, value: Raw, size: *mut usize) => absent::pipe;

        refuse_object clCreateFromEGLImageKHR(context: Raw, display: Raw, image: Raw, flags: u64, properties: *const isize) => absent::on::<Context>;
        refuse_object clCreateEventFromEGLSyncKHR(context: Raw, sync: Raw, display: Raw) => absent::on::<Context>;
        refuse clEnqueueAcquireEGLObjectsKHR(queue: Raw, length: u32, objects: *const Raw, count: u32, waits: Events, event: *mut Raw) => absent::on::<Queue>;
        refuse clEnqueueReleaseEGLObjectsKHR(queue: Raw, length: u32, objects: *const Raw, count: u32, waits: Events, event: *mut Raw) => absent::on::<Queue>;
        refuse clGetDeviceIDsFromD3D10KHR(platform: Raw, source: u32, object: Raw, set: u32, room: u32, devices: *mut Raw, count: *mut u32) => absent::on::<Platform>;
        refuse clGetDeviceIDsFromD3D11KHR(platform: Raw, source: u32, object: Raw, set: u32, room: u32, devices: *mut Raw, count: *mut u32) => absent::on::<Platform>;
        refuse clGetDeviceIDsFromDX9MediaAdapterKHR(platform: Raw, length: u32, kinds: *mut u32, adapters: Raw, set: u32, room: u32, devices: *mut Raw, count: *mut u32) => absent::on::<Platform>;
        refuse_object clCreateFromD3D10BufferKHR(context: Raw, flags: u64, resource: Raw) => absent::on::<Context>;
        refuse_object clCreateFromD3D11BufferKHR(context: Raw, flags: u64, resource: Raw) => absent::on::<Context>;
        refuse_object clCreateFromD3D10Texture2DKHR(context: Raw, flags: u64, resource: Raw, part: u32) => absent::on::<Context>;
        refuse_object clCreateFromD3D10Texture3DKHR(context: Raw, flags: u64, resource: Raw, part: u32) => absent::on::<Context>;
        refuse_object clCreateFromD3D11Texture2DKHR(context: Raw, flags: u64, resource: Raw, part: u32) => absent::on::<Context>;
        refuse_object clCreateFromD3D11Texture3DKHR(context: Raw, flags: u64, resource: Raw, part: u32) => absent::on::<Context>;
        refuse_object clCreateFromDX9MediaSurfaceKHR(context: Raw, flags: u64, kind: u32, surface: Raw, plane: u32) => absent::on::<Context>;
        refuse clEnqueueAcquireD3D10ObjectsKHR(queue: Raw, length: u32, objects: *const Raw, count: u32, waits: Events, event: *mut Raw) => absent::on::<Queue>;
        refuse clEnqueueReleaseD3D10ObjectsKHR(queue: Raw, length: u32, objects: *const Raw, count: u32, waits: Events, event: *mut Raw) => absent::on::<Queue>;
        refuse clEnqueueAcquireD3D11ObjectsKHR(queue: Raw, length: u32, objects: *const Raw, count: u32, waits: Events, event: *mut Raw) => absent::on::<Queue>;
        refuse clEnqueueReleaseD3D11ObjectsKHR(queue: Raw, length: u32, objects: *const Raw, count: u32, waits: Events, event: *mut Raw) => absent::on::<Queue>;
        refuse clEnqueueAcquireDX9MediaSurfacesKHR(queue: Raw, length: u32, objects: *const Raw, count: u32, waits: Events, event: *mut Raw) => absent::on::<Queue>;
        refuse clEnqueueReleaseDX9MediaSurfacesKHR(queue: Raw, length: u32, objects: *const Raw, count: u32, waits: Events, event: *mut Raw) => absent::on::<Queue>;
    }

    by_name {
        status clIcdGetPlatformIDsKHR(room: u32, platforms: *mut Raw, count: *mut u32) => platform::list;
        create clCreateCommandQueueWithPropertiesKHR(context: Raw, device: Raw, properties: *const u64) => queue::create_with_properties;
        create clCreateProgramWithILKHR(context: Raw, il: *const c_void, length: usize) => program::from_il;
        status clGetKernelSuggestedLocalWorkSizeKHR(queue: Raw, kernel: Raw, dimensions: u32, offset: Sizes, global: Sizes, local: *mut usize) => launch::suggest_local_size;
        status clSetKernelArgDevicePointerEXT(kernel: Raw, index: u32, address: u64) => kernel::set_device_pointer;
        enqueue clEnqueueNDRangeKernelIndirectVULCL(queue: Raw, kernel: Raw, dimensions: u32, counts: Raw, offset: usize, local: Sizes) => launch::indirect;

        create clCreateSemaphoreWithPropertiesKHR(context: Raw, properties: *const u64) => semaphore::create;
        status clRetainSemaphoreKHR(semaphore: Raw) => Handle::<Semaphore>::retain;
        status clReleaseSemaphoreKHR(semaphore: Raw) => Handle::<Semaphore>::release;
        info clGetSemaphoreInfoKHR(semaphore: Raw, name: u32) => semaphore::info;
        enqueue clEnqueueWaitSemaphoresKHR(queue: Raw, length: u32, semaphores: *const Raw, payloads: *const u64) => semaphore::wait;
        enqueue clEnqueueSignalSemaphoresKHR(queue: Raw, length: u32, semaphores: *const Raw, payloads: *const u64) => semaphore::signal;
        status clGetSemaphoreHandleForTypeKHR(semaphore: Raw, device: Raw, kind: u32, room: usize, handle: Raw, size: *mut usize) => semaphore::export;
        status clReImportSemaphoreSyncFdKHR(semaphore: Raw, properties: *mut u64, fd: i32) => semaphore::import_again;
        enqueue clEnqueueAcquireExternalMemObjectsKHR(queue: Raw, length: u32, objects: *const Raw) => external_memory::acquire;
        enqueue clEnqueueReleaseExternalMemObjectsKHR(queue: Raw, length: u32, objects: *const Raw) => external_memory::release;
        create clImportMemoryARM(context: Raw, flags: u64, properties: *const isize, memory: Raw, size: usize) => external_memory::import_for_arm;

        create clHostMemAllocINTEL(context: Raw, properties: *const u64, size: usize, alignment: u32) => usm::allocate_on_host;
        create clDeviceMemAllocINTEL(context: Raw, device: Raw, properties: *const u64, size: usize, alignment: u32) => usm::allocate_on_device;
        create clSharedMemAllocINTEL(context: Raw, device: Raw, properties: *const u64, size: usize, alignment: u32) => usm::allocate_shared;
        status clMemFreeINTEL(context: Raw, pointer: Raw) => svm::free;
        status clMemBlockingFreeINTEL(context: Raw, pointer: Raw) => usm::free_when_unused;
        info clGetMemAllocInfoINTEL(context: Raw, pointer: *const c_void, name: u32) => usm::info;
        status clSetKernelArgMemPointerINTEL(kernel: Raw, index: u32, pointer: *const c_void) => kernel::set_svm_pointer;
        enqueue clEnqueueMemFillINTEL(queue: Raw, to: Raw, pattern: *const c_void, pattern_size: usize, size: usize) => usm::fill;
        enqueue clEnqueueMemcpyINTEL(queue: Raw, blocking: u32, to: Raw, from: *const c_void, size: usize) => usm::copy;
        enqueue clEnqueueMigrateMemINTEL(queue: Raw, pointer: *const c_void, size: usize, flags: u64) => usm::migrate;
        enqueue clEnqueueMemAdviseINTEL(queue: Raw, pointer: *const c_void, size: usize, advice: u32) => usm::advise;

        create clCreateCommandBufferKHR(length: u32, queues: *const Raw, properties: *const u64) => command_buffer::create;
        status clRetainCommandBufferKHR(buffer: Raw) => Handle::<CommandBuffer>::retain;
        status clReleaseCommandBufferKHR(buffer: Raw) => Handle::<CommandBuffer>::release;
        status clFinalizeCommandBufferKHR(buffer: Raw) => command_buffer::finalize;
        enqueue clEnqueueCommandBufferKHR(length: u32, queues: *mut Raw, buffer: Raw) => command_buffer::enqueue;
        info clGetCommandBufferInfoKHR(buffer: Raw, name: u32) => command_buffer::info;
        record clCommandBarrierWithWaitListKHR() => command_buffer::barrier;
        record clCommandCopyBufferKHR(from: Raw, to: Raw, source: usize, target: usize, size: usize) => buffer_commands::copy;
        record clCommandFillBufferKHR(memory: Raw, pattern: *const c_void, pattern_size: usize, offset: usize, size: usize) => buffer_commands::fill;
        record clCommandCopyBufferRectKHR(from: Raw, to: Raw, source: Sizes, target: Sizes, region: Sizes, source_row: usize, source_slice: usize, target_row: usize, target_slice: usize) => rectangles::copy;
        record clCommandCopyImageKHR(from: Raw, to: Raw, source: Sizes, target: Sizes, region: Sizes) => image_commands::copy;
        record clCommandCopyImageToBufferKHR(image: Raw, memory: Raw, origin: Sizes, region: Sizes, offset: usize) => image_commands::copy_to_buffer;
        record clCommandCopyBufferToImageKHR(memory: Raw, image: Raw, offset: usize, origin: Sizes, region: Sizes) => image_commands::copy_from_buffer;
        record clCommandFillImageKHR(image: Raw, colour: *const c_void, origin: Sizes, region: Sizes) => image_commands::fill;
        record clCommandSVMMemcpyKHR(to: Raw, from: *const c_void, size: usize) => svm::copy_shared;
        record clCommandSVMMemFillKHR(to: Raw, pattern: *const c_void, pattern_size: usize, size: usize) => svm::fill;
        record clCommandNDRangeKernelKHR(kernel: Raw, dimensions: u32, offset: Sizes, global: Sizes, local: Sizes) => mutable_dispatch::record_range;
        record clCommandNDRangeKernelIndirectVULCL(kernel: Raw, dimensions: u32, counts: Raw, offset: usize, local: Sizes) => mutable_dispatch::record_indirect;
        status clUpdateMutableCommandsKHR(buffer: Raw, length: u32, kinds: *const u32, updates: *mut *const c_void) => mutable_dispatch::update;
        info clGetMutableCommandInfoKHR(command: Raw, name: u32) => mutable_dispatch::info;
    }
}
