//! Recording every kind of command, and replaying it.

use super::{advancing, recorded};
use crate::buffers::copy_rect;
use crate::harness::prelude::*;
use crate::images::flat;
use crate::vulkan_calls::CallLog;

tests! {
    EVERYWHERE => replays_keep_their_order_among_other_commands, fills_and_copies_are_replayed;
    EACH_BINDING => every_kind_of_argument_is_kept, images_are_replayed, each_replay_prints;
    BY_ADDRESS => svm_commands_are_replayed;
    OPPOSITES => sync_points_order_an_out_of_order_buffer, replays_wait_and_move_between_queues,
        a_buffer_keeps_what_it_records, a_replay_is_profiled, threads_share_a_buffer;
    EACH_MEMORY => a_replay_records_no_launch_again;
    ONCE => a_buffer_tells_its_state, an_empty_buffer_is_a_marker;
}

fn replays_keep_their_order_among_other_commands() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, state) = (cl.kernel(ADVANCE)?, cl.zeros(8)?);
    let buffer = advancing(&cl.queue, &kernel, &state, 1..40)?;
    cl.expect(&state, &[0u32; 8]);
    for start in 0..3u32 {
        cl.queue.write(&state, 0, &[start; 8])?;
        cl.queue.replay(&buffer).and(cl.queue.replay(&buffer))?;
        cl.queue.launch(kernel.with(&[&state, &100u32])?, 8)?;
        cl.queue.replay(&buffer)?;
        cl.expect(&state, &[advanced(start, (1..40).chain(1..40).chain([100]).chain(1..40)); 8]);
    }
    Ok(())
}

fn fills_and_copies_are_replayed() -> Outcome {
    let cl = Cl::open()?;
    let (from, to) = (cl.zeros(2500)?, cl.zeros(2500)?);
    let (wide, region) = (noise::<u8>(9, 128), [5, 3, 2]);
    let (source, target) =
        (Rect { origin: [1, 1, 0], row: 8, slice: 40 }, Rect { origin: [3, 0, 1], row: 9, slice: 27 });
    let (buffer, _) = recorded(&cl.queue, 0, |buffer| {
        buffer.record().fill(&from, &[7u8], 11, 6)?;
        buffer.record().fill(&from, &wide.clone(), 256, 8192)?;
        buffer.record().copy(&from, 3, &to, 1000, 9000)?;
        buffer.record().copy_rect((&from, source), (&to, target), region)
    })?;
    let mut expected = vec![0u8; 10_000];
    for seed in 0..3 {
        let mut data = noise::<u8>(seed, 10_000);
        cl.queue.write(&from, 0, &data).and(cl.queue.replay(&buffer))?;
        data[11..17].fill(7);
        data[256..256 + 8192].copy_from_slice(&wide.repeat(64));
        expected[1000..].copy_from_slice(&data[3..9003]);
        copy_rect(&data, source, &mut expected, target, region);
        cl.expect(&to, &expected);
    }
    Ok(())
}

/// The large value overflows the push constants, into memory that other launches reuse.
fn every_kind_of_argument_is_kept() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel_3_0(
        "typedef struct { uint words[200]; } Big;
        constant uint weights[2] = {3, 5};
        kernel void k(global uint *state, Big big, local uint *shared, constant uint *extra) {
            size_t i = get_global_id(0), own = get_local_id(0);
            shared[own] = big.words[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            state[i] = state[i] * weights[i & 1] + shared[own ^ 1] + *extra;
        }",
    )?;
    let (state, other, extra) = (cl.zeros(200)?, cl.zeros(200)?, cl.buffer(&[1000u32])?);
    let big: [u32; 200] = std::array::from_fn(|i| i as u32);
    let range = Range::new([198]).local([32]).offset([2]);
    kernel.with(&[&state, &big, &Local(128), &extra])?;
    let (buffer, _) = recorded(&cl.queue, 0, |buffer| buffer.record().launch(&kernel, range))?;
    for _ in 0..3 {
        (0..20).try_for_each(|_| cl.queue.launch(kernel.with(&[&other, &[9u32; 200]])?, range))?;
        cl.queue.finish().and(cl.queue.replay(&buffer))?;
    }
    let expected = |i: usize| (0..3).fold(0, |state, _| state * [3, 5][i & 1] + (i as u32 ^ 1) + 1000);
    cl.expect(&state, &table(200, |i| if i < 2 { 0 } else { expected(i) }));
    Ok(())
}

