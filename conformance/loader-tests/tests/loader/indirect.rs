//! `cl_vulcl_indirect_dispatch`, as docs/indirect-dispatch.md specifies it.

use crate::command_buffers::recorded;
use crate::command_buffers::updates::with;
use crate::harness::prelude::*;
use crate::ranges::{DESCRIBE, check_description, room_to_describe};
use crate::svm::pointers::ADVANCE_THROUGH;

tests! {
    EVERYWHERE => work_items_are_told_their_range, a_kernel_sizes_its_own_next_launch, replays_read_the_counts_anew;
    EACH_BINDING => the_functions_of_opencl_c_3_0_agree, zero_groups_is_no_work, a_count_past_its_limit_fails,
        a_replay_skips_only_the_launch_past_its_limit, a_recorded_launch_is_updated,
        any_recorded_command_may_change_later_counts;
    BY_ADDRESS => the_counts_may_be_in_svm, counts_change_through_stored_pointers;
    ONCE => invalid_launches;
}

/// Counts its work-items.
const COUNT: &str = "kernel void k(global uint *count) { atomic_inc(count); }";

fn open() -> std::result::Result<Cl, Skipped> {
    let cl = Cl::open()?;
    cl.require("cl_vulcl_indirect_dispatch").map(|()| cl)
}

#[track_caller]
fn check_groups<const N: usize>(cl: &Cl, kernel: &Kernel, counts: [u32; N], local: [usize; N]) -> Outcome {
    let range = Range::new(std::array::from_fn(|axis| counts[axis] as usize * local[axis])).local(local);
    // The counts end with their buffer, so that no more of them can be read.
    let (out, counts) = (room_to_describe(cl, range)?, cl.buffer(&[&[77], &counts[..]].concat())?);
    cl.queue.launch_indirect(&cl.extensions, kernel.with(&[&out])?, Groups::at(&counts, 4, local))?;
    check_description(cl, &out, range)
}

fn work_items_are_told_their_range() -> Outcome {
    let cl = open()?;
    let kernel = cl.kernel(DESCRIBE)?;
    check_groups(&cl, &kernel, [1], [1])?;
    check_groups(&cl, &kernel, [250], [32])?;
    check_groups(&cl, &kernel, [3, 2], [4, 5])?;
    check_groups(&cl, &kernel, [2, 5, 3], [3, 2, 4])
}

fn the_functions_of_opencl_c_3_0_agree() -> Outcome {
    let cl = open()?;
    let kernel = cl.kernel_3_0(
        "__attribute__((reqd_work_group_size(4, 2, 1))) kernel void k(global uint4 *out, uint axis) {
            out[get_global_linear_id()] = (uint4)(get_local_linear_id(), get_enqueued_local_size(axis),
                                                  get_global_offset(axis), get_global_size(axis) * get_num_groups(axis));
        }",
    )?;
    let (out, counts) = (cl.zeros(4 * 120)?, cl.buffer(&[3u32, 5])?);
    for (axis, local, product) in [(0u32, 4, 36), (1, 2, 50), (2, 1, 1), (9, 1, 1)] {
        let groups = Groups::<2> { counts: &counts, offset: 0, local: None };
        cl.queue.launch_indirect(&cl.extensions, kernel.with(&[&out, &axis])?, groups)?;
        cl.expect(&out, &table(120, |i| [(i % 4 + i / 12 % 2 * 4) as u32, local, 0, product]));
    }
    Ok(())
}

/// Each launch overwrites the count that it was sized by, and must still see the old one throughout.
fn a_kernel_sizes_its_own_next_launch() -> Outcome {
    let cl = open()?;
    let kernel = cl.kernel(
        "kernel void k(global uint *groups, global uint *total) {
            if (get_global_id(0) == 0) *groups = get_num_groups(0) * 7 % 31;
            atomic_add(total, get_num_groups(0));
        }",
    )?;
    let (groups, total) = (cl.buffer(&[1u32])?, cl.zeros(1)?);
    kernel.with(&[&groups, &total])?;
    (0..600)
        .try_for_each(|_| cl.queue.launch_indirect(&cl.extensions, &kernel, Groups::at(&groups, 0, [8])))?;
    let counts = std::iter::successors(Some(1u32), |count| Some(count * 7 % 31));
    cl.expect(&total, &[counts.take(600).map(|count| 8 * count * count).sum::<u32>()]);
    Ok(())
}

