//! Buffers, images and samplers, and host memory that a command is using.

use std::ptr::null_mut;

use bytemuck::Pod;

use crate::handle::{handle, on_destruction, query};
use crate::sys::*;
use crate::{Context, Event, Info, Result, create};

handle!(
    /// A buffer or an image.
    Mem,
    clGetMemObjectInfo,
    clReleaseMemObject,
    clRetainMemObject
);
handle!(Sampler, clGetSamplerInfo, clReleaseSampler, clRetainSampler);

/// An image's type, format and size.
#[derive(Clone, Copy, Debug)]
pub struct ImageShape {
    pub kind: cl_mem_object_type,
    pub order: cl_channel_order,
    pub channel: cl_channel_type,
    /// As a region that covers the image: an array's layers come after its last dimension, and the rest is 1.
    pub size: [usize; 3],
}

impl Context {
    pub fn buffer(&self, flags: cl_mem_flags, bytes: usize) -> Result<Mem> {
        // SAFETY: there is no host pointer.
        unsafe { self.buffer_at(flags, bytes, null_mut()) }
    }

    /// A read-write buffer that starts as a copy of `data`.
    pub fn buffer_from<T: Pod>(&self, data: &[T]) -> Result<Mem> {
        // SAFETY: the driver only reads the slice, and only during the call.
        unsafe { self.buffer_at(CL_MEM_COPY_HOST_PTR, size_of_val(data), data.as_ptr().cast_mut().cast()) }
    }

    /// # Safety
    /// `host` is null or has `bytes` bytes; with `CL_MEM_USE_HOST_PTR`, for as long as the buffer is in use.
    pub unsafe fn buffer_at(&self, flags: cl_mem_flags, bytes: usize, host: *mut c_void) -> Result<Mem> {
        // SAFETY: the caller vouches for `host`.
        create("clCreateBuffer", |status| unsafe { clCreateBuffer(self.0, flags, bytes, host, status) })
            .map(Mem)
    }

    /// An image with memory of its own, or over `buffer` with packed rows.
    pub fn image(&self, flags: cl_mem_flags, shape: ImageShape, buffer: Option<&Mem>) -> Result<Mem> {
        self.image_with_levels(flags, shape, buffer, 0)
    }

    pub fn image_with_levels(
        &self,
        flags: cl_mem_flags,
        shape: ImageShape,
        buffer: Option<&Mem>,
        levels: u32,
    ) -> Result<Mem> {
        let format =
            cl_image_format { image_channel_order: shape.order, image_channel_data_type: shape.channel };
        let [width, height, depth] = shape.size;
        let description = cl_image_desc {
            image_type: shape.kind,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: if shape.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { height } else { depth },
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: levels,
            num_samples: 0,
            buffer: buffer.map_or(null_mut(), Mem::raw),
        };
        // SAFETY: both structures outlive the call, and there is no host pointer.
        create("clCreateImage", |status| unsafe {
            clCreateImage(self.0, flags, &format, &description, null_mut(), status)
        })
        .map(Mem)
    }

    pub fn sampler(
        &self,
        normalized: bool,
        address: cl_addressing_mode,
        filter: cl_filter_mode,
    ) -> Result<Sampler> {
        // SAFETY: the context is live.
        create("clCreateSampler", |status| unsafe {
            clCreateSampler(self.0, normalized.into(), address, filter, status)
        })
        .map(Sampler)
    }

    /// `properties` has no 0 at its end.
    pub fn sampler_with(&self, properties: &[u64]) -> Result<Sampler> {
        let list = [properties, &[0]].concat();
        // SAFETY: the context is live, and the list is ended.
        create("clCreateSamplerWithProperties", |status| unsafe {
            clCreateSamplerWithProperties(self.0, list.as_ptr(), status)
        })
        .map(Sampler)
    }
}

impl Mem {
    pub fn sub_buffer(&self, flags: cl_mem_flags, origin: usize, size: usize) -> Result<Self> {
        let region = cl_buffer_region { origin, size };
        // SAFETY: the region outlives the call.
        create("clCreateSubBuffer", |status| unsafe {
            clCreateSubBuffer(self.0, flags, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast(), status)
        })
        .map(Self)
    }

    pub fn image_info(&self) -> impl Info {
        query!(clGetImageInfo, self.0)
    }

    pub fn on_destruction(&self, action: impl FnOnce() + Send + 'static) -> Result<()> {
        // SAFETY: the object is live, and the callback matches its data.
        on_destruction("clSetMemObjectDestructorCallback", action, |notify, data| unsafe {
            clSetMemObjectDestructorCallback(self.0, Some(notify), data)
        })
    }
}

/// The host memory of a read or write that did not block. Dropping it waits for the command.
#[must_use]
pub struct Pending<T> {
    pub(crate) event: Event,
    pub(crate) data: Vec<T>,
}

impl<T> Pending<T> {
    pub fn event(&self) -> &Event {
        &self.event
    }

    pub fn wait(mut self) -> Result<Vec<T>> {
        self.event.wait().map(|()| std::mem::take(&mut self.data))
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        // The driver may still use the memory, and a failing test may never open the gate that the command is behind.
        if std::thread::panicking() {
            std::mem::forget(std::mem::take(&mut self.data));
        } else if !self.data.is_empty() {
            // A command that failed is done with the memory too.
            let _ = self.event.wait();
        }
    }
}

/// A mapped region, until [`Enqueue::unmap`](crate::Enqueue::unmap) takes it.
#[must_use]
pub struct Mapping {
    pub(crate) mem: Mem,
    pub(crate) start: *mut u8,
    pub(crate) len: usize,
    pub event: Event,
    /// An image's row and slice pitches.
    pub pitches: [usize; 2],
}

impl Mapping {
    /// Known before the map command is complete.
    pub fn raw(&self) -> *mut c_void {
        self.start.cast()
    }

    /// Waits for the map command, where it has not completed yet.
    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        if self.event.status()? != CL_COMPLETE {
            self.event.wait()?;
        }
        // SAFETY: the map is complete, so the region is the host's until `unmap` consumes `self`.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start, self.len) })
    }
}
