//! What programs do and benchmarks seldom: several queues, large buffers, pauses, and transfers of every size.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cl_client::sys::{CL_COMPLETE, CL_MEM_READ_WRITE};
use cl_client::{Enqueue, Kernel, Mem, Range};

use super::launches::{ONE_GROUP, advance};
use super::overlap::churned;
use super::{Bench, expect_each};
use crate::timing::{median, time};

fn seconds(work: impl FnOnce() -> cl_client::Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

fn churn_kernel(bench: &Bench, items: usize, rounds: u32) -> Result<(Kernel, Mem)> {
    let kernel = bench.kernel(include_str!("../../kernels/churn.cl"), "churn")?;
    let out = bench.context.buffer(CL_MEM_READ_WRITE, 4 * items)?;
    kernel.with(&[&out, &rounds])?;
    Ok((kernel, out))
}

/// The long kernel has eight groups, and so leaves a GPU room for another.
pub fn beside_a_long_kernel(bench: &Bench) -> Result<Vec<f64>> {
    const ITEMS: usize = 8 * 64;
    let rounds = bench.size(20 << 20, 1 << 20) as u32;
    let ((long, out), (short, state)) = (churn_kernel(bench, ITEMS, rounds)?, bench.advance_kernel()?);
    let other = bench.context.queue(bench.queue.device()?, 0)?;
    let mut samples = Vec::new();
    for _ in 0..6 {
        let running = bench.queue.tracked().launch(&long, Range::new([ITEMS]).local([64]))?;
        bench.queue.flush()?;
        std::thread::sleep(Duration::from_millis(10));
        ensure!(running.status()? != CL_COMPLETE, "the long kernel ended too soon");
        samples.push(seconds(|| other.launch(&short, ONE_GROUP).and(other.finish()))?);
        running.wait()?;
    }
    expect_each(&other.read_all::<u32>(&state)?, |_| samples.iter().fold(0, |state, _| advance(state, 1)))?;
    expect_each(&bench.queue.read_all::<u32>(&out)?[..2], |item| churned(item, rounds))?;
    Ok(vec![median(samples.split_off(1)) * 1e3])
}

pub fn large_buffer(bench: &Bench) -> Result<Vec<f64>> {
    let bytes = bench.size(6 << 30, 64 << 20);
    let (buffer, queue) = (bench.context.buffer(CL_MEM_READ_WRITE, bytes)?, &bench.queue);
    let kernel =
        bench.kernel("kernel void count(global uint4 *words) { words[get_global_id(0)]++; }", "count")?;
    queue.fill(&buffer, &[0u32], 0, bytes)?;
    let timing = bench.time_launch(kernel.with(&[&buffer])?, Range::new([bytes / 16]).local([256]))?;
    let mut words = [0u32; 1024];
    for offset in [0, bytes / 3 * 2 / 4096 * 4096, bytes - size_of_val(&words)] {
        queue.read(&buffer, offset, &mut words)?;
        expect_each(&words, |_| timing.runs as u32)?;
    }
    Ok(vec![2.0 * bytes as f64 / timing.seconds / 1e9])
}

/// A kernel of a millisecond or so runs ten times a second. The figure is from the eighth second.
pub fn after_light_use(bench: &Bench) -> Result<Vec<f64>> {
    const ROUNDS: u32 = 1000;
    let items = bench.size(4 << 20, 4 << 10);
    let ((kernel, out), queue) = (churn_kernel(bench, items, ROUNDS)?, &bench.queue);
    let mut samples = Vec::new();
    for _ in 0..80 {
        std::thread::sleep(Duration::from_millis(100));
        samples
            .push(seconds(|| queue.launch(&kernel, Range::new([items]).local([256])).and(queue.finish()))?);
    }
    expect_each(&queue.read_all::<u32>(&out)?[..1000], |item| churned(item, ROUNDS))?;
    Ok(vec![median(samples.split_off(70)) * 1e3])
}

/// A write and a blocking read, in microseconds.
pub fn round_trips(bench: &Bench) -> Result<Vec<f64>> {
    let round_trip = |bytes: usize| {
        let words = bytes.min(bench.size(usize::MAX, 16 << 20)) / 4;
        let (sent, mut received): (Vec<_>, _) = ((0..words as u32).collect(), vec![1u32; words]);
        let (buffer, queue) = (bench.context.buffer(CL_MEM_READ_WRITE, 4 * words)?, &bench.queue);
        let timing = time(|| {
            // SAFETY: the queue runs the blocking read after this write.
            unsafe { queue.write_unwaited(&buffer, 0, &sent) }?;
            Ok(queue.read(&buffer, 0, &mut received)?)
        })?;
        expect_each(&received, |i| sent[i]).map(|()| timing.seconds * 1e6)
    };
    [4, 16 << 10, 256 << 10, 1 << 20, 4 << 20, 16 << 20, 64 << 20, 1 << 30]
        .into_iter()
        .map(round_trip)
        .collect()
}

pub fn first_upload(bench: &Bench) -> Result<Vec<f64>> {
    let sent: Vec<_> = (0..bench.size(64 << 20, 4 << 20) as u32).collect();
    let (buffer, queue) = (bench.context.buffer(CL_MEM_READ_WRITE, 4 * sent.len())?, &bench.queue);
    let taken = seconds(|| queue.write(&buffer, 0, &sent).and(queue.finish()))?;
    expect_each(&queue.read_all::<u32>(&buffer)?, |i| sent[i])?;
    Ok(vec![4.0 * sent.len() as f64 / taken / 1e9])
}
