//! Takes a program a line from stdin, as JSON, and launches each of its kernels, so that Vulkan compiles them.
//!
//! Its events are lines of JSON behind [`MARK`]. They share a stream with what the Vulkan driver and the validation
//! layer print, so that each message lies between the events of the kernel that caused it.

mod channels;
mod placeholders;

use std::io;

use anyhow::{Context as _, Result, anyhow, ensure};
use cl_client::sys::*;
use cl_client::{Context, Device, Enqueue, Info, Program, Queue, Range};
use kernel_cases::Case;
use kernel_interface::{Argument, ArgumentKind, ImageAccess};
use program_builder::Binary;
use serde::{Deserialize, Serialize};

const MARK: &str = "rig-worker: ";
const LOCAL_SIZE: [u32; 3] = [16, 16, 1];

#[derive(Deserialize)]
struct Job {
    source: String,
    options: String,
    /// Extensions or OpenCL C features.
    needs: Vec<String>,
    /// The device computes, so a case's output is checked.
    executes: bool,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event<'a> {
    Device { name: String, profile: String, features: Vec<String> },
    Lacks { feature: &'a str },
    Kernel { name: &'a str },
    Fault { message: String },
    Done,
}

impl Event<'_> {
    fn send(&self) {
        println!("\n{MARK}{}", serde_json::json!(self));
    }
}

fn send_fault(outcome: Result<()>) {
    if let Err(error) = outcome {
        Event::Fault { message: format!("{error:#}") }.send();
    }
}

/// Extensions, and the abilities that have only a query.
fn features(device: Device) -> Result<Vec<String>> {
    let mut names: Vec<_> =
        device.info_string(CL_DEVICE_EXTENSIONS)?.split_whitespace().map(String::from).collect();
    let floats = device.info::<cl_bitfield>(CL_DEVICE_SINGLE_FP_CONFIG)?;
    let queried = [
        ("images", device.info::<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)? != 0),
        ("sub-groups", device.info::<cl_uint>(CL_DEVICE_MAX_NUM_SUB_GROUPS)? != 0),
        ("svm", device.info::<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES)? != 0),
        ("denormals", floats & CL_FP_DENORM != 0),
        ("fma", floats & CL_FP_FMA != 0),
    ];
    names.extend(queried.into_iter().filter(|&(_, has)| has).map(|(name, _)| name.into()));
    Ok(names)
}

struct Worker {
    device: Device,
    context: Context,
    queue: Queue,
}

impl Worker {
    fn perform(&self, job: &Job) -> Result<()> {
        for feature in &job.needs {
            if !self.device.supports(feature)? {
                Event::Lacks { feature }.send();
                return Ok(());
            }
        }
        match Case::parse(&job.source) {
            Some(case) => self.run_case(&case, job.executes),
            None if job.executes => Err(anyhow!("only a kernel case can be run on a rig that executes")),
            None => self.launch_all(&self.context.build(&job.source, &job.options)?),
        }
    }

    fn run_case(&self, case: &Case, executes: bool) -> Result<()> {
        if let Some(feature) = case.missing_feature(self.device)? {
            Event::Lacks { feature }.send();
            return Ok(());
        }
        Event::Kernel { name: "k" }.send();
        let (hash, expected) = (case.run(&self.context, &self.queue)?, case.expected_hash);
        ensure!(!executes || hash == expected, "the output's hash is {hash}, not {expected}");
        Ok(())
    }

    fn launch_all(&self, program: &Program) -> Result<()> {
        let (binary, _) = Binary::inspect(&program.binaries()?[0]).map_err(|error| anyhow!(error.log))?;
        let executable = binary.executable().context("the program is no executable")?;
        for kernel in &executable.kernels {
            Event::Kernel { name: &kernel.name }.send();
            send_fault(self.launch(program, kernel, &executable.shaders[kernel.shader as usize]));
        }
        Ok(())
    }

    /// What the kernel has more of than the device says that it allows.
    fn shortage(&self, kernel: &kernel_interface::Kernel) -> Result<Option<String>> {
        let is_written = |argument: &&Argument| {
            matches!(argument.kind, ArgumentKind::Image { access: ImageAccess::WriteOnly, .. })
        };
        let written_images = kernel.arguments.iter().filter(is_written).count();
        Ok(if u64::from(kernel.local_bytes) > self.device.info(CL_DEVICE_LOCAL_MEM_SIZE)? {
            Some(format!("{} bytes of local memory", kernel.local_bytes))
        } else if written_images > self.device.info::<cl_uint>(CL_DEVICE_MAX_WRITE_IMAGE_ARGS)? as usize {
            Some(format!("{written_images} writable images"))
        } else {
            None
        })
    }

    fn launch(&self, program: &Program, interface: &kernel_interface::Kernel, shader: &[u32]) -> Result<()> {
        if let Some(feature) = &self.shortage(interface)? {
            Event::Lacks { feature }.send();
            return Ok(());
        }
        let kernel = program.kernel(&interface.name)?;
        let shader = rspirv::dr::load_words(shader).map_err(|error| anyhow!("{error}"))?;
        let mut arguments = Vec::new();
        for (index, argument) in (0..).zip(&interface.arguments) {
            let channel = channels::of_argument(&shader, interface, index).unwrap_or(CL_FLOAT);
            let placeholder = placeholders::of_kind(&self.context, argument.kind, channel)?;
            kernel.set_arg(index, &*placeholder).with_context(|| format!("argument {}", argument.name))?;
            arguments.push(placeholder);
        }
        let local = interface.required_local_size.unwrap_or(LOCAL_SIZE).map(|size| size as usize);
        self.queue.launch(&kernel, Range::new(local.map(|size| 4 * size)).local(local))?;
        Ok(self.queue.finish()?)
    }
}

fn main() -> Result<()> {
    let device = Device::first()?;
    let context = Context::new(&[device])?;
    let worker = Worker { device, queue: context.queue(device, 0)?, context };
    // The Vulkan loader passes over a layer that it cannot load, without a word.
    let libraries = std::fs::read_to_string("/proc/self/maps")?;
    ensure!(libraries.contains("khronos_validation"), "the validation layer is not loaded");
    let (name, profile) = (device.name()?, device.info_string(CL_DEVICE_PROFILE)?);
    Event::Device { name, profile, features: features(device)? }.send();
    for line in io::stdin().lines() {
        send_fault(worker.perform(&serde_json::from_str(&line?)?));
        Event::Done.send();
    }
    Ok(())
}
