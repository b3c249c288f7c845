//! Whether a driver grows with use, and whether it rests.

use std::time::Duration;

use anyhow::{Context, Result};
use cl_client::Enqueue;
use cl_client::sys::CL_MEM_READ_WRITE;

use super::launches::{ITEMS, ONE_GROUP, Series};
use super::{Bench, expect_each};

/// The queue is finished after this many steps, so that work in flight is not taken for growth.
const ROUND: usize = 10_000;
const ROUNDS: usize = 100;

fn resident_pages() -> Result<f64> {
    Ok(std::fs::read_to_string("/proc/self/statm")?.split(' ').nth(1).context("statm is short")?.parse()?)
}

/// The resident size after all rounds, over that after the first.
fn growth(bench: &Bench, mut step: impl FnMut(u32) -> Result<()>) -> Result<Vec<f64>> {
    let mut sizes = Vec::new();
    for _ in 0..ROUNDS {
        (1..=ROUND as u32).try_for_each(&mut step)?;
        bench.queue.finish()?;
        sizes.push(resident_pages()?);
    }
    Ok(vec![sizes[ROUNDS - 1] / sizes[0]])
}

pub fn launch_growth(bench: &Bench) -> Result<Vec<f64>> {
    let (kernel, state) = bench.advance_kernel()?;
    let ratio = growth(bench, |input| {
        kernel.set_arg(1, &input)?;
        Ok(bench.queue.launch(&kernel, ONE_GROUP)?)
    })?;
    let expected = Series { launches: ROUND, buffers: 1 }.expected(0, ROUNDS);
    expect_each(&bench.queue.read_all::<u32>(&state)?, |_| expected).map(|()| ratio)
}

/// Each buffer is filled, since a driver may put off allocating one that is never used.
pub fn buffer_growth(bench: &Bench) -> Result<Vec<f64>> {
    growth(bench, |step| {
        let bytes = 4 * ITEMS * (1 + step as usize % 8);
        let buffer = bench.context.buffer(CL_MEM_READ_WRITE, bytes)?;
        bench.queue.fill(&buffer, &[step], 0, bytes)?;
        if step % 500 == 0 { expect_each(&bench.queue.read_all::<u32>(&buffer)?, |_| step) } else { Ok(()) }
    })
}

fn cpu_milliseconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes one `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

pub fn idle(bench: &Bench) -> Result<Vec<f64>> {
    let (kernel, state) = bench.advance_kernel()?;
    bench.queue.tracked().launch(&kernel, ONE_GROUP)?.on_status(cl_client::sys::CL_COMPLETE, |_| ())?;
    expect_each(&bench.queue.read_all::<u32>(&state)?, |_| 1)?;
    // A driver may poll for a moment after its last command.
    std::thread::sleep(Duration::from_millis(300));
    let before = cpu_milliseconds();
    std::thread::sleep(Duration::from_secs(1));
    Ok(vec![cpu_milliseconds() - before])
}
