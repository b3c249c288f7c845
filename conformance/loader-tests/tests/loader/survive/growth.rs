//! Ten times the job costs about ten times as much. Each test would see a hundred.

use std::time::Duration;

use crate::harness::prelude::*;

tests! {
    ONCE => open_maps, barriers_behind_a_user_event, waiting_threads;
}

fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The least of three tries counts, since other tests share the processor's caches.
fn grows_with_the_job(size: usize, job: impl Fn(usize) -> Result<()>) -> Outcome {
    let cost = |size| {
        let start = cpu_time();
        job(size).unwrap();
        cpu_time() - start
    };
    let [small, large] = [size, 10 * size].map(|size| cost(size).min(cost(size)).min(cost(size)));
    assert!(large < 30 * small, "{small:?} became {large:?}");
    Ok(())
}

fn open_maps() -> Outcome {
    let cl = Cl::open()?;
    grows_with_the_job(4000, |count| {
        let (buffer, mut status) = (cl.zeros(count)?, 0);
        // SAFETY: each range lies in the buffer, and is unmapped once.
        unsafe {
            let map = |word| {
                clEnqueueMapBuffer(
                    cl.queue.raw(),
                    buffer.raw(),
                    CL_FALSE,
                    CL_MAP_READ,
                    4 * word,
                    4,
                    0,
                    null(),
                    null_mut(),
                    &mut status,
                )
            };
            for pointer in table(count, map) {
                expect_status(
                    CL_SUCCESS,
                    clEnqueueUnmapMemObject(cl.queue.raw(), buffer.raw(), pointer, 0, null(), null_mut()),
                );
            }
        }
        cl.queue.finish()
    })
}

fn barriers_behind_a_user_event() -> Outcome {
    let cl = Cl::open()?;
    grows_with_the_job(1000, |count| {
        let (queue, gate) = (cl.unordered_queue()?, cl.context.user_event()?);
        // SAFETY: the queue and the event are live.
        unsafe {
            expect_status(CL_SUCCESS, clEnqueueBarrierWithWaitList(queue.raw(), 1, &gate.raw(), null_mut()));
            for _ in 0..count {
                expect_status(
                    CL_SUCCESS,
                    clEnqueueMarkerWithWaitList(queue.raw(), 1, &gate.raw(), null_mut()),
                );
                expect_status(CL_SUCCESS, clEnqueueBarrierWithWaitList(queue.raw(), 0, null(), null_mut()));
            }
        }
        gate.set_status(CL_COMPLETE)?;
        queue.finish()
    })
}

fn waiting_threads() -> Outcome {
    let cl = Cl::open()?;
    let program = cl.context.build(ADVANCE, "")?;
    let (context, device) = (&cl.context, cl.device);
    let work = || {
        let (queue, kernel) = (context.queue(device, 0)?, program.kernel("k")?);
        let buffer = context.buffer_from(&[0u32])?;
        for round in 1..=10 {
            queue.launch(kernel.with(&[&buffer, &round])?, 1)?;
            assert_eq!(queue.read_all::<u32>(&buffer)?, [advanced(0, 1..=round)]);
        }
        Result::Ok(())
    };
    grows_with_the_job(20, |threads| {
        std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(|| work().unwrap()))));
        Ok(())
    })
}
