//! What only the native compiler provides, and faults that it once had.

use crate::harness::prelude::*;

tests! {
    NATIVE => float_atomics_lose_no_update, float_atomics_pass_over_nans, halves_share_a_word,
        a_lock_protects_plain_data, sign_changes_keep_every_other_bit, chains_of_multiply_adds,
        zeros_keep_their_signs, printf_takes_any_string, sub_groups_are_in_every_language,
        inline_functions_link_in_every_form;
    ONCE => special_floats_are_read_from_each_clang;
}

const HALVES: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
const RELAXED: &str = "#define RELAXED memory_order_relaxed, memory_scope_device\n";

fn float_atomics_lose_no_update() -> Outcome {
    let cl = Cl::open()?;
    for (ty, bits) in [("half", 16), ("float", 32), ("double", 64)] {
        cl.require(&format!("__opencl_c_ext_fp{bits}_local_atomic_add"))?;
        // Additions alone may be the device's own. Beside the others they are not.
        let kernel = cl.kernel_3_0(&format!(
            "{HALVES}{RELAXED}
            #define UPDATE(p, sum) {{ atomic_fetch_add_explicit(sum, ({ty})3, RELAXED); \
                atomic_fetch_sub_explicit(p, ({ty})1, RELAXED); atomic_fetch_min_explicit(p + 1, -id, RELAXED); \
                atomic_fetch_max_explicit(p + 2, id, RELAXED); }}
            kernel void k(global int *out, global atomic_{ty} *far, int choice) {{
                local atomic_{ty} near[3], sum, either[4];
                {ty} id = get_local_id(0);
                for (int i = 0; i < 4 && id == 0; i++) {{
                    atomic_store_explicit(near + i % 3, ({ty})0, RELAXED);
                    atomic_store_explicit(either + i, ({ty})0, RELAXED);
                    atomic_exchange_explicit(&sum, ({ty})5, RELAXED);
                }}
                barrier(CLK_LOCAL_MEM_FENCE);
                atomic_{ty} *generic_one = get_local_id(0) & choice ? (atomic_{ty} *)either : (atomic_{ty} *)far;
                UPDATE(near, &sum) UPDATE(far, far + 3) UPDATE(generic_one, generic_one + 3)
                barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
                for (int i = 0; i < 4 && id == 0; i++) {{
                    out[i] = atomic_load_explicit(i < 3 ? near + i : &sum, RELAXED);
                    out[4 + i] = atomic_load_explicit(either + i, RELAXED);
                    out[8 + i] = atomic_load_explicit(far + i, RELAXED);
                }}
            }}"
        ))?;
        let out = cl.zeros(12)?;
        cl.queue.launch(kernel.with(&[&out, &cl.zeros(8)?, &1])?, Range::new([100]).local([100]))?;
        cl.expect(&out, &[-100, -99, 99, 305, -50, -99, 99, 150, -150, -99, 99, 450]);
    }
    Ok(())
}

fn float_atomics_pass_over_nans() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel_3_0(&format!(
        "{RELAXED} kernel void k(global atomic_float *p, float nan) {{
            atomic_fetch_min_explicit(p, nan, RELAXED); atomic_fetch_max_explicit(p + 1, nan, RELAXED);
            atomic_fetch_min_explicit(p + 2, 3.0f, RELAXED); atomic_fetch_max_explicit(p + 3, -4.0f, RELAXED);
        }}"
    ))?;
    let values = cl.buffer(&[1.0, 2.0, f32::NAN, f32::NAN])?;
    cl.queue.launch(kernel.with(&[&values, &f32::NAN])?, 1)?;
    cl.expect(&values, &[1.0f32, 2.0, 3.0, -4.0]);
    Ok(())
}

fn halves_share_a_word() -> Outcome {
    let cl = Cl::open()?;
    cl.require("__opencl_c_ext_fp16_global_atomic_add")?;
    let kernel = cl.kernel_3_0(&format!(
        "{HALVES}{RELAXED} kernel void k(global atomic_half *p) {{
            atomic_fetch_add_explicit(p + get_global_id(0) % 3, (half)1, RELAXED);
        }}"
    ))?;
    // From 0, 512 and 1024 to 512, 1024 and 1536. The buffer ends within a word.
    let values = cl.buffer(&[0u16, 0x6000, 0x6400])?;
    cl.queue.launch(kernel.with(&[&values])?, 3 * 512)?;
    cl.expect(&values, &[0x6000u16, 0x6400, 0x6600]);
    Ok(())
}