fn images_are_replayed() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "kernel void k(read_only image2d_t a, read_only image2d_t b, sampler_t sampler, write_only image2d_t sum) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imageui(sum, at, read_imageui(a, sampler, at) + read_imageui(b, sampler, at));
        }",
    )?;
    let shape = flat(CL_RGBA, CL_UNSIGNED_INT32, 16, 3);
    let [given, filled, copied] = [(); 3].map(|()| cl.context.image(0, shape, None).unwrap());
    let [input, output, beneath] = [(); 3].map(|()| cl.zeros(192).unwrap());
    let sum = cl.context.image(0, shape, Some(&beneath))?;
    let sampler = cl.context.sampler(false, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST)?;
    let (buffer, _) = recorded(&cl.queue, 0, |buffer| {
        buffer.record().copy_buffer_to_image(&input, &given, shape.size)?;
        buffer.record().fill_image(&filled, [1, 2, 3, 4], shape.size)?;
        buffer.record().launch(kernel.with(&[&given, &filled, &sampler, &sum])?, Range::new([16, 3]))?;
        buffer.record().copy_image(&sum, &copied, shape.size)?;
        buffer.record().copy_image_to_buffer(&copied, &output, shape.size)
    })?;
    for seed in 0..3 {
        let data = noise::<u32>(seed, 192);
        cl.queue.write(&input, 0, &data).and(cl.queue.replay(&buffer))?;
        let expected = table(192, |i| data[i].wrapping_add(i as u32 % 4 + 1));
        [&output, &beneath].into_iter().for_each(|buffer| cl.expect(buffer, &expected));
        cl.queue.fill_image(&filled, [0; 4], [0; 3], shape.size)?;
    }
    Ok(())
}

fn each_replay_prints() -> Outcome {
    let cl = Cl::open()?;
    let kernel =
        cl.kernel(r#"kernel void k(global uint *count, uint n) { printf("%u:%u ", n, count[0]++); }"#)?;
    let count = cl.zeros(1)?;
    let (buffer, _) = recorded(&cl.queue, 0, |buffer| {
        buffer.record().launch(kernel.with(&[&count, &7u32])?, 1)?;
        buffer.record().launch(kernel.with(&[&count, &8u32])?, 1)
    })?;
    let text = captured(|| (0..3).try_for_each(|_| cl.queue.replay(&buffer)).and(cl.queue.finish()))?;
    assert_eq!(text, "7:0 8:1 7:2 8:3 7:4 8:5 ");
    Ok(())
}

fn svm_commands_are_replayed() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel_3_0(crate::svm::pointers::ADVANCE_THROUGH)?;
    let (input, state) = (cl.svm(&[0u32; 4])?, cl.svm(&[0u32; 8])?);
    let slot = cl.svm(&[state.address()])?;
    kernel.with(&[&slot, &1u32])?.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[state.address()])?;
    let (buffer, _) = recorded(&cl.queue, 0, |buffer| {
        buffer.record().svm_fill(&state, &[2u32])?;
        buffer.record().svm_copy(&input, &state.part(3..7))?;
        buffer.record().launch(&kernel, 8)
    })?;
    for start in 10..13 {
        cl.queue.mapped(&input, CL_MAP_WRITE, |input| input.fill(start)).and(cl.queue.replay(&buffer))?;
        cl.expect_svm(&state, &table(8, |i| advanced(if matches!(i, 3..7) { start } else { 2 }, [1])));
    }
    Ok(())
}

