//! Devices that the system resets when a submission takes too long.

use crate::harness::prelude::*;
use crate::harness::process::{add_fault_layer, is_repeat, pass, repeat, set_env};
use crate::vulkan_calls::CallLog;

tests! {
    &[DEFAULT, SMALL_DEVICE] => a_long_launch_is_cut_and_still_sees_its_whole_range;
    ONCE => quick_launches_share_a_submission, a_cut_launch_prints_once;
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
    let [queued, started, ended] =
        [CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END]
            .map(|name| event.time(name).unwrap());
    assert!(queued <= started && started < ended && ended - started < wall);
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
