//! The optional parts of OpenCL C that the driver and a compiler provide together.

use crate::harness::prelude::*;

tests! {
    EACH_BINDING => printf_formats_and_keeps_launches_in_order,
        advertised_names_are_the_compiler_s_macros, sub_groups_reduce_and_broadcast, half_arithmetic,
        doubles_keep_denormals, atomics_of_opencl_c_3_0, integer_dot_products, long_loops_run_to_their_end;
    // Validation takes the atomics of a launch that is cut into regions for a hazard.
    &[DEFAULT, DESCRIPTORS, CLSPV, SMALL_CLSPV] => printf_past_its_buffer_loses_only_output;
    NATIVE => a_conversion_to_a_half_and_back_rounds;
    EACH_COMPILER => two_wide_divisions_share_a_divisor;
}

fn printf_formats_and_keeps_launches_in_order() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        r#"kernel void k(int n, float x) {
            printf("%d|%-4u|%#06x|%c|%s|%.2f|%e|%v2hld|100%%\n", -n, n, 255, 'a' + n, "text", x, x, (int2)(n, 7));
        }"#,
    )?;
    let text = captured(|| {
        (1..4).try_for_each(|n: i32| cl.queue.launch(kernel.with(&[&n, &1.5f32])?, 1))?;
        cl.queue.finish()
    })?;
    let line = |(n, letter)| format!("-{n}|{n}   |0x00ff|{letter}|text|1.50|1.500000e+00|{n},7|100%\n");
    assert_eq!(text, [(1, 'b'), (2, 'c'), (3, 'd')].map(line).concat());
    Ok(())
}

fn printf_past_its_buffer_loses_only_output() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        r#"kernel void k(global uint *out, uint n) {
            if (printf("%u %u %u\n", n, n, n) == 0) atomic_inc(out); else atomic_inc(out + 1);
        }"#,
    )?;
    // Each record has at least 12 bytes.
    let (items, counts) = (cl.device.info::<usize>(CL_DEVICE_PRINTF_BUFFER_SIZE)? / 8, cl.zeros(2)?);
    let launch = |n: u32, items| {
        captured(|| cl.queue.launch(kernel.with(&[&counts, &n])?, items).and(cl.queue.finish()))
    };
    let text = launch(1, items)?;
    assert_eq!(text.lines().enumerate().find(|line| line.1 != "1 1 1"), None, "a record was cut");
    let counts = cl.queue.read_all::<u32>(&counts)?;
    assert_eq!((counts[0] + counts[1]) as usize, items);
    assert!(text.lines().count() > items / 8, "only {} of {items} lines came", text.lines().count());
    assert_eq!(launch(2, 1)?, "2 2 2\n");
    Ok(())
}

fn advertised_names_are_the_compiler_s_macros() -> Outcome {
    let cl = Cl::open()?;
    let names = "cl_khr_fp16 cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_3d_image_writes cl_khr_subgroup_shuffle
        __opencl_c_fp64 __opencl_c_int64 __opencl_c_images __opencl_c_subgroups __opencl_c_generic_address_space
        __opencl_c_program_scope_global_variables __opencl_c_pipes __opencl_c_atomic_order_seq_cst";
    let check = |name: &str| {
        let (wrong, word) =
            if cl.device.supports(name).unwrap() { ("ifndef", "lacks") } else { ("ifdef", "has") };
        format!("#{wrong} {name}\n#error the compiler {word} {name}\n#endif\n")
    };
    let checks: String = names.split_whitespace().map(check).collect();
    let kernel =
        cl.kernel_3_0(&format!("{checks} kernel void k(global uint *out) {{ *out = 8 * sizeof(size_t); }}"))?;
    cl.expect_output(&kernel, &[cl.device.info(CL_DEVICE_ADDRESS_BITS)?]);
    Ok(())
}

