//! Invalid ways to make and to ask about objects.

use super::{makes_nothing, returns};
use crate::harness::prelude::*;
use crate::harness::process::{is_repeat, printed, repeat};
use crate::images::flat;

tests! {
    ONCE => contexts_and_queues, buffers_and_sub_buffers, images_and_samplers, programs_and_kernels, user_events,
        handles_of_the_wrong_type_and_null, features_that_are_not_advertised, the_log_and_the_callback_name_the_cause;
}

fn contexts_and_queues() -> Outcome {
    let cl = Cl::open()?;
    let (platform, device, context) = (cl.device.platform()?.raw(), cl.device.raw(), cl.context.raw());
    returns!(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(platform, 1 << 20, 0, null_mut(), &mut 0));
    returns!(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(platform, CL_DEVICE_TYPE_CUSTOM, 0, null_mut(), &mut 0));
    returns!(CL_INVALID_VALUE, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &mut null_mut(), null_mut()));
    returns!(CL_INVALID_VALUE, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, null_mut(), null_mut()));
    let key = CL_CONTEXT_PLATFORM;
    for properties in [&[0x7777, 1, 0][..], &[key, platform as isize, key, platform as isize, 0]] {
        makes_nothing!(
            CL_INVALID_PROPERTY,
            clCreateContext(properties.as_ptr(), 1, &device, None, null_mut())
        );
    }
    makes_nothing!(CL_INVALID_VALUE, clCreateContext(null(), 1, &device, None, context));
    refused(CL_INVALID_VALUE, cl.context.queue(cl.device, 1 << 30));
    makes_nothing!(
        CL_INVALID_VALUE,
        clCreateCommandQueueWithProperties(context, device, [0x7777, 1, 0].as_ptr())
    );
    returns!(CL_INVALID_VALUE, clSetContextDestructorCallback(context, None, null_mut()));
    for unknown in [
        cl.device.platform()?.info_bytes(1),
        cl.device.info_bytes(1),
        cl.context.info_bytes(1),
        cl.queue.info_bytes(1),
    ] {
        refused(CL_INVALID_VALUE, unknown);
    }
    refused(CL_INVALID_COMMAND_QUEUE, cl.queue.info_bytes(CL_QUEUE_SIZE));
    Ok(())
}

fn buffers_and_sub_buffers() -> Outcome {
    let cl = Cl::open()?;
    let (context, unit, mut host) = (cl.context.raw(), cl.alignment()?, [0u8; 4]);
    let largest = cl.device.info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)? as usize;
    for size in [0, largest + 1, usize::MAX] {
        refused(CL_INVALID_BUFFER_SIZE, cl.context.buffer(0, size));
    }
    for flags in
        [CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 1 << 40]
    {
        refused(CL_INVALID_VALUE, cl.context.buffer(flags, 4));
    }
    let host = host.as_mut_ptr().cast();
    makes_nothing!(
        CL_INVALID_VALUE,
        clCreateBuffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host)
    );
    makes_nothing!(CL_INVALID_HOST_PTR, clCreateBuffer(context, 0, 4, host));
    refused(CL_INVALID_HOST_PTR, cl.context.buffer(CL_MEM_USE_HOST_PTR, 4));
    makes_nothing!(
        CL_INVALID_PROPERTY,
        clCreateBufferWithProperties(context, [0x7777, 1, 0].as_ptr(), 0, 4, null_mut())
    );

    let parent = cl.context.buffer(CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 2 * unit)?;
    refused(CL_MISALIGNED_SUB_BUFFER_OFFSET, parent.sub_buffer(0, 1, 4));
    refused(CL_INVALID_BUFFER_SIZE, parent.sub_buffer(0, 0, 0));
    for (origin, size) in [(unit, unit + 1), (unit, usize::MAX), (unit.wrapping_neg(), unit)] {
        refused(CL_INVALID_VALUE, parent.sub_buffer(0, origin, size));
    }
    for flags in [CL_MEM_READ_WRITE, CL_MEM_HOST_READ_ONLY, CL_MEM_ALLOC_HOST_PTR] {
        refused(CL_INVALID_VALUE, parent.sub_buffer(flags, 0, 4));
    }
    refused(CL_INVALID_MEM_OBJECT, parent.sub_buffer(0, 0, 8)?.sub_buffer(0, 0, 4));
    makes_nothing!(
        CL_INVALID_VALUE,
        clCreateSubBuffer(parent.raw(), 0, CL_BUFFER_CREATE_TYPE_REGION, null())
    );
    returns!(CL_INVALID_VALUE, clSetMemObjectDestructorCallback(parent.raw(), None, null_mut()));
    refused(CL_INVALID_MEM_OBJECT, parent.image_info().info_bytes(CL_IMAGE_WIDTH));
    Ok(())
}

