//! Allocating, mapping, copying, filling and freeing SVM.

use crate::harness::prelude::*;

tests! {
    BY_ADDRESS => maps_show_what_kernels_wrote, a_partial_map_changes_only_its_part, copies_go_every_way,
        copies_use_maps_that_are_still_pending,
        fills_take_every_pattern_width, a_buffer_shares_the_bytes_of_its_allocation,
        fine_grained_memory_needs_no_map, an_enqueued_free_waits_for_its_users, freed_memory_outlives_its_commands;
    ONCE => allocations_are_aligned_and_apart, a_free_callback_takes_over, events_tell_their_command,
        freed_addresses_come_back;
}

/// Past each size at which transfers change their path, and no whole number of pages.
const SIZES: [usize; 4] = [3, 2_001, 100_003, 1_500_007];

fn maps_show_what_kernels_wrote() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(ADVANCE)?;
    for words in SIZES {
        let (memory, data) = (cl.context.svm::<u32>(0, words)?, noise(1, words));
        cl.queue.mapped(&memory, CL_MAP_WRITE_INVALIDATE_REGION, |host| host.copy_from_slice(&data))?;
        cl.queue.launch(kernel.with(&[&memory, &1u32])?, words)?;
        cl.queue.mapped(&memory, CL_MAP_READ | CL_MAP_WRITE, |host| host[1] ^= 0xff)?;
        cl.queue.launch(&kernel, words)?;
        let flipped = |i| advanced(data[i], [1]) ^ if i == 1 { 0xff } else { 0 };
        cl.expect_svm(&memory, &table(words, |i| advanced(flipped(i), [1])));
    }
    Ok(())
}

fn a_partial_map_changes_only_its_part() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, memory) = (cl.kernel(ADVANCE)?, cl.svm(&[1u32; 3000])?);
    // Whatever the host's copy holds is stale from here on.
    cl.queue.launch(kernel.with(&[&memory, &2u32])?, 3000)?;
    let (parts, gate) = ([memory.part(1..6), memory.part(1020..2051)], cl.context.user_event()?);
    cl.queue.after(&[&gate]).svm_map(&parts[0], false, CL_MAP_WRITE)?;
    let mapped = cl.queue.tracked().svm_map(&parts[1], false, CL_MAP_WRITE)?;
    gate.set_status(CL_COMPLETE).and(mapped.wait())?;
    for part in &parts {
        // SAFETY: both maps are complete.
        unsafe { part.on_host() }.iter_mut().for_each(|word| *word += 10);
    }
    parts.iter().try_for_each(|part| cl.queue.svm_unmap(part))?;
    cl.queue.svm_migrate(&memory, CL_MIGRATE_MEM_OBJECT_HOST)?;
    cl.expect_svm(&memory, &table(3000, |i| if matches!(i, 1..6 | 1020..2051) { 15 } else { 5 }));
    Ok(())
}

fn copies_go_every_way() -> Outcome {
    let cl = Cl::open()?;
    for size in SIZES {
        let (data, mut back) = (noise::<u8>(1, size), vec![0; size]);
        let (first, second) = (cl.svm(&vec![0u8; 2 * size + 9])?, cl.svm(&vec![7u8; size + 5])?);
        let (low, high) = (first.part(1..1 + size), first.part(size + 6..2 * size + 6));
        cl.queue.svm_write(&low, &data)?;
        cl.queue.svm_copy(&low, &high)?;
        cl.queue.svm_copy(&high, &second.part(3..3 + size))?;
        cl.expect_svm(&second, &[&[7; 3], &data[..], &[7; 2]].concat());
        cl.queue.svm_read(&high, &mut back)?;
        assert_same(&back, &data);

        // Between two plain host pointers, in the queue's order.
        let (queue, mut last) = (cl.queue.raw(), vec![0u8; size]);
        back.fill(0);
        let (middle, end) = (back.as_mut_ptr().cast(), last.as_mut_ptr().cast());
        for (blocking, to, from) in [(CL_FALSE, middle, low.raw()), (CL_TRUE, end, middle)] {
            // SAFETY: each has `size` bytes, and outlives the second copy, which blocks.
            let status =
                unsafe { clEnqueueSVMMemcpy(queue, blocking, to, from, size, 0, null(), null_mut()) };
            check("clEnqueueSVMMemcpy", status)?;
        }
        assert_same(&last, &data);
    }
    Ok(())
}

