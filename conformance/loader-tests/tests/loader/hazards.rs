//! Commands that depend on each other through memory, and so need barriers.

use crate::harness::prelude::*;
use crate::harness::process::{add_fault_layer, is_repeat, printed, repeat, validates};

tests! {
    EVERYWHERE => one_launch_writes_several_buffers, a_solver_alternates_two_buffers,
        every_pair_of_commands_keeps_its_order, writes_through_a_function_or_an_atomic_count_as_writes;
    &[DESCRIPTORS] => validation_fails_the_solver_without_barriers,
        validation_fails_several_buffers_without_barriers;
}

const COUNT: usize = 256;

fn one_launch_writes_several_buffers() -> Outcome {
    let cl = Cl::open()?;
    let split = cl.kernel(
        "kernel void k(global uint *sum, global const uint *in, global uint *high, global uint *low) {
            size_t i = get_global_id(0);
            sum[i] = in[i] + 1; high[i] = in[i] >> 16; low[i] = in[i] & 0xffff;
        }",
    )?;
    let mirror = cl.kernel(
        "kernel void k(global uint *out, global const uint *in) {
            out[get_global_id(0)] = in[get_global_size(0) - 1 - get_global_id(0)];
        }",
    )?;
    let data = noise::<u32>(1, COUNT);
    let (input, outputs) = (cl.buffer(&data)?, table(3, |_| cl.zeros(COUNT).unwrap()));
    let parts: [fn(u32) -> u32; 3] = [|word| word.wrapping_add(1), |word| word >> 16, |word| word & 0xffff];
    // Each output in turn is the first that is read, so that a barrier for another cannot stand in for its own.
    for (output, part) in outputs.iter().zip(parts) {
        let mirrored = cl.zeros(COUNT)?;
        let gate = cl.context.user_event()?;
        cl.queue.after(&[&gate]).fill(output, &[0u32], 0, 4 * COUNT)?;
        cl.queue.launch(split.with(&[&outputs[0], &input, &outputs[1], &outputs[2]])?, COUNT)?;
        cl.queue.launch(mirror.with(&[&mirrored, output])?, COUNT)?;
        gate.set_status(CL_COMPLETE)?;
        cl.expect(&mirrored, &table(COUNT, |i| part(data[COUNT - 1 - i])));
    }
    Ok(())
}

fn a_solver_alternates_two_buffers() -> Outcome {
    const PASSES: usize = 200;
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "kernel void k(global uint *next, global const uint *last) {
            size_t i = get_global_id(0), n = get_global_size(0);
            next[i] = last[(i + n - 1) % n] + 2 * last[i] + 4 * last[(i + n / 2) % n];
        }",
    )?;
    let mut model = noise::<u32>(1, COUNT);
    let grids = [cl.buffer(&model)?, cl.zeros(COUNT)?];
    for pass in 0..PASSES {
        kernel.with(&[&grids[1 - pass % 2], &grids[pass % 2]])?;
        cl.queue.launch(&kernel, Range::new([COUNT]).local([16]))?;
    }
    for _ in 0..PASSES {
        let term = |i: usize, weight: u32| model[i % COUNT].wrapping_mul(weight);
        model = table(COUNT, |i| {
            term(i + COUNT - 1, 1).wrapping_add(term(i, 2)).wrapping_add(term(i + COUNT / 2, 4))
        });
    }
    cl.expect(&grids[PASSES % 2], &model);
    Ok(())
}

/// Reads after writes, writes after reads and writes after writes, between all the ways to do each.
fn every_pair_of_commands_keeps_its_order() -> Outcome {
    const WAYS: u32 = 7;
    let cl = Cl::open()?;
    let kernel = cl.kernel("kernel void k(global uint *to, global const uint *from) { to[get_global_id(0)] = from[get_global_id(0)]; }")?;
    let (queue, bytes) = (&cl.queue, 4 * COUNT);
    for (first, second) in (0..WAYS * WAYS).map(|pair| (pair / WAYS, pair % WAYS)) {
        let (shared, gate) = (cl.zeros(COUNT)?, cl.context.user_event()?);
        let (mut value, mut others, mut transfers) = (0, Vec::new(), Vec::new());
        // Behind the gate, both commands become ready at the same moment.
        queue.after(&[&gate]).marker()?;
        for (way, own) in [(first, 1u32), (second, 2)] {
            let other = cl.buffer(&[own; COUNT])?;
            match way {
                0 => queue.launch(kernel.with(&[&shared, &other])?, COUNT)?,
                1 => queue.copy(&other, 0, &shared, 0, bytes)?,
                2 => queue.fill(&shared, &[own], 0, bytes)?,
                3 => transfers.push((queue.tracked().write_later(&shared, 0, vec![own; COUNT])?, own)),
                4 => queue.launch(kernel.with(&[&other, &shared])?, COUNT)?,
                5 => queue.copy(&shared, 0, &other, 0, bytes)?,
                _ => transfers.push((queue.tracked().read_later(&shared, 0, COUNT)?, value)),
            }
            value = if way < 4 { own } else { value };
            others.push((other, if matches!(way, 4 | 5) { value } else { own }));
        }
        gate.set_status(CL_COMPLETE)?;
        for (buffer, expected) in others.iter().chain([&(shared, value)]) {
            assert_eq!(queue.read_all::<u32>(buffer)?, [*expected; COUNT], "ways {first} and {second}");
        }
        for (transfer, expected) in transfers {
            assert_eq!(transfer.wait()?, [expected; COUNT], "ways {first} and {second}");
        }
    }
    Ok(())
}

/// Whether an argument is written is what the code does, whatever `const` says.
fn writes_through_a_function_or_an_atomic_count_as_writes() -> Outcome {
    let cl = Cl::open()?;
    let source = "void put(global uint *p, uint v) { *p = v; }
        kernel void by_function(global const uint *p) { put((global uint *)p, 5); }
        kernel void by_atomic(global uint *p) { atomic_add(p, 5); }
        kernel void by_vstore(global uint *p) { vstore2((uint2)(5, 0), 0, p); }
        kernel void by_copy(global uint *p) {
            local uint five;
            five = 5;
            barrier(CLK_LOCAL_MEM_FENCE);
            event_t done = async_work_group_copy(p, &five, 1, 0);
            wait_group_events(1, &done);
        }
        kernel void twice(global uint *out, global const uint *in) { *out = 2 * *in; }";
    let program = cl.context.build(source, "")?;
    for name in ["by_function", "by_atomic", "by_vstore", "by_copy"] {
        let written = cl.zeros(2)?;
        cl.queue.launch(program.kernel(name)?.with(&[&written])?, 1)?;
        cl.expect_output(program.kernel("twice")?.with(&[&Null, &written])?, &[10]);
    }
    Ok(())
}

/// Shows that the validation in these tests can fail: lavapipe runs commands in order with or without barriers.
fn validation_fails_without_barriers(test: fn() -> Outcome) -> Outcome {
    if !validates() {
        return Err(Skipped("validation is off".into()));
    } else if is_repeat() {
        return test();
    }
    add_fault_layer();
    let text = printed(&repeat().env(fault_layer::DROP_BARRIERS, "1").output().unwrap());
    assert!(
        text.contains("SYNC-HAZARD") && text.contains("vkCmdDispatch"),
        "no hazard of a launch was seen:\n{text}"
    );
    Ok(())
}

fn validation_fails_the_solver_without_barriers() -> Outcome {
    validation_fails_without_barriers(a_solver_alternates_two_buffers)
}

fn validation_fails_several_buffers_without_barriers() -> Outcome {
    validation_fails_without_barriers(one_launch_writes_several_buffers)
}