fn images_and_samplers() -> Outcome {
    let cl = Cl::open()?;
    let (good, widest) =
        (flat(CL_RGBA, CL_FLOAT, 4, 4), cl.device.info::<usize>(CL_DEVICE_IMAGE2D_MAX_WIDTH)?);
    let image = |shape| cl.context.image(0, shape, None);
    refused(CL_INVALID_IMAGE_SIZE, image(ImageShape { size: [widest + 1, 1, 1], ..good }));
    refused(
        CL_INVALID_IMAGE_SIZE,
        image(ImageShape { size: [usize::MAX / 2; 3], kind: CL_MEM_OBJECT_IMAGE3D, ..good }),
    );
    refused(CL_INVALID_IMAGE_DESCRIPTOR, image(ImageShape { kind: CL_MEM_OBJECT_BUFFER, ..good }));
    refused(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, image(ImageShape { order: 1, ..good }));
    refused(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, image(ImageShape { channel: CL_UNORM_SHORT_565, ..good }));
    refused(CL_INVALID_HOST_PTR, cl.context.image(CL_MEM_COPY_HOST_PTR, good, None));
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
    makes_nothing!(
        CL_INVALID_IMAGE_DESCRIPTOR,
        clCreateImage(cl.context.raw(), 0, &format, null(), null_mut())
    );
    returns!(CL_INVALID_VALUE, clGetSupportedImageFormats(cl.context.raw(), 0, 1, 0, null_mut(), &mut 0));
    refused(CL_INVALID_MEM_OBJECT, image(good)?.sub_buffer(0, 0, 4));
    refused(CL_INVALID_VALUE, cl.context.sampler(true, 1, CL_FILTER_LINEAR));
    refused(CL_INVALID_VALUE, cl.context.sampler(true, CL_ADDRESS_CLAMP, 1));
    Ok(())
}

fn programs_and_kernels() -> Outcome {
    let cl = Cl::open()?;
    makes_nothing!(CL_INVALID_VALUE, clCreateProgramWithSource(cl.context.raw(), 0, null_mut(), null()));
    makes_nothing!(CL_INVALID_VALUE, clCreateProgramWithSource(cl.context.raw(), 1, &mut null(), null()));
    refused(CL_INVALID_VALUE, cl.context.program_from_binary(cl.device, &[]));
    let program = cl.context.program(
        "kernel void k(global uint *out, uint n, local uint *scratch, read_only image2d_t image, sampler_t sampler) {
            *scratch = n; *out = *scratch + read_imageui(image, sampler, (int2)0).x;
        }",
    )?;
    refused(CL_INVALID_PROGRAM_EXECUTABLE, program.kernel("k"));
    refused(CL_INVALID_PROGRAM_EXECUTABLE, program.info_bytes(CL_PROGRAM_NUM_KERNELS));
    refused(CL_INVALID_OPERATION, cl.context.link(&[&program], ""));
    refused(CL_INVALID_VALUE, cl.context.link(&[], ""));
    refused(CL_INVALID_BUILD_OPTIONS, program.build("-no-such-option"));
    refused(CL_INVALID_COMPILER_OPTIONS, program.compile("-no-such-option", &[]));
    refused(CL_COMPILE_PROGRAM_FAILURE, cl.context.program("not C")?.compile("", &[]));
    returns!(CL_INVALID_VALUE, clBuildProgram(program.raw(), 1, null(), null(), None, null_mut()));
    program.compile("", &[])?;
    refused(CL_INVALID_LINKER_OPTIONS, cl.context.link(&[&program], "-no-such-option"));

    program.build("")?;
    refused(CL_INVALID_KERNEL_NAME, program.kernel("absent"));
    makes_nothing!(CL_INVALID_VALUE, clCreateKernel(program.raw(), null()));
    returns!(CL_INVALID_VALUE, clCreateKernelsInProgram(program.raw(), 0, &mut null_mut(), null_mut()));
    let (kernel, buffer) = (program.kernel("k")?, cl.zeros(1)?);
    refused(CL_INVALID_OPERATION, program.build(""));
    refused(CL_INVALID_ARG_INDEX, kernel.set_arg(5, &0u32));
    refused(CL_INVALID_ARG_INDEX, kernel.arg_info(5).info_bytes(CL_KERNEL_ARG_NAME));
    refused(CL_INVALID_ARG_SIZE, kernel.set_arg(0, &0u16));
    refused(CL_INVALID_ARG_SIZE, kernel.set_arg(1, &0u64));
    refused(CL_INVALID_ARG_VALUE, kernel.set_arg(1, &Local(4)));
    refused(CL_INVALID_ARG_VALUE, kernel.set_arg(2, &0u32));
    refused(CL_INVALID_MEM_OBJECT, kernel.set_arg(0, &(cl.queue.raw() as usize)));
    refused(CL_INVALID_MEM_OBJECT, kernel.set_arg(3, &buffer));
    refused(CL_INVALID_SAMPLER, kernel.set_arg(4, &buffer));
    let write_only = cl.context.image(CL_MEM_WRITE_ONLY, flat(CL_RGBA, CL_UNSIGNED_INT8, 1, 1), None)?;
    refused(CL_INVALID_ARG_VALUE, kernel.set_arg(3, &write_only));
    refused(CL_INVALID_VALUE, kernel.work_group_info(cl.device).info_bytes(CL_KERNEL_GLOBAL_WORK_SIZE));
    Ok(())
}

