use std::ptr::{null, null_mut};

use crate::handle::{handle, list, on_destruction};
use crate::sys::*;
use crate::{Device, Info, Result, check, create};

handle!(Context, clGetContextInfo, clReleaseContext, clRetainContext);
handle!(
    /// Commands are the methods of [`Enqueue`](crate::Enqueue).
    Queue,
    clGetCommandQueueInfo,
    clReleaseCommandQueue,
    clRetainCommandQueue
);

impl Context {
    pub fn new(devices: &[Device]) -> Result<Self> {
        Self::with_properties(devices, &[])
    }

    /// `properties` has names and values in turn.
    pub fn with_properties(devices: &[Device], properties: &[cl_context_properties]) -> Result<Self> {
        let ((count, devices), ended) = (list(devices), [properties, &[0]].concat());
        let properties = if properties.is_empty() { null() } else { ended.as_ptr() };
        // SAFETY: `Device` is a transparent handle, and the list outlives the call.
        create("clCreateContext", |status| unsafe {
            clCreateContext(properties, count, devices.cast(), None, null_mut(), status)
        })
        .map(Self)
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        Ok(self.info_vec::<usize>(CL_CONTEXT_DEVICES)?.into_iter().map(|raw| Device(raw as _)).collect())
    }

    pub fn queue(&self, device: Device, properties: cl_command_queue_properties) -> Result<Queue> {
        // SAFETY: the handles are live.
        create("clCreateCommandQueue", |status| unsafe {
            clCreateCommandQueue(self.0, device.0, properties, status)
        })
        .map(Queue)
    }

    /// `properties` has names and values in turn.
    pub fn queue_with(&self, device: Device, properties: &[cl_queue_properties]) -> Result<Queue> {
        let properties = [properties, &[0]].concat();
        // SAFETY: the handles are live, and the list ends with 0.
        create("clCreateCommandQueueWithProperties", |status| unsafe {
            clCreateCommandQueueWithProperties(self.0, device.0, properties.as_ptr(), status)
        })
        .map(Queue)
    }

    pub fn on_destruction(&self, action: impl FnOnce() + Send + 'static) -> Result<()> {
        // SAFETY: the context is live, and the callback matches its data.
        on_destruction("clSetContextDestructorCallback", action, |notify, data| unsafe {
            clSetContextDestructorCallback(self.0, Some(notify), data)
        })
    }
}

impl Queue {
    pub fn device(&self) -> Result<Device> {
        Ok(Device(self.info::<usize>(CL_QUEUE_DEVICE)? as _))
    }

    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        check("clFlush", unsafe { clFlush(self.0) })
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        check("clFinish", unsafe { clFinish(self.0) })
    }
}
