//! An upload on one queue, beside a kernel of equal length on another.

use anyhow::{Result, ensure};
use cl_client::sys::CL_MEM_READ_WRITE;
use cl_client::{Enqueue, Range};

use super::{Bench, expect_each};
use crate::timing::time;

pub fn churned(item: usize, rounds: u32) -> u32 {
    (0..rounds)
        .fold(item as u32, |x, round| x.wrapping_mul(1_664_525).wrapping_add(x >> 15).wrapping_add(round))
}

/// The time of both together over that of the shorter alone: 1 is a perfect overlap, and 2 is none.
pub fn upload_and_kernel(bench: &Bench) -> Result<Vec<f64>> {
    let (context, computing) = (&bench.context, &bench.queue);
    let uploading = context.queue(computing.device()?, 0)?;
    let mut sent = vec![1u32; bench.size(64 << 20, 4 << 20)];
    let items = bench.size(4 << 20, 4 << 10);
    let target = context.buffer(CL_MEM_READ_WRITE, 4 * sent.len())?;
    let out = context.buffer(CL_MEM_READ_WRITE, 4 * items)?;
    let kernel = bench.kernel(include_str!("../../kernels/churn.cl"), "churn")?;

    let seconds = |rounds: Option<u32>, upload: Option<&[u32]>| {
        let timing = time(|| {
            if let Some(rounds) = rounds {
                computing.launch(kernel.with(&[&out, &rounds])?, Range::new([items]).local([256]))?;
                computing.flush()?;
            }
            if let Some(data) = upload {
                // SAFETY: the queue is finished just below.
                unsafe { uploading.write_unwaited(&target, 0, data) }?;
                uploading.finish()?;
            }
            Ok(computing.finish()?)
        })?;
        anyhow::Ok(timing.seconds)
    };
    let upload = seconds(None, Some(&sent))?;
    let (mut rounds, mut compute) = (1000, seconds(Some(1000), None)?);
    for _ in 0..2 {
        rounds = (f64::from(rounds) * upload / compute).ceil() as u32;
        compute = seconds(Some(rounds), None)?;
    }

    // What is checked must come from the runs together.
    (0..).zip(&mut sent).for_each(|(i, word)| *word = i);
    computing.fill(&out, &[0u32], 0, 4 * items)?;
    let together = seconds(Some(rounds), Some(&sent))?;
    expect_each(&uploading.read_all::<u32>(&target)?, |i| sent[i])?;
    let results = computing.read_all::<u32>(&out)?;
    for item in (0..items).step_by(items / 100) {
        ensure!(results[item] == churned(item, rounds), "wrong result: element {item} of the kernel's");
    }
    Ok(vec![together / upload.min(compute)])
}
