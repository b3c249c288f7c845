//! The child process that measures one driver, and what it tells its parent: a line of JSON for each workload.

use anyhow::{Context, Result};
use cl_client::sys::CL_DRIVER_VERSION;
use cl_client::{Device, Info};
use serde::{Deserialize, Serialize};

use crate::bare_vulkan::Bare;
use crate::table::{self, Workload};
use crate::workloads::{Bench, Missing};

#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub device: String,
    pub version: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome<T> {
    Measured(T),
    Missing(String),
    Failed(String),
}

#[derive(clap::Args)]
pub struct Job {
    #[arg(long)]
    small: bool,
    #[arg(long)]
    limit: u32,
    /// Use bare Vulkan, on the device of this name.
    #[arg(long)]
    bare: Option<String>,
    workloads: Vec<String>,
}

pub fn identify() -> Result<()> {
    let device = Device::first()?;
    let version = device.info_string(CL_DRIVER_VERSION)?;
    let identity = Identity { name: device.platform()?.name()?, device: device.name()?, version };
    println!("{}", serde_json::to_string(&identity)?);
    Ok(())
}

impl Job {
    pub fn run(&self) -> Result<()> {
        self.restart_clock();
        if let Some(device) = &self.bare {
            let bare = Bare::open(device)?;
            self.each(|workload| Ok(vec![workload.in_bare_vulkan().context("it needs OpenCL")?(&bare)?]))
        } else {
            let bench = Bench::open(self.small)?;
            self.each(|workload| (workload.run)(&bench))
        }
    }

    /// The signal ends this process, and the parent starts another for the remaining workloads.
    fn restart_clock(&self) {
        // SAFETY: `alarm` touches no memory.
        unsafe { libc::alarm(self.limit) };
    }

    fn each(&self, measure: impl Fn(&Workload) -> Result<Vec<f64>>) -> Result<()> {
        for workload in table::select(&self.workloads)? {
            self.restart_clock();
            let outcome = match measure(workload) {
                Ok(values) => Outcome::Measured(values),
                Err(error) if error.is::<Missing>() => Outcome::Missing(error.to_string()),
                Err(error) => Outcome::Failed(format!("{error:#}")),
            };
            println!("{}", serde_json::to_string(&outcome)?);
        }
        Ok(())
    }
}
