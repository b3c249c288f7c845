//! Changing recorded launches between replays.

use super::recorded;
use crate::harness::prelude::*;
use crate::ranges::{DESCRIBE, check_description, room_to_describe};
use crate::svm::pointers::ADVANCE_THROUGH;
use crate::vulkan_calls::CallLog;

tests! {
    EACH_BINDING => arguments_change, the_range_changes, images_and_local_memory_change;
    EVERYWHERE => enqueued_replays_keep_their_own_arguments;
    &[DESCRIPTORS] => an_update_encodes_only_part_of_a_long_buffer;
    BY_ADDRESS => svm_pointers_change;
    OPPOSITES => an_update_brings_its_barriers, arguments_may_come_after_recording, a_replaced_buffer_is_let_go;
}

const MUTABLE: cl_bitfield = CL_COMMAND_BUFFER_MUTABLE_KHR;

pub fn with<'a>(arguments: &'a [(u32, &'a dyn Arg)]) -> Update<'a> {
    Update { arguments, ..Update::default() }
}

fn arguments_change() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, [first, second]) = (cl.kernel(ADVANCE)?, [cl.zeros(8)?, cl.zeros(8)?]);
    kernel.with(&[&first, &1u32])?;
    let (buffer, launches) =
        recorded(&cl.queue, MUTABLE, |buffer| Ok(table(3, |_| buffer.record().launch(&kernel, 8).unwrap())))?;
    cl.queue.replay(&buffer)?;
    buffer.update(&[(launches[0], with(&[(1, &2u32)])), (launches[2], with(&[(0, &second), (1, &3u32)]))])?;
    cl.queue.replay(&buffer)?;
    // Earlier updates stay, and the kernel object sees none of them.
    buffer.update(&[(launches[2], with(&[(1, &4u32)]))])?;
    cl.queue.replay(&buffer).and(cl.queue.launch(&kernel, 8))?;
    cl.expect(&first, &[advanced(0, [1, 1, 1, 2, 1, 2, 1, 1]); 8]);
    cl.expect(&second, &[advanced(0, [3, 4]); 8]);
    assert_eq!(
        buffer.command_info::<usize>(launches[1], CL_MUTABLE_DISPATCH_KERNEL_KHR)?,
        [kernel.raw() as usize]
    );
    assert_eq!(
        buffer.command_info::<usize>(launches[1], CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR)?,
        [buffer.raw() as usize]
    );
    Ok(())
}

fn the_range_changes() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, mut range) = (cl.kernel(DESCRIBE)?, Range::new([8, 6]).local([4, 3]).offset([0, 0]));
    let (buffer, launch) = recorded(&cl.queue, MUTABLE, |buffer| buffer.record().launch(&kernel, range))?;
    for (offset, global, local) in [
        (Some([5, 9]), None, None),
        (None, Some([1200, 12]), None),
        (None, None, Some([2, 1])),
        (Some([0, 1]), Some([3, 5]), Some([3, 5])),
    ] {
        range = Range {
            offset: offset.or(range.offset),
            global: global.unwrap_or(range.global),
            local: local.or(range.local),
        };
        let out = room_to_describe(&cl, range)?;
        let [offset, global, local] =
            [&offset, &global, &local].map(|sizes| sizes.as_ref().map(|sizes| &sizes[..]));
        buffer.update(&[(launch, Update { offset, global, local, ..with(&[(0, &out)]) })])?;
        cl.queue.replay(&buffer)?;
        check_description(&cl, &out, range)?;
        for (name, sizes) in [
            (CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR, range.offset),
            (CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR, Some(range.global)),
            (CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR, range.local),
        ] {
            assert_eq!(buffer.command_info::<usize>(launch, name)?, sizes.unwrap());
        }
    }
    Ok(())
}

fn images_and_local_memory_change() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "kernel void k(global uint *out, read_only image2d_t image, local uint *shared, uint count) {
            for (uint i = 0; i < count; i++) shared[i] = read_imageui(image, (int2)0).x + i;
            barrier(CLK_LOCAL_MEM_FENCE);
            *out = 0;
            for (uint i = 0; i < count; i++) *out += shared[i];
        }",
    )?;
    let (out, shape) = (cl.zeros(1)?, crate::images::flat(CL_RGBA, CL_UNSIGNED_INT32, 1, 1));
    let (buffer, launch) =
        recorded(&cl.queue, MUTABLE, |buffer| buffer.record().launch(kernel.with(&[&out])?, 1))?;
    for count in [2u32, 1000] {
        let image = cl.context.image(0, shape, None)?;
        cl.queue.fill_image(&image, [count; 4], [0; 3], shape.size)?;
        buffer.update(&[(launch, with(&[(1, &image), (2, &Local(4 * count as usize)), (3, &count)]))])?;
        cl.queue.replay(&buffer)?;
        cl.expect(&out, &[(count..2 * count).sum::<u32>()]);
    }
    Ok(())
}

