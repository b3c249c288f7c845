//! Out-of-memory and device loss, injected at each Vulkan function that a piece of ordinary work calls.

use std::collections::BTreeSet;

use crate::command_buffers::recorded;
use crate::command_buffers::updates::with;
use crate::harness::prelude::*;
use crate::harness::process::{is_repeat, number, repeat, verdict};
use crate::images::flat;
use crate::vulkan_calls::CallLog;

tests! {
    &[STAGED, SMALL_DEVICE] => out_of_memory_at_each_call;
    OPPOSITES => device_loss_at_each_call;
}

/// Values of `VkResult`.
const OUT_OF_HOST_MEMORY: i32 = -1;
const OUT_OF_DEVICE_MEMORY: i32 = -2;
const DEVICE_LOST: i32 = -4;

const CLEAR_ERRORS: [cl_int; 6] = [
    CL_OUT_OF_RESOURCES,
    CL_OUT_OF_HOST_MEMORY,
    CL_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
    CL_DEVICE_NOT_AVAILABLE,
    CL_MAP_FAILURE,
];

const SOURCE: &str = "typedef struct { uint words[100]; } Big;
    constant uint weights[2] = {3, 5};
    kernel void k(global uint *state, global const uint *kept, read_only image2d_t image, sampler_t sampler, Big big) {
        size_t i = get_global_id(0);
        state[i] = state[i] * weights[i & 1] + kept[i] + read_imageui(image, sampler, (int2)0).x + big.words[i];
    }";

/// Touches most of the driver. A wrong value with no error is a failure; each event that was made goes into `events`.
fn work(cl: &Cl, kept: &Mem, events: &mut Vec<Event>) -> Result<()> {
    let queues = [cl.context.queue(cl.device, CL_QUEUE_PROFILING_ENABLE)?, cl.new_queue()?];
    let (kernel, state) = (cl.kernel(SOURCE)?, cl.context.buffer(CL_MEM_ALLOC_HOST_PTR, 1 << 20)?);
    let image = cl.context.image(0, flat(CL_RGBA, CL_UNSIGNED_INT32, 2, 2), None)?;
    let (sampler, large) =
        (cl.context.sampler(false, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST)?, cl.context.buffer(0, 100 << 20)?);
    kernel.with(&[&state, kept, &image, &sampler, &[100u32; 100]])?;

    events.push(queues[0].tracked().fill_image(&image, [10; 4], [0; 3], [2, 2, 1])?);
    events.push(queues[0].tracked().write(&large, 0, &[1u32].repeat(1 << 18))?);
    events.push(queues[0].tracked().copy(&large, 0, &state, 0, 1 << 20)?);
    for queue in queues.iter().cycle().take(4) {
        let launched = queue.after(&[events.last().unwrap()]).launch(&kernel, Range::new([2]).local([2]))?;
        events.push(launched);
    }
    let last = events.last().unwrap().clone();
    let read = queues[0].after(&[&last]).read_later::<u32>(&state, 0, 1 << 18)?;
    let mut mapping = queues[1].after(&[&last]).map(&state, true, CL_MAP_READ, 0, 8)?;
    let mapped = mapping.bytes()?.to_vec();
    events.extend([read.event().clone(), queues[1].tracked().unmap(mapping)?]);
    let read = read.wait()?;
    events.iter().try_for_each(Event::wait)?;

    let expected = [3, 5].map(|weight| (0..4).fold(1u32, |state, _| state * weight + KEPT[0] + 110));
    assert_eq!(
        (&read[..3], &mapped[..]),
        (&[expected[0], expected[1], 1][..], bytemuck::cast_slice(&expected))
    );
    Ok(())
}

/// The same for a command buffer with an update and an indirect launch, on SVM where there is some.
fn recorded_work(cl: &Cl, events: &mut Vec<Event>) -> Result<()> {
    let memory =
        cl.has_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)?.then(|| cl.context.svm::<u32>(0, 2)).transpose()?;
    let state = memory.as_ref().map_or_else(|| cl.zeros(2), Svm::as_buffer)?;
    let kernel = cl.kernel(ADVANCE)?;
    let (buffer, launch) = recorded(&cl.queue, CL_COMMAND_BUFFER_MUTABLE_KHR, |buffer| {
        buffer.record().launch_indirect(kernel.with(&[&state, &1u32])?, Groups::at(&state, 4, [1]))
    })?;
    let first = events.len();
    events.push(cl.queue.tracked().fill(&state, &[1u32], 0, 8)?);
    for input in [2u32, 3] {
        buffer.update(&[(launch, with(&[(1, &input)]))])?;
        events.push(cl.queue.after(&[events.last().unwrap()]).replay(&buffer)?);
    }
    events[first..].iter().try_for_each(Event::wait)?;
    let values =
        memory.as_ref().map_or_else(|| cl.queue.read_all(&state), |memory| cl.queue.svm_to_vec(memory))?;
    assert_eq!(values, [advanced(1, [2, 3]), 1]);
    Ok(())
}