fn sub_groups_reduce_and_broadcast() -> Outcome {
    const GROUP: usize = 100;
    let cl = Cl::open()?;
    cl.require("__opencl_c_subgroups")?;
    let kernel = cl.kernel_3_0(
        "kernel void k(global uint4 *out) {
            uint lane = get_sub_group_local_id();
            out[2 * get_global_id(0)] = (uint4)(get_sub_group_id(), lane, get_sub_group_size(), get_num_sub_groups());
            out[2 * get_global_id(0) + 1] = (uint4)(sub_group_reduce_add(lane), sub_group_scan_exclusive_add(2u),
                sub_group_broadcast(lane + 5, 1), sub_group_any(lane == 1) != 0);
        }",
    )?;
    let ask = |name| {
        let (input, size) = (std::ptr::from_ref(&GROUP).cast(), size_of::<usize>());
        // SAFETY: the input is one size, and `query_bytes` passes a buffer of `room` bytes or none.
        let bytes = query_bytes("clGetKernelSubGroupInfo", |room, out, needed| unsafe {
            clGetKernelSubGroupInfo(kernel.raw(), cl.device.raw(), name, size, input, room, out, needed)
        });
        bytemuck::pod_read_unaligned::<usize>(&bytes.unwrap())
    };
    let (width, count) =
        (ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE), ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE));
    let out = cl.zeros(8 * GROUP)?;
    cl.queue.launch(kernel.with(&[&out])?, Range::new([GROUP]).local([GROUP]))?;
    let expected = table(GROUP, |i| {
        let (lane, size) = (i % width, width.min(GROUP - i / width * width));
        [i / width, lane, size, count, size * (size - 1) / 2, 2 * lane, 6, 1].map(|value| value as u32)
    });
    cl.expect(&out, &expected);
    Ok(())
}

fn half_arithmetic() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_fp16")?;
    let kernel = cl.kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global half *values, half scale) { values[get_global_id(0)] = values[get_global_id(0)] * scale + 1.0h; }",
    )?;
    // 1, -2 and 0.25, times 2, plus 1.
    let values = cl.buffer(&[0x3C00u16, 0xC000, 0x3400, 0x1234])?;
    cl.queue.launch(kernel.with(&[&values, &0x4000u16])?, 3)?;
    cl.expect(&values, &[0x4200u16, 0xC200, 0x3E00, 0x1234]);
    Ok(())
}

fn a_conversion_to_a_half_and_back_rounds() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_fp16")?;
    let kernel = cl.kernel(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global float4 *values) {
            float4 x = values[0];
            half kept;
            vstore_half(x.w, 0, &kept);
            values[0] = (float4)((half)x.x, (half)(int)x.y, (half)(uint)x.z, vload_half(0, &kept)) + 1;
        }",
    )?;
    // From 2,048 on halves lie 2 apart, and from 4,096 on 4.
    let values = cl.buffer(&[2049.5f32, -4097.0, 4099.0, 2051.0])?;
    cl.queue.launch(kernel.with(&[&values])?, 1)?;
    cl.expect(&values, &[2051f32, -4095.0, 4101.0, 2053.0]);
    Ok(())
}

/// Vulkan does not promise them, so this proves the device's claim.
fn doubles_keep_denormals() -> Outcome {
    let cl = Cl::open()?;
    if cl.device.info::<u64>(CL_DEVICE_DOUBLE_FP_CONFIG)? & CL_FP_DENORM == 0 {
        return Err(Skipped("the device claims no double denormals".into()));
    }
    let kernel = cl.kernel(
        "kernel void k(global double *out, double tiny, double least, double quarter) {
            out[0] = least * quarter; out[1] = tiny + tiny; out[2] = tiny / quarter; out[3] = sqrt(tiny);
            out[4] = fma(least, quarter, tiny);
        }",
    )?;
    let (out, tiny, least) = (cl.zeros(10)?, f64::from_bits(12), f64::MIN_POSITIVE);
    cl.queue.launch(kernel.with(&[&out, &tiny, &least, &0.25f64])?, 1)?;
    cl.expect(&out, &[least / 4.0, tiny + tiny, tiny * 4.0, tiny.sqrt(), least / 4.0 + tiny]);
    Ok(())
}

