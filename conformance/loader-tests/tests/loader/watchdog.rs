//! Devices that the system resets when a submission takes too long.

use crate::command_buffers::{advancing, recorded};
use crate::harness::prelude::*;
use crate::harness::process::{add_fault_layer, is_repeat, pass, repeat, set_env};
use crate::images::{expect_image, flat};
use crate::vulkan_calls::CallLog;

tests! {
    &[DEFAULT, SMALL_DEVICE] => a_long_launch_is_cut_and_still_sees_its_whole_range;
    ONCE => quick_launches_share_a_submission, a_cut_launch_prints_once, a_replay_is_whole_once_known_to_be_quick,
        a_cut_replay_reports_a_refused_launch, large_copies_and_fills_are_cut;
    OPPOSITES => nothing_looks_complete_after_a_reset;
}

const SLOW: &str = "kernel void k(global uint *out, uint rounds) {
    size_t i = (get_global_id(1) - 7) * get_global_size(0) + get_global_id(0) - 3;
    uint x = i;
    for (uint round = 0; round < rounds; round++) x = x * x + 1;
    out[2 * i] += x;
    out[2 * i + 1] = get_group_id(0) + 1000 * get_group_id(1) + 1000000 * get_num_groups(1);
}";

fn a_long_launch_is_cut_and_still_sees_its_whole_range() -> Outcome {
    const SIDE: usize = 1024;
    set_env("VULCL_WATCHDOG_MS", "4");
    let (log, cl) = (CallLog::start(), Cl::open()?);
    let (queue, kernel) = (cl.context.queue(cl.device, CL_QUEUE_PROFILING_ENABLE)?, cl.kernel(SLOW)?);
    let (out, range) = (cl.zeros(2 * SIDE * SIDE)?, Range::new([SIDE; 2]).local([16, 4]).offset([3, 7]));
    log.take();
    let start = std::time::Instant::now();
    let event = queue.tracked().launch(kernel.with(&[&out, &100u32])?, range)?;
    event.wait()?;
    let (wall, submissions) = (start.elapsed().as_nanos() as u64, log.take()["vkQueueSubmit"]);
    assert!((8..=256).contains(&submissions), "{submissions} submissions");
    let times = table(4, |i| event.time(CL_PROFILING_COMMAND_QUEUED + i as u32).unwrap());
    assert!(times.is_sorted() && (1..wall).contains(&(times[3] - times[2])), "{times:?}");
    let expected = table(SIDE * SIDE, |i| {
        let (x, y) = ((i % SIDE) as u32, (i / SIDE) as u32);
        let churned = (0..100).fold(i as u32, |x, _| x.wrapping_mul(x).wrapping_add(1));
        [churned, x / 16 + 1000 * (y / 4) + 1_000_000 * 256]
    });
    cl.expect(&out, &expected);
    Ok(())
}

fn quick_launches_share_a_submission() -> Outcome {
    set_env("VULCL_WATCHDOG_MS", "2000");
    let (log, cl) = (CallLog::start(), Cl::open()?);
    let (kernel, state) = (cl.kernel(ADVANCE)?, cl.zeros(1 << 18)?);
    // The first two are cut for want of a measurement, or include a compile.
    for _ in 0..4 {
        log.take();
        cl.queue.launch(kernel.with(&[&state, &1u32])?, 1 << 18).and(cl.queue.finish())?;
    }
    assert_eq!(log.take()["vkCmdDispatch"], 1);
    let gate = cl.context.user_event()?;
    cl.queue.after(&[&gate]).barrier()?;
    (0..200).try_for_each(|_| cl.queue.launch(&kernel, 1))?;
    gate.set_status(CL_COMPLETE).and(cl.queue.finish())?;
    assert!(log.take()["vkQueueSubmit"] < 20);
    cl.expect(&state, &[advanced(0, [1; 204]), advanced(0, [1; 4])]);
    Ok(())
}

