//! OpenCL queues on several Vulkan queues, which the fault layer makes out of lavapipe's one.

use crate::harness::prelude::*;
use crate::harness::process::{add_fault_layer, is_repeat, printed, repeat, set_env};

tests! {
    OPPOSITES => a_free_queue_overtakes_a_busy_one, events_order_queues, shared_buffers_order_queues,
        a_later_event_implies_an_earlier_download, a_command_buffer_runs_on_any_queue;
    ONCE => lost_waits_are_noticed, priorities_are_taken_and_checked;
}

/// The first queue holds each submission back for `milliseconds`.
pub fn add_queues(milliseconds: u32) -> Outcome {
    if std::env::var("VK_DRIVER_FILES").is_ok_and(|drivers| drivers.contains("nvidia")) {
        return Err(Skipped("the device has queues of its own".into()));
    }
    add_fault_layer();
    set_env(fault_layer::SEVERAL_QUEUES, milliseconds.to_string());
    Ok(())
}

fn a_free_queue_overtakes_a_busy_one() -> Outcome {
    add_queues(1500)?;
    let cl = Cl::open()?;
    let (free, kernel) = (cl.new_queue()?, cl.kernel(ADVANCE)?);
    let [slow, quick] = [cl.context.buffer(0, 4)?, cl.context.buffer(0, 4)?];
    free.fill(&quick, &[1u32], 0, 4)?;
    free.launch(kernel.with(&[&quick, &0u32])?, 1).and(free.finish())?;

    let busy = cl.queue.tracked().fill(&slow, &[9u32], 0, 4)?;
    cl.queue.flush()?;
    free.launch(kernel.with(&[&quick, &2u32])?, 1)?;
    assert_eq!(free.read_all::<u32>(&quick)?, [advanced(1, [0, 2])]);
    assert!(busy.status()? > CL_COMPLETE);
    Ok(busy.wait()?)
}

fn events_order_queues() -> Outcome {
    if !is_repeat() {
        add_queues(100)?;
    }
    let cl = Cl::open()?;
    let (other, kernel, state) = (cl.new_queue()?, cl.kernel(ADVANCE)?, cl.zeros(1)?);
    let first = cl.queue.tracked().launch(kernel.with(&[&state, &1u32])?, 1)?;
    other.after(&[&first]).launch(kernel.with(&[&state, &2u32])?, 1)?;
    other.finish()?;
    assert_eq!(first.status()?, CL_COMPLETE);
    assert_eq!(other.read_all::<u32>(&state)?, [advanced(0, [1, 2])], "out of order");
    Ok(())
}

fn lost_waits_are_noticed() -> Outcome {
    if is_repeat() {
        return events_order_queues();
    }
    add_queues(100)?;
    let output = repeat().env(fault_layer::DROP_WAITS, "1").output().unwrap();
    assert!(printed(&output).contains("out of order"), "{}", printed(&output));
    Ok(())
}

/// OpenCL does not promise this, but programs that forget an event are right on a device with one queue.
fn shared_buffers_order_queues() -> Outcome {
    add_queues(100)?;
    let cl = Cl::open()?;
    let (other, kernel) = (cl.new_queue()?, cl.kernel(ADVANCE)?);
    // Its first contents go through the first queue too.
    let state = cl.buffer(&[5u32; 40_000])?;
    cl.queue.launch(kernel.with(&[&state, &1u32])?, 1)?;
    other.launch(kernel.with(&[&state, &2u32])?, 2)?;
    assert_eq!(other.read_all::<u32>(&state)?[..3], [advanced(5, [1, 2]), advanced(5, [2]), 5]);
    Ok(cl.queue.finish()?)
}

fn a_later_event_implies_an_earlier_download() -> Outcome {
    add_queues(100)?;
    let cl = Cl::open()?;
    let (other, from, to) = (cl.new_queue()?, cl.zeros(1)?, cl.zeros(1)?);
    let mut carried = 0u32;
    let (host, mut read) = ((&raw mut carried).cast(), null_mut());
    cl.queue.fill(&from, &[7u32], 0, 4)?;
    // SAFETY: the word outlives both commands, and the event's reference is ours.
    unsafe {
        expect_status(
            0,
            clEnqueueReadBuffer(cl.queue.raw(), from.raw(), 0, 0, 4, host, 0, null(), &mut read),
        );
        expect_status(0, clEnqueueWriteBuffer(other.raw(), to.raw(), 0, 0, 4, host, 1, &read, null_mut()));
        drop(Event::from_raw(read));
    }
    assert_eq!(other.read_all::<u32>(&to)?, [7]);
    Ok(())
}

fn a_command_buffer_runs_on_any_queue() -> Outcome {
    let cl = Cl::open()?;
    let (other, kernel, state) = (cl.new_queue()?, cl.kernel(ADVANCE)?, cl.zeros(1)?);
    kernel.with(&[&state, &1u32])?;
    let buffer = cl.queue.command_buffer(0)?;
    buffer.record().launch(&kernel, 1)?;
    buffer.finalize()?;
    for queue in [&cl.queue, &other, &cl.queue, &other] {
        queue.replay(&buffer).and(queue.finish())?;
    }
    cl.expect(&state, &[advanced(0, [1; 4])]);
    Ok(())
}

fn priorities_are_taken_and_checked() -> Outcome {
    let cl = Cl::open()?;
    assert!(cl.device.supports("cl_khr_priority_hints")?);
    let (kernel, state) = (cl.kernel(ADVANCE)?, cl.zeros(1)?);
    for priority in [CL_QUEUE_PRIORITY_HIGH_KHR, CL_QUEUE_PRIORITY_MED_KHR, CL_QUEUE_PRIORITY_LOW_KHR] {
        let properties = [CL_QUEUE_PRIORITY_KHR, priority.into(), 0];
        let queue = cl.context.queue_with(cl.device, &properties[..2])?;
        assert_eq!(queue.info_vec::<u64>(CL_QUEUE_PROPERTIES_ARRAY)?, properties);
        queue.launch(kernel.with(&[&state, &priority])?, 1).and(queue.finish())?;
    }
    cl.expect(&state, &[advanced(0, [1, 2, 4])]);
    for wrong in [0, 3, 8, 1 << 32 | 1] {
        refused(CL_INVALID_VALUE, cl.context.queue_with(cl.device, &[CL_QUEUE_PRIORITY_KHR, wrong]));
    }
    Ok(())
}
