//! The shapes that a launch can have.

use crate::harness::prelude::*;

tests! {
    EACH_BINDING => one_to_three_dimensions_with_offsets, groups_that_do_not_divide_the_range,
        a_chosen_local_size_covers_any_range, more_groups_than_vulkan_dispatches_at_once,
        a_required_group_size_is_used, the_largest_group_runs;
    ONCE => an_empty_range_is_a_marker;
}

/// Each work-item adds one to its count, and records what it is told about each of the three axes.
pub const DESCRIBE: &str = "kernel void k(global uint *out) {
    size_t item = 0;
    for (int d = 2; d >= 0; d--) item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    global uint *mine = out + 20 * item;
    mine[0] += 1;
    mine[1] = get_work_dim();
    for (int d = 0; d < 3; d++) {
        mine[2 + 6 * d] = get_global_id(d);
        mine[3 + 6 * d] = get_global_size(d);
        mine[4 + 6 * d] = get_local_id(d);
        mine[5 + 6 * d] = get_local_size(d);
        mine[6 + 6 * d] = get_group_id(d);
        mine[7 + 6 * d] = get_num_groups(d);
    }
}";

pub fn room_to_describe<const N: usize>(cl: &Cl, range: Range<N>) -> Result<Mem> {
    cl.zeros(20 * range.global.iter().product::<usize>())
}

#[track_caller]
fn check_shape<const N: usize>(cl: &Cl, kernel: &Kernel, range: Range<N>) -> Outcome {
    let out = room_to_describe(cl, range)?;
    cl.queue.launch(kernel.with(&[&out])?, range)?;
    check_description(cl, &out, range)
}

/// Checks what one launch of [`DESCRIBE`] wrote.
#[track_caller]
pub fn check_description<const N: usize>(cl: &Cl, out: &Mem, range: Range<N>) -> Outcome {
    let records = cl.queue.read_all::<[u32; 20]>(out)?;
    let axis = |sizes: [usize; N], axis: usize, rest: usize| sizes.get(axis).copied().unwrap_or(rest);
    let local = range.local.unwrap_or(std::array::from_fn(|axis| records[0][5 + 6 * axis] as usize));
    for (item, record) in records.iter().enumerate() {
        let (mut expected, mut rest) = (vec![1, N], item);
        for d in 0..3 {
            let (global, local) = (axis(range.global, d, 1), axis(local, d, 1).max(1));
            let (id, offset) = (rest % global, axis(range.offset.unwrap_or([0; N]), d, 0));
            let own_size = local.min(global - id / local * local);
            expected.extend([id + offset, global, id % local, own_size, id / local, global.div_ceil(local)]);
            rest /= global;
        }
        assert_eq!(record.map(|word| word as usize)[..], expected, "item {item} of {range:?}");
    }
    Ok(())
}

fn one_to_three_dimensions_with_offsets() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(DESCRIBE)?;
    check_shape(&cl, &kernel, Range::new([96]).local([32]))?;
    check_shape(&cl, &kernel, Range::new([96]).local([32]).offset([1_000_001]))?;
    check_shape(&cl, &kernel, Range::new([12, 10]).local([4, 5]).offset([3, 0]))?;
    check_shape(&cl, &kernel, Range::new([6, 4, 9]).local([3, 2, 3]).offset([7, 8, 9]))?;
    check_shape(&cl, &kernel, Range::new([96]).local([32]))
}

fn groups_that_do_not_divide_the_range() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel_3_0(DESCRIBE)?;
    check_shape(&cl, &kernel, Range::new([100]).local([32]).offset([5]))?;
    check_shape(&cl, &kernel, Range::new([5]).local([32]))?;
    check_shape(&cl, &kernel, Range::new([7, 5, 3]).local([4, 2, 2]).offset([1, 2, 3]))?;

    let sums = cl.kernel_3_0(
        "kernel void k(global uint *out) {
            local uint ids[32];
            ids[get_local_linear_id()] = get_global_linear_id();
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = 1000 * get_enqueued_local_size(0) + ids[get_local_size(0) - 1];
        }",
    )?;
    let out = cl.zeros(41)?;
    cl.queue.launch(sums.with(&[&out])?, Range::new([40]).local([32]))?;
    cl.expect(&out, &[&[32_031u32; 32][..], &[32_039; 8], &[0]].concat());
    Ok(())
}

fn a_chosen_local_size_covers_any_range() -> Outcome {
    let cl = Cl::open()?;
    for kernel in [cl.kernel(DESCRIBE)?, cl.kernel_3_0(DESCRIBE)?] {
        check_shape(&cl, &kernel, Range::new([1]))?;
        check_shape(&cl, &kernel, Range::new([1031]))?;
        check_shape(&cl, &kernel, Range::new([10, 13, 6]).offset([1, 1, 1]))?;
    }
    Ok(())
}

/// Vulkan promises 65,535 groups along an axis.
fn more_groups_than_vulkan_dispatches_at_once() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(DESCRIBE)?;
    check_shape(&cl, &kernel, Range::new([66_000]).local([1]).offset([9]))?;
    check_shape(&cl, &kernel, Range::new([1, 1, 66_000]).local([1, 1, 1]))?;
    check_shape(&cl, &kernel, Range::new([260, 258]).local([1, 1]).offset([0, 4]))
}

fn a_required_group_size_is_used() -> Outcome {
    let cl = Cl::open()?;
    let source = format!(
        "__attribute__((reqd_work_group_size(4, 2, 1))) {DESCRIBE}
        kernel void any_size(global uint *out) {{ out[get_global_id(0)] = get_local_size(0); }}"
    );
    let program = cl.context.build(source, "")?;
    let (kernel, out) = (program.kernel("k")?, cl.zeros(6)?);
    assert_eq!(
        kernel.work_group_info(cl.device).info::<[usize; 3]>(CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?,
        [4, 2, 1]
    );
    check_shape(&cl, &kernel, Range::new([8, 6]).local([4, 2]))?;
    cl.queue.launch(program.kernel("any_size")?.with(&[&out])?, Range::new([6]).local([3]))?;
    cl.expect(&out, &[3u32; 6]);
    Ok(())
}

fn the_largest_group_runs() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(DESCRIBE)?;
    let most = kernel.work_group_info(cl.device).info::<usize>(CL_KERNEL_WORK_GROUP_SIZE)?;
    let [x, _, z] = cl.device.info::<[usize; 3]>(CL_DEVICE_MAX_WORK_ITEM_SIZES)?.map(|size| size.min(most));
    check_shape(&cl, &kernel, Range::new([2 * x]).local([x]))?;
    check_shape(&cl, &kernel, Range::new([1, 1, z]).local([1, 1, z]))
}

fn an_empty_range_is_a_marker() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, buffer) = (cl.kernel(ADVANCE)?, cl.zeros(4)?);
    cl.queue.tracked().launch(kernel.with(&[&buffer, &1u32])?, Range::new([4, 0]))?.wait()?;
    cl.expect(&buffer, &[0u32; 4]);
    Ok(())
}