fn a_cut_launch_prints_once() -> Outcome {
    set_env("VULCL_WATCHDOG_MS", "1");
    let cl = Cl::open()?;
    let kernel = cl.kernel(r#"kernel void k() { if (get_global_id(0) % 300000 == 0) printf("x"); }"#)?;
    assert_eq!(captured(|| cl.queue.launch(&kernel, 1 << 20).and(cl.queue.finish()))?, "xxxx");
    Ok(())
}

fn a_replay_is_whole_once_known_to_be_quick() -> Outcome {
    set_env("VULCL_WATCHDOG_MS", "2000");
    let (log, cl) = (CallLog::start(), Cl::open()?);
    let (kernel, state) = (cl.kernel(ADVANCE)?, cl.zeros(8)?);
    let buffer = advancing(&cl.queue, &kernel, &state, 0..300)?;
    let replay = || {
        log.take();
        cl.queue.replay(&buffer).and(cl.queue.finish()).map(|()| log.take())
    };
    let first = replay()?;
    assert!(first["vkQueueSubmit"] >= 4 && first["vkCmdDispatch"] == 300, "{first:?}");
    let later = replay().and(replay())?;
    assert!(later["vkQueueSubmit"] == 1 && !later.contains_key("vkCmdDispatch"), "{later:?}");
    cl.expect(&state, &[advanced(0, (0..900).map(|i| i % 300)); 8]);
    Ok(())
}

fn a_cut_replay_reports_a_refused_launch() -> Outcome {
    set_env("VULCL_WATCHDOG_MS", "1");
    let cl = Cl::open()?;
    let (kernel, state, counts) = (cl.kernel(ADVANCE)?, cl.zeros(1)?, cl.zeros(1)?);
    let (buffer, ()) = recorded(&cl.queue, 0, |buffer| {
        buffer.record().launch_indirect(kernel.with(&[&state, &9u32])?, Groups::at(&counts, 0, [1]))?;
        (0..20u32).try_for_each(|input| buffer.record().launch(kernel.with(&[&state, &input])?, 1).map(drop))
    })?;
    let replay =
        |groups: u32| cl.queue.fill(&counts, &[groups], 0, 4).and(cl.queue.tracked().replay(&buffer));
    refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, replay(u32::MAX)?.wait());
    replay(1)?.wait()?;
    cl.expect(&state, &[advanced(0, (0..20).chain([9]).chain(0..20))]);
    Ok(())
}

fn large_copies_and_fills_are_cut() -> Outcome {
    const BYTES: usize = 1500 * 1000 * 4;
    set_env("VULCL_WATCHDOG_MS", "1");
    let (log, cl) = (CallLog::start(), Cl::open()?);
    let (mut model, pattern) = (noise::<u8>(1, BYTES + 500), noise::<u8>(2, 128));
    let (from, to, shape) =
        (cl.buffer(&model)?, cl.zeros(BYTES / 4)?, flat(CL_RGBA, CL_UNSIGNED_INT8, 1500, 1000));
    let image = cl.context.image(0, shape, None)?;
    let is_cut = |enqueued: Result<()>| {
        enqueued.and(cl.queue.finish()).map(|()| assert!(log.take()["vkQueueSubmit"] >= 5))
    };
    log.take();
    is_cut(cl.queue.fill(&from, &pattern, 256, 128 * 40_000))?;
    model[256..][..128 * 40_000].copy_from_slice(&pattern.repeat(40_000));
    is_cut(cl.queue.copy(&from, 3, &to, 0, BYTES))?;
    is_cut(cl.queue.copy_buffer_to_image(&to, 0, &image, [0; 3], shape.size))?;
    expect_image(&cl, &image, shape, &model[3..][..BYTES]);
    Ok(())
}

fn nothing_looks_complete_after_a_reset() -> Outcome {
    if !is_repeat() {
        add_fault_layer();
        for at in 1..=8 {
            pass(repeat().env("VULCL_WATCHDOG_MS", "2000").env(fault_layer::RESET_AT, at.to_string()));
        }
        return Ok(());
    }
    let cl = Cl::open()?;
    let (kernel, state) = (cl.kernel(ADVANCE)?, cl.context.buffer(0, 4)?);
    let work = || {
        cl.queue.tracked().fill(&state, &[1u32], 0, 4)?.wait()?;
        (1..=10).try_for_each(|round| {
            let launched = cl.queue.tracked().launch(kernel.with(&[&state, &2u32])?, 1)?;
            // Polling reads the semaphore, where waiting would ask the driver.
            eventually("the launch ended", || launched.status().is_ok_and(|status| status <= CL_COMPLETE));
            launched.wait()?;
            assert_eq!(cl.queue.read_all::<u32>(&state)?, [advanced(1, vec![2; round])]);
            Ok(())
        })
    };
    let outcome: Result<()> = work();
    let code = outcome.expect_err("the reset is noticed").code;
    assert!([CL_OUT_OF_RESOURCES, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST].contains(&code), "{code}");
    Ok(())
}
