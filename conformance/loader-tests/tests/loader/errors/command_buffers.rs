//! Invalid calls on command buffers.

use super::returns;
use crate::command_buffers::recorded;
use crate::command_buffers::updates::with;
use crate::harness::prelude::*;

tests! {
    ONCE => creation, handles_of_the_wrong_kind, recording, replays, updates;
}

fn creation() -> Outcome {
    const FLAGS: u64 = CL_COMMAND_BUFFER_FLAGS_KHR;
    let cl = Cl::open()?;
    let queues = [cl.queue.raw(); 2];
    let attempt = |count, queues, properties: &[u64]| {
        // SAFETY: the properties end with 0, and there are `count` queues or none.
        create("clCreateCommandBufferKHR", |status| unsafe {
            cl.extensions.clCreateCommandBufferKHR(count, queues, properties.as_ptr(), status)
        })
    };
    for (count, queues) in [(0, queues.as_ptr()), (2, queues.as_ptr()), (1, null())] {
        refused(CL_INVALID_VALUE, attempt(count, queues, &[0]));
    }
    for properties in [&[0x7777, 0, 0][..], &[FLAGS, 1 << 40, 0], &[FLAGS, 0, FLAGS, 0, 0]] {
        refused(CL_INVALID_VALUE, attempt(1, queues.as_ptr(), properties));
    }
    refused(CL_INVALID_COMMAND_QUEUE, attempt(1, &null_mut(), &[0]));
    refused(CL_INVALID_COMMAND_QUEUE, attempt(1, &cl.context.raw(), &[0]));
    Ok(())
}

/// These calls do not go through the loader, so the driver gets even the null handles.
fn handles_of_the_wrong_kind() -> Outcome {
    const INVALID: cl_int = CL_INVALID_COMMAND_BUFFER_KHR;
    let cl = Cl::open()?;
    let calls = &cl.extensions;
    for wrong in [null_mut(), cl.queue.raw()] {
        returns!(INVALID, calls.clRetainCommandBufferKHR(wrong));
        returns!(INVALID, calls.clReleaseCommandBufferKHR(wrong));
        returns!(INVALID, calls.clFinalizeCommandBufferKHR(wrong));
        returns!(INVALID, calls.clEnqueueCommandBufferKHR(0, null(), wrong, 0, null(), null_mut()));
        returns!(INVALID, calls.clUpdateMutableCommandsKHR(wrong, 0, null(), null()));
        returns!(
            INVALID,
            calls.clGetCommandBufferInfoKHR(wrong, CL_COMMAND_BUFFER_STATE_KHR, 0, null_mut(), &mut 0)
        );
        returns!(
            INVALID,
            calls.clCommandBarrierWithWaitListKHR(
                wrong,
                null_mut(),
                null(),
                0,
                null(),
                null_mut(),
                null_mut()
            )
        );
        returns!(
            CL_INVALID_MUTABLE_COMMAND_KHR,
            calls.clGetMutableCommandInfoKHR(wrong, CL_MUTABLE_DISPATCH_KERNEL_KHR, 0, null_mut(), &mut 0)
        );
    }
    Ok(())
}

fn recording() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, state, buffer) = (cl.kernel(ADVANCE)?, cl.zeros(8)?, cl.queue.command_buffer(0)?);
    let stranger = Cl::open()?;
    refused(CL_INVALID_KERNEL_ARGS, buffer.record().updatable(0).launch(&kernel, 8));
    let first = buffer.record().launch(kernel.with(&[&state, &1u32])?, 8)?;

    refused(CL_INVALID_WORK_GROUP_SIZE, buffer.record().launch(&kernel, Range::new([8]).local([3])));
    refused(CL_INVALID_WORK_DIMENSION, buffer.record().launch(&kernel, Range::new([1; 4])));
    refused(CL_INVALID_CONTEXT, buffer.record().launch(stranger.kernel(ADVANCE)?.with(&[&Null, &1u32])?, 8));
    refused(CL_INVALID_CONTEXT, buffer.record().fill(&stranger.zeros(1)?, &[1u32], 0, 4));
    refused(CL_INVALID_VALUE, buffer.record().fill(&state, &[1u32], usize::MAX - 3, 8));
    refused(CL_MEM_COPY_OVERLAP, buffer.record().copy(&state, 0, &state, 4, 8));
    refused(CL_INVALID_MEM_OBJECT, buffer.record().fill_image(&state, [0; 4], [1; 3]));
    let unknown = Command { point: first.point + 1, ..first };
    refused(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, buffer.after(&[first, unknown]).barrier());
    let barrier = |queue, properties: &[u64], count, waits, handle| {
        // SAFETY: the properties end with 0, and the other pointers are null or sound.
        check("clCommandBarrierWithWaitListKHR", unsafe {
            let (calls, properties) = (&cl.extensions, properties.as_ptr());
            calls.clCommandBarrierWithWaitListKHR(
                buffer.raw(),
                queue,
                properties,
                count,
                waits,
                null_mut(),
                handle,
            )
        })
    };
    refused(CL_INVALID_COMMAND_QUEUE, barrier(cl.queue.raw(), &[0], 0, null(), null_mut()));
    refused(CL_INVALID_VALUE, barrier(null_mut(), &[0x7777, 0, 0], 0, null(), null_mut()));
    refused(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, barrier(null_mut(), &[0], 1, null(), null_mut()));
    refused(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, barrier(null_mut(), &[0], 0, &first.point, null_mut()));
    let mut handle = null_mut();
    refused(CL_INVALID_VALUE, barrier(null_mut(), &[0], 0, null(), &raw mut handle));

    refused(CL_INVALID_OPERATION, cl.queue.replay(&buffer));
    buffer.finalize()?;
    refused(CL_INVALID_OPERATION, buffer.finalize());
    refused(CL_INVALID_OPERATION, buffer.record().launch(&kernel, 8));
    cl.queue.replay(&buffer)?;
    cl.expect(&state, &[1u32; 8]);
    Ok(())
}