fn zero_groups_is_no_work() -> Outcome {
    let cl = open()?;
    let (kernel, count) = (cl.kernel(COUNT)?, cl.zeros(1)?);
    for counts in [[0, 2, 2], [2, 0, 2], [2, 2, 0], [u32::MAX, 0, u32::MAX]] {
        let counts = cl.buffer(&counts)?;
        let groups = Groups::at(&counts, 0, [2; 3]);
        let launched = cl.queue.tracked().launch_indirect(&cl.extensions, kernel.with(&[&count])?, groups)?;
        launched.wait()?;
        assert_eq!(launched.info::<u32>(CL_EVENT_COMMAND_TYPE)?, CL_COMMAND_NDRANGE_KERNEL);
    }
    cl.expect(&count, &[0u32]);
    Ok(())
}

fn a_count_past_its_limit_fails() -> Outcome {
    const LOCAL: [usize; 3] = [4, 1, 1];
    let cl = open()?;
    let (kernel, count, counts) = (cl.kernel(COUNT)?, cl.zeros(1)?, cl.zeros(3)?);
    let limits: [u32; 3] = cl.device.info(CL_DEVICE_MAX_INDIRECT_GROUP_COUNT_VULCL)?;
    let groups = Groups::at(&counts, 0, LOCAL);
    let set =
        |axis, value: u32| cl.queue.write(&counts, 0, &table(3, |own| if own == axis { value } else { 1 }));
    kernel.with(&[&count])?;
    for axis in 0..3 {
        for past in [limits[axis].min((1 << 31) / LOCAL[axis] as u32) + 1, u32::MAX] {
            set(axis, past)?;
            let launched = cl.queue.tracked().launch_indirect(&cl.extensions, &kernel, groups)?;
            refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, launched.wait());
            assert_eq!(launched.status()?, CL_INVALID_GLOBAL_WORK_SIZE);
        }
    }
    cl.queue.launch_indirect(&cl.extensions, &kernel, groups)?;
    refused(CL_OUT_OF_RESOURCES, cl.queue.finish());
    cl.expect(&count, &[0u32]);

    // The limit itself runs, where it is small enough to try.
    let most = limits[2].min(65_535);
    set(2, most).and(cl.queue.launch_indirect(&cl.extensions, &kernel, groups))?;
    cl.expect(&count, &[4 * most]);
    Ok(())
}

fn replays_read_the_counts_anew() -> Outcome {
    let cl = open()?;
    let (plan, kernel) = (cl.kernel(ADVANCE)?, cl.kernel(COUNT)?);
    let (counts, count) = (cl.zeros(1)?, cl.zeros(1)?);
    let (buffer, _) = recorded(&cl.queue, 0, |buffer| {
        buffer.record().launch_indirect(kernel.with(&[&count])?, Groups::at(&counts, 0, [2]))?;
        buffer.record().launch(plan.with(&[&counts, &1u32])?, 1)?;
        buffer.record().launch_indirect(&kernel, Groups::at(&counts, 0, [1]))
    })?;
    (0..5).try_for_each(|_| cl.queue.replay(&buffer))?;
    cl.expect(&count, &[2 * (1 + 4 + 13 + 40) + (1 + 4 + 13 + 40 + 121u32)]);
    Ok(())
}

