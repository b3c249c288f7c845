//! Callbacks that come back in, queues that are held up, and objects that go while in use.

use crate::harness::prelude::*;
use crate::images::flat;

tests! {
    OPPOSITES => callbacks_enqueue_the_next_launch, a_callback_opens_the_gate_that_a_finish_waits_for,
        other_queues_go_on_past_a_held_one, a_failed_event_passes_its_failure_on,
        a_wait_reaches_a_queue_that_was_never_flushed, everything_is_released_while_in_use;
    ONCE => a_callback_releases_its_own_event, a_destructor_releases_other_objects;
}

fn callbacks_enqueue_the_next_launch() -> Outcome {
    fn launch(queue: Queue, kernel: Kernel, input: u32, done: Box<dyn Fn(()) + Send>) -> Result<()> {
        if input == 300 {
            drop((queue, kernel));
            done(());
            return Ok(());
        }
        kernel.set_arg(1, &input)?;
        let event = queue.tracked().launch(&kernel, 4)?;
        queue.flush()?;
        event.on_status(CL_COMPLETE, move |_| launch(queue, kernel, input + 1, done).unwrap())
    }
    let cl = Cl::open()?;
    let (kernel, buffer, done) = (cl.kernel(ADVANCE)?, cl.zeros(4)?, Signals::new());
    kernel.set_arg(0, &buffer)?;
    launch(cl.queue.clone(), kernel, 0, Box::new(done.sender()))?;
    done.next();
    cl.expect(&buffer, &[advanced(0, 0..300); 4]);
    Ok(())
}

fn a_callback_opens_the_gate_that_a_finish_waits_for() -> Outcome {
    let cl = Cl::open()?;
    let (buffer, gates) = (cl.zeros(2)?, [cl.context.user_event()?, cl.context.user_event()?]);
    let first = cl.queue.after(&[&gates[0]]).fill(&buffer, &[1u32], 0, 4)?;
    cl.queue.after(&[&gates[1]]).copy(&buffer, 0, &buffer, 4, 4)?;
    let second_gate = gates[1].clone();
    first.on_status(CL_COMPLETE, move |status| second_gate.set_status(status).unwrap())?;
    gates[0].set_status(CL_COMPLETE)?;
    cl.queue.finish()?;
    cl.expect(&buffer, &[1u32, 1]);
    Ok(())
}

fn a_callback_releases_its_own_event() -> Outcome {
    let cl = Cl::open()?;
    let (buffer, called) = (cl.zeros(1)?, Signals::new());
    for _ in 0..200 {
        let gate = cl.context.user_event()?;
        let event = cl.queue.after(&[&gate]).fill(&buffer, &[1u32], 0, 4)?;
        let (last_reference, signal) = (event.clone(), called.sender());
        event.on_status(CL_COMPLETE, move |_| {
            let status = last_reference.status().unwrap();
            drop(last_reference);
            signal(status);
        })?;
        drop(event);
        gate.set_status(CL_COMPLETE).and(cl.queue.flush())?;
        assert_eq!(called.next(), CL_COMPLETE);
    }
    Ok(())
}

fn a_destructor_releases_other_objects() -> Outcome {
    let cl = Cl::open()?;
    let (first, second, queue, called) = (cl.zeros(1)?, cl.zeros(1)?, cl.new_queue()?, Signals::new());
    let signal = called.sender();
    second.on_destruction(move || signal(()))?;
    queue.copy(&first, 0, &second, 0, 4).and(queue.flush())?;
    first.on_destruction(move || {
        queue.fill(&second, &[1u32], 0, 4).and(queue.flush()).unwrap();
        drop((queue, second));
    })?;
    drop(first);
    called.next();
    Ok(())
}

