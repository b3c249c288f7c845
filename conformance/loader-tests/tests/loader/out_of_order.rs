//! Out-of-order queues: only wait lists and barriers hold a command back.

use crate::harness::prelude::*;
use crate::vulkan_calls::CallLog;

tests! {
    OPPOSITES => a_held_command_holds_up_no_other, commands_run_in_the_order_of_their_gates,
        a_barrier_holds_all_after_it, a_marker_waits_and_holds_nothing, a_failure_reaches_only_its_dependents;
    BY_ADDRESS => svm_commands_pass_a_held_one, independent_launches_are_free_to_overlap;
}

/// A queue whose first command, a fill of `buffer` with 1, waits for `gate`.
struct Held {
    queue: Queue,
    gate: Event,
    buffer: Mem,
    fill: Event,
}

impl Held {
    fn new(cl: &Cl) -> Result<Self> {
        let (queue, gate, buffer) = (cl.unordered_queue()?, cl.context.user_event()?, cl.zeros(1)?);
        let fill = queue.after(&[&gate]).fill(&buffer, &[1u32], 0, 4)?;
        Ok(Self { queue, gate, buffer, fill })
    }

    #[track_caller]
    fn assert_waiting(&self, event: &Event) {
        self.queue.flush().unwrap();
        pause();
        assert!(event.status().unwrap() > CL_RUNNING, "a command ran too early");
    }

    /// Checks that the fill still waits, and then lets everything run.
    #[track_caller]
    fn release(&self, cl: &Cl) -> Outcome {
        self.assert_waiting(&self.fill);
        self.gate.set_status(CL_COMPLETE).and(self.queue.finish())?;
        cl.expect(&self.buffer, &[1u32]);
        Ok(())
    }
}

fn a_held_command_holds_up_no_other() -> Outcome {
    const WORDS: usize = 400_000;
    let cl = Cl::open()?;
    let (held, kernel, [first, second]) =
        (Held::new(&cl)?, cl.kernel(ADVANCE)?, [cl.zeros(WORDS)?, cl.zeros(WORDS)?]);
    let queue = &held.queue;
    let recorded = queue.command_buffer(0)?;
    recorded.record().launch(kernel.with(&[&first, &2u32])?, WORDS).and(recorded.finalize())?;

    let mut last = queue.tracked().write(&first, 0, &vec![5u32; WORDS])?;
    last = queue.after(&[&last]).launch(kernel.with(&[&first, &1u32])?, WORDS)?;
    last = queue.after(&[&last]).replay(&recorded)?;
    last = queue.after(&[&last]).copy(&first, 0, &second, 0, 4 * WORDS)?;
    let mut mapping = queue.after(&[&last]).map(&second, true, CL_MAP_WRITE, 0, 4)?;
    mapping.bytes()?.fill(0);
    last = queue.tracked().unmap(mapping)?;
    let read = queue.after(&[&last]).read_later::<u32>(&second, 0, WORDS)?.wait()?;
    assert_same(&read, &table(WORDS, |i| if i == 0 { 0 } else { advanced(5, [1, 2]) }));
    // Not even a command on the same buffer waits.
    assert_eq!(queue.read_all::<u32>(&held.buffer)?, [0]);
    held.release(&cl)
}

fn svm_commands_pass_a_held_one() -> Outcome {
    let cl = Cl::open()?;
    let (held, memory) = (Held::new(&cl)?, cl.context.svm::<u32>(0, 64)?);
    let (kernel, slot) =
        (cl.kernel_3_0(crate::svm::pointers::ADVANCE_THROUGH)?, cl.svm(&[memory.address()])?);
    kernel.with(&[&slot, &1u32])?.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[memory.address()])?;
    let filled = held.queue.tracked().svm_fill(&memory, &[2u32])?;
    held.queue.after(&[&filled]).launch(&kernel, 64)?.wait()?;
    assert_eq!(held.queue.svm_to_vec(&memory)?, [7; 64]);
    held.release(&cl)
}

fn independent_launches_are_free_to_overlap() -> Outcome {
    let log = CallLog::start();
    let mut cl = Cl::open()?;
    cl.queue = cl.unordered_queue()?;
    let (kernel, buffers) = (cl.kernel(ADVANCE)?, [cl.zeros(1)?, cl.zeros(1)?]);
    let launch_on = |which: usize| cl.queue.launch(kernel.with(&[&buffers[which], &1u32])?, 1);
    assert!(!log.has_barrier_between(&cl, launch_on)?);
    assert!(log.has_barrier_between(&cl, |_| launch_on(0))?);
    Ok(())
}

fn commands_run_in_the_order_of_their_gates() -> Outcome {
    let cl = Cl::open()?;
    let (queue, kernel, state) = (cl.unordered_queue()?, cl.kernel(ADVANCE)?, cl.zeros(8)?);
    let mut launches = table(50, |input| {
        let (input, gate) = (input as u32, cl.context.user_event().unwrap());
        let launch = queue.after(&[&gate]).launch(kernel.with(&[&state, &input]).unwrap(), 8).unwrap();
        (input, gate, launch)
    });
    fastrand::Rng::with_seed(1).shuffle(&mut launches);
    launches.iter().try_for_each(|(_, gate, launch)| gate.set_status(CL_COMPLETE).and(launch.wait()))?;
    cl.expect(&state, &[advanced(0, launches.iter().map(|launch| launch.0)); 8]);
    Ok(())
}

fn a_barrier_holds_all_after_it() -> Outcome {
    let cl = Cl::open()?;
    let (held, free, gate) = (Held::new(&cl)?, cl.zeros(1)?, cl.context.user_event()?);
    // With a wait list, a barrier waits for that alone.
    held.queue.after(&[&gate]).barrier()?;
    let filled = held.queue.tracked().fill(&free, &[2u32], 0, 4)?;
    held.assert_waiting(&filled);
    gate.set_status(CL_COMPLETE).and(filled.wait())?;

    held.queue.barrier()?;
    held.assert_waiting(&held.queue.tracked().copy(&held.buffer, 0, &free, 0, 4)?);
    cl.expect(&free, &[2u32]);
    held.release(&cl)?;
    cl.expect(&free, &[1u32]);
    Ok(())
}

fn a_marker_waits_and_holds_nothing() -> Outcome {
    let cl = Cl::open()?;
    let (held, free) = (Held::new(&cl)?, cl.zeros(1)?);
    let of_all = held.queue.tracked().marker()?;
    let filled = held.queue.tracked().fill(&free, &[2u32], 0, 4)?;
    held.queue.after(&[&filled]).marker()?.wait()?;
    cl.expect(&free, &[2u32]);
    held.assert_waiting(&of_all);
    held.release(&cl)?;
    assert_eq!(of_all.status()?, CL_COMPLETE);
    Ok(())
}

fn a_failure_reaches_only_its_dependents() -> Outcome {
    let cl = Cl::open()?;
    let (held, free, gate) = (Held::new(&cl)?, cl.zeros(2)?, cl.context.user_event()?);
    let dependent = held.queue.after(&[&held.fill]).fill(&free, &[3u32], 0, 4)?;
    let unrelated = held.queue.after(&[&gate]).fill(&free, &[4u32], 4, 4)?;
    held.gate.set_status(-1).and(gate.set_status(CL_COMPLETE))?;
    refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, dependent.wait());
    unrelated.wait()?;
    cl.expect(&free, &[0u32, 4]);
    cl.expect(&held.buffer, &[0u32]);
    Ok(())
}
