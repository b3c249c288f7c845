//! What the driver asks of Vulkan, seen through the fault layer's log.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::harness::prelude::*;
use crate::harness::process::{add_fault_layer, set_env};

tests! {
    ONCE => a_device_is_opened_only_for_a_context, an_idle_driver_makes_no_calls;
    EACH_MEMORY => warm_work_creates_no_vulkan_object;
}

pub struct CallLog(PathBuf);

impl CallLog {
    /// Logs this process and its repeats.
    pub fn start() -> Self {
        let path = folder_with(&[("calls", "")]).join("calls");
        add_fault_layer();
        set_env(fault_layer::CALL_LOG, &path);
        Self(path)
    }

    /// How often each function was called since the last time that this was asked.
    pub fn take(&self) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        for line in std::fs::read_to_string(&self.0).unwrap().lines() {
            *counts.entry(line.into()).or_default() += 1;
        }
        std::fs::write(&self.0, "").unwrap();
        counts
    }
}

fn a_device_is_opened_only_for_a_context() -> Outcome {
    let log = CallLog::start();
    Device::first()?.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)?;
    assert_eq!(log.take().into_keys().collect::<Vec<_>>(), ["vkCreateInstance"]);
    let cl = Cl::open()?;
    cl.expect(&cl.zeros(1)?, &[0u32]);
    assert_eq!(log.take().get("vkCreateDevice"), Some(&1));
    Ok(())
}

fn an_idle_driver_makes_no_calls() -> Outcome {
    let log = CallLog::start();
    let cl = Cl::open()?;
    cl.expect_output(cl.kernel(ADVANCE)?.with(&[&Null, &1u32])?, &[1]);
    // The driver may tidy up for a moment, and a busy machine may hold that up.
    let is_quiet = |_| {
        log.take();
        std::thread::sleep(std::time::Duration::from_millis(500));
        log.take().is_empty()
    };
    assert!((0..10).any(is_quiet));
    Ok(())
}

fn warm_work_creates_no_vulkan_object() -> Outcome {
    const ROUNDS: u32 = 200;
    let log = CallLog::start();
    let cl = Cl::open()?;
    let (kernel, buffer) = (cl.kernel(ADVANCE)?, cl.zeros(64)?);
    let created_by_rounds = || -> Result<_> {
        for input in 0..ROUNDS {
            cl.queue.write(&buffer, 0, &[1u32; 64])?;
            cl.queue.launch(kernel.with(&[&buffer, &input])?, 64)?;
            cl.expect(&buffer, &[3 + input; 64]);
        }
        let mut calls = log.take();
        assert!(calls.keys().any(|name| name.starts_with("vkQueueSubmit")), "the log misses the work");
        // A descriptor set comes out of a pool that the driver keeps.
        calls.retain(|name, _| {
            name.starts_with("vkCreate") || name == "vkAllocateMemory" || name == "vkAllocateCommandBuffers"
        });
        Ok(calls)
    };
    assert!(created_by_rounds()?.contains_key("vkCreateComputePipelines"));
    // A pool may still grow by one when timing puts one more batch in flight, but not in each round.
    let created = created_by_rounds()?;
    assert!(created.values().all(|&count| count <= 2), "{created:?}");
    Ok(())
}
