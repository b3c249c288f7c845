//! `cl_ext_float_atomics`, under contention. Every sum is exact, so the order of the additions cannot show.

use crate::harness::prelude::*;

tests! {
    ONCE => floats, doubles, halves, capabilities_match_the_features;
}

const ITEMS: usize = 512;
const GROUP: usize = 64;

/// Cell 1 is left alone: a half's neighbour shares its word.
const SOURCE: &str = "
    #pragma OPENCL EXTENSION EXTENSION_OF_T : enable
    #define RELAXED(operation, cell, value) \
        atomic_##operation##_explicit((volatile SPACE ATOMIC *)&cells[cell], (T)(value), memory_order_relaxed, SCOPE)

    float contend(SPACE T *cells) {
        float own = (int)(get_global_id(0) * 37 % 512) - 300;
        RELAXED(fetch_sub, 2, 0.5f);
        RELAXED(fetch_min, 3, own);
        RELAXED(fetch_max, 4, own);
        RELAXED(fetch_max, 5, -1 - fabs(own));
        return RELAXED(fetch_add, 0, 1);
    }

    void start(SPACE T *cells) { for (int i = 0; i < 6; i++) cells[i] = i == 5 ? -1000 : i; }
    void finish(SPACE T *cells, global float *out) { for (int i = 0; i < 6; i++) out[i] = cells[i]; }

    #ifdef IN_LOCAL
    kernel void k(global float *tickets, global float *out) {
        local T cells[6];
        if (get_local_id(0) == 0) start(cells);
        barrier(CLK_LOCAL_MEM_FENCE);
        tickets[get_global_id(0)] = contend(cells);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) finish(cells, out + 6 * get_group_id(0));
    }
    #else
    kernel void k(global float *tickets, global float *out, global T *cells, uint phase) {
        if (phase == 0) start(cells);
        else if (phase == 1) tickets[get_global_id(0)] = contend(cells);
        else finish(cells, out);
    }
    #endif";

/// Each `team` of work-items shared six cells.
#[track_caller]
fn check_teams(cl: &Cl, tickets: &Mem, out: &Mem, team: usize) -> Outcome {
    let (mut tickets, cells) = (cl.queue.read_all::<f32>(tickets)?, cl.queue.read_all::<[f32; 6]>(out)?);
    for (number, tickets) in tickets.chunks_mut(team).enumerate() {
        tickets.sort_by(f32::total_cmp);
        assert_same(tickets, &table(team, |ticket| ticket as f32));
        let own = table(team, |i| ((number * team + i) * 37 % 512) as f32 - 300.0);
        let least = own.iter().copied().fold(3.0, f32::min);
        let most = own.iter().copied().fold(4.0, f32::max);
        let most_negative = own.iter().map(|own| -1.0 - own.abs()).fold(-1000.0, f32::max);
        assert_eq!(cells[number], [team as f32, 1.0, 2.0 - team as f32 / 2.0, least, most, most_negative]);
    }
    Ok(())
}

fn contend(name: &str, width: &str, extension: &str) -> Outcome {
    let cl = Cl::open()?;
    cl.require(&format!("__opencl_c_ext_{width}_global_atomic_add"))?;
    let source = SOURCE.replace("EXTENSION_OF_T", extension);
    let build = |options: &str| {
        cl.context
            .build(&source, &format!("-cl-std=CL3.0 -DT={name} -DATOMIC=atomic_{name} {options}"))?
            .kernel("k")
    };
    let (tickets, out, cells) = (cl.zeros(ITEMS)?, cl.zeros(6 * ITEMS / GROUP)?, cl.zeros(12)?);
    let range = Range::new([ITEMS]).local([GROUP]);

    let kernel = build("-DSPACE=global -DSCOPE=memory_scope_device")?;
    for (phase, range) in [(0u32, 1.into()), (1, range), (2, 1.into())] {
        cl.queue.launch(kernel.with(&[&tickets, &out, &cells, &phase])?, range)?;
    }
    check_teams(&cl, &tickets, &out, ITEMS)?;

    let kernel = build("-DIN_LOCAL -DSPACE=local -DSCOPE=memory_scope_work_group")?;
    cl.queue.launch(kernel.with(&[&tickets, &out])?, range)?;
    check_teams(&cl, &tickets, &out, GROUP)
}

fn floats() -> Outcome {
    contend("float", "fp32", "cl_khr_byte_addressable_store")
}

fn doubles() -> Outcome {
    contend("double", "fp64", "cl_khr_fp64")
}

fn halves() -> Outcome {
    contend("half", "fp16", "cl_khr_fp16")
}

fn capabilities_match_the_features() -> Outcome {
    let device = Device::first()?;
    assert!(
        device.supports("cl_ext_float_atomics")?
            && device.supports("__opencl_c_ext_fp32_global_atomic_add")?
    );
    for (width, query) in [
        ("fp16", CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT),
        ("fp32", CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT),
        ("fp64", CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT),
    ] {
        let bits: u64 = device.info(query)?;
        for (bit, ability) in [
            (1, "global_atomic_add"),
            (2, "global_atomic_min_max"),
            (17, "local_atomic_add"),
            (18, "local_atomic_min_max"),
        ] {
            let feature = format!("__opencl_c_ext_{width}_{ability}");
            assert_eq!(bits >> bit & 1 == 1, device.supports(&feature)?, "{feature}");
        }
    }
    Ok(())
}
