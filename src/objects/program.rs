//! A program, and the state of its build for each device.

use std::collections::BTreeMap;
use std::sync::Arc;

use kernel_interface::Target;
use opencl_sys::{CL_BUILD_ERROR, CL_BUILD_IN_PROGRESS, CL_BUILD_NONE, CL_BUILD_SUCCESS};
use parking_lot::{Condvar, Mutex, MutexGuard};
use program_builder::{Binary, Built, ErrorKind, Header, Input};

use super::loaded::Loaded;
use super::{Context, Shared};
use crate::error::{Error, Result};
use crate::{process, trace};

pub enum Source {
    Text(Vec<u8>),
    /// With the size of each specialisation constant.
    Il(Vec<u8>, BTreeMap<u32, usize>),
    Binaries,
    Linked,
}

pub struct Program {
    pub context: Shared<Context>,
    pub source: Source,
    /// The context's devices that the program is for.
    pub devices: Vec<usize>,
    state: Mutex<State>,
    build_ends: Condvar,
}

pub struct State {
    /// One for each of the context's devices.
    pub builds: Vec<Build>,
    pub constants: BTreeMap<u32, Vec<u8>>,
    pub(super) kernels: usize,
}

#[derive(Clone)]
pub struct Build {
    pub status: i32,
    pub options: Vec<u8>,
    pub log: String,
    pub binary: Option<Binary>,
    pub loaded: Option<Arc<Loaded>>,
}

pub enum Job {
    Build,
    Compile(Vec<Header>),
    /// The inputs for each of the context's devices.
    Link(BTreeMap<usize, Vec<Binary>>),
}

impl Program {
    /// `binaries` is empty, or has one for each of `devices`.
    pub fn new(context: Shared<Context>, source: Source, devices: Vec<usize>, binaries: Vec<Binary>) -> Self {
        let unbuilt = Build {
            status: CL_BUILD_NONE,
            options: Vec::new(),
            log: String::new(),
            binary: None,
            loaded: None,
        };
        let mut builds = vec![unbuilt; context.devices.len()];
        devices.iter().zip(binaries).for_each(|(&device, binary)| builds[device].binary = Some(binary));
        let state = Mutex::new(State { builds, constants: BTreeMap::new(), kernels: 0 });
        Self { context, source, devices, state, build_ends: Condvar::new() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// The state once no build is running. Programs often pass a callback and still go straight on.
    pub fn settled(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        self.build_ends.wait_while(&mut state, |state| {
            state.builds.iter().any(|build| build.status == CL_BUILD_IN_PROGRESS)
        });
        state
    }

    pub fn begin(&self, devices: &[usize], options: &[u8]) -> Result<()> {
        let mut state = self.state.lock();
        ensure!(
            state.kernels == 0,
            CL_INVALID_OPERATION,
            "the program still has {} kernel objects",
            state.kernels
        );
        let is_building = devices.iter().any(|&device| state.builds[device].status == CL_BUILD_IN_PROGRESS);
        ensure!(!is_building, CL_INVALID_OPERATION, "an earlier build of the program has not finished");
        for &device in devices {
            let build = &mut state.builds[device];
            (build.status, build.options, build.loaded) = (CL_BUILD_IN_PROGRESS, options.to_vec(), None);
        }
        Ok(())
    }

    /// Does what `begin` announced, for every device even if one fails.
    pub fn run(&self, devices: &[usize], job: &Job) -> Result<()> {
        devices.iter().map(|&device| self.run_for(device, job)).fold(Ok(()), Result::and)
    }

    fn run_for(&self, device: usize, job: &Job) -> Result<()> {
        let _span = trace::span("compile", "build");
        let target = &self.context.devices[device].capabilities.target;
        // Those who wait for the build must be released even if the compiler panics.
        let outcome = process::on_deep_stack(|| self.translate(device, job, target))
            .unwrap_or_else(|error| Err(program_builder::Error::failed(error.cause())));
        let build = &mut self.state.lock().builds[device];
        self.build_ends.notify_all();
        match outcome {
            Ok(Built { binary, log }) => {
                build.loaded = Loaded::new(self.context.clone(), device, &binary);
                (build.status, build.log, build.binary) = (CL_BUILD_SUCCESS, log, Some(binary));
                Ok(())
            }
            Err(failure) => {
                let error = job.error(&failure);
                (build.status, build.log) = (CL_BUILD_ERROR, failure.log);
                build.binary.take_if(|_| !matches!(self.source, Source::Binaries));
                Err(error)
            }
        }
    }

    fn translate(
        &self,
        device: usize,
        job: &Job,
        target: &Target,
    ) -> std::result::Result<Built, program_builder::Error> {
        let (Build { options, binary, .. }, constants) = {
            let state = self.state.lock();
            (state.builds[device].clone(), state.constants.clone())
        };
        let input = match &self.source {
            Source::Text(text) => Some(Input::Source(text.clone())),
            Source::Il(module, _) => Some(Input::Il { module: module.clone(), constants }),
            Source::Binaries | Source::Linked => None,
        };
        match (job, input, binary) {
            (Job::Link(inputs), ..) => {
                program_builder::link(&inputs[&device].iter().collect::<Vec<_>>(), &options, target)
            }
            (Job::Compile(headers), Some(input), _) => {
                program_builder::compile(&input, &options, headers, target)
            }
            (_, Some(input), _) => program_builder::build(&input, &options, target),
            (_, None, Some(binary)) => program_builder::build_binary(&binary, &options, target),
            (_, None, None) => Err(program_builder::Error {
                kind: ErrorKind::InvalidBinary,
                log: "the program has no binary".into(),
            }),
        }
    }
}

impl Job {
    fn error(&self, failure: &program_builder::Error) -> Error {
        let mut lines = failure.log.lines();
        let cause = lines.clone().find(|line| line.contains("error")).or(lines.next()).unwrap_or_default();
        match (failure.kind, self) {
            (ErrorKind::InvalidOptions, Self::Build) => error!(CL_INVALID_BUILD_OPTIONS, "{cause}"),
            (ErrorKind::InvalidOptions, Self::Compile(_)) => error!(CL_INVALID_COMPILER_OPTIONS, "{cause}"),
            (ErrorKind::InvalidOptions, Self::Link(_)) => error!(CL_INVALID_LINKER_OPTIONS, "{cause}"),
            (ErrorKind::InvalidBinary, Self::Build) => error!(CL_INVALID_BINARY, "{cause}"),
            (ErrorKind::NoCompiler, Self::Link(_)) => error!(CL_LINKER_NOT_AVAILABLE, "{cause}"),
            (ErrorKind::NoCompiler, _) => error!(CL_COMPILER_NOT_AVAILABLE, "{cause}"),
            (_, Self::Build) => error!(CL_BUILD_PROGRAM_FAILURE, "{cause}"),
            (_, Self::Compile(_)) => error!(CL_COMPILE_PROGRAM_FAILURE, "{cause}"),
            (_, Self::Link(_)) => error!(CL_LINK_PROGRAM_FAILURE, "{cause}"),
        }
    }
}
