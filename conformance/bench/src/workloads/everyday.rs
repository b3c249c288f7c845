//! Ordinary kernels, each timed in its steady state and then checked against a sum that PoCL gave.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cl_client::{Enqueue, Local, Range};

use super::Bench;
use super::throughput::exact_floats;
use crate::table::{Row, Target};

const SOURCE: &str = include_str!("../../kernels/everyday.cl");
/// Time enough for a driver that compiles a hot kernel again.
const SETTLING: Duration = Duration::from_millis(400);

#[derive(Clone, Copy)]
enum Items {
    /// `n` of them.
    Line,
    /// `n` times `n`, in one dimension.
    Flat,
    /// `n` divided by this on each of two axes.
    Square(usize),
}

struct Everyday {
    name: &'static str,
    items: Items,
    writes_floats: bool,
    /// `n` and the checksum, at the full size and at the small one.
    sizes: [(usize, f64); 2],
}

const fn floats(name: &'static str, items: Items, sizes: [(usize, f64); 2]) -> Everyday {
    Everyday { name, items, writes_floats: true, sizes }
}

const fn integers(name: &'static str, items: Items, sizes: [(usize, f64); 2]) -> Everyday {
    Everyday { name, items, writes_floats: false, sizes }
}

const KERNELS: [Everyday; 24] = {
    use Items::*;
    [
        floats("naive_gemm", Square(1), [(1024, 2.316_130e10), (128, 1.089_132e8)]),
        floats("rank_update", Square(1), [(512, 7.978_941e9), (128, 2.445_650e8)]),
        floats("blocked_gemm", Square(4), [(2048, 1.476_718e11), (128, 1.089_132e8)]),
        floats("row_sums", Line, [(4096, 2.216_923e8), (512, 6.591_659e6)]),
        floats("column_means", Line, [(4096, 3.166_332e4), (512, 3.772_021e3)]),
        floats("sparse_rows", Line, [(1 << 20, 1.976_575e9), (1 << 14, 3.046_561e7)]),
        floats("stencil", Square(1), [(4096, 7.575_915e8), (512, 1.175_189e7)]),
        floats("convolution", Square(1), [(2048, 1.594_225e10), (128, 6.287_706e7)]),
        floats("filter", Line, [(1 << 22, 1.768_791e10), (1 << 14, 6.905_760e7)]),
        floats("transpose", Square(1), [(4096, 1.950_025e9), (256, 7.612_106e6)]),
        floats("reduction", Line, [(1 << 18, 1.284_212e8), (1 << 12, 5.471_850e5)]),
        floats("scan", Line, [(1 << 24, 1.959_974e10), (1 << 14, 1.911_275e7)]),
        floats("running_sums", Line, [(4096, 2.666_718e11), (512, 5.361_948e8)]),
        integers("float_histogram", Line, [(1 << 20, 2.597_265e6), (1 << 14, 1.746_160e6)]),
        floats("bodies", Line, [(1 << 14, 7.539_047e8), (1 << 10, 3.003_229e6)]),
        integers("nearest_centre", Line, [(1 << 21, 6.982_216e8), (1 << 13, 2.655_514e6)]),
        floats("option_prices", Line, [(1 << 24, 3.717_017e9), (1 << 16, 1.460_488e7)]),
        floats("softmax", Line, [(1 << 20, 4.878_942e7), (1 << 14, 7.595_750e5)]),
        floats("small_ffts", Line, [(1 << 20, 5.368_939e11), (1 << 14, 8.388_864e9)]),
        floats("median", Square(1), [(4096, 9.077_180e8), (256, 3.606_988e6)]),
        integers("grey_bytes", Line, [(1 << 24, 6.183_314e10), (1 << 18, 9.668_279e8)]),
        integers("checksums", Line, [(1 << 20, 2.479_294e10), (1 << 14, 3.857_736e8)]),
        integers("escape_times", Square(1), [(4096, 1.636_773e10), (256, 6.399_468e7)]),
        floats("flat_indices", Flat, [(4096, 8.642_988e9), (512, 1.333_217e8)]),
    ]
};

pub const ROWS: [Row; KERNELS.len() + 1] = {
    let mean =
        Row { title: "everyday kernels: the geometric mean", unit: "µs", target: Target::TimeAtMost(0.85) };
    let (mut rows, mut index) = ([mean; _], 0);
    while index < KERNELS.len() {
        rows[index] = Row { title: KERNELS[index].name, target: Target::TimeAtMost(1.15), ..mean };
        index += 1;
    }
    rows
};

pub fn each(bench: &Bench) -> Result<Vec<f64>> {
    let words = bench.size(1 << 24, 1 << 18);
    // Some kernels read a little past their last element.
    let input = |seed| bench.context.buffer_from(&exact_floats(seed, words + 1024));
    let (out, a, b) = (bench.context.buffer_from(&vec![0u32; words])?, input(1)?, input(2)?);
    let program = bench.context.build(SOURCE, "")?;
    let mut times = Vec::new();
    for everyday in &KERNELS {
        let (kernel, (n, expected)) =
            (program.kernel(everyday.name)?, everyday.sizes[usize::from(bench.small)]);
        kernel.with(&[&out, &a, &b, &(n as i32), &Local(1024)])?;
        let range = match everyday.items {
            Items::Line => Range::new([n, 1]).local([256, 1]),
            Items::Flat => Range::new([n * n, 1]).local([256, 1]),
            Items::Square(share) => Range::new([n / share; 2]).local([16, 16]),
        };
        let start = Instant::now();
        while start.elapsed() < SETTLING {
            bench.queue.launch(&kernel, range).and_then(|()| bench.queue.finish())?;
        }
        times.push(bench.time_launch(&kernel, range)?.seconds * 1e6);

        bench.queue.fill(&out, &[0u32], 0, 4 * words)?;
        bench.queue.launch(&kernel, range)?;
        let sum = checksum(&bench.queue.read_all(&out)?, everyday.writes_floats);
        // Drivers may fuse and round differently.
        ensure!(
            (sum / expected - 1.0).abs() < 2e-5,
            "wrong result: {} sums to {sum:e}, not {expected:e}",
            everyday.name
        );
    }
    let mean = (times.iter().map(|time| time.ln()).sum::<f64>() / times.len() as f64).exp();
    Ok([times, vec![mean]].concat())
}

/// Weights make it depend on each value's place, and on its sign.
fn checksum(words: &[u32], are_floats: bool) -> f64 {
    let size = |word: u32| {
        if are_floats {
            f64::from(f32::from_bits(word))
        } else {
            word.to_le_bytes().map(f64::from).iter().sum()
        }
    };
    let weighted =
        |(index, &word): (usize, &u32)| (size(word).abs() + size(word) / 2.0) * (1 + index % 61) as f64;
    words.iter().enumerate().map(weighted).sum()
}
