//! `vulcl doctor`: checks each thing that the driver depends on, and says how to mend what is wrong.

mod vulkan;

use std::fmt::Display;
use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use cl_client::{Context, Device, Enqueue, Library};
use settings::Compiler;
use toolchain::tools;

use crate::error::{Error, Result, expect_words};
use crate::{driver, installation};

/// Prints each finding at once, so that a crash in some vendor's library shows where it happened.
#[derive(Default)]
struct Report {
    faults: u32,
}

impl Report {
    fn fine(&self, topic: &str, finding: impl Display) {
        println!("ok       {topic}: {finding}");
    }

    /// The driver works, but not as well as it could.
    fn warn(&self, topic: &str, finding: impl Display, remedy: impl Display) {
        println!("warning  {topic}: {finding}\n         To mend it: {remedy}");
    }

    fn fault(&mut self, topic: &str, finding: impl Display, remedy: impl Display) {
        self.faults += 1;
        println!("FAULT    {topic}: {finding}\n         To mend it: {remedy}");
    }
}

pub fn doctor() -> ExitCode {
    let mut report = Report::default();
    check_settings(&report);
    // A cached kernel would hide a broken compiler. This process has read its settings; the driver has not.
    // SAFETY: no library is loaded yet, so this is the only thread.
    unsafe { std::env::set_var("VULCL_CACHE_MB", "0") };
    vulkan::check(&mut report);
    check_loader(&mut report);
    check_compilers(&mut report);
    check_cache(&report);
    check_devices(&mut report);

    match report.faults {
        0 => println!("\nvulcl works."),
        1 => println!("\n1 fault stops vulcl from working."),
        faults => println!("\n{faults} faults stop vulcl from working."),
    }
    ExitCode::from(u8::from(report.faults > 0))
}

fn check_settings(report: &Report) {
    for fault in &settings::get().faults {
        report.warn("settings", fault, "correct the variable, or unset it");
    }
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if settings::TABLE.iter().any(|setting| setting.variable == name) {
            report.fine("settings", format_args!("{name}={}", value.display()));
        } else if name.starts_with("VULCL_") {
            report.warn(
                "settings",
                format_args!("{name} is no setting"),
                "check its spelling against settings.md",
            );
        }
    }
}

fn loaders_platforms() -> Result<Vec<String>, Box<dyn std::error::Error>> {
    Ok(Library::loader()?.platform_names()?)
}

fn check_loader(report: &mut Report) {
    let platforms = match loaders_platforms() {
        Ok(platforms) => platforms,
        Err(error) => {
            let remedy = "install an OpenCL loader (Debian: ocl-icd-libopencl1), or let vulcl stand in for it (installing.md)";
            return report.fault("loader", error, remedy);
        }
    };
    report.fine("loader", format_args!("libOpenCL.so.1 offers [{}]", platforms.join(", ")));
    if platforms.iter().any(|name| name == "vulcl") {
        return report.fine("registration", "programs see vulcl");
    }
    let finding = match std::env::var_os("OCL_ICD_VENDORS") {
        Some(vendors) => format!("OCL_ICD_VENDORS={} does not lead programs to vulcl", vendors.display()),
        None => "no file in /etc/OpenCL/vendors leads programs to vulcl".into(),
    };
    // A missing driver is reported with the devices.
    let driver = installation::driver().unwrap_or_else(|_| "/path/to/libvulcl.so".into());
    let remedy = format!(
        "start programs with `vulcl run -- PROGRAM`, or put the line {} into vulcl.icd in that directory",
        driver.display()
    );
    report.fault("registration", finding, remedy);
}

fn check_compilers(report: &mut Report) {
    let wants_clspv = settings::get().compiler == Compiler::Clspv;
    let (name, search) =
        if wants_clspv { ("clspv", tools::clspv()) } else { ("clang", program_builder::usable_clang()) };
    match search {
        Ok(path) => report.fine(name, path.display()),
        Err(remedy) => report.fault(name, "no source can be built without it", remedy),
    }
    match tools::spirv_val() {
        Ok(path) => report.fine("spirv-val", path.display()),
        Err(remedy) if wants_clspv => {
            report.fault("spirv-val", "clspv's output cannot be checked without it", remedy)
        }
        Err(remedy) => {
            report.warn("spirv-val", "missing, so shaders from binaries and IL are not validated", remedy)
        }
    }
}

fn check_cache(report: &Report) {
    let settings = settings::get();
    let remedy = "set VULCL_CACHE_DIR to a directory of your own; until then every run compiles anew";
    let writable = |folder: &Path| {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        tempfile::tempfile_in(folder)
    };
    match &settings.cache_dir {
        _ if settings.cache_mb == 0 => report.fine("cache", "turned off"),
        None => report.warn("cache", "there is no home directory", remedy),
        Some(folder) => match writable(folder) {
            Ok(_) => report.fine("cache", folder.display()),
            Err(error) => report.warn("cache", format_args!("{}: {error}", folder.display()), remedy),
        },
    }
}

fn check_devices(report: &mut Report) {
    if let Err(error) = driver::load() {
        return report.fault("driver", error, "build or install vulcl again");
    }
    let devices = match driver::devices() {
        Ok(devices) => devices,
        Err(Error::NoDevice) => return report.fault("devices", "there is none", "see the lines on Vulkan"),
        Err(error) => {
            return report.fault("devices", error, "unset VULCL_DEVICE, and see the lines on Vulkan");
        }
    };
    for device in devices {
        let name = device.name().unwrap_or_else(|_| "a device that gives no name".into());
        let start = Instant::now();
        match run_kernel(device) {
            Ok(()) => report
                .fine(&name, format_args!("built and ran a kernel in {} ms", start.elapsed().as_millis())),
            Err(error @ Error::Build { .. }) => report.fault(&name, error, "see the lines on the compilers"),
            Err(error) => report.fault(
                &name,
                error,
                "update its Vulkan driver, or pick another device with VULCL_DEVICE",
            ),
        }
    }
}

fn run_kernel(device: Device) -> Result<()> {
    const SOURCE: &[u8] = b"kernel void square(global uint *a) { a[get_global_id(0)] *= get_global_id(0); }";
    const ITEMS: u32 = 1000;
    let context = Context::new(&[device])?;
    let kernel = context.build(SOURCE, "")?.kernel("square")?;
    let (queue, buffer) = (context.queue(device, 0)?, context.buffer_from(&Vec::from_iter(0..ITEMS))?);
    queue.launch(kernel.with(&[&buffer])?, ITEMS as usize)?;
    expect_words(queue.read_all(&buffer)?, (0..ITEMS).map(|item| item * item))
}