fn copies_use_maps_that_are_still_pending() -> Outcome {
    let cl = Cl::open()?;
    for size in SIZES {
        let (data, gate) = (noise::<u8>(1, size), cl.context.user_event()?);
        let (from, to, between) =
            (cl.buffer(&data)?, cl.buffer(&vec![0u8; size])?, cl.svm(&vec![0u8; size])?);
        let source = cl.queue.after(&[&gate]).map(&from, false, CL_MAP_READ, 0, size)?;
        let target = cl.queue.tracked().map(&to, false, CL_MAP_WRITE, 0, size)?;
        for (to, from) in [(between.raw(), source.raw()), (target.raw(), between.raw())] {
            // SAFETY: each has `size` bytes, and the queue runs the copies between the maps and the unmaps.
            cl.queue.submit("clEnqueueSVMMemcpy", |queue, count, waits, event| unsafe {
                clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, size, count, waits, event)
            })?;
        }
        cl.queue.unmap(source).and(cl.queue.unmap(target))?;
        gate.set_status(CL_COMPLETE)?;
        cl.expect(&to, &data);
        cl.expect_svm(&between, &data);
    }
    Ok(())
}

fn fills_take_every_pattern_width() -> Outcome {
    let cl = Cl::open()?;
    let mut model = noise::<u8>(0, 4096);
    let memory = cl.svm(&model)?;
    for width in (0..8).rev().map(|power| 1 << power) {
        let (pattern, span) = (noise::<u8>(width as u64, width), 3 * width..26 * width);
        cl.queue.svm_fill(&memory.part(span.clone()), &pattern)?;
        model[span].copy_from_slice(&pattern.repeat(23));
        cl.expect_svm(&memory, &model);
    }
    Ok(())
}

fn a_buffer_shares_the_bytes_of_its_allocation() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, unit) = (cl.kernel(ADVANCE)?, cl.alignment()? / 4);
    let memory = cl.svm(&vec![1u32; 2 * unit])?;
    let buffer = memory.as_buffer()?;
    let half = buffer.sub_buffer(0, 4 * unit, 4 * unit)?;
    for (mem, shared) in [(&buffer, CL_TRUE), (&half, CL_TRUE), (&cl.zeros(1)?, CL_FALSE)] {
        assert_eq!(mem.info::<u32>(CL_MEM_USES_SVM_POINTER)?, shared);
    }
    cl.queue.launch(kernel.with(&[&buffer, &1u32])?, 2 * unit)?;
    cl.queue.launch(kernel.with(&[&memory, &2u32])?, 2 * unit)?;
    cl.queue.launch(kernel.with(&[&half, &3u32])?, unit)?;
    let expected = table(2 * unit, |i| advanced(1, if i < unit { 1..3 } else { 1..4 }));
    cl.expect_svm(&memory, &expected);
    cl.expect(&buffer, &expected);

    let mut mapping = cl.queue.tracked().map(&half, true, CL_MAP_WRITE, 0, 4)?;
    assert_eq!(mapping.bytes()?.as_ptr() as u64, memory.address() + 4 * unit as u64);
    mapping.bytes()?.fill(0);
    cl.queue.unmap(mapping)?;
    cl.expect_svm(&memory.part(unit..unit + 2), &[0, expected[unit]]);
    Ok(())
}

fn fine_grained_memory_needs_no_map() -> Outcome {
    let cl = Cl::open()?;
    let memory = cl.context.svm::<u32>(CL_MEM_SVM_FINE_GRAIN_BUFFER, 100);
    assert_eq!(memory.is_ok(), cl.has_svm(CL_DEVICE_SVM_FINE_GRAIN_BUFFER)?);
    let Ok(memory) = memory else { return Ok(()) };
    let kernel = cl.kernel(ADVANCE)?;
    for start in 0..3 {
        // The host's write may come after the enqueue, as long as it comes before the kernel may run.
        let gate = cl.context.user_event()?;
        let launched = cl.queue.after(&[&gate]).launch(kernel.with(&[&memory, &5u32])?, 100)?;
        // SAFETY: the kernel is held back here, and complete below.
        unsafe { memory.on_host() }.fill(start);
        gate.set_status(CL_COMPLETE).and(launched.wait())?;
        // SAFETY: as above.
        assert_same(unsafe { memory.on_host() }, &[advanced(start, [5]); 100]);
    }
    Ok(())
}

/// Holds back a kernel and a copy that use some memory, has `free` free it, and then allocates and fills more.
fn free_while_in_use(free: fn(&Cl, Svm<u32>) -> Result<()>) -> Outcome {
    let cl = Cl::open()?;
    let (kernel, gate) = (cl.kernel(ADVANCE)?, cl.context.user_event()?);
    let (memory, out) = (cl.svm(&[1u32; 5000])?, cl.svm(&[0u32; 5000])?);
    cl.queue.after(&[&gate]).launch(kernel.with(&[&memory, &4u32])?, 5000)?;
    cl.queue.svm_copy(&memory, &out)?;
    free(&cl, memory)?;

    let (other, newcomer) = (cl.new_queue()?, cl.context.svm::<u32>(0, 5000)?);
    other.svm_fill(&newcomer, &[99u32]).and(other.finish())?;
    gate.set_status(CL_COMPLETE)?;
    cl.expect_svm(&out, &[7; 5000]);
    cl.expect_svm(&newcomer, &[99; 5000]);
    Ok(())
}