/// A work-item that finds the lock taken does not wait, so nothing depends on how groups are scheduled.
fn a_lock_protects_plain_data() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel_3_0(&format!(
        "{RELAXED} kernel void k(global atomic_uint *lock, global uint *word, global uchar *byte) {{
            for (int i = 0; i < 200; i++) {{
                if (atomic_exchange_explicit(lock, 1, memory_order_acquire, memory_scope_device)) continue;
                ++*word; ++*byte;
                atomic_fetch_add_explicit(lock + 1, 1, RELAXED);
                atomic_store_explicit(lock, 0, memory_order_release, memory_scope_device);
            }}
        }}"
    ))?;
    let (lock, word, byte) = (cl.zeros(2)?, cl.zeros(1)?, cl.zeros(1)?);
    cl.queue.launch(kernel.with(&[&lock, &word, &byte])?, Range::new([512]).local([1]))?;
    let entries = cl.queue.read_all::<u32>(&lock)?[1];
    assert!(entries > 1);
    cl.expect(&word, &[entries]);
    cl.expect(&byte, &[entries as u8]);
    Ok(())
}

fn sign_changes_keep_every_other_bit() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "kernel void k(global float *out, float x, int choice) {
            out[0] = fabs(x); out[1] = choice ? -x : 1; out[2] = copysign(x, choice);
            ((global uint *)out)[3] = as_uint(x) & 0x7fffffff;
        }",
    )?;
    // A denormal, and a NaN with a payload.
    for magnitude in [0x123u32, 0x7fc0_0123] {
        let out = cl.zeros(4)?;
        cl.queue.launch(kernel.with(&[&out, &(magnitude | 1 << 31), &1])?, 1)?;
        cl.expect(&out, &[magnitude; 4]);
    }
    Ok(())
}

fn chains_of_multiply_adds() -> Outcome {
    let cl = Cl::open()?;
    let step = "x = y * x + y; y = x * y + x;".repeat(4);
    let kernel =
        cl.kernel(&format!("kernel void k(global uint *p) {{ uint x = p[0], y = p[1]; {step} *p = y; }}"))?;
    let values = cl.buffer(&[6u32, 10])?;
    cl.queue.launch(kernel.with(&[&values])?, 1)?;
    let (_, last) = (0..8).fold((6u32, 10u32), |(x, y), _| (y, y.wrapping_mul(x).wrapping_add(y)));
    cl.expect(&values, &[last]);
    Ok(())
}

fn zeros_keep_their_signs() -> Outcome {
    let cl = Cl::open()?;
    // `yes` is 1, `no` is 0, and `minus` is a negative zero.
    let cases = [
        ("no ? (T)1 : (T)-0.0f", true),
        ("yes ? (T)-0.0f : (T)1", true),
        ("no ? (T)-1 : (T)0", false),
        ("yes ? (T)0 : (T)-1", false),
        ("minus + (T)0", false),
        ("(T)0 - -minus", false),
        ("(T)0 - minus", false),
        ("minus - (T)0", true),
        ("(minus - (T)1) * (T)0", true),
        ("fma(minus, (T)2, (T)0)", false),
        ("mad(minus, (T)2, (T)0)", false),
        ("pair[no] + minus", false),
    ];
    for (ty, bits, extension) in
        [("float", "uint", None), ("double", "ulong", Some("fp64")), ("half", "ushort", Some("fp16"))]
    {
        let extension = extension.map(|name| format!("cl_khr_{name}"));
        if !extension.as_ref().map_or(Ok(true), |name| cl.device.supports(name))? {
            continue;
        }
        let pragma =
            extension.map_or(String::new(), |name| format!("#pragma OPENCL EXTENSION {name} : enable\n"));
        let stores: String =
            cases.iter().map(|case| format!("*out++ = as_{bits}({}) != 0;", case.0)).collect();
        let source = format!(
            "{pragma} typedef {ty} T; kernel void k(global uint *out, int yes, int no, float zero) {{
                T minus = zero, pair[2] = {{0, 1}}; {stores}
                *out++ = (no ? as_{bits}((T)-1) : 0) != 0;
            }}"
        );
        let expected: Vec<u32> = cases.iter().map(|case| case.1.into()).chain([0]).collect();
        for options in ["", "-cl-opt-disable"] {
            let kernel = cl.context.build(&source, options)?.kernel("k")?;
            cl.expect_output(kernel.with(&[&Null, &1, &0, &-0.0f32])?, &expected);
        }
    }
    Ok(())
}

