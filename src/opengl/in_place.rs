//! The few commands that go into the application's own context, to keep their order with its drawing on the device.
//!
//! Every `unsafe` block here rests on the same fact: a context is current on this thread. Nothing reads its errors.

use std::marker::PhantomData;
use std::ptr::null;

use super::GlObject;
use super::functions::Gl;
use super::functions::names::{COPY_READ_BUFFER, COPY_WRITE_BUFFER};

pub struct InPlace<'a> {
    gl: &'a Gl,
    /// Whether the context surely has the shared objects. Only then may anything but `flush` and `finish` be called.
    pub has_objects: bool,
    _of_this_thread: PhantomData<*const ()>,
}

impl<'a> InPlace<'a> {
    pub(super) fn new(gl: &'a Gl, has_objects: bool) -> Self {
        Self { gl, has_objects, _of_this_thread: PhantomData }
    }

    pub fn flush(&self) {
        // SAFETY: see the module's comment.
        unsafe { (self.gl.glFlush)() }
    }

    pub fn finish(&self) {
        // SAFETY: see the module's comment.
        unsafe { (self.gl.glFinish)() }
    }

    /// Copies between objects that lie in buffers and their bridges, and puts the two bindings back.
    pub fn copy<'o>(&self, pairs: impl Iterator<Item = (&'o GlObject, u32)>, acquires: bool) {
        let gl = self.gl;
        // SAFETY: see the module's comment.
        unsafe {
            let bound = [COPY_READ_BUFFER, COPY_WRITE_BUFFER].map(|target| {
                let mut name = 0;
                (gl.glGetIntegerv)(target, &mut name);
                (target, name as u32)
            });
            for (object, bridge) in pairs {
                gl.copy_between(object.storage.unwrap_or_default(), bridge, object.bytes as isize, acquires);
            }
            bound.into_iter().for_each(|(target, name)| (gl.glBindBuffer)(target, name));
        }
    }

    pub fn wait(&self, semaphore: u32, bridges: &[u32]) {
        // SAFETY: see the module's comment.
        unsafe {
            (self.gl.glWaitSemaphoreEXT)(semaphore, bridges.len() as u32, bridges.as_ptr(), 0, null(), null())
        }
    }

    /// The signal has been submitted when this returns.
    pub fn signal(&self, semaphore: u32, bridges: &[u32]) {
        // SAFETY: see the module's comment.
        unsafe {
            (self.gl.glSignalSemaphoreEXT)(
                semaphore,
                bridges.len() as u32,
                bridges.as_ptr(),
                0,
                null(),
                null(),
            )
        };
        self.flush();
    }
}
