//! An OpenCL device. Its Vulkan device is opened by the first context that needs it.

use std::sync::Arc;

use once_cell::sync::OnceCell;
use opencl_sys::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, cl_device_type};
use parking_lot::Mutex;
use program_builder::cache;

use super::Capabilities;
use crate::error::Result;
use crate::schedule::Engine;
use crate::vulkan::{Adapter, PipelineStore};

pub struct Device {
    pub adapter: &'static Adapter,
    pub capabilities: Capabilities,
    engine: Mutex<Option<Arc<Engine>>>,
    pub(super) svm: OnceCell<u64>,
}

impl Device {
    pub fn new(adapter: &'static Adapter) -> Self {
        Self {
            adapter,
            capabilities: Capabilities::of(adapter),
            engine: Mutex::default(),
            svm: OnceCell::new(),
        }
    }

    pub fn kind(&self) -> cl_device_type {
        if self.adapter.is_cpu() && !settings::get().cpu_as_gpu {
            CL_DEVICE_TYPE_CPU
        } else {
            CL_DEVICE_TYPE_GPU
        }
    }

    pub fn has_compiler(&self) -> bool {
        let found = program_builder::check_compiler();
        found.inspect_err(|remedy| log::warn!("{} has no compiler: {remedy}", self.adapter.name)).is_ok()
    }

    /// It stays open, since opening takes long. One that was lost is replaced.
    pub(super) fn engine(&self) -> Result<Arc<Engine>> {
        let mut engine = self.engine.lock();
        if let Some(open) = engine.as_ref().filter(|open| !open.is_lost()) {
            return Ok(open.clone());
        }
        log::info!("opening {}", self.adapter.name);
        let pipeline_store = PipelineStore { load: cache::load, store: cache::store };
        Ok(engine.insert(Engine::open(self.adapter, pipeline_store)?).clone())
    }
}
