//! Wait lists, user events, markers, callbacks and profiling.

use crate::harness::prelude::*;

tests! {
    OPPOSITES => a_user_event_holds_back_what_follows, wait_lists_order_work_across_queues,
        markers_and_barriers_wait_for_all_before_them, callbacks_come_once_for_each_status,
        a_flushed_command_completes_without_a_wait, profiling_times_are_ordered_and_real,
        a_write_reads_the_host_only_when_it_runs;
    ONCE => events_tell_their_command;
}

fn a_user_event_holds_back_what_follows() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, buffer, gate) = (cl.kernel(ADVANCE)?, cl.zeros(8)?, cl.context.user_event()?);
    assert_eq!(gate.status()?, CL_SUBMITTED);
    let first = cl.queue.after(&[&gate]).launch(kernel.with(&[&buffer, &1u32])?, 8)?;
    let second = cl.queue.tracked().launch(kernel.with(&[&buffer, &2u32])?, 8)?;
    cl.queue.flush()?;
    pause();
    assert!(first.status()? > CL_RUNNING && second.status()? > CL_RUNNING);
    assert_eq!(cl.new_queue()?.read_all::<u32>(&buffer)?, [0; 8]);
    gate.set_status(CL_COMPLETE)?;
    second.wait()?;
    assert_eq!([first.status()?, second.status()?], [CL_COMPLETE; 2]);
    cl.expect(&buffer, &[advanced(0, [1, 2]); 8]);
    Ok(())
}

fn wait_lists_order_work_across_queues() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, buffer, gate) = (cl.kernel(ADVANCE)?, cl.zeros(8)?, cl.context.user_event()?);
    let (queues, mut last) = (table(3, |_| cl.new_queue().unwrap()), gate.clone());
    for input in 0..30u32 {
        let queue = &queues[input as usize % 3];
        last = queue.after(&[&last, &gate, &last]).launch(kernel.with(&[&buffer, &input])?, 8)?;
        queue.flush()?;
    }
    let read = cl.queue.after(&[&last]).read_later::<u32>(&buffer, 0, 8)?;
    gate.set_status(CL_COMPLETE)?;
    assert_eq!(read.wait()?, [advanced(0, 0..30); 8]);
    Ok(())
}

fn markers_and_barriers_wait_for_all_before_them() -> Outcome {
    let cl = Cl::open()?;
    let (buffer, other) = (cl.zeros(1)?, cl.new_queue()?);
    let gates = [cl.context.user_event()?, cl.context.user_event()?];
    cl.queue.after(&[&gates[0]]).fill(&buffer, &[7u32], 0, 4)?;
    let marker = cl.queue.tracked().marker()?;
    let barrier = other.after(&[&marker, &gates[1]]).barrier()?;
    let read = other.tracked().read_later::<u32>(&buffer, 0, 1)?;
    for (gate, held) in gates.iter().zip([&marker, &barrier]) {
        cl.queue.flush().and(other.flush())?;
        pause();
        assert!(held.status()? > CL_COMPLETE && read.event().status()? > CL_COMPLETE);
        gate.set_status(CL_COMPLETE)?;
        held.wait()?;
    }
    assert_eq!(read.wait()?, [7]);
    Ok(())
}

fn callbacks_come_once_for_each_status() -> Outcome {
    let cl = Cl::open()?;
    let (buffer, gate, called) = (cl.zeros(1)?, cl.context.user_event()?, Signals::new());
    let event = cl.queue.after(&[&gate]).fill(&buffer, &[1u32], 0, 4)?;
    event.on_status(CL_COMPLETE, called.sender())?;
    event.on_status(CL_RUNNING, called.sender())?;
    called.assert_quiet();
    event.on_status(CL_SUBMITTED, called.sender())?;
    gate.set_status(CL_COMPLETE)?;
    cl.queue.flush()?;
    let mut statuses = [(); 3].map(|()| called.next());
    statuses.sort();
    assert_eq!(statuses, [CL_COMPLETE, CL_RUNNING, CL_SUBMITTED]);
    for finished in [&event, &gate] {
        finished.on_status(CL_COMPLETE, called.sender())?;
        assert_eq!(called.next(), CL_COMPLETE);
    }
    called.assert_quiet();
    Ok(())
}

fn a_flushed_command_completes_without_a_wait() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, buffer) = (cl.kernel(ADVANCE)?, cl.zeros(8)?);
    (0..50u32).try_for_each(|input| cl.queue.launch(kernel.with(&[&buffer, &input])?, 8))?;
    let read = cl.queue.tracked().read_later::<u32>(&buffer, 0, 8)?;
    cl.queue.flush()?;
    while read.event().status()? > CL_COMPLETE {
        std::thread::yield_now();
    }
    assert_eq!(read.wait()?, [advanced(0, 0..50); 8]);
    Ok(())
}