fn replays() -> Outcome {
    let (cl, stranger) = (Cl::open()?, Cl::open()?);
    let (state, failed) = (cl.zeros(1)?, cl.context.user_event()?);
    let (buffer, _) = recorded(&cl.queue, 0, |buffer| buffer.record().fill(&state, &[1u32], 0, 4))?;
    refused(CL_INVALID_CONTEXT, stranger.queue.replay(&buffer));
    refused(CL_INVALID_CONTEXT, cl.queue.after(&[&stranger.context.user_event()?]).replay(&buffer));
    let (calls, raw, queues) = (&cl.extensions, buffer.raw(), [cl.queue.raw(); 2]);
    for (count, queues) in [(0, queues.as_ptr()), (2, queues.as_ptr()), (1, null())] {
        returns!(
            CL_INVALID_VALUE,
            calls.clEnqueueCommandBufferKHR(count, queues, raw, 0, null(), null_mut())
        );
    }
    returns!(
        CL_INVALID_COMMAND_QUEUE,
        calls.clEnqueueCommandBufferKHR(1, &null_mut(), raw, 0, null(), null_mut())
    );
    returns!(
        CL_INVALID_EVENT_WAIT_LIST,
        calls.clEnqueueCommandBufferKHR(0, null(), raw, 1, null(), null_mut())
    );

    let doomed = cl.queue.after(&[&failed]).replay(&buffer)?;
    failed.set_status(-1)?;
    refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, doomed.wait());
    cl.expect(&state, &[0u32]);
    cl.queue.replay(&buffer)?;
    cl.expect(&state, &[1u32]);
    Ok(())
}

fn updates() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, state) = (cl.kernel(ADVANCE)?, cl.zeros(8)?);
    let (range, none) = (Range::new([8]).local([4]), Update::default);
    kernel.with(&[&state, &1u32])?;
    let (fixed, foreign) = recorded(&cl.queue, 0, |buffer| buffer.record().launch(&kernel, range))?;
    refused(CL_INVALID_OPERATION, fixed.update(&[(foreign, with(&[(1, &9u32)]))]));

    let buffer = cl.queue.command_buffer(CL_COMMAND_BUFFER_MUTABLE_KHR)?;
    let (free, frozen) =
        (buffer.record().launch(&kernel, range)?, buffer.record().updatable(0).launch(&kernel, range)?);
    refused(CL_INVALID_OPERATION, buffer.update(&[(free, with(&[(1, &9u32)]))]));
    buffer.finalize()?;
    let faults = [
        (CL_INVALID_MUTABLE_COMMAND_KHR, foreign, none()),
        (CL_INVALID_MUTABLE_COMMAND_KHR, Command { handle: null_mut(), ..free }, none()),
        (CL_INVALID_ARG_INDEX, free, with(&[(2, &9u32)])),
        (CL_INVALID_ARG_SIZE, free, with(&[(1, &9u64)])),
        (CL_INVALID_WORK_GROUP_SIZE, free, Update { local: Some(&[3]), ..none() }),
        (CL_INVALID_OPERATION, free, Update { global: Some(&[8, 1]), ..none() }),
        (CL_INVALID_OPERATION, frozen, with(&[(1, &9u32)])),
        (CL_INVALID_OPERATION, frozen, Update { offset: Some(&[1]), ..none() }),
        (CL_INVALID_OPERATION, frozen, Update { global: Some(&[4]), ..none() }),
        (CL_INVALID_OPERATION, frozen, Update { local: Some(&[2]), ..none() }),
        (CL_INVALID_OPERATION, frozen, Update { svm_pointers: Some(&[]), ..none() }),
    ];
    for (number, (expected, command, update)) in faults.into_iter().enumerate() {
        // The sound update that goes first must be dropped too.
        let status =
            buffer.update(&[(free, with(&[(1, &9u32)])), (command, update)]).map_err(|error| error.code);
        assert_eq!(status, Err(expected), "fault {number}");
    }
    let (calls, raw) = (&cl.extensions, buffer.raw());
    returns!(CL_INVALID_VALUE, calls.clUpdateMutableCommandsKHR(raw, 1, null(), null()));
    returns!(CL_INVALID_VALUE, calls.clUpdateMutableCommandsKHR(raw, 1, &0, &null()));
    cl.queue.replay(&buffer)?;
    cl.expect(&state, &[advanced(0, [1, 1]); 8]);
    Ok(())
}