fn user_events() -> Outcome {
    let cl = Cl::open()?;
    let (user, marker) = (cl.context.user_event()?, cl.queue.tracked().marker()?);
    refused(CL_INVALID_VALUE, user.set_status(CL_RUNNING));
    user.set_status(CL_COMPLETE)?;
    refused(CL_INVALID_OPERATION, user.set_status(CL_COMPLETE));
    refused(CL_INVALID_EVENT, marker.set_status(CL_COMPLETE));
    refused(CL_INVALID_VALUE, marker.on_status(CL_QUEUED, |_| ()));
    returns!(CL_INVALID_VALUE, clSetEventCallback(marker.raw(), CL_COMPLETE, None, null_mut()));
    marker.wait()?;
    refused(CL_PROFILING_INFO_NOT_AVAILABLE, marker.time(CL_PROFILING_COMMAND_END));
    refused(CL_PROFILING_INFO_NOT_AVAILABLE, user.time(CL_PROFILING_COMMAND_END));
    let foreign = Context::new(&[cl.device])?.user_event()?;
    returns!(CL_INVALID_CONTEXT, clWaitForEvents(2, [user.raw(), foreign.raw()].as_ptr()));
    returns!(CL_INVALID_EVENT, clWaitForEvents(2, [user.raw(), null_mut()].as_ptr()));
    Ok(())
}