/// First while they wait on the host, and then while they run.
fn enqueued_replays_keep_their_own_arguments() -> Outcome {
    const WORDS: usize = 20_000;
    let cl = Cl::open()?;
    let (kernel, state, gate) = (cl.kernel(ADVANCE)?, cl.zeros(WORDS)?, cl.context.user_event()?);
    let (buffer, launch) = recorded(&cl.queue, MUTABLE | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR, |buffer| {
        buffer.record().launch(kernel.with(&[&state, &0u32])?, WORDS)
    })?;
    cl.queue.after(&[&gate]).marker()?;
    for input in 0..100u32 {
        if input == 30 {
            gate.set_status(CL_COMPLETE)?;
        }
        buffer.update(&[(launch, with(&[(1, &input)]))]).and(cl.queue.replay(&buffer))?;
    }
    drop(buffer);
    cl.expect(&state, &[advanced(0, 0..100); WORDS]);
    Ok(())
}

fn an_update_encodes_only_part_of_a_long_buffer() -> Outcome {
    let log = CallLog::start();
    let cl = Cl::open()?;
    let (kernel, state, mut inputs) = (cl.kernel(ADVANCE)?, cl.zeros(8)?, table(600, |i| i as u32));
    let (buffer, launches) = recorded(&cl.queue, MUTABLE, |buffer| {
        inputs
            .iter()
            .map(|input| buffer.record().launch(kernel.with(&[&state, input])?, 8))
            .collect::<Result<Vec<_>>>()
    })?;
    for changed in [0, 127, 128, 599] {
        log.take();
        inputs[changed] += 1000;
        buffer.update(&[(launches[changed], with(&[(1, &inputs[changed])]))])?;
        cl.queue.write(&state, 0, &[1u32; 8]).and(cl.queue.replay(&buffer))?;
        cl.expect(&state, &[advanced(1, inputs.iter().copied()); 8]);
        assert!((1..=128).contains(&log.take()["vkCmdDispatch"]));
    }
    Ok(())
}

fn svm_pointers_change() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, states) = (cl.kernel_3_0(ADVANCE_THROUGH)?, [cl.svm(&[1u32; 8])?, cl.svm(&[2u32; 8])?]);
    let addresses = states.each_ref().map(Svm::address);
    let slots = cl.svm(&addresses)?;
    kernel.with(&[&slots, &5u32])?.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &addresses[..1])?;
    let (buffer, launch) = recorded(&cl.queue, MUTABLE, |buffer| buffer.record().launch(&kernel, 8))?;
    cl.queue.replay(&buffer)?;
    buffer.update(&[(
        launch,
        Update { svm_pointers: Some(&addresses[1..]), ..with(&[(0, &slots.part(1..2))]) },
    )])?;
    cl.queue.replay(&buffer)?;
    cl.expect_svm(&states[0], &[8; 8]);
    cl.expect_svm(&states[1], &[11; 8]);
    Ok(())
}

/// Two launches that shared nothing come to share a buffer.
fn an_update_brings_its_barriers() -> Outcome {
    let log = CallLog::start();
    let cl = Cl::open()?;
    let kernel = cl.kernel("kernel void k(global uint *to, global const uint *from) { *to = *from + 1; }")?;
    let [a, b, c, d] = [10u32, 20, 30, 40].map(|value| cl.buffer(&[value]).unwrap());
    let (buffer, second) = recorded(&cl.queue, MUTABLE, |buffer| {
        buffer.record().launch(kernel.with(&[&b, &a])?, 1)?;
        buffer.record().launch(kernel.with(&[&d, &c])?, 1)
    })?;
    cl.queue.replay(&buffer)?;
    cl.expect(&d, &[31u32]);
    assert_eq!(log.take_last_barrier(), Some(false));
    buffer.update(&[(second, with(&[(0, &c), (1, &b)]))])?;
    cl.queue.write(&a, 0, &[50u32]).and(cl.queue.replay(&buffer))?;
    cl.expect(&c, &[52u32]);
    assert_eq!(log.take_last_barrier(), Some(true));
    Ok(())
}

fn arguments_may_come_after_recording() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, state) = (cl.kernel(ADVANCE)?, cl.zeros(8)?);
    let (buffer, launch) = recorded(&cl.queue, MUTABLE, |buffer| {
        buffer.record().updatable(CL_MUTABLE_DISPATCH_ARGUMENTS_KHR).launch(&kernel, 8)
    })?;
    for argument in [(1, &6u32 as &dyn Arg), (0, &state)] {
        assert_eq!(buffer.info::<u32>(CL_COMMAND_BUFFER_STATE_KHR)?, CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
        refused(CL_INVALID_OPERATION, cl.queue.replay(&buffer));
        buffer.update(&[(launch, with(&[argument]))])?;
    }
    assert_eq!(buffer.info::<u32>(CL_COMMAND_BUFFER_STATE_KHR)?, CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR);
    cl.queue.replay(&buffer)?;
    cl.expect(&state, &[6u32; 8]);
    Ok(())
}

fn a_replaced_buffer_is_let_go() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, [old, new], destroyed) = (cl.kernel(ADVANCE)?, [cl.zeros(8)?, cl.zeros(8)?], Signals::new());
    let (buffer, launch) =
        recorded(&cl.queue, MUTABLE, |buffer| buffer.record().launch(kernel.with(&[&old, &1u32])?, 8))?;
    cl.queue.replay(&buffer)?;
    let signal = destroyed.sender();
    old.on_destruction(move || signal(()))?;
    buffer.update(&[(launch, with(&[(0, &new)]))]).and(kernel.set_arg(0, &new))?;
    drop(old);
    cl.queue.replay(&buffer)?;
    cl.expect(&new, &[1u32; 8]);
    destroyed.next();
    Ok(())
}