/// However the work went, its events end, their callbacks come, and their waiters wake.
fn work_to_its_end(cl: &Cl, kept: &Mem) -> Result<()> {
    let (mut events, ended) = (Vec::new(), Signals::new());
    let result = work(cl, kept, &mut events).and_then(|()| recorded_work(cl, &mut events));
    for event in &events {
        event.on_status(CL_COMPLETE, ended.sender())?;
        let (waited, status) = (event.wait(), event.status()?);
        // A wait may also report the failure of work that has no event, such as the first contents of a buffer.
        assert!(
            status == CL_COMPLETE || (status < CL_COMPLETE && waited.is_err()),
            "{waited:?} with status {status}"
        );
        assert_eq!(ended.next(), status);
    }
    result
}

const KEPT: [u32; 2] = [1000; 2];

/// Out-of-memory strikes once, so a second try must work. After a loss there is none.
#[track_caller]
fn attempt<T>(lost: bool, step: impl Fn() -> Result<T>) -> Option<T> {
    match step() {
        Ok(value) => Some(value),
        Err(error) if !CLEAR_ERRORS.contains(&error.code) => panic!("an unclear error: {error}"),
        Err(_) if lost => None,
        Err(_) => Some(step().expect("the second try works")),
    }
}

fn live_through_fault(lost: bool) -> Option<()> {
    // With no Vulkan instance there is no device, which is a clear answer too.
    let device = Device::first().ok()?;
    let cl = attempt(lost, || Cl::over(&[device]))?;
    let kept = attempt(lost, || cl.buffer(&KEPT))?;
    for _ in 0..2 {
        attempt(lost, || work_to_its_end(&cl, &kept));
        attempt(lost, || cl.queue.read_all::<u32>(&kept).map(|values| assert_eq!(values, KEPT)));
    }
    attempt(lost, || cl.queue.finish())
}

fn sweep(lost: bool) -> Outcome {
    if is_repeat() {
        let ran_to_the_end = live_through_fault(lost).is_some();
        assert!(ran_to_the_end || std::env::var_os(fault_layer::INJECT).is_some());
        if lost && !ran_to_the_end {
            live_through_fault(false).expect("a new context opens the device again");
        }
        return Ok(());
    }
    let log = CallLog::start();
    verdict(&repeat().output().unwrap()).unwrap_or_else(|failure| panic!("with no fault: {failure}"))?;
    let (points, mut struck) = (number("VULCL_TEST_FAULT_POINTS", 3), BTreeSet::new());
    for (function, calls) in log.take().into_iter().filter(|(function, _)| {
        if lost { fault_layer::can_lose_device(function) } else { !function.starts_with("vkCmd") }
    }) {
        let spread: BTreeSet<_> = (0..points).map(|point| 1 + point * calls / points).collect();
        for (nth, memory) in
            spread.into_iter().zip([OUT_OF_DEVICE_MEMORY, OUT_OF_HOST_MEMORY].into_iter().cycle())
        {
            let fault = format!("{function}:{nth}:{}", if lost { DEVICE_LOST } else { memory });
            if let Err(failure) = verdict(&repeat().env(fault_layer::INJECT, &fault).output().unwrap()) {
                eprintln!("with {fault}: {failure}");
            }
            // How often a function is called varies with timing, so a late fault may never strike.
            if log.take().contains_key(fault_layer::INJECTED) {
                struck.insert(function.clone());
            }
        }
    }
    assert!(struck.len() >= if lost { 2 } else { 15 }, "faults struck only {struck:?}");
    Ok(())
}

fn out_of_memory_at_each_call() -> Outcome {
    sweep(false)
}

fn device_loss_at_each_call() -> Outcome {
    sweep(true)
}
