//! Commands whose host memory outlives the call, and so need their event.

use std::ptr::null_mut;

use bytemuck::Pod;

use crate::enqueue::enqueue;
use crate::sys::*;
use crate::{Enqueue, Info, Mapping, Mem, Pending, Result, Tracked};

impl Tracked<'_> {
    pub fn read_later<T: Pod>(&self, buffer: &Mem, offset: usize, count: usize) -> Result<Pending<T>> {
        let mut data = vec![T::zeroed(); count];
        let (size, into) = (size_of_val(&data[..]), data.as_mut_ptr().cast());
        let event = enqueue!(self, clEnqueueReadBuffer, buffer.0, CL_FALSE, offset, size, into)?;
        Ok(Pending { event, data })
    }

    pub fn write_later<T: Pod>(&self, buffer: &Mem, offset: usize, data: Vec<T>) -> Result<Pending<T>> {
        // SAFETY: `Pending` keeps the data until the command is complete.
        let event = unsafe { self.write_unwaited(buffer, offset, &data) }?;
        Ok(Pending { event, data })
    }

    pub fn map(
        &self,
        buffer: &Mem,
        blocking: bool,
        flags: cl_map_flags,
        offset: usize,
        len: usize,
    ) -> Result<Mapping> {
        let (mut start, mut status) = (null_mut(), cl_int::MAX);
        let event = self.submit("clEnqueueMapBuffer", |queue, count, waits, event| {
            // SAFETY: the handles are live.
            start = unsafe {
                clEnqueueMapBuffer(
                    queue,
                    buffer.0,
                    blocking.into(),
                    flags,
                    offset,
                    len,
                    count,
                    waits,
                    event,
                    &mut status,
                )
            };
            status
        })?;
        Ok(Mapping { mem: buffer.clone(), start: start.cast(), len, event, pitches: [0; 2] })
    }

    /// Blocks. The layers of a 1D array are a slice pitch apart.
    pub fn map_image(
        &self,
        image: &Mem,
        flags: cl_map_flags,
        origin: [usize; 3],
        region: [usize; 3],
    ) -> Result<Mapping> {
        let (mut start, mut status, mut row, mut slice) = (null_mut(), cl_int::MAX, 0, 0);
        let (at, size) = (origin.as_ptr(), region.as_ptr());
        let event = self.submit("clEnqueueMapImage", |queue, count, waits, event| {
            // SAFETY: the handles are live, and the arrays outlive the call.
            start = unsafe {
                clEnqueueMapImage(
                    queue,
                    image.0,
                    CL_TRUE,
                    flags,
                    at,
                    size,
                    &mut row,
                    &mut slice,
                    count,
                    waits,
                    event,
                    &mut status,
                )
            };
            status
        })?;
        let pixel: usize = image.image_info().info(CL_IMAGE_ELEMENT_SIZE)?;
        let step = if image.info::<u32>(CL_MEM_TYPE)? == CL_MEM_OBJECT_IMAGE1D_ARRAY { slice } else { row };
        let len = region[0] * pixel + (region[1] - 1) * step + (region[2] - 1) * slice;
        Ok(Mapping { mem: image.clone(), start: start.cast(), len, event, pitches: [row, slice] })
    }
}
