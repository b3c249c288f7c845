//! Invalid commands, among them sizes whose sums and products overflow.

use super::returns;
use crate::harness::prelude::*;
use crate::images::flat;

tests! {
    ONCE => transfers, rectangles, image_commands, launches, wait_lists_and_foreign_objects;
}

fn transfers() -> Outcome {
    let cl = Cl::open()?;
    let (data, queue) = (noise::<u8>(1, 64), &cl.queue);
    let (buffer, other) = (cl.buffer(&data)?, cl.zeros(16)?);
    for offset in [57, usize::MAX - 7, usize::MAX] {
        refused(CL_INVALID_VALUE, queue.read(&buffer, offset, &mut [0u8; 8]));
        refused(CL_INVALID_VALUE, queue.write(&buffer, offset, &[0u8; 8]));
        refused(CL_INVALID_VALUE, queue.copy(&buffer, offset, &other, 0, 8));
        refused(CL_INVALID_VALUE, queue.copy(&other, 0, &buffer, offset, 8));
        refused(CL_INVALID_VALUE, queue.copy(&other, 8, &buffer, 8, offset));
        refused(CL_INVALID_VALUE, queue.fill(&buffer, &[0u8], offset, 8));
        refused(CL_INVALID_VALUE, queue.tracked().map(&buffer, true, CL_MAP_READ, offset, 8));
    }
    returns!(
        CL_INVALID_VALUE,
        clEnqueueReadBuffer(queue.raw(), buffer.raw(), CL_TRUE, 0, 4, null_mut(), 0, null(), null_mut())
    );
    refused(CL_MEM_COPY_OVERLAP, queue.copy(&buffer, 0, &buffer, 7, 8));
    refused(
        CL_MEM_COPY_OVERLAP,
        queue.copy(&buffer.sub_buffer(0, 0, 16)?, 0, &buffer.sub_buffer(0, 0, 32)?, 7, 8),
    );
    refused(CL_INVALID_VALUE, queue.fill(&buffer, &[0u8; 3], 0, 6));
    refused(CL_INVALID_VALUE, queue.fill(&buffer, &[0u32], 2, 4));
    refused(CL_INVALID_VALUE, queue.fill(&buffer, &[0u32], 0, 6));
    refused(
        CL_INVALID_VALUE,
        queue.tracked().map(&buffer, true, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 0, 8),
    );
    refused(CL_INVALID_VALUE, queue.tracked().map(&buffer, true, CL_MAP_READ, 0, 0));
    let unmapped = data.as_ptr().cast_mut().cast();
    returns!(
        CL_INVALID_VALUE,
        clEnqueueUnmapMemObject(queue.raw(), buffer.raw(), unmapped, 0, null(), null_mut())
    );
    refused(CL_INVALID_VALUE, queue.migrate(&[], 0));
    refused(CL_INVALID_VALUE, queue.migrate(&[&buffer], 1 << 20));

    let hidden = cl.context.buffer(CL_MEM_HOST_NO_ACCESS, 8)?;
    refused(CL_INVALID_OPERATION, queue.read(&hidden, 0, &mut [0u8]));
    refused(CL_INVALID_OPERATION, queue.write(&hidden, 0, &[0u8]));
    refused(CL_INVALID_OPERATION, queue.tracked().map(&hidden, true, CL_MAP_WRITE, 0, 8));
    cl.expect(&buffer, &data);
    Ok(())
}

fn rectangles() -> Outcome {
    let cl = Cl::open()?;
    let data = noise::<u8>(1, 256);
    let (buffer, other) = (cl.buffer(&data)?, cl.zeros(64)?);
    let good = Rect { origin: [0; 3], row: 8, slice: 32 };
    let bad = [
        (good, [4, 0, 1]),
        (good, [4, 4, 9]),
        (good, [9, 2, 1]),
        (good, [4, 5, 2]),
        (good, [4, 4, usize::MAX / 16]),
        (Rect { origin: [usize::MAX, 0, 0], ..good }, [4, 2, 1]),
        (Rect { origin: [0, 0, 1 << (usize::BITS - 5)], ..good }, [4, 2, 1]),
        (Rect { row: usize::MAX / 2 + 1, slice: 0, ..good }, [4, 3, 1]),
    ];
    for (place, region) in bad {
        refused(CL_INVALID_VALUE, cl.queue.copy_rect(&other, good, &buffer, place, region));
        refused(CL_INVALID_VALUE, cl.queue.copy_rect(&buffer, place, &other, good, region));
    }
    refused(
        CL_MEM_COPY_OVERLAP,
        cl.queue.copy_rect(&buffer, good, &buffer, Rect { origin: [3, 1, 0], ..good }, [4, 2, 1]),
    );
    cl.expect(&buffer, &data);
    Ok(())
}

