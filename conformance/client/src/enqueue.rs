//! Commands. On a [`Queue`] they make no event; after [`Queue::after`] they wait for events and return their own.

use std::ptr::{null, null_mut};

use bytemuck::Pod;

use crate::geometry::optional;
use crate::handle::list;
use crate::sys::*;
use crate::{CommandBuffer, Event, Groups, Info, Kernel, Mapping, Mem, Queue, Range, Rect, Result, check};

/// A queue with a wait list.
pub struct Tracked<'a> {
    queue: &'a Queue,
    waits: Vec<cl_event>,
}

impl Queue {
    pub fn after<'a>(&'a self, events: &[&'a Event]) -> Tracked<'a> {
        Tracked { queue: self, waits: events.iter().map(|event| event.0).collect() }
    }

    /// No wait list, but an event.
    pub fn tracked(&self) -> Tracked<'_> {
        self.after(&[])
    }

    /// A whole buffer.
    pub fn read_all<T: Pod>(&self, buffer: &Mem) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); buffer.info::<usize>(CL_MEM_SIZE)? / size_of::<T>()];
        self.read(buffer, 0, &mut data).map(|()| data)
    }
}

/// Makes an enqueue call: the queue comes before the arguments, the wait list and event after them.
macro_rules! enqueue {
    ($self:ident, $function:ident $(, $argument:expr)*) => {
        $self.submit(stringify!($function), |queue, count, waits, event| {
            // SAFETY: the handles are live, and each method keeps its host memory alive while the command uses it.
            unsafe { $function(queue, $($argument,)* count, waits, event) }
        })
    };
}

pub(crate) use enqueue;

fn assert_holds_pixels(image: &Mem, region: [usize; 3], bytes: usize) -> Result<()> {
    let pixel: usize = image.image_info().info(CL_IMAGE_ELEMENT_SIZE)?;
    assert!(pixel * region.iter().product::<usize>() <= bytes, "the host memory is too small");
    Ok(())
}

/// Offsets and sizes are in bytes, or in pixels for images. Reads and writes block.
pub trait Enqueue {
    type Done;

    /// Calls `enqueue` with the queue, the wait list and the place for the event.
    fn submit(
        &self,
        call: &'static str,
        enqueue: impl FnOnce(cl_command_queue, cl_uint, *const cl_event, *mut cl_event) -> cl_int,
    ) -> Result<Self::Done>;

    fn launch<const N: usize>(&self, kernel: &Kernel, range: impl Into<Range<N>>) -> Result<Self::Done> {
        let range = range.into();
        let (offset, local) = (optional(&range.offset), optional(&range.local));
        enqueue!(self, clEnqueueNDRangeKernel, kernel.0, N as cl_uint, offset, range.global.as_ptr(), local)
    }

    fn launch_indirect<const N: usize>(
        &self,
        extensions: &Extensions,
        kernel: &Kernel,
        groups: Groups<N>,
    ) -> Result<Self::Done> {
        let (counts, offset, local) = (groups.counts.0, groups.offset, optional(&groups.local));
        // SAFETY: the handles are live, and the local size outlives the call.
        self.submit("clEnqueueNDRangeKernelIndirectVULCL", |queue, count, waits, event| unsafe {
            extensions.clEnqueueNDRangeKernelIndirectVULCL(
                queue,
                kernel.0,
                N as cl_uint,
                counts,
                offset,
                local,
                count,
                waits,
                event,
            )
        })
    }

    fn replay(&self, buffer: &CommandBuffer) -> Result<Self::Done> {
        // SAFETY: the handles are live.
        self.submit("clEnqueueCommandBufferKHR", |queue, count, waits, event| unsafe {
            buffer.extensions.clEnqueueCommandBufferKHR(1, &queue, buffer.raw(), count, waits, event)
        })
    }

    fn read<T: Pod>(&self, buffer: &Mem, offset: usize, into: &mut [T]) -> Result<Self::Done> {
        enqueue!(
            self,
            clEnqueueReadBuffer,
            buffer.0,
            CL_TRUE,
            offset,
            size_of_val(into),
            into.as_mut_ptr().cast()
        )
    }

    fn write<T: Pod>(&self, buffer: &Mem, offset: usize, from: &[T]) -> Result<Self::Done> {
        enqueue!(
            self,
            clEnqueueWriteBuffer,
            buffer.0,
            CL_TRUE,
            offset,
            size_of_val(from),
            from.as_ptr().cast()
        )
    }

    /// A write that does not block.
    ///
    /// # Safety
    /// `from` stays alive and unchanged until the command is complete.
    unsafe fn write_unwaited<T: Pod>(&self, buffer: &Mem, offset: usize, from: &[T]) -> Result<Self::Done> {
        enqueue!(
            self,
            clEnqueueWriteBuffer,
            buffer.0,
            CL_FALSE,
            offset,
            size_of_val(from),
            from.as_ptr().cast()
        )
    }

    fn copy(
        &self,
        from: &Mem,
        from_offset: usize,
        to: &Mem,
        to_offset: usize,
        size: usize,
    ) -> Result<Self::Done> {
        enqueue!(self, clEnqueueCopyBuffer, from.0, to.0, from_offset, to_offset, size)
    }

    fn fill<T: Pod>(&self, buffer: &Mem, pattern: &[T], offset: usize, size: usize) -> Result<Self::Done> {
        enqueue!(
            self,
            clEnqueueFillBuffer,
            buffer.0,
            pattern.as_ptr().cast(),
            size_of_val(pattern),
            offset,
            size
        )
    }

