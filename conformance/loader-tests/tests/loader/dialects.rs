//! What programs ask beyond OpenCL 3.0: version 3.1, C++, and the options, queries and assembly of the vendors.

use crate::harness::prelude::*;
use crate::images::{expect_image, flat, image_from};

const AS_AMD: Config = Config { name: "as-amd", settings: &[("VULCL_MASK", "as-amd")] };
const AS_NVIDIA: Config = Config { name: "as-nvidia", settings: &[("VULCL_MASK", "as-nvidia")] };
const AS_GPU: Config = Config { name: "as-gpu", settings: &[("VULCL_CPU_AS_GPU", "1")] };

tests! {
    &[DEFAULT, SPECIAL, SMALL_DEVICE] => constructors_run_once_before_any_kernel;
    &[DEFAULT, SMALL_DEVICE] => version_3_1_is_whole_or_absent;
    &[DEFAULT, CLSPV] => options_that_only_tune_are_ignored;
    ONCE => options_that_change_meaning_are_obeyed, the_clock_advances;
    &[DEFAULT, SPECIAL, WORDS_ONLY] => each_required_sub_group_size_holds, vectors_of_any_type_are_shuffled,
        blocks_of_an_image_are_its_bytes;
    &[AS_NVIDIA] => nvidia_s_queries_and_assembly_work;
    &[AS_AMD] => amd_s_queries_work;
    &[AS_GPU] => a_cpu_passes_for_a_gpu;
}

fn constructors_run_once_before_any_kernel() -> Outcome {
    let cl = Cl::open()?;
    let source = "
        int made;
        struct Counter {
            uint value;
            Counter(uint start) : value(start * 10 + ++made) {}
            uint next() { return value++; }
        };
        Counter first(1), second(first.value);
        kernel void k(global uint *out) { out[0] = first.next(); out[1] = second.next(); out[2] = made; }";
    for standard in ["-cl-std=CLC++", "-cl-std=CLC++1.0", "-cl-std=CLC++2021"] {
        let program = cl.context.build(source, standard)?;
        assert_eq!(program.info_string(CL_PROGRAM_KERNEL_NAMES)?, "k");
        cl.expect_output(&program.kernel("k")?, &[11, 112, 2]);
        cl.expect_output(&program.kernel("k")?, &[12, 113, 2]);
        let stored = cl.context.program_from_binary(cl.device, &program.binaries()?[0])?;
        stored.build("")?;
        cl.expect_output(&stored.kernel("k")?, &[11, 112, 2]);
    }
    Ok(())
}

fn version_3_1_is_whole_or_absent() -> Outcome {
    let cl = Cl::open()?;
    let source = "kernel void k(global uint *out, local uint *none) {
        out[0] = __OPENCL_VERSION__; out[1] = __OPENCL_C_VERSION__;
    }";
    let (built, out) = (cl.context.build(source, "-cl-std=CL3.1"), cl.zeros(2)?);
    if !cl.device.info_string(CL_DEVICE_VERSION)?.starts_with("OpenCL 3.1 ") {
        refused(CL_BUILD_PROGRAM_FAILURE, built);
        refused(CL_INVALID_ARG_SIZE, cl.kernel(source)?.set_arg(1, &Local(0)));
        return Ok(());
    }
    assert!(cl.device.supports("cl_khr_spirv_queries")? && cl.device.supports("__opencl_c_subgroups")?);
    cl.queue.launch(built?.kernel("k")?.with(&[&out, &Local(0)])?, 1)?;
    cl.expect(&out, &[310u32, 310]);
    Ok(())
}

fn options_that_only_tune_are_ignored() -> Outcome {
    let (cl, source) = (Cl::open()?, "kernel void k(global uint *out) { *out = V; }");
    for options in [
        "-O0 -O5 -Ofast -g -Wall -Wextra -Wno-such-warning",
        "-cl-nv-verbose -cl-nv-maxrregcount=32 -cl-nv-arch sm_90",
        "-cl-intel-256-GRF-per-thread -cl-qcom-no-prefetch -fkernel-vectorizer -fno-bin-source -save-temps=x",
    ] {
        cl.expect_output(&cl.context.build(source, &format!("{options} -DV=7"))?.kernel("k")?, &[7]);
    }
    for nonsense in ["-no-such-option", "-Owl", "-Wl,-x", "-cl-std=CL9"] {
        refused(CL_INVALID_BUILD_OPTIONS, cl.context.build(source, &format!("{nonsense} -DV=7")));
    }
    Ok(())
}

