//! Large transfers, and kernels that keep the device busy.

use anyhow::{Result, ensure};
use cl_client::sys::CL_MEM_READ_WRITE;
use cl_client::{Enqueue, Kernel, Mem, Range};

use super::{Bench, expect_each};
use crate::timing::{Timing, time};

pub const TRIAD: &str = include_str!("../../kernels/triad.cl");
pub const SGEMM: &str = include_str!("../../kernels/sgemm.cl");
pub const MATHS: &str = include_str!("../../kernels/maths.cl");
pub const HISTOGRAM: &str = include_str!("../../kernels/histogram.cl");
const BRIGHTEN: &str = include_str!("../../kernels/brighten.cl");
const SCRAMBLE: &str = include_str!("../../kernels/scramble.cl");

/// 256 MiB of 32-bit words, or 16 MiB.
fn words(bench: &Bench) -> usize {
    bench.size(64 << 20, 4 << 20)
}

fn random<T>(seed: u64, count: usize, draw: impl Fn(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut generator = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| draw(&mut generator)).collect()
}

/// Whole numbers so small that sums of their products are exact in any order.
pub fn exact_floats(seed: u64, count: usize) -> Vec<f32> {
    random(seed, count, |generator| generator.i32(-8..8) as f32)
}

impl Bench {
    /// The time of one launch, taken from several in a row so that the wait's latency counts for little.
    pub(super) fn time_launch<const N: usize>(&self, kernel: &Kernel, range: Range<N>) -> Result<Timing> {
        let in_a_row = self.size(8, 1);
        let timing = time(|| {
            (0..in_a_row).try_for_each(|_| self.queue.launch(kernel, range))?;
            Ok(self.queue.finish()?)
        })?;
        Ok(Timing { seconds: timing.seconds / in_a_row as f64, runs: timing.runs * in_a_row })
    }
}

fn billions_a_second(amount: usize, timing: &Timing) -> f64 {
    amount as f64 / timing.seconds / 1e9
}

pub fn transfer(bench: &Bench) -> Result<Vec<f64>> {
    let sent = random(1, words(bench), |generator| generator.u32(..));
    let (bytes, mut received) = (4 * sent.len(), vec![0u32; sent.len()]);
    let buffer = bench.context.buffer(CL_MEM_READ_WRITE, bytes)?;
    // A blocking write may return before the data is on the device.
    let up = time(|| Ok(bench.queue.write(&buffer, 0, &sent).and_then(|()| bench.queue.finish())?))?;
    let down = time(|| Ok(bench.queue.read(&buffer, 0, &mut received)?))?;
    expect_each(&received, |i| sent[i])?;
    Ok(vec![billions_a_second(bytes, &up), billions_a_second(bytes, &down)])
}

pub fn triad(bench: &Bench) -> Result<Vec<f64>> {
    let (count, context) = (words(bench), &bench.context);
    let (b, c) = (exact_floats(1, count), exact_floats(2, count));
    let buffers =
        [context.buffer(CL_MEM_READ_WRITE, 4 * count)?, context.buffer_from(&b)?, context.buffer_from(&c)?];
    let kernel = bench.kernel(TRIAD, "triad")?;
    kernel.with(&[&buffers[0], &buffers[1], &buffers[2], &3f32])?;
    let timing = bench.time_launch(&kernel, Range::new([count]))?;
    expect_each(&bench.queue.read_all::<f32>(&buffers[0])?, |i| b[i] + 3.0 * c[i])?;
    Ok(vec![billions_a_second(12 * count, &timing)])
}

/// The row-major square matrices of `C = A * B`.
pub struct Product {
    pub side: usize,
    pub a: Mem,
    pub b: Mem,
    pub c: Mem,
    factors: [Vec<f32>; 2],
}

impl Product {
    pub fn new(bench: &Bench) -> Result<Self> {
        let side = bench.size(4096, 256);
        let factors = [1, 2].map(|seed| exact_floats(seed, side * side));
        let (a, b) = (bench.context.buffer_from(&factors[0])?, bench.context.buffer_from(&factors[1])?);
        Ok(Self { side, a, b, c: bench.context.buffer_from(&vec![0f32; side * side])?, factors })
    }

