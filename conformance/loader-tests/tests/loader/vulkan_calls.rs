//! What the driver asks of Vulkan, seen through the fault layer's log.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::harness::prelude::*;
use crate::harness::process::{add_fault_layer, set_env};

tests! {
    ONCE => a_device_is_opened_only_for_a_context, an_idle_driver_makes_no_calls,
        releasing_a_copy_of_a_queue_costs_no_submission;
    EACH_BINDING => launches_get_barriers_where_they_clash;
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

    /// The calls since the log was last taken.
    fn take_in_order(&self) -> Vec<String> {
        let text = std::fs::read_to_string(&self.0).unwrap();
        std::fs::write(&self.0, "").unwrap();
        text.lines().map(Into::into).collect()
    }

    /// How often each function was called.
    pub fn take(&self) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        self.take_in_order().into_iter().for_each(|name| *counts.entry(name).or_default() += 1);
        counts
    }

    /// Whether there is a barrier between the last two launches, if they share a command buffer.
    pub fn take_last_barrier(&self) -> Option<bool> {
        let calls = self.take_in_order();
        let between = calls.rsplit(|call| call.starts_with("vkCmdDispatch")).nth(1).expect("a launch");
        let together = !between.iter().any(|call| call == "vkEndCommandBuffer");
        together.then(|| between.iter().any(|call| call.contains("Barrier")))
    }

    /// Whether a barrier is recorded between `launch(0)` and `launch(1)`.
    pub fn has_barrier_between(&self, cl: &Cl, launch: impl Fn(usize) -> Result<()>) -> Result<bool> {
        // A driver may order two submits by other means, so only launches in one command buffer tell anything. The
        // first launch of a batch tends to be submitted alone, so spare ones go ahead.
        let spare_kernel = cl.kernel(ADVANCE)?;
        for _ in 0..100 {
            let (gate, spare) = (cl.context.user_event()?, cl.zeros(1)?);
            cl.queue.after(&[&gate]).barrier()?;
            (0..4).try_for_each(|_| cl.queue.launch(spare_kernel.with(&[&spare, &0u32])?, 1))?;
            (0..2).try_for_each(&launch)?;
            gate.set_status(CL_COMPLETE).and(cl.queue.finish())?;
            if let Some(found) = self.take_last_barrier() {
                return Ok(found);
            }
        }
        panic!("launches that are ready together never share a command buffer")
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

/// The C++ bindings retain and release the queue around each call.
fn releasing_a_copy_of_a_queue_costs_no_submission() -> Outcome {
    const LAUNCHES: u64 = 200;
    let log = CallLog::start();
    let cl = Cl::open()?;
    let (kernel, out) = (
        cl.kernel("kernel void k(global uint *out) { for (int i = 0; i < 50000; i++) atomic_inc(out); }")?,
        cl.zeros(1)?,
    );
    cl.queue.launch(kernel.with(&[&out])?, 1).and(cl.queue.finish())?;
    log.take();
    for _ in 0..LAUNCHES {
        cl.queue.launch(&kernel, 1)?;
        let queue = cl.queue.raw();
        // SAFETY: the queue is live, and keeps a reference.
        let statuses = unsafe { [clRetainCommandQueue(queue), clReleaseCommandQueue(queue)] };
        assert_eq!(statuses, [CL_SUCCESS; 2]);
    }
    cl.expect(&out, &[50_000 * (LAUNCHES as u32 + 1)]);
    let submissions = log.take()["vkQueueSubmit"];
    assert!(submissions < LAUNCHES / 2, "{submissions} submissions");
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

/// Validation follows no device address, and passes over two launches that both write, so here the barriers are counted.
fn launches_get_barriers_where_they_clash() -> Outcome {
    let log = CallLog::start();
    let cl = Cl::open()?;
    let source = "kernel void k(global uint *to, global const uint *from) { *to = *from + 1; }";
    let (kernel, unit) = (cl.kernel(source)?, cl.alignment()?);
    let [a, b, c, d] = [(); 4].map(|()| cl.zeros(unit).unwrap());
    let [low, high, middle] = [0, 2, 1].map(|origin| a.sub_buffer(0, origin * unit, 2 * unit).unwrap());
    let pairs = [
        ("a read after a write", [(&a, &b), (&c, &a)], true),
        ("a write after a read", [(&a, &b), (&b, &c)], true),
        ("two writes", [(&a, &b), (&a, &c)], true),
        ("a part and the whole", [(&high, &b), (&c, &a)], true),
        ("overlapping parts", [(&low, &b), (&middle, &c)], true),
        ("separate parts", [(&low, &b), (&high, &c)], false),
        ("two reads", [(&a, &b), (&c, &b)], false),
        ("nothing shared", [(&a, &b), (&c, &d)], false),
    ];
    for (name, launches, clash) in pairs {
        let launch = |which: usize| cl.queue.launch(kernel.with(&[launches[which].0, launches[which].1])?, 1);
        assert_eq!(log.has_barrier_between(&cl, launch)?, clash, "whether there is a barrier for {name}");
    }
    Ok(())
}
