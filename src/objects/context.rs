//! A set of devices that share memory objects and programs.

use std::ffi::{CStr, CString};
use std::sync::Arc;

use super::addresses::Addresses;
use super::destructors::Destructors;
use super::gl_sharing::ShareGroup;
use super::mapping::Pins;
use super::{Capabilities, Device, Object};
use crate::error::Result;
use crate::schedule::{Command, Engine, Lane, Order, Replicas};

type Listener = Box<dyn Fn(&CStr) + Send + Sync>;

/// Elsewhere a context's device is known by its index in `devices`.
pub struct Context {
    pub devices: Vec<&'static Object<Device>>,
    pub properties: Vec<isize>,
    pub(super) engines: Arc<[Arc<Engine>]>,
    /// For each device, the lane that gives new objects their first contents.
    pub(super) loaders: Vec<Arc<Lane>>,
    pub(super) pins: Arc<Pins>,
    pub addresses: Addresses,
    pub gl: Option<Arc<ShareGroup>>,
    listener: Option<Listener>,
    pub destructors: Destructors,
}

impl Context {
    pub const MOST_DEVICES: usize = Replicas::MOST;

    pub fn new(
        devices: Vec<&'static Object<Device>>,
        properties: Vec<isize>,
        gl: Option<Arc<ShareGroup>>,
        listener: Option<Listener>,
    ) -> Result<Self> {
        let engines: Arc<[_]> = devices.iter().map(|device| device.engine()).collect::<Result<_>>()?;
        let loaders = engines.iter().map(|engine| Lane::for_loading(engine.clone())).collect();
        let (pins, addresses, destructors) = Default::default();
        Ok(Self { devices, properties, engines, loaders, pins, addresses, gl, listener, destructors })
    }

    pub fn index_of(&self, device: &Object<Device>) -> Result<usize> {
        let index = self.devices.iter().position(|own| own.is(device));
        index.ok_or_else(|| {
            error!(CL_INVALID_DEVICE, "{} is not one of the context's devices", device.adapter.name)
        })
    }

    pub fn capabilities(&self) -> impl Iterator<Item = &'static Capabilities> {
        self.devices.iter().map(|&device| &device.capabilities)
    }

    pub fn max_buffer_bytes(&self) -> u64 {
        self.capabilities().map(|device| device.max_buffer_bytes).min().unwrap_or(0)
    }

    /// Whether some device has this extension.
    pub fn has(&self, extension: &str) -> bool {
        self.capabilities().any(|device| device.has(extension))
    }

    pub fn notify(&self, sentence: &str) {
        if let Some(listener) = &self.listener {
            listener(&CString::new(sentence.replace('\0', " ")).unwrap_or_default());
        }
    }

    /// Runs a write far enough that its source may be freed, and that any later command sees its result.
    pub(super) fn load(&self, device: usize, write: &mut Command) -> Result<()> {
        self.loaders[device].enqueue(write, &[], Order::default(), false, true).map(drop)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        drop(std::mem::take(&mut self.addresses));
        for engine in self.engines.iter() {
            engine.device.release_spare_memory();
        }
    }
}