fn profiling_times_are_ordered_and_real() -> Outcome {
    let cl = Cl::open()?;
    let queue = cl.context.queue(cl.device, CL_QUEUE_PROFILING_ENABLE)?;
    let (kernel, buffer) = (cl.kernel(ADVANCE)?, cl.zeros(1 << 22)?);
    queue.launch(kernel.with(&[&buffer, &1u32])?, 1 << 22)?;
    queue.finish()?;

    let (start, gate) = (std::time::Instant::now(), cl.context.user_event()?);
    let events = [
        queue.after(&[&gate]).launch(&kernel, 1 << 22)?,
        queue.tracked().fill(&buffer, &[0u32], 0, 64)?,
        queue.tracked().marker()?,
    ];
    pause();
    gate.set_status(CL_COMPLETE)?;
    let read = queue.tracked().read(&buffer, 0, &mut [0u32; 4])?;
    let wall = start.elapsed().as_nanos() as u64;

    let times = |event: &Event| table(5, |i| event.time(CL_PROFILING_COMMAND_QUEUED + i as u32).unwrap());
    let all: Vec<_> = events.iter().chain([&read]).map(times).collect();
    assert!(all.iter().all(|times| times.is_sorted()), "{all:?}");
    assert!(
        all.windows(2).all(|pair| pair[0][3] <= pair[1][2]),
        "commands overlap in an in-order queue: {all:?}"
    );
    let [queued, _, started, ended, _] = all[0][..] else { unreachable!() };
    assert!(started - queued >= 45_000_000, "the launch started before its gate opened: {all:?}");
    assert!(ended - started > 1000, "32 MiB moved within a microsecond: {all:?}");
    assert!(all[3][3] - queued < wall + 5_000_000, "more than the {wall} ns that passed: {all:?}");
    Ok(())
}

/// The data of a write may be what an earlier command has yet to read into the host's memory.
fn a_write_reads_the_host_only_when_it_runs() -> Outcome {
    let cl = Cl::open()?;
    for words in [4, 100_000] {
        let data = noise::<u32>(1, words);
        let (from, to, mut host) = (cl.buffer(&data)?, cl.zeros(words)?, vec![0u32; words]);
        let (queue, bytes, host) = (cl.queue.raw(), 4 * words, host.as_mut_ptr().cast());
        // SAFETY: the vector outlives the blocking read below, and only the queue touches it.
        unsafe {
            check(
                "read",
                clEnqueueReadBuffer(queue, from.raw(), CL_FALSE, 0, bytes, host, 0, null(), null_mut()),
            )?;
            check(
                "write",
                clEnqueueWriteBuffer(queue, to.raw(), CL_FALSE, 0, bytes, host, 0, null(), null_mut()),
            )?;
        }
        cl.expect(&to, &data);
    }
    Ok(())
}

fn events_tell_their_command() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, buffer, queue) = (cl.kernel(ADVANCE)?, cl.zeros(8)?, cl.queue.tracked());
    let mapping = queue.map(&buffer, true, CL_MAP_READ, 0, 4)?;
    let commands = [
        (mapping.event.clone(), CL_COMMAND_MAP_BUFFER),
        (queue.unmap(mapping)?, CL_COMMAND_UNMAP_MEM_OBJECT),
        (queue.launch(kernel.with(&[&buffer, &0u32])?, 1)?, CL_COMMAND_NDRANGE_KERNEL),
        (queue.write(&buffer, 0, &[0u32])?, CL_COMMAND_WRITE_BUFFER),
        (queue.read(&buffer, 0, &mut [0u32])?, CL_COMMAND_READ_BUFFER),
        (queue.copy(&buffer, 0, &buffer, 4, 4)?, CL_COMMAND_COPY_BUFFER),
        (queue.fill(&buffer, &[0u32], 0, 4)?, CL_COMMAND_FILL_BUFFER),
        (queue.migrate(&[&buffer], 0)?, CL_COMMAND_MIGRATE_MEM_OBJECTS),
        (queue.marker()?, CL_COMMAND_MARKER),
        (queue.barrier()?, CL_COMMAND_BARRIER),
    ];
    for (event, kind) in commands {
        assert_eq!(event.info::<u32>(CL_EVENT_COMMAND_TYPE)?, kind);
        assert_eq!(event.info::<usize>(CL_EVENT_COMMAND_QUEUE)?, cl.queue.raw() as usize);
        assert_eq!(event.info::<usize>(CL_EVENT_CONTEXT)?, cl.context.raw() as usize);
    }
    let user = cl.context.user_event()?;
    assert_eq!(
        (user.info(CL_EVENT_COMMAND_TYPE)?, user.info(CL_EVENT_COMMAND_QUEUE)?),
        (CL_COMMAND_USER, 0usize)
    );
    Ok(())
}