fn a_replay_skips_only_the_launch_past_its_limit() -> Outcome {
    let cl = open()?;
    let (kernel, counts, count) = (cl.kernel(COUNT)?, cl.zeros(3)?, cl.zeros(1)?);
    kernel.with(&[&count])?;
    let (buffer, ()) = recorded(&cl.queue, 0, |buffer| {
        (0..3).try_for_each(|i| {
            buffer.record().launch_indirect(&kernel, Groups::at(&counts, 4 * i, [1])).map(drop)
        })
    })?;
    let replay = |middle: u32| {
        (0..)
            .zip([1, middle, 200])
            .try_for_each(|(i, groups)| cl.queue.fill(&counts, &[groups], 4 * i, 4))?;
        cl.queue.tracked().replay(&buffer)
    };
    // Sound replays that are in flight with a faulty one may report its fault, but later ones may not.
    let together = [replay(20)?, replay(u32::MAX)?, replay(20)?, replay(u32::MAX)?];
    for faulty in [&together[1], &together[3]] {
        refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, faulty.wait());
        assert_eq!(faulty.status()?, CL_INVALID_GLOBAL_WORK_SIZE);
    }
    replay(0)?.wait()?;
    cl.expect(&count, &[5 * 201 + 40u32]);
    Ok(())
}

fn a_recorded_launch_is_updated() -> Outcome {
    let cl = open()?;
    let (kernel, counts) = (cl.kernel(DESCRIBE)?, cl.buffer(&[3u32, 2])?);
    let (buffer, launch) = recorded(&cl.queue, CL_COMMAND_BUFFER_MUTABLE_KHR, |buffer| {
        buffer.record().launch_indirect(kernel.with(&[&Null])?, Groups::at(&counts, 0, [1, 1]))
    })?;
    let range = Range::new([12, 10]).local([4, 5]);
    let out = room_to_describe(&cl, range)?;
    buffer.update(&[(launch, Update { local: Some(&[4, 5]), ..with(&[(0, &out)]) })])?;
    refused(CL_INVALID_OPERATION, buffer.update(&[(launch, Update { global: Some(&[4, 5]), ..with(&[]) })]));
    refused(CL_INVALID_OPERATION, buffer.update(&[(launch, Update { offset: Some(&[1, 1]), ..with(&[]) })]));
    for name in [CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR, CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR] {
        assert_eq!(buffer.command_info::<usize>(launch, name)?, [0, 0]);
    }
    cl.queue.replay(&buffer)?;
    check_description(&cl, &out, range)
}

/// Records `change` between two launches that `counts` sizes, and checks that the second sees it go from 2 to 7.
#[track_caller]
fn check_change(
    cl: &Cl,
    counts: &Mem,
    change: impl FnOnce(Recorder) -> Result<Command>,
    update: Update,
) -> Outcome {
    let (kernel, seen) = (cl.kernel(COUNT)?, [cl.zeros(1)?, cl.zeros(1)?]);
    let (buffer, changer) = recorded(&cl.queue, CL_COMMAND_BUFFER_MUTABLE_KHR, |buffer| {
        let count =
            |into: &Mem| buffer.record().launch_indirect(kernel.with(&[into])?, Groups::at(counts, 0, [1]));
        count(&seen[0])?;
        let changer = change(buffer.record())?;
        count(&seen[1]).map(|_| changer)
    })?;
    if !update.arguments.is_empty() {
        buffer.update(&[(changer, update)])?;
    }
    (0..2).try_for_each(|_| cl.queue.fill(counts, &[2u32], 0, 4).and(cl.queue.replay(&buffer)))?;
    cl.expect(&seen[0], &[2 * 2u32]);
    cl.expect(&seen[1], &[2 * 7u32]);
    Ok(())
}

fn any_recorded_command_may_change_later_counts() -> Outcome {
    let cl = open()?;
    let (kernel, counts, other) = (cl.kernel(ADVANCE)?, cl.zeros(2)?, cl.buffer(&[1u32, 7])?);
    let part = counts.sub_buffer(0, 0, 4)?;
    check_change(&cl, &counts, |record| record.fill(&counts, &[7u32], 0, 4), with(&[]))?;
    check_change(&cl, &counts, |record| record.copy(&other, 4, &counts, 0, 4), with(&[]))?;
    kernel.with(&[&part, &1u32])?;
    check_change(&cl, &counts, |record| record.launch(&kernel, 1), with(&[]))?;
    check_change(
        &cl,
        &counts,
        |record| record.launch_indirect(&kernel, Groups::at(&other, 0, [1])),
        with(&[]),
    )?;
    // Only the update makes this launch write the counts.
    kernel.with(&[&other])?;
    check_change(&cl, &counts, |record| record.launch(&kernel, 1), with(&[(0, &counts)]))
}

