//! A kernel object: one function of a built program, and the arguments that are set for it.

use std::sync::{Arc, Weak};

use kernel_interface::{self as interface, SamplerState};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::loaded::Loaded;
use super::{Memory, Object, Program, Shared};
use crate::error::Result;

#[derive(Clone)]
pub enum Value {
    Unset,
    Bytes(SmallVec<[u8; 16]>),
    /// OpenCL does not let a kernel keep its arguments alive.
    Memory(Weak<Object<Memory>>),
    /// Into shared virtual memory or an addressed buffer, or to nothing that the kernel will follow.
    Address(u64),
    Null,
    Local(u64),
    Sampler(SamplerState),
}

/// All that the application sets on a kernel.
#[derive(Clone, Default)]
pub struct Arguments {
    pub values: Vec<Value>,
    /// Into the SVM allocations, and the addressed buffers, that the kernel reaches through stored pointers.
    pub svm_pointers: Vec<u64>,
    pub usm_pointers: Vec<u64>,
    pub device_pointers: Vec<u64>,
    /// It may reach any unified allocation in its device's own memory so.
    pub reaches_device_allocations: bool,
}

/// A kernel's code on one device.
#[derive(Clone)]
pub struct Code {
    pub(super) loaded: Arc<Loaded>,
    pub(super) index: usize,
}

pub struct Kernel {
    pub program: Shared<Program>,
    /// For each of the context's devices, if the program is built for it. At least one has it.
    codes: Vec<Option<Code>>,
    /// Copied on a write while a launch is reading them, so that no lock is held while a pipeline is made.
    arguments: Mutex<Arc<Arguments>>,
}

impl Code {
    pub fn interface(&self) -> &interface::Kernel {
        &self.loaded.executable.kernels[self.index]
    }

    pub(super) fn prints(&self) -> bool {
        let interface::Kernel { descriptors, values, .. } = self.interface();
        descriptors.iter().any(|descriptor| descriptor.resource == interface::Resource::Printf)
            || values.iter().any(|value| value.source == interface::Source::PrintfAddress)
    }

    pub fn local_bytes(&self, arguments: &Arguments) -> u64 {
        let size = |value: &Value| if let Value::Local(bytes) = value { *bytes } else { 0 };
        arguments.values.iter().map(size).fold(self.interface().local_bytes.into(), u64::saturating_add)
    }
}

impl Kernel {
    pub fn new(program: &Object<Program>, name: &[u8]) -> Result<Self> {
        let mut state = program.settled();
        let built = || state.builds.iter().map(|build| build.loaded.as_ref());
        ensure!(
            built().any(|loaded| loaded.is_some()),
            CL_INVALID_PROGRAM_EXECUTABLE,
            "the program has not been built"
        );
        let code = |loaded: Option<&Arc<Loaded>>| {
            let index = loaded?
                .executable
                .kernels
                .iter()
                .position(|kernel| kernel.name.as_bytes() == name && !kernel.is_initialiser)?;
            Some(Code { loaded: loaded?.clone(), index })
        };
        let codes: Vec<_> = built().map(code).collect();
        let shown = || String::from_utf8_lossy(name);
        let Some(first) = codes.iter().flatten().next() else {
            bail!(CL_INVALID_KERNEL_NAME, "the program has no kernel named {:?}", shown());
        };
        let parameters =
            |code: &Code| code.interface().arguments.iter().map(|a| a.type_name.clone()).collect::<Vec<_>>();
        let agrees = |(loaded, code): (Option<_>, &Option<Code>)| {
            loaded.is_none() || code.as_ref().is_some_and(|code| parameters(code) == parameters(first))
        };
        ensure!(
            built().zip(&codes).all(agrees),
            CL_INVALID_KERNEL_DEFINITION,
            "kernel {} differs between the program's devices",
            shown()
        );
        let values = vec![Value::Unset; first.interface().arguments.len()];
        let arguments = Mutex::new(Arc::new(Arguments { values, ..Arguments::default() }));
        state.kernels += 1;
        Ok(Self { program: program.share(), codes, arguments })
    }

    /// The parts of this that are the same on every device.
    pub fn interface(&self) -> &interface::Kernel {
        self.codes.iter().flatten().next().expect("a kernel is built for some device").interface()
    }

    pub fn arguments(&self) -> Arc<Arguments> {
        self.arguments.lock().clone()
    }

    pub fn change_arguments<T>(&self, change: impl FnOnce(&mut Arguments) -> T) -> T {
        change(Arc::make_mut(&mut self.arguments.lock()))
    }

    pub fn code(&self, device: usize) -> Result<&Code> {
        self.codes[device]
            .as_ref()
            .ok_or_else(|| error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for this device"))
    }
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        self.program.state().kernels += 1;
        Self {
            program: self.program.clone(),
            codes: self.codes.clone(),
            arguments: Mutex::new(self.arguments.lock().clone()),
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.state().kernels -= 1;
    }
}