fn an_enqueued_free_waits_for_its_users() -> Outcome {
    free_while_in_use(|cl, memory| cl.queue.svm_free(memory))
}

/// OpenCL leaves this undefined, but a command of vulcl owns what it touches.
fn freed_memory_outlives_its_commands() -> Outcome {
    free_while_in_use(|_, _freed_here| Ok(()))
}

fn allocations_are_aligned_and_apart() -> Outcome {
    let cl = Cl::open()?;
    let context = cl.context.raw();
    let requests = [(1, 0), (3, 1), (130, 2), (1, 128), (70_000, 64), (5, 0), (40 << 20, 0), (1, 16)];
    let mut spans = requests.map(|(size, alignment)| {
        // SAFETY: the context is live.
        let start = unsafe { clSVMAlloc(context, CL_MEM_READ_WRITE, size, alignment) } as usize;
        let alignment = if alignment == 0 { 128 } else { alignment as usize };
        assert!(start != 0 && start.is_multiple_of(alignment), "{size} bytes at {start:#x}");
        (start, start + size)
    });
    spans.sort();
    assert!(spans.windows(2).all(|pair| pair[0].1 <= pair[1].0), "{spans:x?}");
    // SAFETY: each is an allocation of this context, or null.
    spans.iter().chain([&(0, 0)]).for_each(|&(start, _)| unsafe { clSVMFree(context, start as _) });
    Ok(())
}

fn freed_addresses_come_back() -> Outcome {
    let cl = Cl::open()?;
    let mapped_regions = || std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    let rounds = || -> Result<usize> {
        for round in 0..100 {
            let memory = cl.context.svm::<u8>(0, [100, 40 << 20][round % 2])?;
            cl.queue.svm_fill(&memory.part(0..100), &[1u8])?;
            if round % 4 < 2 {
                cl.queue.svm_free(memory).and(cl.queue.finish())?
            } else {
                cl.queue.finish()?
            }
        }
        Ok(mapped_regions())
    };
    let (warm, later) = (rounds()?, rounds()?);
    assert!(later < warm + 10, "the process had {warm} regions, and now has {later}");
    Ok(())
}

fn a_free_callback_takes_over() -> Outcome {
    type Report = Box<dyn Fn((usize, Vec<u64>))>;
    extern "C" fn note(queue: cl_command_queue, count: u32, pointers: *mut *mut c_void, report: *mut c_void) {
        // SAFETY: the list has `count` pointers, and `report` is the box below, which outlives the queue's finish.
        unsafe {
            let pointers = std::slice::from_raw_parts(pointers.cast(), count as usize);
            (*report.cast::<Report>())((queue as usize, pointers.to_vec()));
        }
    }
    let cl = Cl::open()?;
    let (memory, plain, gate, called) = (cl.svm(&[6u32])?, [0u8], cl.context.user_event()?, Signals::new());
    let (expected, mut report) =
        (vec![memory.address(), plain.as_ptr() as u64], Box::new(called.sender()) as Report);
    let mut pointers = expected.clone();
    // SAFETY: the list has two pointers, and the callback matches its data.
    cl.queue.after(&[&gate]).submit("clEnqueueSVMFree", |queue, count, waits, event| unsafe {
        clEnqueueSVMFree(
            queue,
            2,
            pointers.as_mut_ptr().cast(),
            Some(note),
            (&raw mut report).cast(),
            count,
            waits,
            event,
        )
    })?;
    pointers.fill(0);
    called.assert_quiet();
    gate.set_status(CL_COMPLETE).and(cl.queue.finish())?;
    assert_eq!(called.next(), (cl.queue.raw() as usize, expected));
    cl.expect_svm(&memory, &[6]);
    Ok(())
}

fn events_tell_their_command() -> Outcome {
    let cl = Cl::open()?;
    let (memory, queue) = (cl.svm(&[0u32])?, cl.queue.tracked());
    let commands = [
        (queue.svm_map(&memory, true, CL_MAP_READ)?, CL_COMMAND_SVM_MAP),
        (queue.svm_unmap(&memory)?, CL_COMMAND_SVM_UNMAP),
        (queue.svm_fill(&memory, &[1u32])?, CL_COMMAND_SVM_MEMFILL),
        (queue.svm_write(&memory, &[2])?, CL_COMMAND_SVM_MEMCPY),
        (queue.svm_migrate(&memory, 0)?, CL_COMMAND_SVM_MIGRATE_MEM),
        (queue.svm_free(memory)?, CL_COMMAND_SVM_FREE),
    ];
    for (event, kind) in commands {
        event.wait()?;
        assert_eq!(event.info::<u32>(CL_EVENT_COMMAND_TYPE)?, kind);
    }
    Ok(())
}
