//! What the driver itself costs: launches of a kernel that does next to nothing.

use std::time::Instant;

use anyhow::Result;
use cl_client::sys::CL_MEM_READ_WRITE;
use cl_client::{Enqueue, Kernel, Mem, Range};

use super::{Bench, expect_each};
use crate::timing::{Timing, median, time};

pub const SOURCE: &str = include_str!("../../kernels/step.cl");
pub const ITEMS: usize = 64;
pub const ONE_GROUP: Range<1> = Range::new([ITEMS]).local([ITEMS]);

/// What the kernel does to each word.
pub fn advance(state: u32, input: u32) -> u32 {
    state.wrapping_mul(3).wrapping_add(input)
}

/// Launches in turn over some buffers, and then one wait. The launch numbered `n` has the input `n + 1`.
#[derive(Clone, Copy)]
pub struct Series {
    pub launches: usize,
    pub buffers: usize,
}

impl Series {
    pub const ONE: Self = Self { launches: 1, buffers: 1 };
    pub const DEPENDENT: Self = Self { launches: 4000, buffers: 1 };
    pub const INDEPENDENT: Self = Self { launches: 4000, buffers: 16 };

    /// What a buffer that started as zero holds after the series has run so often.
    pub fn expected(self, buffer: usize, runs: usize) -> u32 {
        let inputs = (0..runs).flat_map(|_| (buffer..self.launches).step_by(self.buffers));
        inputs.fold(0, |state, launch| advance(state, launch as u32 + 1))
    }

    pub fn microseconds_each(self, timing: &Timing) -> f64 {
        timing.seconds * 1e6 / self.launches as f64
    }
}

impl Bench {
    pub(super) fn advance_kernel(&self) -> Result<(Kernel, Mem)> {
        let (kernel, state) = (self.kernel(SOURCE, "advance")?, self.context.buffer_from(&[0u32; ITEMS])?);
        kernel.with(&[&state, &1u32])?;
        Ok((kernel, state))
    }

    fn series(&self, series: Series) -> Result<Vec<f64>> {
        let (kernel, first) = self.advance_kernel()?;
        let mut buffers = vec![first];
        for _ in 1..series.buffers {
            buffers.push(self.context.buffer_from(&[0u32; ITEMS])?);
        }
        let timing = time(|| {
            for launch in 0..series.launches {
                if series.buffers > 1 {
                    kernel.set_arg(0, &buffers[launch % series.buffers])?;
                }
                kernel.set_arg(1, &(launch as u32 + 1))?;
                self.queue.launch(&kernel, ONE_GROUP)?;
            }
            Ok(self.queue.finish()?)
        })?;
        for (index, buffer) in buffers.iter().enumerate() {
            let expected = series.expected(index, timing.runs);
            expect_each(&self.queue.read_all::<u32>(buffer)?, |_| expected)?;
        }
        Ok(vec![series.microseconds_each(&timing)])
    }
}

pub fn one_launch(bench: &Bench) -> Result<Vec<f64>> {
    bench.series(Series::ONE)
}

pub fn dependent(bench: &Bench) -> Result<Vec<f64>> {
    bench.series(Series::DEPENDENT)
}

pub fn independent(bench: &Bench) -> Result<Vec<f64>> {
    bench.series(Series::INDEPENDENT)
}

/// The time until all have run, and the time in the enqueue alone. A driver without command buffers enqueues each.
pub fn replay(bench: &Bench) -> Result<Vec<f64>> {
    const SERIES: Series = Series { launches: 1000, buffers: 1 };
    let ((kernel, state), queue) = (bench.advance_kernel()?, &bench.queue);
    let each_launch = |launch: &dyn Fn() -> cl_client::Result<()>| {
        (1..=SERIES.launches as u32).try_for_each(|input| kernel.set_arg(1, &input).and_then(|()| launch()))
    };
    let recorded = queue.device()?.has_command_buffers()?.then(|| queue.command_buffer(0)).transpose()?;
    if let Some(recorded) = &recorded {
        each_launch(&|| recorded.record().launch(&kernel, ONE_GROUP).map(drop))?;
        recorded.finalize()?;
    }
    let mut on_host = Vec::new();
    let timing = time(|| {
        let start = Instant::now();
        match &recorded {
            Some(recorded) => queue.replay(recorded)?,
            None => each_launch(&|| queue.launch(&kernel, ONE_GROUP))?,
        }
        // So that work which a driver puts off until the submission counts too.
        queue.flush()?;
        on_host.push(start.elapsed().as_secs_f64());
        Ok(queue.finish()?)
    })?;
    let expected = SERIES.expected(0, timing.runs);
    expect_each(&queue.read_all::<u32>(&state)?, |_| expected)?;
    Ok(vec![timing.seconds * 1e6, median(on_host) * 1e6])
}

pub fn round_trip(bench: &Bench) -> Result<Vec<f64>> {
    let ((kernel, buffer), queue) = (bench.advance_kernel()?, &bench.queue);
    let (mut sent, mut received) = ([0u32; ITEMS], [0u32; ITEMS]);
    let timing = time(|| {
        sent = [sent[0] + 1; ITEMS];
        // SAFETY: `sent` is next changed after the blocking read, which the queue runs after this write.
        unsafe { queue.write_unwaited(&buffer, 0, &sent) }?;
        queue.launch(&kernel, ONE_GROUP)?;
        queue.read(&buffer, 0, &mut received)?;
        expect_each(&received, |i| advance(sent[i], 1))
    })?;
    Ok(vec![timing.seconds * 1e6])
}

/// The launch covers the buffer, and the read takes its last 256 bytes.
pub fn short_lived(bench: &Bench) -> Result<Vec<f64>> {
    const BYTES: usize = 1 << 20;
    let ((kernel, _), queue) = (bench.advance_kernel()?, &bench.queue);
    let (mut pattern, mut received) = (0u32, [0u32; ITEMS]);
    let timing = time(|| {
        pattern += 1;
        let buffer = bench.context.buffer(CL_MEM_READ_WRITE, BYTES)?;
        queue.fill(&buffer, &[pattern], 0, BYTES)?;
        queue.launch(kernel.with(&[&buffer])?, Range::new([BYTES / 4]).local([256]))?;
        queue.read(&buffer, BYTES - size_of_val(&received), &mut received)?;
        expect_each(&received, |_| advance(pattern, 1))
    })?;
    Ok(vec![timing.seconds * 1e6])
}
