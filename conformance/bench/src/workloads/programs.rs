//! Whole programs, warm. Other people's are taken from the system, and reported as missing when they are not there.

use std::f64::consts::PI;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use cl_client::sys::{CL_MEM_READ_WRITE, cl_command_queue, cl_event, cl_mem};
use cl_client::{Enqueue, Range};

use super::throughput::Product;
use super::{Bench, Missing};
use crate::timing::{median, time};

/// What a program prints on stdout.
fn output_of(program: &'static str, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(program);
    // SAFETY: `prctl` is safe after a fork. It keeps the program from outliving a worker that ran out of time.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        })
    };
    let output = match command.args(arguments).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(Missing(program).into()),
        other => other?,
    };
    ensure!(
        output.status.success(),
        "{program}: {}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The best figure, over the vector widths, in the section of clpeak's output whose heading starts so.
fn peak(output: &str, heading: &str) -> Option<f64> {
    let section = output.lines().map(str::trim).skip_while(|line| !line.starts_with(heading)).skip(1);
    section.map_while(|line| line.split_once(':')?.1.trim().parse().ok()).max_by(f64::total_cmp)
}

/// clpeak does not check its results, and sizes its work from the device.
pub fn clpeak(_: &Bench) -> Result<Vec<f64>> {
    let tests = ["--global-bandwidth", "--compute-sp", "--compute-dp", "--compute-integer"];
    let output = output_of("clpeak", &[&["-p", "0", "-d", "0"], &tests[..]].concat())?;
    let headings = ["Global memory bandwidth", "Single-precision", "Double-precision", "Integer compute"];
    let figure =
        |heading| peak(&output, heading).with_context(|| format!("no figure under {heading:?}:\n{output}"));
    headings.into_iter().map(figure).collect()
}

pub fn clblast(bench: &Bench) -> Result<Vec<f64>> {
    #[rustfmt::skip]
    type Sgemm = unsafe extern "C" fn(
        i32, i32, i32, usize, usize, usize, f32, cl_mem, usize, usize, cl_mem, usize, usize, f32, cl_mem, usize, usize,
        *mut cl_command_queue, *mut cl_event,
    ) -> i32;
    const ROW_MAJOR: i32 = 101;
    const PLAIN: i32 = 111;

    // SAFETY: loading CLBlast only sets up its own tables. It stays loaded, as in a program linked with it.
    let library = unsafe { libloading::Library::new("libclblast.so.1") }.map_err(|_| Missing("CLBlast"))?;
    // SAFETY: this is the function's type in clblast_c.h.
    let sgemm: Sgemm = *unsafe { Box::leak(Box::new(library)).get(b"CLBlastSgemm") }?;
    let product = Product::new(bench)?;
    let (n, a, b, c) = (product.side, product.a.raw(), product.b.raw(), product.c.raw());
    let timing = time(|| {
        let queue = &mut bench.queue.raw();
        // SAFETY: the three buffers hold n × n floats.
        let status = unsafe {
            sgemm(ROW_MAJOR, PLAIN, PLAIN, n, n, n, 1.0, a, 0, n, b, 0, n, 0.0, c, 0, n, queue, null_mut())
        };
        ensure!(status == 0, "CLBlastSgemm returned {status}");
        Ok(bench.queue.finish()?)
    })?;
    product.check(bench)?;
    Ok(vec![timing.seconds * 1e3])
}

fn python(module: &'static str, script: &str, size: usize) -> Result<Vec<f64>> {
    let probe = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]))";
    ensure!(output_of("python3", &["-c", probe, module])?.trim() != "None", Missing(module));
    let output = output_of("python3", &["-c", script, &size.to_string()])?;
    let seconds = serde_json::from_str(&output)
        .with_context(|| format!("it printed more than its times:\n{output}"))?;
    Ok(vec![median(seconds) * 1e3])
}

