//! Shares one job between all the devices of a platform, and checks it. Nothing here knows that they are remote.
//!
//! There is a buffer for each device. In each round every device works on one, and then they all move on by one.

use anyhow::{Result, ensure};
use cl_client::sys::CL_DEVICE_VERSION;
use cl_client::{Context, Device, Enqueue, Info};

/// The result shows which devices worked on a buffer, and in which order.
const SOURCE: &str = "kernel void stamp(global uint *words, uint device) {
    words[get_global_id(0)] = words[get_global_id(0)] * 31 + device;
}";
const WORDS: usize = 1 << 18;
const ROUNDS: usize = 6;

fn main() -> Result<()> {
    let devices = Device::first()?.platform()?.devices()?;
    ensure!(devices.len() >= 2, "the platform has one device, and this needs two or more");
    for (number, device) in devices.iter().enumerate() {
        println!("device {number}: {}, {}", device.name()?, device.info_string(CL_DEVICE_VERSION)?);
    }
    let context = Context::new(&devices)?;
    let kernel = context.build(SOURCE, "")?.kernel("stamp")?;
    let queues = devices.iter().map(|&device| context.queue(device, 0)).collect::<Result<Vec<_>, _>>()?;

    let mut expected: Vec<Vec<u32>> =
        (0..devices.len()).map(|part| (part * WORDS..).take(WORDS).map(|i| i as u32).collect()).collect();
    let buffers = expected.iter().map(|words| context.buffer_from(words)).collect::<Result<Vec<_>, _>>()?;
    let mut latest = queues.iter().map(|queue| queue.tracked().marker()).collect::<Result<Vec<_>, _>>()?;
    for round in 0..ROUNDS {
        for (part, buffer) in buffers.iter().enumerate() {
            let device = (part + round) % devices.len();
            kernel.with(&[buffer, &(device as u32)])?;
            latest[part] = queues[device].after(&[&latest[part]]).launch(&kernel, WORDS)?;
            queues[device].flush()?;
            expected[part]
                .iter_mut()
                .for_each(|word| *word = word.wrapping_mul(31).wrapping_add(device as u32));
        }
    }

    for (part, buffer) in buffers.iter().enumerate() {
        let mut words = vec![0u32; WORDS];
        queues[part].after(&[&latest[part]]).read(buffer, 0, &mut words)?;
        ensure!(words == expected[part], "buffer {part} is wrong");
    }
    println!(
        "result:   {} buffers went from device to device {ROUNDS} times, and every word is right",
        buffers.len()
    );
    Ok(())
}