fn options_that_change_meaning_are_obeyed() -> Outcome {
    let cl = Cl::open()?;
    let unused = "kernel void k() { int unused; }";
    cl.context.build(unused, "-Werror")?;
    refused(CL_BUILD_PROGRAM_FAILURE, cl.context.build(unused, "-Wall -Werror"));

    let (state, uneven) = (cl.zeros(10)?, Range::new([10]).local([4]));
    refused(CL_INVALID_WORK_GROUP_SIZE, cl.queue.launch(cl.kernel(ADVANCE)?.with(&[&state, &1u32])?, uneven));
    let kernel = cl.context.build(ADVANCE, "-cl-arm-non-uniform-work-group-size")?.kernel("k")?;
    cl.queue.launch(kernel.with(&[&state, &1u32])?, uneven)?;
    cl.expect(&state, &[1u32; 10]);

    let (source, near_one) =
        ("kernel void k(global float *x) { x[0] = x[0] * x[0] - x[1]; }", 1.0 + 2f32.powi(-12));
    let values = cl.buffer(&[near_one, near_one * near_one])?;
    cl.queue.launch(cl.context.build(source, "-ffp-contract=off")?.kernel("k")?.with(&[&values])?, 1)?;
    cl.expect(&values, &[0f32]);
    Ok(())
}

fn the_clock_advances() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_kernel_clock")?;
    let source = "kernel void k(global uint *out) {
        ulong start = clock_read_sub_group();
        for (int turn = 0; turn < 1000; turn++) atomic_inc(out);
        out[1] = clock_read_sub_group() > start;
    }";
    cl.expect_output(&cl.kernel(source)?, &[1000, 1]);
    Ok(())
}

fn each_required_sub_group_size_holds() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_intel_required_subgroup_size")?;
    let source = "__attribute__((intel_reqd_sub_group_size(SIZE))) kernel void k(global uint *out) {
        uint i = get_global_id(0);
        vstore4((uint4)(get_sub_group_size(), sub_group_scan_inclusive_add(i), intel_sub_group_shuffle_down(i, 1000 + i, 1u),
            intel_sub_group_reduce_max((short)i)), i, out);
    }";
    let out = cl.zeros(4 * 128)?;
    for size in cl.device.info_vec::<usize>(CL_DEVICE_SUB_GROUP_SIZES_INTEL)? {
        let kernel = cl.context.build(source, &format!("-DSIZE={size}"))?.kernel("k")?;
        cl.queue.launch(kernel.with(&[&out])?, Range::new([128]).local([64]))?;
        let expected = table(128, |i| {
            let (first, last) = (i / size * size, i / size * size + size - 1);
            [size, (first..=i).sum(), if i == last { 1000 + first } else { i + 1 }, last]
                .map(|value| value as u32)
        });
        cl.expect(&out, &expected);
    }
    refused(CL_BUILD_PROGRAM_FAILURE, cl.context.build(source, "-DSIZE=3"));
    Ok(())
}

fn vectors_of_any_type_are_shuffled() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_intel_subgroups")?;
    for (ty, extension) in
        [("long", "cl_intel_subgroups"), ("half", "cl_khr_fp16"), ("double", "cl_khr_fp64")]
    {
        if !cl.device.supports(extension)? {
            continue;
        }
        let kernel = cl.kernel(&format!(
            "#pragma OPENCL EXTENSION {extension} : enable
            kernel void k(global uint *out) {{
                uint i = get_global_id(0);
                {ty}4 theirs = intel_sub_group_shuffle(({ty})i + ({ty}4)(0, 1, 2, 100), get_sub_group_local_id() ^ 1);
                out[i] = theirs.y + theirs.w;
            }}"
        ))?;
        let out = cl.zeros(64)?;
        cl.queue.launch(kernel.with(&[&out])?, Range::new([64]).local([64]))?;
        cl.expect(&out, &table(64, |i| 2 * (i as u32 ^ 1) + 101));
    }
    Ok(())
}

