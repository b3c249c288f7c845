//! Which pipeline a launch gets.

use crate::harness::prelude::*;
use crate::harness::process::{is_repeat, printed, repeat, set_env};
use crate::vulkan_calls::CallLog;

tests! {
    &[SPECIAL] => arguments_that_come_to_overlap_stay_right, a_pointer_that_loses_its_alignment_stays_right,
        an_argument_that_keeps_changing_costs_few_pipelines, a_binary_can_be_specialised_with_no_compiler;
    ONCE => a_hot_kernel_is_specialised_in_the_background_and_for_later_processes;
}

const PIPELINE: &str = "vkCreateComputePipelines";

/// Its result shows any load or store that has moved past another.
const SUMS: &str = "kernel void k(global uint *out, global const uint *in, int count) {
    for (int i = 0; i < count; i++) { out[0] += in[i]; out[i + 1] ^= in[i + 2] + 1; }
}";

/// The same on the words of one array, where the two arguments start at these.
fn sums(words: &mut [u32], out: usize, from: usize, count: usize) {
    for i in 0..count {
        words[out] = words[out].wrapping_add(words[from + i]);
        words[out + i + 1] ^= words[from + i + 2].wrapping_add(1);
    }
}

fn arguments_that_come_to_overlap_stay_right() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, unit) = (cl.kernel(SUMS)?, cl.alignment()? / 4);
    let mut model = noise::<u32>(1, 8 * unit);
    let parent = cl.buffer(&model)?;
    for (out, from) in
        [(0, 4), (4, 0), (1, 0), (0, 4), (2, 2), (0, 1)].map(|(out, from)| (out * unit, from * unit))
    {
        let parts = [parent.sub_buffer(0, 4 * out, 12 * unit)?, parent.sub_buffer(0, 4 * from, 12 * unit)?];
        cl.queue.launch(kernel.with(&[&parts[0], &parts[1], &(2 * unit as i32)])?, 1)?;
        sums(&mut model, out, from, 2 * unit);
        cl.expect(&parent, &model);
    }
    Ok(())
}

fn a_pointer_that_loses_its_alignment_stays_right() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, mut model) = (cl.kernel(SUMS)?, noise::<u32>(2, 200));
    let halves = [cl.svm(&model[..100])?, cl.svm(&model[100..])?];
    for (out, from) in [(0, 0), (4, 8), (1, 0), (4, 3)] {
        cl.queue.launch(kernel.with(&[&halves[0].part(out..100), &halves[1].part(from..100), &64i32])?, 1)?;
        sums(&mut model, out, 100 + from, 64);
        cl.expect_svm(&halves[0], &model[..100]);
    }
    Ok(())
}

fn an_argument_that_keeps_changing_costs_few_pipelines() -> Outcome {
    let log = CallLog::start();
    let cl = Cl::open()?;
    let (kernel, mut model) = (cl.kernel(SUMS)?, noise::<u32>(3, 200));
    let (out, from) = (cl.buffer(&model[..100])?, cl.buffer(&model[100..])?);
    for count in 1..60 {
        cl.queue.launch(kernel.with(&[&out, &from, &(count as i32)])?, 1)?;
        sums(&mut model, 0, 100, count);
    }
    cl.expect(&out, &model[..100]);
    assert_eq!(log.take()[PIPELINE], 2);
    Ok(())
}

fn a_binary_can_be_specialised_with_no_compiler() -> Outcome {
    let path = std::env::var_os("BINARY").map_or_else(|| folder_with(&[]).join("binary"), Into::into);
    let cl = Cl::open()?;
    if is_repeat() {
        let program = cl.context.program_from_binary(cl.device, &std::fs::read(path).unwrap())?;
        program.build("")?;
        cl.queue.launch(program.kernel("k")?.with(&[&cl.zeros(9)?, &cl.zeros(9)?, &5i32])?, 1)?;
        return Ok(cl.queue.finish()?);
    }
    std::fs::write(&path, &cl.context.build(SUMS, "")?.binaries()?[0]).unwrap();
    let settings = [("VULCL_CLANG", "/nowhere"), ("VULCL_CACHE_MB", "0"), ("VULCL_LOG", "info")];
    let text = printed(&repeat().env("BINARY", path).envs(settings).output().unwrap());
    assert!(text.contains("has a special pipeline") && text.contains("Scalar(5)"), "{text}");
    Ok(())
}

fn a_hot_kernel_is_specialised_in_the_background_and_for_later_processes() -> Outcome {
    if !is_repeat() {
        set_env("VULCL_CACHE_DIR", folder_with(&[]).join("cache"));
    }
    let log = (!is_repeat()).then(CallLog::start);
    let cl = Cl::open()?;
    let (kernel, out, from) = (cl.kernel(SUMS)?, cl.zeros(4000)?, cl.buffer(&noise::<u32>(4, 4000))?);
    kernel.with(&[&out, &from, &3000i32])?;
    cl.queue.launch(&kernel, 1)?;
    let Some(log) = log else { return Ok(cl.queue.finish()?) };
    assert_eq!(log.take()[PIPELINE], 1);
    eventually("a second pipeline", || {
        (0..200).for_each(|_| cl.queue.launch(&kernel, 1).unwrap());
        cl.queue.finish().unwrap();
        log.take().contains_key(PIPELINE)
    });
    eventually("a first launch that takes it", || {
        printed(&repeat().env("VULCL_LOG", "info").output().unwrap()).contains("has a special pipeline")
    });
    Ok(())
}