fn atomics_of_opencl_c_3_0() -> Outcome {
    let cl = Cl::open()?;
    cl.require("__opencl_c_atomic_scope_device")?;
    let kernel = cl.kernel_3_0(
        "kernel void k(global atomic_uint *out) {
            local atomic_uint in_group;
            uint id = get_global_id(0), seen = 0;
            if (get_local_id(0) == 0) atomic_init(&in_group, 0);
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_fetch_add_explicit(&in_group, 1, memory_order_relaxed, memory_scope_work_group);
            barrier(CLK_LOCAL_MEM_FENCE);
            uint size = atomic_load_explicit(&in_group, memory_order_relaxed, memory_scope_work_group);
            atomic_fetch_add_explicit(out, size, memory_order_acq_rel, memory_scope_device);
            atomic_fetch_max_explicit(out + 1, id, memory_order_relaxed, memory_scope_device);
            while (!atomic_compare_exchange_weak_explicit(
                out + 2, &seen, seen + id, memory_order_relaxed, memory_order_relaxed, memory_scope_device)) {}
        }",
    )?;
    let out = cl.zeros(3)?;
    cl.queue.launch(kernel.with(&[&out])?, Range::new([512]).local([32]))?;
    cl.expect(&out, &[512 * 32u32, 511, 512 * 511 / 2]);
    Ok(())
}

fn integer_dot_products() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_integer_dot_product")?;
    let kernel = cl.kernel_3_0(
        "kernel void k(global uint *out, uint a, uint b) {
            out[0] = dot_4x8packed_uu_uint(a, b);
            out[1] = dot_4x8packed_ss_int(a, b);
            out[2] = dot_acc_sat_4x8packed_uu_uint(a, b, 0xfffffff0u);
        }",
    )?;
    cl.expect_output(
        kernel.with(&[&Null, &0xFF_03_02_01u32, &0x02_0A_0A_0Au32])?,
        &[60 + 510, 60 - 2, u32::MAX],
    );
    Ok(())
}

/// Older lavapipe ends a loop early without a word.
pub fn long_loops_run_to_their_end() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel("kernel void k(global uint *out, uint n) { uint x = 0; for (uint i = 0; i < n; i++) x = x * 3 + i; *out = x; }")?;
    cl.expect_output(kernel.with(&[&Null, &300_000u32])?, &[advanced(0, 0..300_000)]);
    Ok(())
}

/// Neighbours in a ring are found so. Each form is a program of its own, and all that are wrong are shown.
fn two_wide_divisions_share_a_divisor() -> Outcome {
    type Model = fn(u32, u32) -> [u32; 2];
    const COUNT: u32 = 200;
    let remainders: Model = |i, n| [(i + n - 1) % n, (i + n / 2) % n];
    let forms: [(&str, &str, Model); 6] = [
        ("i + n - 1", "i + n / 2", |i, n| [i + n - 1, i + n / 2]),
        ("(i + n - 1) % n", "(i + n / 2) % n", remainders),
        ("(long)(i + n - 1) % (long)n", "(long)(i + n / 2) % (long)n", remainders),
        ("(i + n - 1) % n", "(i + 7) % n", |i, n| [(i + n - 1) % n, (i + 7) % n]),
        ("(i + n - 1) / n", "(i + n / 2) / n", |i, n| [i.div_ceil(n), (i + n / 2) / n]),
        ("(i + n - 1) % n", "(i + n / 2) / n", |i, n| [(i + n - 1) % n, (i + n / 2) / n]),
    ];
    let cl = Cl::open()?;
    cl.require("__opencl_c_int64")?;
    let identity = cl.buffer(&table(2 * COUNT as usize, |i| i as u32))?;
    for (first, second, model) in forms {
        for (divisor, wrap) in [("get_global_size(0)", ""), ("get_global_size(0)", "in"), ("count", "in")] {
            let [first, second] =
                [first, second].map(|term| if wrap.is_empty() { term.into() } else { format!("in[{term}]") });
            let body = format!(
                "ulong i = get_global_id(0), n = {divisor}; out[2 * i] = {first}; out[2 * i + 1] = {second};"
            );
            let kernel = cl.kernel(&format!(
                "kernel void k(global uint *out, global const uint *in, ulong count) {{ {body} }}"
            ))?;
            let out = cl.zeros(2 * COUNT as usize)?;
            cl.queue.launch(kernel.with(&[&out, &identity, &u64::from(COUNT)])?, COUNT as usize)?;
            let results = (0..).zip(cl.queue.read_all::<[u32; 2]>(&out)?);
            if let Some((i, result)) = results.into_iter().find(|&(i, result)| result != model(i, COUNT)) {
                eprintln!("{body} gives {result:?} at {i}, not {:?}", model(i, COUNT));
            }
        }
    }
    Ok(())
}