fn blocks_of_an_image_are_its_bytes() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_intel_subgroups_short").and(cl.require("__opencl_c_images"))?;
    let kernel = cl.kernel(
        "__attribute__((intel_reqd_sub_group_size(4))) kernel void k(read_only image2d_t from, write_only image2d_t to) {
            intel_sub_group_block_write2(to, (int2)(0, 0), intel_sub_group_block_read2(from, (int2)(0, 2)));
            intel_sub_group_block_write_us2(to, (int2)(0, 2), intel_sub_group_block_read_us2(from, (int2)(8, 0)));
            intel_sub_group_block_write_us2(to, (int2)(8, 2), intel_sub_group_block_read_us2(from, (int2)(0, 0)));
        }",
    )?;
    let bytes = noise::<u8>(5, 64);
    let expected = table(64, |at| if at < 32 { bytes[at + 32] } else { bytes[(at - 32) ^ 8] });
    for (order, kind, width) in
        [(CL_R, CL_UNORM_INT8, 16), (CL_R, CL_UNSIGNED_INT16, 8), (CL_RGBA, CL_UNORM_INT8, 4)]
    {
        let shape = flat(order, kind, width, 4);
        let (from, to) = (image_from(&cl, 0, shape, &bytes)?, cl.context.image(0, shape, None)?);
        cl.queue.launch(kernel.with(&[&from, &to])?, Range::new([4]).local([4]))?;
        expect_image(&cl, &to, shape, &expected);
    }
    Ok(())
}

fn nvidia_s_queries_and_assembly_work() -> Outcome {
    let cl = Cl::open()?;
    assert_eq!(cl.device.info_string(CL_DEVICE_VENDOR)?, "NVIDIA Corporation");
    assert!(cl.device.info::<u32>(CL_DEVICE_WARP_SIZE_NV)?.is_power_of_two());
    refused(CL_INVALID_VALUE, cl.device.info::<u32>(CL_DEVICE_WAVEFRONT_WIDTH_AMD));
    let source = r#"kernel void k(global uint *out) {
        uint a = 0x8899aabb + out[0], b = 0x11223344, r, high;
        ulong whole;
        asm("prmt.b32 %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(0x7483)); out[0] = r;
        asm("lop3.b32 %0, %1, %2, %3, 0xCA;" : "=r"(r) : "r"(0xffff0000), "r"(a), "r"(b)); out[1] = r;
        asm("shf.l.wrap.b32 %0, %1, %2, 40;" : "=r"(r) : "r"(a), "r"(b)); out[2] = r;
        asm("bfe.u32 %0, %1, 8, 12;" : "=r"(r) : "r"(a)); out[3] = r;
        asm volatile("mov.b64 %0, {%1, %2};" : "=l"(whole) : "r"(a), "r"(b));
        asm volatile("mov.b64 {%0, %1}, %2;" : "=r"(r), "=r"(high) : "l"(whole << 8)); out[4] = r; out[5] = high;
        float before;
        asm volatile("red.global.add.f32 [%0], %1;" :: "l"(out + 6), "f"(0.5f));
        asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f" (before) : "l"(out + 6), "f"(1.0f));
        out[0] += before != 0.5f;
    }"#;
    let expected = [0x1144_ff88, 0x8899_3344, 0x2233_4488, 0x9aa, 0x99aa_bb00, 0x2233_4488, 1.5f32.to_bits()];
    cl.expect_output(&cl.kernel(source)?, &expected);
    let unknown = cl.context.program(r#"kernel void k() { asm volatile("trap;"); }"#)?;
    refused(CL_BUILD_PROGRAM_FAILURE, unknown.build(""));
    assert!(unknown.log()?.contains("inline assembly `trap`"));
    Ok(())
}

fn amd_s_queries_work() -> Outcome {
    let cl = Cl::open()?;
    assert_eq!(cl.device.info::<u32>(CL_DEVICE_VENDOR_ID)?, 0x1002);
    assert_eq!(cl.device.info_string(CL_DEVICE_BOARD_NAME_AMD)?, cl.device.name()?);
    assert_eq!(cl.device.info_bytes(CL_DEVICE_TOPOLOGY_AMD)?.len(), 24);
    refused(CL_INVALID_VALUE, cl.device.info::<u32>(CL_DEVICE_WARP_SIZE_NV));
    Ok(())
}

fn a_cpu_passes_for_a_gpu() -> Outcome {
    assert_eq!(Device::first()?.info::<u64>(CL_DEVICE_TYPE)?, CL_DEVICE_TYPE_GPU);
    Ok(())
}