pub fn pyopencl(bench: &Bench) -> Result<Vec<f64>> {
    python("pyopencl", include_str!("../../programs/pyopencl_scan.py"), bench.size(32 << 20, 1 << 18))
}

pub fn radix_sort(bench: &Bench) -> Result<Vec<f64>> {
    let keys = bench.size(16 << 20, 1 << 14);
    let milliseconds = python("pyopencl", include_str!("../../programs/pyopencl_sort.py"), keys)?[0];
    Ok(vec![keys as f64 / milliseconds / 1e3])
}

/// Hashes a second: the last field of the line `device:mode:clock:memory clock:milliseconds:rate`.
fn hash_rate(output: &str, mode: &str) -> Option<f64> {
    let line = output.lines().find(|line| line.starts_with(&format!("1:{mode}:")))?;
    line.rsplit(':').next()?.parse().ok().filter(|&rate| rate > 0.0)
}

/// hashcat's own benchmark, which first tests the kernel on a known hash and gives no rate if that fails.
fn hashcat(mode: &str) -> Result<Vec<f64>> {
    let options = "--benchmark --machine-readable --hwmon-disable --backend-ignore-cuda --backend-ignore-hip \
                   --opencl-device-types=1,2,3 --backend-devices=1 --hash-type";
    let output = output_of("hashcat", &options.split_whitespace().chain([mode]).collect::<Vec<_>>())?;
    Ok(vec![hash_rate(&output, mode).with_context(|| format!("it gave no rate:\n{output}"))? / 1e6])
}

pub fn hashcat_md5(_: &Bench) -> Result<Vec<f64>> {
    hashcat("0")
}

pub fn hashcat_sha256(_: &Bench) -> Result<Vec<f64>> {
    hashcat("1400")
}

pub fn opencv(bench: &Bench) -> Result<Vec<f64>> {
    python("cv2", include_str!("../../programs/opencv_pipeline.py"), bench.size(3840, 480))
}

/// Uploads a grid, makes Jacobi passes between two buffers, and reads the grid back.
pub fn solver(bench: &Bench) -> Result<Vec<f64>> {
    const PASSES: usize = 1000;
    let side = bench.size(1024, 96);
    // A standing wave keeps its shape and shrinks by a known factor in each pass, about a thousandth.
    let step = PI * (side / 64) as f64 / (side - 1) as f64;
    let wave = |i: usize| ((i % side) as f64 * step).sin() * ((i / side) as f64 * step).sin();
    let start: Vec<f32> = (0..side * side).map(|i| wave(i) as f32).collect();

    let kernel = bench.kernel(include_str!("../../kernels/jacobi.cl"), "jacobi")?;
    let grid = || bench.context.buffer(CL_MEM_READ_WRITE, 4 * start.len());
    let (grids, mut end) = ([grid()?, grid()?], vec![0f32; start.len()]);
    let timing = time(|| {
        bench.queue.write(&grids[0], 0, &start)?;
        for pass in 0..PASSES {
            kernel.with(&[&grids[1 - pass % 2], &grids[pass % 2], &(side as i32)])?;
            bench.queue.launch(&kernel, Range::new([side; 2]).local([32, 8]))?;
        }
        Ok(bench.queue.read(&grids[PASSES % 2], 0, &mut end)?)
    })?;

    let shrunk = step.cos().powi(PASSES as i32);
    for (i, &value) in end.iter().enumerate() {
        let exact = wave(i) * shrunk;
        ensure!((f64::from(value) - exact).abs() < 2e-5, "wrong result: element {i} is {value}, not {exact}");
    }
    Ok(vec![timing.seconds * 1e3])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_peak_is_the_best_of_its_own_section() {
        let output = "  A (GBPS)\n   float   : 2.5\n   float2  : 7.25\n\n  B (GFLOPS)\n   float   : 90\n\n  C\n no support";
        assert_eq!(
            ["A", "B", "C", "D"].map(|heading| super::peak(output, heading)),
            [Some(7.25), Some(90.0), None, None]
        );
    }
}
