//! Many launches, buffers, events and threads.

use crate::harness::prelude::*;

tests! {
    &[DEFAULT, STAGED_DESCRIPTORS, SMALL_DEVICE] => fifty_thousand_launches_with_no_finish;
    OPPOSITES => twenty_thousand_live_buffers, sixteen_threads_on_one_queue, sixteen_threads_on_their_own_queues;
    ONCE => a_hundred_thousand_chained_events, a_hundred_thousand_chained_failures, threads_open_contexts_and_build_at_once;
}

fn fifty_thousand_launches_with_no_finish() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, buffer) = (cl.kernel(ADVANCE)?, cl.zeros(1)?);
    (0..50_000u32).try_for_each(|input| cl.queue.launch(kernel.with(&[&buffer, &input])?, 1))?;
    cl.expect(&buffer, &[advanced(0, 0..50_000)]);
    Ok(())
}

/// Vulkan promises only 4,096 allocations.
fn twenty_thousand_live_buffers() -> Outcome {
    const COUNT: usize = 20_000;
    let cl = Cl::open()?;
    let (kernel, gathered) = (cl.kernel(ADVANCE)?, cl.zeros(COUNT)?);
    let buffers = table(COUNT, |i| cl.buffer(&vec![i as u32; 1 + i % 100]).unwrap());
    for buffer in buffers.iter().step_by(10) {
        cl.queue.launch(kernel.with(&[buffer, &1u32])?, 1)?;
    }
    for (i, buffer) in buffers.iter().enumerate() {
        cl.queue.copy(buffer, 0, &gathered, 4 * i, 4)?;
    }
    cl.expect(&gathered, &table(COUNT, |i| advanced(i as u32, (i % 10 == 0).then_some(1))));
    Ok(())
}

fn in_sixteen_threads(work: impl Fn(u32) -> Result<()> + Sync) {
    let (work, start) = (&work, &std::sync::Barrier::new(16));
    std::thread::scope(|scope| {
        for thread in 0..16 {
            scope.spawn(move || {
                start.wait();
                work(thread).unwrap();
            });
        }
    });
}

fn mixed_work(context: &Context, queue: &Queue, program: &Program, thread: u32) -> Result<()> {
    let kernel = program.kernel("k")?;
    for round in 0..40 {
        let (buffer, start) = (context.buffer(0, 64)?, thread << 16 | round);
        let written = queue.tracked().write_later(&buffer, 0, vec![start; 16])?;
        (0..5u32).try_for_each(|input| queue.launch(kernel.with(&[&buffer, &input])?, 16))?;
        match round % 4 {
            0 => queue.finish()?,
            1 => queue.after(&[written.event()]).marker()?.wait()?,
            2 => queue.unmap(queue.tracked().map(&buffer, true, CL_MAP_WRITE, 0, 64)?)?,
            _ => queue.flush()?,
        }
        assert_eq!(queue.read_all::<u32>(&buffer)?, [advanced(start, 0..5); 16]);
    }
    Ok(())
}

fn sixteen_threads_on_one_queue() -> Outcome {
    let cl = Cl::open()?;
    let (context, queue, program) = (&cl.context, &cl.queue, cl.context.build(ADVANCE, "")?);
    in_sixteen_threads(|thread| mixed_work(context, queue, &program, thread));
    Ok(())
}

fn sixteen_threads_on_their_own_queues() -> Outcome {
    let cl = Cl::open()?;
    let (context, device, program) = (&cl.context, cl.device, cl.context.build(ADVANCE, "")?);
    in_sixteen_threads(|thread| mixed_work(context, &context.queue(device, 0)?, &program, thread));
    Ok(())
}

fn threads_open_contexts_and_build_at_once() -> Outcome {
    in_sixteen_threads(|thread| {
        let cl = Cl::open()?;
        let source = format!("kernel void k(global uint *out) {{ *out = {}; }}", thread % 2 + 1);
        cl.expect_output(&cl.kernel(&source)?, &[thread % 2 + 1]);
        Ok(())
    });
    Ok(())
}

/// Each marker waits for the one before it, in the other queue. A driver that recurses along the chain overflows.
fn chain_behind_a_gate(status: cl_int) -> Result<(cl_int, u32)> {
    let cl = Cl::open()?;
    let (queues, gate, buffer) = ([cl.new_queue()?, cl.new_queue()?], cl.context.user_event()?, cl.zeros(1)?);
    let mut last = gate.clone();
    for link in 0..100_000 {
        last = queues[link % 2].after(&[&last]).marker()?;
    }
    let last = queues[0].after(&[&last]).fill(&buffer, &[7u32], 0, 4)?;
    queues.iter().try_for_each(Queue::flush)?;
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    small_stack.spawn(move || gate.set_status(status)).unwrap().join().unwrap()?;
    let waited = last.wait().err().map_or(CL_SUCCESS, |error| error.code);
    Ok((waited, cl.queue.read_all(&buffer)?[0]))
}

fn a_hundred_thousand_chained_events() -> Outcome {
    assert_eq!(chain_behind_a_gate(CL_COMPLETE)?, (CL_SUCCESS, 7));
    Ok(())
}

fn a_hundred_thousand_chained_failures() -> Outcome {
    assert_eq!(chain_behind_a_gate(-1234)?, (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, 0));
    Ok(())
}