fn other_queues_go_on_past_a_held_one() -> Outcome {
    let cl = Cl::open()?;
    let (held, gate, kernel) = (cl.new_queue()?, cl.context.user_event()?, cl.kernel(ADVANCE)?);
    let (waiting, free) = (cl.zeros(1)?, cl.zeros(1 << 18)?);
    let written = held.after(&[&gate]).write_later(&waiting, 0, vec![1u32])?;
    held.launch(kernel.with(&[&waiting, &1u32])?, 1)?;
    std::thread::scope(|scope| -> Outcome {
        let blocked = scope.spawn(|| held.read_all::<u32>(&waiting));
        // Enough to go round any staging ring, which the held write must not block.
        for round in 0..150u32 {
            cl.queue.write(&free, 0, &[round].repeat(1 << 18))?;
            cl.queue.launch(kernel.with(&[&free, &1u32])?, 1)?;
            cl.expect(&free, &[3 * round + 1, round]);
        }
        assert!(written.event().status()? > CL_COMPLETE);
        gate.set_status(CL_COMPLETE)?;
        assert_eq!(blocked.join().unwrap()?, [4]);
        Ok(())
    })
}

fn a_failed_event_passes_its_failure_on() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, buffer, gate) = (cl.kernel(ADVANCE)?, cl.buffer(&[5u32])?, cl.context.user_event()?);
    let (queues, called) = ([cl.new_queue()?, cl.new_queue()?], Signals::new());
    let first = queues[0].after(&[&gate]).launch(kernel.with(&[&buffer, &1u32])?, 1)?;
    let second = queues[1].after(&[&first]).fill(&buffer, &[0u32], 0, 4)?;
    second.on_status(CL_COMPLETE, called.sender())?;
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| second.wait());
        pause();
        gate.set_status(-1234).unwrap();
        refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, waiter.join().unwrap());
    });
    assert_eq!(gate.status()?, -1234);
    assert!(first.status()? < 0 && second.status()? < 0 && called.next() < 0);
    refused(
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        queues[0].after(&[&first]).write(&buffer, 0, &[0u32]),
    );
    refused(
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        queues[0].after(&[&first]).map(&buffer, true, CL_MAP_READ, 0, 4),
    );
    assert_eq!(buffer.info::<u32>(CL_MEM_MAP_COUNT)?, 0);
    cl.expect(&buffer, &[5u32]);
    Ok(())
}

fn a_wait_reaches_a_queue_that_was_never_flushed() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, buffer, unflushed) = (cl.kernel(ADVANCE)?, cl.zeros(1)?, cl.new_queue()?);
    let launches = |inputs: std::ops::Range<u32>| {
        inputs.into_iter().try_for_each(|input| unflushed.launch(kernel.with(&[&buffer, &input])?, 1))?;
        unflushed.tracked().marker()
    };
    launches(0..20)?.wait()?;
    let mut result = [0u32];
    cl.queue.after(&[&launches(20..40)?]).read(&buffer, 0, &mut result)?;
    assert_eq!(result, [advanced(0, 0..40)]);
    Ok(())
}

fn everything_is_released_while_in_use() -> Outcome {
    let cl = Cl::open()?;
    let (out, gate, queue) = (cl.zeros(1)?, cl.context.user_event()?, cl.new_queue()?);
    let kernel = cl.kernel(
        "kernel void k(global uint *out, global const uint *in, read_only image2d_t image, sampler_t sampler) {
            *out += *in + read_imageui(image, sampler, (int2)0).x;
        }",
    )?;
    // The first launches are on the device when their objects go, and the later ones still wait on the host.
    let mut last = None;
    for round in 0..40u32 {
        let image = cl.context.image(0, flat(CL_RGBA, CL_UNSIGNED_INT32, 1, 1), None)?;
        let (input, sampler) = (
            cl.buffer(&[round])?.sub_buffer(0, 0, 4)?,
            cl.context.sampler(false, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST)?,
        );
        queue.fill_image(&image, [1000; 4], [0; 3], [1; 3])?;
        let waits = if round < 20 { vec![] } else { vec![&gate] };
        last = Some(queue.after(&waits).launch(kernel.with(&[&out, &input, &image, &sampler])?, 1)?);
    }
    drop((kernel, queue));
    // New buffers would take the place of any that were freed too early.
    let _others = table(40, |_| cl.buffer(&[u32::MAX]).unwrap());
    gate.set_status(CL_COMPLETE)?;
    last.unwrap().wait()?;
    cl.expect(&out, &[40_000 + (0..40).sum::<u32>()]);
    Ok(())
}