    fn read_rect(
        &self,
        buffer: &Mem,
        at: Rect,
        into: &mut [u8],
        host: Rect,
        region: [usize; 3],
    ) -> Result<Self::Done> {
        host.assert_inside(region, into.len());
        enqueue! {
            self, clEnqueueReadBufferRect, buffer.0, CL_TRUE, at.origin.as_ptr(), host.origin.as_ptr(),
            region.as_ptr(), at.row, at.slice, host.row, host.slice, into.as_mut_ptr().cast()
        }
    }

    fn write_rect(
        &self,
        buffer: &Mem,
        at: Rect,
        from: &[u8],
        host: Rect,
        region: [usize; 3],
    ) -> Result<Self::Done> {
        host.assert_inside(region, from.len());
        enqueue! {
            self, clEnqueueWriteBufferRect, buffer.0, CL_TRUE, at.origin.as_ptr(), host.origin.as_ptr(),
            region.as_ptr(), at.row, at.slice, host.row, host.slice, from.as_ptr().cast()
        }
    }

    fn copy_rect(
        &self,
        from: &Mem,
        source: Rect,
        to: &Mem,
        target: Rect,
        region: [usize; 3],
    ) -> Result<Self::Done> {
        enqueue! {
            self, clEnqueueCopyBufferRect, from.0, to.0, source.origin.as_ptr(), target.origin.as_ptr(),
            region.as_ptr(), source.row, source.slice, target.row, target.slice
        }
    }

    fn read_image<T: Pod>(
        &self,
        image: &Mem,
        origin: [usize; 3],
        region: [usize; 3],
        into: &mut [T],
    ) -> Result<Self::Done> {
        assert_holds_pixels(image, region, size_of_val(into))?;
        let into = into.as_mut_ptr().cast();
        enqueue!(self, clEnqueueReadImage, image.0, CL_TRUE, origin.as_ptr(), region.as_ptr(), 0, 0, into)
    }

    fn write_image<T: Pod>(
        &self,
        image: &Mem,
        origin: [usize; 3],
        region: [usize; 3],
        from: &[T],
    ) -> Result<Self::Done> {
        assert_holds_pixels(image, region, size_of_val(from))?;
        let from = from.as_ptr().cast();
        enqueue!(self, clEnqueueWriteImage, image.0, CL_TRUE, origin.as_ptr(), region.as_ptr(), 0, 0, from)
    }

    /// `colour` holds the bits of four floats or integers.
    fn fill_image(
        &self,
        image: &Mem,
        colour: [u32; 4],
        origin: [usize; 3],
        region: [usize; 3],
    ) -> Result<Self::Done> {
        enqueue!(self, clEnqueueFillImage, image.0, colour.as_ptr().cast(), origin.as_ptr(), region.as_ptr())
    }

    fn copy_image(
        &self,
        from: &Mem,
        source: [usize; 3],
        to: &Mem,
        target: [usize; 3],
        region: [usize; 3],
    ) -> Result<Self::Done> {
        enqueue!(self, clEnqueueCopyImage, from.0, to.0, source.as_ptr(), target.as_ptr(), region.as_ptr())
    }

    fn copy_image_to_buffer(
        &self,
        image: &Mem,
        origin: [usize; 3],
        region: [usize; 3],
        buffer: &Mem,
        offset: usize,
    ) -> Result<Self::Done> {
        enqueue!(
            self,
            clEnqueueCopyImageToBuffer,
            image.0,
            buffer.0,
            origin.as_ptr(),
            region.as_ptr(),
            offset
        )
    }

    fn copy_buffer_to_image(
        &self,
        buffer: &Mem,
        offset: usize,
        image: &Mem,
        origin: [usize; 3],
        region: [usize; 3],
    ) -> Result<Self::Done> {
        enqueue!(
            self,
            clEnqueueCopyBufferToImage,
            buffer.0,
            image.0,
            offset,
            origin.as_ptr(),
            region.as_ptr()
        )
    }

    fn unmap(&self, mapping: Mapping) -> Result<Self::Done> {
        enqueue!(self, clEnqueueUnmapMemObject, mapping.mem.0, mapping.start.cast())
    }

    fn migrate(&self, objects: &[&Mem], flags: cl_mem_migration_flags) -> Result<Self::Done> {
        let objects: Vec<_> = objects.iter().map(|object| object.0).collect();
        let (length, objects) = list(&objects);
        enqueue!(self, clEnqueueMigrateMemObjects, length, objects, flags)
    }

    fn marker(&self) -> Result<Self::Done> {
        enqueue!(self, clEnqueueMarkerWithWaitList)
    }

    fn barrier(&self) -> Result<Self::Done> {
        enqueue!(self, clEnqueueBarrierWithWaitList)
    }
}

impl Enqueue for Queue {
    type Done = ();

    fn submit(
        &self,
        call: &'static str,
        enqueue: impl FnOnce(cl_command_queue, cl_uint, *const cl_event, *mut cl_event) -> cl_int,
    ) -> Result<()> {
        check(call, enqueue(self.0, 0, null(), null_mut()))
    }
}

impl Enqueue for Tracked<'_> {
    type Done = Event;

    fn submit(
        &self,
        call: &'static str,
        enqueue: impl FnOnce(cl_command_queue, cl_uint, *const cl_event, *mut cl_event) -> cl_int,
    ) -> Result<Event> {
        let ((count, waits), mut event) = (list(&self.waits), null_mut());
        check(call, enqueue(self.queue.0, count, waits, &mut event)).map(|()| Event(event))
    }
}
