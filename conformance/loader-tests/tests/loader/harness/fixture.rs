//! What most tests start from, and how they compare.

use std::fmt::Debug;
use std::io::{Read, Seek};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use bytemuck::Pod;
use cl_client::sys::*;
use cl_client::{Context, Device, Enqueue, EnqueueSvm, Info, Kernel, Mem, Queue, Result, Svm};

use super::{Outcome, Skipped, process};

/// A kernel whose result shows a launch that was lost, repeated or run out of order. [`advanced`] is its model.
pub const ADVANCE: &str = "kernel void k(global uint *state, uint input) {
    state[get_global_id(0)] = state[get_global_id(0)] * 3 + input;
}";

pub fn advanced(start: u32, inputs: impl IntoIterator<Item = u32>) -> u32 {
    inputs.into_iter().fold(start, |state, input| state.wrapping_mul(3).wrapping_add(input))
}

/// A context and a queue. Once the test has dropped everything, the context must be destroyed.
pub struct Cl {
    pub device: Device,
    pub queue: Queue,
    pub context: Context,
    pub extensions: Extensions,
    _leak_check: LeakCheck,
}

struct LeakCheck(Signals<()>);

impl Drop for LeakCheck {
    fn drop(&mut self) {
        assert!(self.0.receiver.recv_timeout(PATIENCE).is_ok(), "the context outlived all its objects");
    }
}

impl Cl {
    pub fn open() -> Result<Self> {
        Self::over(&[Device::first()?])
    }

    pub fn over(devices: &[Device]) -> Result<Self> {
        Self::with_properties(devices, &[])
    }

    pub fn with_properties(devices: &[Device], properties: &[isize]) -> Result<Self> {
        let context = Context::with_properties(devices, properties)?;
        // The Vulkan loader passes over a layer that it cannot load, without a word.
        let loaded =
            std::fs::read_to_string("/proc/self/maps").expect("procfs").contains("khronos_validation");
        assert!(
            loaded || !process::validates(),
            "the validation layer is not loaded: see VK_LOADER_DEBUG=layer,error"
        );
        let (queue, destroyed) = (context.queue(devices[0], 0)?, Signals::new());
        let signal = destroyed.sender();
        context.on_destruction(move || signal(()))?;
        let extensions = devices[0].extensions()?;
        Ok(Self { device: devices[0], queue, context, extensions, _leak_check: LeakCheck(destroyed) })
    }

    /// Skips the test on a device without this extension or feature. `platform` tests which ones it must have.
    pub fn require(&self, name: &str) -> Outcome {
        if self.device.supports(name)? { Ok(()) } else { Err(Skipped(format!("the device lacks {name}"))) }
    }

    pub fn new_queue(&self) -> Result<Queue> {
        self.context.queue(self.device, 0)
    }

    pub fn unordered_queue(&self) -> Result<Queue> {
        self.context.queue(self.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    }

    pub fn has_svm(&self, capability: cl_bitfield) -> Result<bool> {
        Ok(self.device.info::<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES)? & capability != 0)
    }

    /// Coarse-grained, and ready for any queue.
    pub fn svm<T: Pod>(&self, data: &[T]) -> Result<Svm<T>> {
        let memory = self.context.svm(0, data.len())?;
        self.queue.svm_write(&memory, data).and(self.queue.finish()).map(|()| memory)
    }

    /// The kernel `k` of `source`.
    pub fn kernel(&self, source: &str) -> Result<Kernel> {
        self.context.build(source, "")?.kernel("k")
    }

    pub fn kernel_3_0(&self, source: &str) -> Result<Kernel> {
        self.context.build(source, "-cl-std=CL3.0")?.kernel("k")
    }

    pub fn buffer<T: Pod>(&self, data: &[T]) -> Result<Mem> {
        self.context.buffer_from(data)
    }

    pub fn zeros(&self, words: usize) -> Result<Mem> {
        self.buffer(&vec![0u32; words])
    }