fn handles_of_the_wrong_type_and_null() -> Outcome {
    type Call = unsafe extern "C" fn(*mut c_void) -> cl_int;
    let cl = Cl::open()?;
    let (program, buffer, event) =
        (cl.context.build(ADVANCE, "")?, cl.zeros(1)?, cl.queue.tracked().marker()?);
    let (kernel, sampler) =
        (program.kernel("k")?, cl.context.sampler(true, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR)?);
    let kinds: [(*mut c_void, cl_int, [Call; 2]); 8] = [
        (cl.device.raw(), CL_INVALID_DEVICE, [*clRetainDevice, *clReleaseDevice]),
        (cl.context.raw(), CL_INVALID_CONTEXT, [*clRetainContext, *clReleaseContext]),
        (cl.queue.raw(), CL_INVALID_COMMAND_QUEUE, [*clFinish, *clReleaseCommandQueue]),
        (buffer.raw(), CL_INVALID_MEM_OBJECT, [*clRetainMemObject, *clReleaseMemObject]),
        (sampler.raw(), CL_INVALID_SAMPLER, [*clRetainSampler, *clReleaseSampler]),
        (program.raw(), CL_INVALID_PROGRAM, [*clRetainProgram, *clReleaseProgram]),
        (kernel.raw(), CL_INVALID_KERNEL, [*clRetainKernel, *clReleaseKernel]),
        (event.raw(), CL_INVALID_EVENT, [*clRetainEvent, *clReleaseEvent]),
    ];
    let (queue, context, one) = (cl.queue.raw(), cl.context.raw(), &1usize);
    for wrong in kinds.map(|(handle, ..)| handle).into_iter().chain([null_mut(), cl.device.platform()?.raw()])
    {
        for (_, code, calls) in kinds.into_iter().filter(|&(own, ..)| own != wrong) {
            calls.into_iter().for_each(|call| returns!(code, call(wrong)));
            // The loader looks only at a call's first handle.
            match code {
                CL_INVALID_DEVICE => makes_nothing!(code, clCreateCommandQueue(context, wrong, 0)),
                CL_INVALID_MEM_OBJECT => {
                    returns!(
                        code,
                        clEnqueueCopyBuffer(queue, buffer.raw(), wrong, 0, 0, 4, 0, null(), null_mut())
                    )
                }
                CL_INVALID_KERNEL => {
                    returns!(
                        code,
                        clEnqueueNDRangeKernel(queue, wrong, 1, null(), one, one, 0, null(), null_mut())
                    )
                }
                CL_INVALID_EVENT => {
                    returns!(
                        CL_INVALID_EVENT_WAIT_LIST,
                        clEnqueueMarkerWithWaitList(queue, 1, &wrong, null_mut())
                    )
                }
                _ => {}
            }
        }
    }
    cl.expect_output(kernel.with(&[&Null, &3u32])?, &[3]);
    Ok(())
}

fn features_that_are_not_advertised() -> Outcome {
    extern "C" fn on_host(_: *mut c_void) {}
    let cl = Cl::open()?;
    let (device, context, queue) = (cl.device.raw(), cl.context.raw(), cl.queue.raw());
    assert_eq!(cl.device.info::<u32>(CL_DEVICE_PIPE_SUPPORT)?, CL_FALSE);
    makes_nothing!(CL_INVALID_OPERATION, clCreatePipe(context, 0, 4, 4, null()));
    returns!(CL_INVALID_OPERATION, clSetDefaultDeviceCommandQueue(context, device, queue));
    let on_device =
        [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0];
    makes_nothing!(
        CL_INVALID_QUEUE_PROPERTIES,
        clCreateCommandQueueWithProperties(context, device, on_device.as_ptr())
    );
    let equally = [CL_DEVICE_PARTITION_EQUALLY, 1, 0];
    returns!(CL_INVALID_VALUE, clCreateSubDevices(device, equally.as_ptr(), 0, null_mut(), &mut 0));
    returns!(
        CL_INVALID_OPERATION,
        clEnqueueNativeKernel(
            queue,
            Some(on_host),
            null_mut(),
            0,
            0,
            null(),
            null_mut(),
            0,
            null(),
            null_mut()
        )
    );
    makes_nothing!(
        CL_INVALID_VALUE,
        clCreateProgramWithBuiltInKernels(context, 1, &device, c"absent".as_ptr().cast())
    );
    Ok(())
}

fn the_log_and_the_callback_name_the_cause() -> Outcome {
    extern "C" fn notify(text: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the text is a C string.
        println!("callback: {}", unsafe { std::ffi::CStr::from_ptr(text) }.to_string_lossy());
    }
    if is_repeat() {
        let device = Device::first()?.raw();
        // SAFETY: the list has one device, and the new reference is ours.
        let context = unsafe {
            Context::from_raw(create("clCreateContext", |status| {
                clCreateContext(null(), 1, &device, Some(notify), null_mut(), status)
            })?)
        };
        refused(CL_INVALID_BUFFER_SIZE, context.buffer(0, 0));
        return Ok(());
    }
    let output = repeat().env("VULCL_LOG", "1").output().unwrap();
    let (text, log) = (printed(&output), String::from_utf8_lossy(&output.stderr));
    let sentence = text.lines().find_map(|line| line.strip_prefix("callback: ")).expect(&text);
    assert!(sentence.contains("size") && log.contains(sentence) && log.contains("clCreateBuffer"), "{text}");
    Ok(())
}
