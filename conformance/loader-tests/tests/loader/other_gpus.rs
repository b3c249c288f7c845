//! What other GPUs need done differently from lavapipe, run under the masks that imitate them.

use crate::harness::prelude::*;
use crate::images::{expect_image, flat, image_from};
use crate::vulkan_calls::CallLog;

tests! {
    &[OTHER_GPUS] => reads_invalidate_the_cache, shared_memory_lies_in_the_host_window;
    BY_ADDRESS => a_pointer_equals_the_number_that_the_host_gave;
    &[DEFAULT, OTHER_GPUS] => local_longs_are_atomic_under_contention, one_kernel_writes_images_of_many_formats;
    &[DEFAULT, QUIRKS] => quotients_are_right_at_the_ends_of_the_range;
    ONCE => programs_can_rank_the_device;
}

fn reads_invalidate_the_cache() -> Outcome {
    let log = CallLog::start();
    let cl = Cl::open()?;
    for count in [3, 1 << 20] {
        let words = noise::<u32>(1, count);
        let buffer = cl.buffer(&words)?;
        log.take();
        cl.expect(&buffer, &words);
        assert!(log.take().contains_key("vkInvalidateMappedMemoryRanges"), "{count} words");
    }
    Ok(())
}

fn shared_memory_lies_in_the_host_window() -> Outcome {
    let cl = Cl::open()?;
    assert_eq!(cl.svm(&[1u32])?.address() >> 44, 2);
    Ok(())
}

fn a_pointer_equals_the_number_that_the_host_gave() -> Outcome {
    let cl = Cl::open()?;
    for test in ["p + 1 == (global uint *)given", "(ulong)p + 4 == given", "(global uint *)given - p == 1"] {
        let kernel = cl.kernel(&format!("kernel void k(global uint *p, ulong given) {{ *p = {test}; }}"))?;
        let memory = cl.svm(&[7u32, 7])?;
        cl.queue.launch(kernel.with(&[&memory, &(memory.address() + 4)])?, 1)?;
        cl.expect_svm(&memory, &[1, 7]);
    }
    Ok(())
}

fn local_longs_are_atomic_under_contention() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_int64_extended_atomics")?;
    let kernel = cl.kernel_3_0(
        "kernel void k(global ulong *out) {
            local ulong cells[3];
            uint id = get_local_id(0);
            if (id < 3) cells[id] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            atom_add(cells, 0xffffffffUL);
            atom_max(cells + 1, (ulong)id << 40);
            volatile atomic_ulong *either = id % 4 ? (atomic_ulong *)(cells + 2) : (atomic_ulong *)(out + 3);
            atomic_fetch_add_explicit(either, 1UL << 31, memory_order_relaxed, memory_scope_work_group);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id < 3) out[id] = cells[id];
        }",
    )?;
    let out = cl.buffer(&[0u64; 4])?;
    cl.queue.launch(kernel.with(&[&out])?, Range::new([128]).local([128]))?;
    cl.expect(&out, &[128 * 0xffff_ffff_u64, 127 << 40, 96 << 31, 32 << 31]);
    Ok(())
}

fn one_kernel_writes_images_of_many_formats() -> Outcome {
    let cl = Cl::open()?;
    cl.require("__opencl_c_read_write_images")?;
    let kernel = cl.kernel_3_0(
        "kernel void k(read_write image2d_t first, write_only image2d_t second) {
            int2 at = 0;
            write_imagef(first, at, read_imagef(first, at) + (float4)(1 / 255.0f, 0, 0, 0));
            write_imagef(second, at, (float4)(1, 0, 0.2f, 0));
        }",
    )?;
    let shape = |[order, channel]: [u32; 2]| flat(order, channel, 1, 1);
    let image = |format| image_from(&cl, 0, shape(format), &[10, 20, 30, 40]);
    let (rgba, bgra) = ([CL_RGBA, CL_UNORM_INT8], [CL_BGRA, CL_UNORM_INT8]);
    for (formats, expected) in [
        ([rgba, rgba], [[11u8, 20, 30, 40], [255, 0, 51, 0]]),
        ([bgra, rgba], [[10, 20, 31, 40], [255, 0, 51, 0]]),
        ([rgba, bgra], [[11, 20, 30, 40], [51, 0, 255, 0]]),
    ] {
        let images = [image(formats[0])?, image(formats[1])?];
        cl.queue.launch(kernel.with(&[&images[0], &images[1]])?, 1)?;
        (0..2).for_each(|which| expect_image(&cl, &images[which], shape(formats[which]), &expected[which]));
    }
    Ok(())
}

fn quotients_are_right_at_the_ends_of_the_range() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_fp64")?;
    let kernel = cl.kernel(
        "kernel void k(global double *pairs) { pairs += 2 * get_global_id(0); pairs[0] /= pairs[1]; }",
    )?;
    let keeps_denormals = cl.device.info::<u64>(CL_DEVICE_DOUBLE_FP_CONFIG)? & CL_FP_DENORM != 0;
    let mut pairs: Vec<[f64; 2]> =
        noise::<[u64; 2]>(2, 50_000).into_iter().map(|pair| pair.map(f64::from_bits)).collect();
    let edges = [
        0.0,
        -0.0,
        1.0,
        -3.0,
        2.0 - f64::EPSILON,
        f64::MAX,
        f64::MIN_POSITIVE,
        5e-324,
        1.5e-323,
        f64::INFINITY,
    ];
    pairs.extend(edges.iter().flat_map(|&x| edges.map(|y| [x, y])));
    let is_tiny = |x: f64| x != 0.0 && x.abs() <= f64::MIN_POSITIVE;
    pairs.retain(|&[x, y]| keeps_denormals || ![x, y, x / y].into_iter().any(is_tiny));
    let buffer = cl.buffer(&pairs)?;
    cl.queue.launch(kernel.with(&[&buffer])?, pairs.len())?;
    for ([x, y], [got, _]) in pairs.into_iter().zip(cl.queue.read_all::<[f64; 2]>(&buffer)?) {
        assert!(
            got.to_bits() == (x / y).to_bits() || (got.is_nan() && (x / y).is_nan()),
            "{x:e} / {y:e} gave {got:e}"
        );
    }
    Ok(())
}

fn programs_can_rank_the_device() -> Outcome {
    let device = Device::first()?;
    assert!((100..10_000).contains(&device.info::<u32>(CL_DEVICE_MAX_CLOCK_FREQUENCY)?));
    assert!(device.info::<u64>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)? >= 32 << 10);
    assert_eq!(device.info::<u32>(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE)?, CL_READ_WRITE_CACHE);
    Ok(())
}
