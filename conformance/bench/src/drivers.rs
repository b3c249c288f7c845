//! Finds the installed drivers, and runs workloads in processes that each see one of them.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::table::Workload;
use crate::worker::{Identity, Outcome};

pub const VULCL: &str = "vulcl";
pub const BARE_VULKAN: &str = "bare Vulkan";

/// By workload name.
pub type Outcomes = HashMap<&'static str, Outcome<Vec<f64>>>;

pub struct Driver {
    pub identity: Identity,
    /// A vendors folder that names only this driver. Bare Vulkan has none.
    vendors: Option<TempDir>,
}

/// The libraries that a vendors folder or one vendor file names. `vulcl run` gives the library itself.
fn libraries(vendors: &Path) -> Vec<String> {
    if vendors.extension().is_some_and(|extension| extension == "so") {
        return vec![vendors.display().to_string()];
    }
    let mut files: Vec<PathBuf> = match vendors.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => vec![vendors.into()],
    };
    files.retain(|file| file.extension().is_some_and(|extension| extension == "icd"));
    files.sort();
    files.iter().filter_map(|file| Some(std::fs::read_to_string(file).ok()?.trim().into())).collect()
}

fn own_command(vendors: Option<&TempDir>) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    if let Some(vendors) = vendors {
        // Older Khronos loaders need the final slash.
        command.env("OCL_ICD_VENDORS", vendors.path().join("")).env_remove("OCL_ICD_FILENAMES");
    }
    Ok(command)
}

fn probe(library: &str) -> Result<Option<Driver>> {
    let vendors = TempDir::new()?;
    std::fs::write(vendors.path().join("only.icd"), format!("{library}\n"))?;
    let output = own_command(Some(&vendors))?.arg("identify").output()?;
    Ok(serde_json::from_slice(&output.stdout)
        .ok()
        .map(|identity| Driver { identity, vendors: Some(vendors) }))
}

/// vulcl comes first, and bare Vulkan on vulcl's device last.
pub fn find(extra_libraries: &[String], wanted: &[String]) -> Result<Vec<Driver>> {
    let folders = std::env::var_os("OCL_ICD_VENDORS").into_iter().chain(["/etc/OpenCL/vendors".into()]);
    let installed = folders.flat_map(|folder| libraries(folder.as_ref()));
    let mut drivers: Vec<Driver> = Vec::new();
    for library in installed.chain(extra_libraries.iter().cloned()) {
        match probe(&library)? {
            Some(driver) if drivers.iter().any(|known| known.identity.name == driver.identity.name) => {}
            Some(driver) => drivers.push(driver),
            None => eprintln!("{library} is left out: it offers no device"),
        }
    }
    drivers.sort_by_key(|driver| driver.identity.name != VULCL);
    if let Some(vulcl) = drivers.first().filter(|driver| driver.identity.name == VULCL) {
        let device = vulcl.identity.device.clone();
        let identity = Identity { name: BARE_VULKAN.into(), device, version: String::new() };
        drivers.push(Driver { identity, vendors: None });
    }

    let names: Vec<_> = drivers.iter().map(|driver| driver.identity.name.clone()).collect();
    let contains = |name: &str, part: &str| name.to_lowercase().contains(&part.trim().to_lowercase());
    ensure!(!names.is_empty(), "no OpenCL driver offers a device");
    for part in wanted {
        ensure!(
            names.iter().any(|name| contains(name, part)),
            "{part:?} is in none of the drivers' names: {names:?}"
        );
    }
    drivers.retain(|driver| {
        wanted.is_empty() || wanted.iter().any(|part| contains(&driver.identity.name, part))
    });
    Ok(drivers)
}

impl Driver {
    pub fn run(&self, workloads: &[&Workload], small: bool, limit: u32) -> Result<Outcomes> {
        let applies = |workload: &&Workload| self.vendors.is_some() || workload.in_bare_vulkan().is_some();
        let workloads: Vec<_> = workloads.iter().copied().filter(applies).collect();
        let mut outcomes = Outcomes::new();
        // A process that dies costs one workload, and the next process takes up the rest.
        while let rest @ [first, ..] = &workloads[outcomes.len()..] {
            let shared = rest.iter().take_while(|workload| !workload.needs_fresh_process()).count();
            let batch = if first.needs_fresh_process() { &rest[..1] } else { &rest[..shared] };
            self.run_process(batch, small, limit, &mut outcomes)?;
        }
        Ok(outcomes)
    }

    fn run_process(
        &self,
        batch: &[&Workload],
        small: bool,
        limit: u32,
        outcomes: &mut Outcomes,
    ) -> Result<()> {
        let mut command = own_command(self.vendors.as_ref())?;
        command.args(["work", "--limit", &limit.to_string()]).args(small.then_some("--small"));
        if self.vendors.is_none() {
            command.args(["--bare", &self.identity.device]);
        }
        let mut child =
            command.args(batch.iter().map(|workload| workload.name)).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(child.stdout.take().expect("stdout is piped")).lines();
        // A driver may print lines of its own.
        let mut reports = lines.map_while(Result::ok).filter_map(|line| serde_json::from_str(&line).ok());
        for workload in batch {
            let start = Instant::now();
            let Some(outcome) = reports.next() else {
                let status = child.wait()?;
                let cause = match status.signal() {
                    Some(libc::SIGALRM) => format!("stopped after {limit} s"),
                    _ => format!("the process ended with {status}"),
                };
                outcomes.insert(workload.name, Outcome::Failed(cause));
                return Ok(());
            };
            eprintln!("{}: {} ({:.1} s)", self.identity.name, workload.name, start.elapsed().as_secs_f64());
            outcomes.insert(workload.name, outcome);
        }
        let status = child.wait()?;
        if let (false, Some(last)) = (status.success(), batch.last()) {
            outcomes.insert(last.name, Outcome::Failed(format!("the process then ended with {status}")));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_library_stands_for_itself() {
        assert_eq!(super::libraries("/lib/libvulcl.so".as_ref()), ["/lib/libvulcl.so"]);
    }
}
