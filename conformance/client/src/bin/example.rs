//! Computes `y = a * x + y` on the first OpenCL device, checks the result, and prints the device and the time.

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use cl_client::{Context, Device, Enqueue};

const SOURCE: &str = "
kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}";
const COUNT: usize = 1 << 20;
const FACTOR: f32 = 3.0;

fn run() -> Result<(), Box<dyn Error>> {
    let device = Device::first()?;
    println!("platform: {}", device.platform()?.name()?);
    println!("device:   {}", device.name()?);
    let context = Context::new(&[device])?;
    let queue = context.queue(device, 0)?;

    let start = Instant::now();
    let kernel = context.build(SOURCE, "")?.kernel("saxpy")?;
    println!("build:    {:.1?}", start.elapsed());

    // Small whole numbers, so that every device must give exactly the same sums.
    let x: Vec<f32> = (0..COUNT).map(|i| (i % 1000) as f32).collect();
    let y: Vec<f32> = (0..COUNT).map(|i| (i % 77) as f32).collect();
    let start = Instant::now();
    let (x_buffer, y_buffer) = (context.buffer_from(&x)?, context.buffer_from(&y)?);
    queue.launch(kernel.with(&[&y_buffer, &x_buffer, &FACTOR])?, COUNT)?;
    let result: Vec<f32> = queue.read_all(&y_buffer)?;
    println!("time:     {:.1?} to upload, launch and read back", start.elapsed());

    if let Some(i) = (0..COUNT).find(|&i| result[i] != FACTOR * x[i] + y[i]) {
        return Err(format!("element {i} is {}, not {}", result[i], FACTOR * x[i] + y[i]).into());
    }
    println!("result:   all {COUNT} values of y = {FACTOR} * x + y are right");
    Ok(())
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("vulcl-example: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