fn printf_takes_any_string() -> Outcome {
    let cl = Cl::open()?;
    let source = r#"constant char *constant names[] = {"north", "east", "south" + 2};
        constant char rows[][8] = {"one", "two", "three"}, formats[][8] = {"<%d>", "[%s]"};
        kernel void k(global char *given, int n) {
            char own[4] = {'a', 'b' + n, 'c', 'd'};
            local char shared[2];
            shared[0] = 'x' + n; shared[1] = 0;
            printf("%s|%s|%6s|%-5s|%s|", names[n], names[n + 1], rows[n + 1], "offset" + 3 * n, n ? "yes" : "no");
            printf("%s|%.4s|%s|%d|", given, own, shared, n);
            printf(formats[n], names[n] + 1);
            printf(n ? "%s" : "%ld", rows[0] + 3 * n);
        }"#;
    for options in ["-w", "-w -cl-opt-disable"] {
        let (kernel, given) = (cl.context.build(source, options)?.kernel("k")?, cl.buffer(b"from afar\0")?);
        let text = captured(|| cl.queue.launch(kernel.with(&[&given, &1])?, 1).and(cl.queue.finish()))?;
        assert_eq!(text, "east|uth| three|set  |yes|from afar|accd|y|1|[ast]");
    }
    Ok(())
}

fn sub_groups_are_in_every_language() -> Outcome {
    let cl = Cl::open()?;
    cl.require("__opencl_c_subgroups")?;
    let source = "kernel void k(global uint *out) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        #if __OPENCL_C_VERSION__ >= 200
        sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_sub_group);
        #endif
        *out = sub_group_reduce_add(5) + sub_group_shuffle(get_num_sub_groups(), 0) + sub_group_ballot(1).x;
    }";
    for options in ["", "-cl-std=CL2.0", "-cl-std=CL3.0"] {
        cl.expect_output(&cl.context.build(source, options)?.kernel("k")?, &[7]);
    }
    Ok(())
}

fn inline_functions_link_in_every_form() -> Outcome {
    let cl = Cl::open()?;
    let library = "extern inline uint one(void) { return 1; }
        inline uint two(void) { return 2; } extern uint two(void);";
    // Too long for the optimiser to inline.
    let long = "x = x * x + (x >> 3);".repeat(200);
    let main = format!(
        "uint one(void), two(void); extern inline uint zero(uint x) {{ {long} return x; }}
        kernel void k(global uint *out) {{ *out = one() + two() + zero(*out) + zero(*out >> 1); }}"
    );
    for options in ["", "-cl-opt-disable"] {
        let [library, main] = [cl.context.program(library)?, cl.context.program(&main)?];
        library.compile(options, &[]).and(main.compile(options, &[]))?;
        // Programs pass the same options to the linker.
        cl.expect_output(&cl.context.link(&[&library, &main], "-DUNUSED=1 -I . -U A")?.kernel("k")?, &[3]);
    }
    Ok(())
}

fn special_floats_are_read_from_each_clang() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        r#"constant float specials[] = {0.1f, 1e-40f, -0.0f, INFINITY, -INFINITY, NAN, M_PI_F, __builtin_nanf("0x123")};
        kernel void k(global float *out, int count) {
            for (int i = 0; i < count; i++) out[i] = specials[i];
            out[count] = fmin(count, INFINITY) + fmin(0, M_E_F);
        }"#,
    )?;
    let bits = [
        0x3dcc_cccd,
        0x116c2,
        1 << 31,
        0x7f80_0000,
        0xff80_0000,
        0x7fff_ffff,
        0x4049_0fdb,
        0x7fc0_0123,
        0x4100_0000,
    ];
    cl.expect_output(kernel.with(&[&Null, &8])?, &bits);
    Ok(())
}