fn sync_points_order_an_out_of_order_buffer() -> Outcome {
    let cl = Cl::open()?;
    let (queue, kernel, [left, right]) =
        (cl.unordered_queue()?, cl.kernel(ADVANCE)?, [cl.zeros(8)?, cl.zeros(8)?]);
    let (buffer, _) = recorded(&queue, 0, |buffer| {
        let filled = buffer.record().fill(&left, &[1u32], 0, 32)?;
        let other = buffer.record().launch(kernel.with(&[&right, &2u32])?, 8)?;
        let launched = buffer.after(&[filled]).launch(kernel.with(&[&left, &3u32])?, 8)?;
        buffer.after(&[launched, other, launched]).copy(&left, 0, &right, 0, 16)?;
        buffer.record().barrier()?;
        buffer.record().launch(kernel.with(&[&right, &4u32])?, 8)
    })?;
    let first = queue.tracked().replay(&buffer)?;
    queue.after(&[&first]).replay(&buffer)?.wait()?;
    cl.expect(&right, &[[advanced(1, [3, 4]); 4], [advanced(0, [2, 4, 2, 4]); 4]]);
    Ok(())
}

fn replays_wait_and_move_between_queues() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, state, gate) = (cl.kernel(ADVANCE)?, cl.zeros(8)?, cl.context.user_event()?);
    let (buffer, queues) =
        (advancing(&cl.queue, &kernel, &state, 1..3)?, [cl.new_queue()?, cl.unordered_queue()?]);
    let mut last = gate.clone();
    for queue in queues.iter().cycle().take(40) {
        last = queue.after(&[&last]).replay(&buffer)?;
        queue.flush()?;
    }
    pause();
    cl.expect(&state, &[0u32; 8]);
    gate.set_status(CL_COMPLETE).and(last.wait())?;
    assert_eq!(last.info::<u32>(CL_EVENT_COMMAND_TYPE)?, CL_COMMAND_COMMAND_BUFFER_KHR);
    assert_eq!(last.info::<usize>(CL_EVENT_COMMAND_QUEUE)?, queues[1].raw() as usize);

    // With no queue given, it goes to the one that it was made for.
    // SAFETY: the buffer is live.
    let status =
        unsafe { cl.extensions.clEnqueueCommandBufferKHR(0, null(), buffer.raw(), 0, null(), null_mut()) };
    check("clEnqueueCommandBufferKHR", status)?;
    cl.expect(&state, &[advanced(0, [1, 2].repeat(41)); 8]);
    Ok(())
}

fn a_buffer_keeps_what_it_records() -> Outcome {
    let cl = Cl::open()?;
    let (state, gate, destroyed) = (cl.zeros(8)?, cl.context.user_event()?, Signals::new());
    let (buffer, _) = recorded(&cl.new_queue()?, 0, |buffer| {
        let (source, signal) = (cl.buffer(&[5u32; 8])?, destroyed.sender());
        source.on_destruction(move || signal(()))?;
        buffer.record().copy(&source, 0, &state, 0, 32)?;
        buffer.record().launch(cl.kernel(ADVANCE)?.with(&[&state, &1u32])?, 8)
    })?;
    cl.queue.after(&[&gate]).replay(&buffer)?;
    drop(buffer);
    destroyed.assert_quiet();
    gate.set_status(CL_COMPLETE)?;
    cl.expect(&state, &[16u32; 8]);
    destroyed.next();
    Ok(())
}

fn threads_share_a_buffer() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, count) =
        (cl.kernel("kernel void k(global uint *count) { atomic_inc(count); }")?, cl.zeros(1)?);
    let flags = CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR;
    let (buffer, _) =
        recorded(&cl.queue, flags, |buffer| buffer.record().launch(kernel.with(&[&count])?, 8))?;
    std::thread::scope(|scope| {
        for queue in table(4, |_| cl.new_queue().unwrap()) {
            let buffer = &buffer;
            scope.spawn(move || (0..100).try_for_each(|_| queue.replay(buffer)).and(queue.finish()).unwrap());
        }
    });
    cl.expect(&count, &[4 * 100 * 8u32]);
    Ok(())
}

