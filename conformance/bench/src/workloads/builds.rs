//! From the source of five kernels to the first result of one, with the caches cold and warm.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use cl_client::Enqueue;

use super::launches::{ITEMS, ONE_GROUP};
use super::throughput::{HISTOGRAM, MATHS, SGEMM, TRIAD};
use super::{Bench, expect_each};
use crate::timing::median;

const SAMPLES: usize = 3;

/// In milliseconds. A new `constant` changes the code of the kernel that runs, so no driver's cache holds it.
fn first_result(bench: &Bench, constant: u32) -> Result<f64> {
    let source = format!(
        "{TRIAD}{SGEMM}{MATHS}{HISTOGRAM}
        kernel void mark(global uint *out) {{ out[get_global_id(0)] = {constant}u ^ (uint)get_global_id(0); }}"
    );
    let mut marks = [0u32; ITEMS];
    let buffer = bench.context.buffer_from(&marks)?;

    let start = Instant::now();
    let kernel = bench.kernel(&source, "mark")?;
    bench.queue.launch(kernel.with(&[&buffer])?, ONE_GROUP)?;
    bench.queue.read(&buffer, 0, &mut marks)?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;

    expect_each(&marks, |i| constant ^ i as u32).map(|()| milliseconds)
}

/// The body of the new process. Its time leaves out loading the driver and making the context.
pub fn build_once_and_print(constant: u32) -> Result<()> {
    println!("{}", first_result(&Bench::open(false)?, constant)?);
    Ok(())
}

fn in_new_process(constant: u32) -> Result<f64> {
    let output =
        Command::new(std::env::current_exe()?).args(["build-once", &constant.to_string()]).output()?;
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

pub fn builds(bench: &Bench) -> Result<Vec<f64>> {
    // A driver loads its compiler at the first build, which is no part of the later ones.
    first_result(bench, fastrand::u32(..))?;
    let constants: [u32; SAMPLES] = std::array::from_fn(|_| fastrand::u32(..));
    let of_each = |build: &dyn Fn(u32) -> Result<f64>| {
        constants.into_iter().map(build).collect::<Result<_>>().map(median)
    };
    let in_this_process = |constant| first_result(bench, constant);
    // A program is run a second time after its first run has ended, which is when some drivers save their cache.
    let in_second_run = |constant: u32| in_new_process(!constant).and_then(|_| in_new_process(!constant));
    Ok(vec![of_each(&in_this_process)?, of_each(&in_this_process)?, of_each(&in_second_run)?])
}
