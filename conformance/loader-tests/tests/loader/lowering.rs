//! What only the native compiler provides, and faults that it once had.

use crate::harness::prelude::*;

tests! {
    &[NATIVE] => float_atomics_lose_no_update, float_atomics_pass_over_nans, halves_share_a_word,
        a_lock_protects_plain_data, sign_changes_keep_every_other_bit, chains_of_multiply_adds;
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