    /// Freivalds' check, `C v = A (B v)` for a random `v`, which covers every element in quadratic time.
    pub fn check(&self, bench: &Bench) -> Result<()> {
        let apply = |matrix: &[f32], vector: &[f64]| -> Vec<f64> {
            matrix
                .chunks(self.side)
                .map(|row| row.iter().zip(vector).map(|(&m, v)| f64::from(m) * v).sum())
                .collect()
        };
        let vector = random(3, self.side, |generator| generator.u32(1..1000).into());
        let expected = apply(&self.factors[0], &apply(&self.factors[1], &vector));
        expect_each(&apply(&bench.queue.read_all(&self.c)?, &vector), |row| expected[row])
    }
}

pub fn sgemm(bench: &Bench) -> Result<Vec<f64>> {
    let (product, kernel) = (Product::new(bench)?, bench.kernel(SGEMM, "sgemm")?);
    kernel.with(&[&product.c, &product.a, &product.b, &(product.side as i32)])?;
    let timing = bench.time_launch(&kernel, Range::new([product.side / 4; 2]).local([16, 16]))?;
    product.check(bench)?;
    Ok(vec![billions_a_second(2 * product.side.pow(3), &timing)])
}

pub fn maths(bench: &Bench) -> Result<Vec<f64>> {
    let count = bench.size(16 << 20, 1 << 15);
    // Multiples of 2⁻¹⁶ in [1, 9), so that the kernel's steps of 0.25 are exact.
    let inputs = random(1, count, |generator| generator.u32(1 << 16..9 << 16) as f32 / 65536.0);
    let buffers = [bench.context.buffer(CL_MEM_READ_WRITE, 4 * count)?, bench.context.buffer_from(&inputs)?];
    let kernel = bench.kernel(MATHS, "maths")?;
    let timing =
        bench.time_launch(kernel.with(&[&buffers[0], &buffers[1]])?, Range::new([count]).local([256]))?;

    let sums = bench.queue.read_all::<f32>(&buffers[0])?;
    for i in (0..count).step_by(count / 20_000) {
        let points = (0..16).map(|round| f64::from(inputs[i]) + 0.25 * f64::from(round));
        let exact: f64 =
            points.map(|x| x.sin() + (-x).exp() + x.ln() + x.sqrt() + x.powf(0.7f32.into())).sum();
        // pow may be 16 ulp off, and the additions round.
        let near = (f64::from(sums[i]) / exact - 1.0).abs() < 2e-6;
        ensure!(near, "wrong result: element {i} is {}, not {exact}", sums[i]);
    }
    Ok(vec![billions_a_second(count, &timing)])
}

pub fn histogram(bench: &Bench) -> Result<Vec<f64>> {
    let values = random(1, words(bench), |generator| generator.u32(..));
    let buffers = [bench.context.buffer_from(&[0u32; 256])?, bench.context.buffer_from(&values)?];
    let kernel = bench.kernel(HISTOGRAM, "histogram")?;
    kernel.with(&[&buffers[0], &buffers[1], &(values.len() as u32)])?;
    let timing = bench.time_launch(&kernel, Range::new([values.len() / 64]).local([256]))?;

    let mut counts = [0u32; 256];
    values.iter().for_each(|&value| counts[value as usize & 255] += 1);
    expect_each(&bench.queue.read_all::<u32>(&buffers[0])?, |bin| {
        counts[bin].wrapping_mul(timing.runs as u32)
    })?;
    Ok(vec![billions_a_second(values.len(), &timing)])
}

pub fn bytes(bench: &Bench) -> Result<Vec<f64>> {
    let pixels = random(1, words(bench), |generator| generator.u8(..));
    let buffers =
        [bench.context.buffer(CL_MEM_READ_WRITE, pixels.len())?, bench.context.buffer_from(&pixels)?];
    let kernel = bench.kernel(BRIGHTEN, "brighten")?;
    let timing = bench
        .time_launch(kernel.with(&[&buffers[0], &buffers[1]])?, Range::new([pixels.len()]).local([256]))?;
    expect_each(&bench.queue.read_all::<u8>(&buffers[0])?, |i| pixels[i].saturating_add(40))?;
    Ok(vec![billions_a_second(pixels.len(), &timing)])
}

pub fn longs(bench: &Bench) -> Result<Vec<f64>> {
    let count = bench.size(4 << 20, 1 << 16);
    let (out, kernel) =
        (bench.context.buffer(CL_MEM_READ_WRITE, 8 * count)?, bench.kernel(SCRAMBLE, "scramble")?);
    let timing = bench.time_launch(kernel.with(&[&out])?, Range::new([count]).local([256]))?;
    let step = |x: u64, round| (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(round);
    expect_each(&bench.queue.read_all::<u64>(&out)?, |i| (0..64).fold(i as u64, step))?;
    Ok(vec![billions_a_second(count, &timing)])
}
