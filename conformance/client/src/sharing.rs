//! Semaphores, external memory and OpenGL's objects.

use std::ptr::{null, null_mut};

use crate::enqueue::enqueue;
use crate::sys::*;
use crate::{Context, Device, Enqueue, Mem, Result, check, create};

pub struct Semaphore<'a> {
    extensions: &'a Extensions,
    raw: *mut c_void,
}

impl Drop for Semaphore<'_> {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { self.extensions.clReleaseSemaphoreKHR(self.raw) };
    }
}

impl Semaphore<'_> {
    pub fn payload(&self) -> Result<u64> {
        let mut payload = 0u64;
        let (name, value) = (CL_SEMAPHORE_PAYLOAD_KHR, (&raw mut payload).cast());
        // SAFETY: the value has the size that is given.
        let status = unsafe { self.extensions.clGetSemaphoreInfoKHR(self.raw, name, 8, value, null_mut()) };
        check("clGetSemaphoreInfoKHR", status).map(|()| payload)
    }

    /// The file descriptor is the caller's.
    pub fn export(&self, device: Device, kind: cl_uint) -> Result<i32> {
        let mut fd = 0i32;
        // SAFETY: the handle has the size that is given.
        let status = unsafe {
            self.extensions.clGetSemaphoreHandleForTypeKHR(
                self.raw,
                device.0,
                kind,
                4,
                (&raw mut fd).cast(),
                null_mut(),
            )
        };
        check("clGetSemaphoreHandleForTypeKHR", status).map(|()| fd)
    }
}

/// Each list of properties is given without its last 0.
impl Context {
    pub fn semaphore<'a>(&self, extensions: &'a Extensions, properties: &[u64]) -> Result<Semaphore<'a>> {
        let properties = [properties, &[0]].concat();
        // SAFETY: the context is live, and the list ends with 0.
        create("clCreateSemaphoreWithPropertiesKHR", |status| unsafe {
            extensions.clCreateSemaphoreWithPropertiesKHR(self.0, properties.as_ptr(), status)
        })
        .map(|raw| Semaphore { extensions, raw })
    }

    pub fn buffer_with(&self, properties: &[u64], flags: cl_mem_flags, bytes: usize) -> Result<Mem> {
        let properties = [properties, &[0]].concat();
        // SAFETY: as above, and there is no host pointer.
        create("clCreateBufferWithProperties", |status| unsafe {
            clCreateBufferWithProperties(self.0, properties.as_ptr(), flags, bytes, null_mut(), status)
        })
        .map(Mem)
    }

    pub fn gl_buffer(&self, flags: cl_mem_flags, name: u32) -> Result<Mem> {
        // SAFETY: the context is live.
        create("clCreateFromGLBuffer", |status| unsafe { clCreateFromGLBuffer(self.0, flags, name, status) })
            .map(Mem)
    }

    pub fn gl_renderbuffer(&self, flags: cl_mem_flags, name: u32) -> Result<Mem> {
        // SAFETY: the context is live.
        create("clCreateFromGLRenderbuffer", |status| unsafe {
            clCreateFromGLRenderbuffer(self.0, flags, name, status)
        })
        .map(Mem)
    }

    pub fn gl_texture(&self, flags: cl_mem_flags, target: u32, level: i32, name: u32) -> Result<Mem> {
        // SAFETY: the context is live.
        create("clCreateFromGLTexture", |status| unsafe {
            clCreateFromGLTexture(self.0, flags, target, level, name, status)
        })
        .map(Mem)
    }
}

fn handles(objects: &[&Mem]) -> Vec<cl_mem> {
    objects.iter().map(|object| object.0).collect()
}

pub trait EnqueueShared: Enqueue {
    fn acquire_gl(&self, objects: &[&Mem]) -> Result<Self::Done> {
        enqueue!(self, clEnqueueAcquireGLObjects, objects.len() as u32, handles(objects).as_ptr())
    }

    fn release_gl(&self, objects: &[&Mem]) -> Result<Self::Done> {
        enqueue!(self, clEnqueueReleaseGLObjects, objects.len() as u32, handles(objects).as_ptr())
    }

    fn acquire_external(&self, extensions: &Extensions, object: &Mem) -> Result<Self::Done> {
        // SAFETY: the handles are live.
        self.submit("clEnqueueAcquireExternalMemObjectsKHR", |queue, count, waits, event| unsafe {
            extensions.clEnqueueAcquireExternalMemObjectsKHR(queue, 1, &object.0, count, waits, event)
        })
    }

    fn release_external(&self, extensions: &Extensions, object: &Mem) -> Result<Self::Done> {
        // SAFETY: the handles are live.
        self.submit("clEnqueueReleaseExternalMemObjectsKHR", |queue, count, waits, event| unsafe {
            extensions.clEnqueueReleaseExternalMemObjectsKHR(queue, 1, &object.0, count, waits, event)
        })
    }

    fn signal(&self, semaphore: &Semaphore) -> Result<Self::Done> {
        // SAFETY: the handles are live.
        self.submit("clEnqueueSignalSemaphoresKHR", |queue, count, waits, event| unsafe {
            semaphore.extensions.clEnqueueSignalSemaphoresKHR(
                queue,
                1,
                &semaphore.raw,
                null(),
                count,
                waits,
                event,
            )
        })
    }

    fn wait_for(&self, semaphore: &Semaphore) -> Result<Self::Done> {
        // SAFETY: the handles are live.
        self.submit("clEnqueueWaitSemaphoresKHR", |queue, count, waits, event| unsafe {
            semaphore.extensions.clEnqueueWaitSemaphoresKHR(
                queue,
                1,
                &semaphore.raw,
                null(),
                count,
                waits,
                event,
            )
        })
    }
}

impl<T: Enqueue> EnqueueShared for T {}