    /// What the origin of a sub-buffer is a multiple of.
    pub fn alignment(&self) -> Result<usize> {
        Ok(self.device.info::<u32>(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8)
    }

    /// Reads the start of a buffer and compares it.
    #[track_caller]
    pub fn expect<T: Pod + PartialEq + Debug>(&self, buffer: &Mem, expected: &[T]) {
        let mut actual = vec![T::zeroed(); expected.len()];
        self.queue.read(buffer, 0, &mut actual).unwrap();
        assert_same(&actual, expected);
    }

    /// Compares through a map, which has ended when this returns.
    #[track_caller]
    pub fn expect_svm<T: Pod + PartialEq + Debug>(&self, memory: &Svm<T>, expected: &[T]) {
        assert_same(&self.queue.svm_to_vec(memory).unwrap(), expected);
        self.queue.finish().unwrap();
    }

    /// Runs one work-item of a kernel whose only argument is its output.
    #[track_caller]
    pub fn expect_output(&self, kernel: &Kernel, expected: &[u32]) {
        let out = self.zeros(expected.len()).unwrap();
        self.queue.launch(kernel.with(&[&out]).unwrap(), 1).unwrap();
        self.expect(&out, expected);
    }
}

#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(actual: &[T], expected: &[T]) {
    assert_eq!(actual.len(), expected.len(), "the lengths differ");
    if actual != expected {
        let wrong: Vec<_> = (0..actual.len()).filter(|&i| actual[i] != expected[i]).collect();
        let (first, count, all) = (wrong[0], wrong.len(), actual.len());
        panic!(
            "{count} of {all} are wrong; element {first} is {:?}, not {:?}",
            actual[first], expected[first]
        );
    }
}

/// Checks a status code. A wrong one is printed, which fails the test but lets it show the others too.
#[track_caller]
pub fn expect_status(expected: cl_int, actual: cl_int) {
    if actual != expected {
        eprintln!("{}: the status is {actual}, not {expected}", std::panic::Location::caller());
    }
}

#[track_caller]
pub fn refused<T>(expected: cl_int, result: Result<T>) {
    expect_status(expected, result.err().map_or(CL_SUCCESS, |error| error.code));
}

/// Seeded data.
pub fn noise<T: Pod>(seed: u64, count: usize) -> Vec<T> {
    let mut data = vec![T::zeroed(); count];
    fastrand::Rng::with_seed(seed).fill(bytemuck::cast_slice_mut(&mut data));
    data
}

pub fn table<T>(count: usize, value: impl FnMut(usize) -> T) -> Vec<T> {
    (0..count).map(value).collect()
}

/// A new folder, which goes when the whole run ends.
pub fn folder_with(files: &[(&str, &str)]) -> PathBuf {
    let folder = tempfile::tempdir().expect("a temporary folder").keep();
    for (name, text) in files {
        let path = folder.join(name);
        path.parent()
            .map(std::fs::create_dir_all)
            .transpose()
            .and_then(|_| std::fs::write(&path, text))
            .expect(name);
    }
    folder
}

/// What `work` prints on standard output.
pub fn captured(work: impl FnOnce() -> Result<()>) -> Result<String> {
    let (mut file, mut text) = (tempfile::tempfile().unwrap(), String::new());
    // SAFETY: these calls only move file descriptors, and put the old one back.
    unsafe {
        let old = libc::dup(1);
        libc::dup2(file.as_raw_fd(), 1);
        let result = work();
        libc::fflush(std::ptr::null_mut());
        libc::dup2(old, 1);
        libc::close(old);
        result?;
    }
    file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
    Ok(text)
}

/// How long something that must happen may take on a busy machine.
const PATIENCE: Duration = Duration::from_secs(30);

/// Time for something that must not happen.
pub fn pause() {
    std::thread::sleep(Duration::from_millis(50));
}

/// Values from callbacks, in the order in which they came.
pub struct Signals<T> {
    sender: Sender<T>,
    receiver: Receiver<T>,
}

impl<T: Send + 'static> Signals<T> {
    pub fn new() -> Self {
        let (sender, receiver) = channel();
        Self { sender, receiver }
    }

    pub fn sender(&self) -> impl Fn(T) + Send + use<T> {
        let sender = self.sender.clone();
        move |value| drop(sender.send(value))
    }

    #[track_caller]
    pub fn next(&self) -> T {
        self.receiver.recv_timeout(PATIENCE).expect("a callback is called")
    }

    #[track_caller]
    pub fn assert_quiet(&self) {
        pause();
        assert!(self.receiver.try_recv().is_err(), "a callback came too early or too often");
    }
}

/// A program that runs `script` in a shell.
pub fn tool(script: &str) -> PathBuf {
    let path = folder_with(&[("tool", &format!("#!/bin/sh\n{script}\n"))]).join("tool");
    std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    path
}

/// Fails unless `holds` comes true in time.
#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = std::time::Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
