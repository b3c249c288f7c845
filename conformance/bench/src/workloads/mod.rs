//! The workloads. Each runs on a driver with no extensions too, and checks its result after the timing.

pub mod builds;
pub mod drawing;
pub mod everyday;
pub mod launches;
pub mod memory;
pub mod overlap;
pub mod particles;
pub mod programs;
pub mod real_use;
pub mod throughput;

use std::fmt;

use anyhow::{Result, bail};
use cl_client::{Context, Device, Kernel, Queue};

pub struct Bench {
    context: Context,
    queue: Queue,
    small: bool,
}

/// A program that is not installed, which is no failure.
#[derive(Debug)]
pub struct Missing(&'static str);

impl fmt::Display for Missing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} is not installed", self.0)
    }
}

impl std::error::Error for Missing {}

impl Bench {
    pub fn open(small: bool) -> Result<Self> {
        let device = Device::first()?;
        let context = Context::new(&[device])?;
        Ok(Self { queue: context.queue(device, 0)?, context, small })
    }

    fn size(&self, full: usize, small: usize) -> usize {
        if self.small { small } else { full }
    }

    fn kernel(&self, source: &str, name: &str) -> Result<Kernel> {
        Ok(self.context.build(source, "")?.kernel(name)?)
    }
}

pub fn expect_each<T: PartialEq + fmt::Debug>(values: &[T], expected: impl Fn(usize) -> T) -> Result<()> {
    match (0..values.len()).find(|&i| values[i] != expected(i)) {
        Some(i) => bail!("wrong result: element {i} is {:?}, not {:?}", values[i], expected(i)),
        None => Ok(()),
    }
}