fn a_replay_is_profiled() -> Outcome {
    let cl = Cl::open()?;
    let (queue, kernel) = (cl.context.queue(cl.device, CL_QUEUE_PROFILING_ENABLE)?, cl.kernel(ADVANCE)?);
    let state = cl.zeros(8)?;
    let buffer = advancing(&queue, &kernel, &state, 0..100)?;
    let events = [queue.tracked().replay(&buffer)?, queue.tracked().replay(&buffer)?];
    queue.finish()?;
    let times = events.map(|event| table(4, |i| event.time(CL_PROFILING_COMMAND_QUEUED + i as u32).unwrap()));
    assert!(times.iter().all(|own| own.is_sorted() && own[3] - own[2] > 10_000), "{times:?}");
    assert!(times[0][3] <= times[1][2], "{times:?}");
    Ok(())
}

fn a_replay_records_no_launch_again() -> Outcome {
    const REPLAYS: u64 = 20;
    let log = CallLog::start();
    let cl = Cl::open()?;
    let (kernel, state) = (cl.kernel(ADVANCE)?, cl.zeros(8)?);
    let buffer = advancing(&cl.queue, &kernel, &state, 0..100)?;
    cl.queue.replay(&buffer).and(cl.queue.finish())?;
    let first = log.take();
    assert_eq!(first.get("vkCmdDispatch"), Some(&100));
    assert!(first.get("vkCmdPipelineBarrier") >= Some(&99), "{first:?}");

    (0..REPLAYS).try_for_each(|_| cl.queue.replay(&buffer)).and(cl.queue.finish())?;
    let later = log.take();
    assert!(!later.contains_key("vkCmdDispatch") && later.contains_key("vkQueueSubmit"), "{later:?}");
    assert!(later.get("vkCmdPipelineBarrier") <= Some(&(4 * REPLAYS)), "{later:?}");
    cl.expect(&state, &[advanced(0, (0..=REPLAYS).flat_map(|_| 0..100)); 8]);
    Ok(())
}

fn a_buffer_tells_its_state() -> Outcome {
    let cl = Cl::open()?;
    let flags = CL_COMMAND_BUFFER_MUTABLE_KHR;
    let buffer = cl.queue.command_buffer(flags)?;
    assert_eq!(buffer.info::<u32>(CL_COMMAND_BUFFER_NUM_QUEUES_KHR)?, 1);
    assert_eq!(buffer.info::<usize>(CL_COMMAND_BUFFER_QUEUES_KHR)?, cl.queue.raw() as usize);
    assert_eq!(buffer.info::<usize>(CL_COMMAND_BUFFER_CONTEXT_KHR)?, cl.context.raw() as usize);
    assert_eq!(
        buffer.info_vec::<u64>(CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR)?,
        [CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0]
    );
    assert_eq!(buffer.info::<u32>(CL_COMMAND_BUFFER_STATE_KHR)?, CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
    buffer.finalize()?;
    assert_eq!(buffer.info::<u32>(CL_COMMAND_BUFFER_STATE_KHR)?, CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
    for (call, count) in [
        (Extensions::clRetainCommandBufferKHR as unsafe fn(_, _) -> _, 2),
        (Extensions::clReleaseCommandBufferKHR, 1),
    ] {
        // SAFETY: the buffer is live, and the reference that is released is the one just made.
        expect_status(CL_SUCCESS, unsafe { call(&cl.extensions, buffer.raw()) });
        assert_eq!(buffer.info::<u32>(CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR)?, count);
    }
    Ok(())
}

fn an_empty_buffer_is_a_marker() -> Outcome {
    let cl = Cl::open()?;
    let ((buffer, ()), gate) = (recorded(&cl.queue, 0, |_| Ok(()))?, cl.context.user_event()?);
    let replayed = cl.queue.after(&[&gate]).replay(&buffer)?;
    cl.queue.flush()?;
    pause();
    assert!(replayed.status()? > CL_COMPLETE);
    Ok(gate.set_status(CL_COMPLETE).and(replayed.wait())?)
}