fn counts_change_through_stored_pointers() -> Outcome {
    let cl = open()?;
    let (kernel, memory) = (cl.kernel_3_0(ADVANCE_THROUGH)?, cl.svm(&[0u32])?);
    let addressed = cl.context.addressed_buffer(&[0u32])?;
    for (counts, address, list) in [
        (&memory.as_buffer()?, memory.address(), CL_KERNEL_EXEC_INFO_SVM_PTRS),
        (&addressed, addressed.device_address()?, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT),
    ] {
        let slot = cl.buffer(&[address])?;
        kernel.with(&[&slot, &1u32])?.set_exec_info(list, &[address])?;
        check_change(&cl, counts, |record| record.launch(&kernel, 1), with(&[]))?;
    }
    Ok(())
}

fn the_counts_may_be_in_svm() -> Outcome {
    let cl = open()?;
    let (plan, kernel, count) = (cl.kernel(ADVANCE)?, cl.kernel(COUNT)?, cl.zeros(1)?);
    let memory = cl.svm(&[0u32, 2])?;
    let counts = memory.as_buffer()?;
    cl.queue.launch(plan.with(&[&memory.part(1..2), &1u32])?, 1)?;
    cl.queue.launch_indirect(&cl.extensions, kernel.with(&[&count])?, Groups::at(&counts, 4, [10]))?;
    cl.expect(&count, &[70u32]);
    Ok(())
}

fn invalid_launches() -> Outcome {
    let (cl, stranger) = (open()?, open()?);
    let (kernel, count, counts) = (cl.kernel(COUNT)?, cl.zeros(1)?, cl.buffer(&[1u32; 4])?);
    let image = cl.context.image(0, crate::images::flat(CL_RGBA, CL_UNSIGNED_INT32, 2, 2), None)?;
    let (foreign, buffer) = (stranger.zeros(2)?, cl.queue.command_buffer(0)?);
    refused(
        CL_INVALID_KERNEL_ARGS,
        cl.queue.launch_indirect(&cl.extensions, &kernel, Groups::at(&counts, 0, [1])),
    );
    kernel.with(&[&count])?;
    refused(
        CL_INVALID_WORK_DIMENSION,
        cl.queue.launch_indirect(&cl.extensions, &kernel, Groups::at(&counts, 0, [1; 4])),
    );
    for (expected, groups) in [
        (CL_INVALID_MEM_OBJECT, Groups::at(&image, 0, [1, 1])),
        (CL_INVALID_CONTEXT, Groups::at(&foreign, 0, [1, 1])),
        (CL_INVALID_VALUE, Groups::at(&counts, 2, [1, 1])),
        (CL_INVALID_VALUE, Groups::at(&counts, 12, [1, 1])),
        (CL_INVALID_VALUE, Groups::at(&counts, usize::MAX - 3, [1, 1])),
        (CL_INVALID_WORK_GROUP_SIZE, Groups { counts: &counts, offset: 0, local: None }),
        (CL_INVALID_WORK_GROUP_SIZE, Groups::at(&counts, 0, [0, 1])),
        (CL_INVALID_WORK_GROUP_SIZE, Groups::at(&counts, 0, [128, 128])),
    ] {
        refused(expected, cl.queue.launch_indirect(&cl.extensions, &kernel, groups));
        refused(expected, buffer.record().launch_indirect(&kernel, groups));
    }
    buffer.finalize().and(cl.queue.replay(&buffer))?;
    cl.expect(&count, &[0u32]);
    Ok(())
}