fn image_commands() -> Outcome {
    let cl = Cl::open()?;
    let image = cl.context.image(0, flat(CL_RGBA, CL_UNORM_INT8, 4, 4), None)?;
    let (other, buffer) = (cl.context.image(0, flat(CL_RGBA, CL_FLOAT, 4, 4), None)?, cl.zeros(4)?);
    let (queue, corner, part) = (&cl.queue, [0; 3], [2, 2, 1]);
    for (origin, region) in [
        ([3, 0, 0], part),
        ([0, 0, 1], part),
        ([usize::MAX, 0, 0], part),
        (corner, [2, 2, 2]),
        (corner, [2, 0, 1]),
    ] {
        refused(CL_INVALID_VALUE, queue.read_image(&image, origin, region, &mut [0u32; 8]));
        refused(CL_INVALID_VALUE, queue.fill_image(&image, [0; 4], origin, region));
        refused(CL_INVALID_VALUE, queue.tracked().map_image(&image, CL_MAP_READ, origin, region));
    }
    refused(CL_IMAGE_FORMAT_MISMATCH, queue.copy_image(&image, corner, &other, corner, part));
    refused(CL_MEM_COPY_OVERLAP, queue.copy_image(&image, corner, &image, [1, 1, 0], part));
    refused(CL_INVALID_VALUE, queue.copy_image_to_buffer(&image, corner, part, &buffer, 4));
    refused(CL_INVALID_VALUE, queue.copy_buffer_to_image(&buffer, usize::MAX - 3, &image, corner, part));
    refused(CL_INVALID_MEM_OBJECT, queue.fill_image(&buffer, [0; 4], corner, [1; 3]));
    refused(CL_INVALID_MEM_OBJECT, queue.read(&image, 0, &mut [0u8]));
    Ok(())
}

fn launches() -> Outcome {
    let cl = Cl::open()?;
    let source = format!(
        "{ADVANCE}
        __attribute__((reqd_work_group_size(4, 1, 1))) kernel void fixed(void) {{}}
        kernel void shares(global uint *out, local uint *a, local uint *b) {{
            a[get_local_id(0)] = b[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = *a + *b;
        }}"
    );
    let (program, buffer, queue) = (cl.context.build(source, "")?, cl.zeros(64)?, &cl.queue);
    let kernel = program.kernel("k")?;
    refused(CL_INVALID_KERNEL_ARGS, queue.launch(kernel.with(&[&buffer])?, 1));
    kernel.set_arg(1, &1u32)?;
    refused(CL_INVALID_WORK_DIMENSION, queue.launch(&kernel, Range::new([])));
    refused(CL_INVALID_WORK_DIMENSION, queue.launch(&kernel, Range::new([1; 4])));
    refused(CL_INVALID_GLOBAL_OFFSET, queue.launch(&kernel, Range::new([4]).offset([usize::MAX - 1])));
    refused(CL_INVALID_WORK_GROUP_SIZE, queue.launch(&kernel, Range::new([10]).local([4])));
    refused(CL_INVALID_WORK_GROUP_SIZE, queue.launch(&kernel, Range::new([4]).local([0])));
    let sizes = cl.device.info::<[usize; 3]>(CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
    refused(CL_INVALID_WORK_GROUP_SIZE, queue.launch(&kernel, Range::new(sizes).local(sizes)));
    // Such a group breaks both rules.
    let huge = [1 << (usize::BITS / 2); 2];
    let code = queue.launch(&kernel, Range::new(huge).local(huge)).unwrap_err().code;
    assert!(
        [CL_INVALID_WORK_ITEM_SIZE, CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_GLOBAL_WORK_SIZE].contains(&code),
        "{code}"
    );
    refused(CL_INVALID_WORK_GROUP_SIZE, queue.launch(&program.kernel("fixed")?, Range::new([8]).local([8])));

    let (shares, local) =
        (program.kernel("shares")?, cl.device.info::<u64>(CL_DEVICE_LOCAL_MEM_SIZE)? as usize);
    for size in [local / 2 + 4, usize::MAX / 2 + 1] {
        let launched =
            shares.with(&[&buffer, &Local(size), &Local(size)]).and_then(|kernel| queue.launch(kernel, 1));
        refused(CL_OUT_OF_RESOURCES, launched);
    }
    cl.expect(&buffer, &[0u32; 64]);
    Ok(())
}

fn wait_lists_and_foreign_objects() -> Outcome {
    let (cl, foreign) = (Cl::open()?, Cl::open()?);
    let (buffer, kernel, event) =
        (foreign.zeros(1)?, foreign.kernel(ADVANCE)?, foreign.queue.tracked().marker()?);
    refused(CL_INVALID_CONTEXT, cl.queue.write(&buffer, 0, &[1u32]));
    refused(CL_INVALID_CONTEXT, cl.queue.copy(&cl.zeros(1)?, 0, &buffer, 0, 4));
    refused(CL_INVALID_CONTEXT, cl.queue.launch(kernel.with(&[&buffer, &1u32])?, 1));
    refused(CL_INVALID_CONTEXT, cl.queue.after(&[&event]).marker());
    let mut made = null_mut();
    returns!(
        CL_INVALID_EVENT_WAIT_LIST,
        clEnqueueBarrierWithWaitList(foreign.queue.raw(), 1, null(), &mut made)
    );
    returns!(
        CL_INVALID_EVENT_WAIT_LIST,
        clEnqueueBarrierWithWaitList(foreign.queue.raw(), 0, &event.raw(), &mut made)
    );
    assert!(made.is_null(), "a refused command made an event");
    foreign.expect(&buffer, &[0u32]);
    Ok(())
}
