//! Shared virtual memory, and buffers with a device address.

use std::ops::Range as Span;
use std::ptr::null_mut;
use std::sync::Arc;

use bytemuck::Pod;

use crate::enqueue::enqueue;
use crate::handle::list;
use crate::sys::*;
use crate::{Arg, Context, Enqueue, Error, Info, Kernel, Mem, Queue, Result, check, create};

struct Allocation {
    context: Context,
    address: usize,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the address came from `clSVMAlloc` on this context.
        unsafe { clSVMFree(self.context.0, self.address as _) }
    }
}

/// An array in shared virtual memory, or a part of one. The memory is freed with its last part, at once: finish
/// the commands that use it first.
#[derive(Clone)]
pub struct Svm<T> {
    allocation: Arc<Allocation>,
    start: *mut T,
    count: usize,
}

impl Context {
    pub fn svm<T: Pod>(&self, flags: cl_svm_mem_flags, count: usize) -> Result<Svm<T>> {
        // SAFETY: the context is live.
        let start = unsafe { clSVMAlloc(self.0, flags, count * size_of::<T>(), 0) };
        if start.is_null() {
            // The call has no status of its own.
            return Err(Error {
                call: "clSVMAlloc",
                code: CL_MEM_OBJECT_ALLOCATION_FAILURE,
                log: String::new(),
            });
        }
        let allocation = Arc::new(Allocation { context: self.clone(), address: start as usize });
        Ok(Svm { allocation, start: start.cast(), count })
    }

    /// A buffer of `cl_ext_buffer_device_address`, which starts as a copy of `data`.
    pub fn addressed_buffer<T: Pod>(&self, data: &[T]) -> Result<Mem> {
        let properties = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE.into(), 0];
        let (size, host) = (size_of_val(data), data.as_ptr().cast_mut().cast());
        // SAFETY: the driver only reads the list and the slice, and only during the call.
        create("clCreateBufferWithProperties", |status| unsafe {
            clCreateBufferWithProperties(
                self.0,
                properties.as_ptr(),
                CL_MEM_COPY_HOST_PTR,
                size,
                host,
                status,
            )
        })
        .map(Mem)
    }
}

impl<T: Pod> Svm<T> {
    pub fn raw(&self) -> *mut c_void {
        self.start.cast()
    }

    /// The pointer as it is stored for a kernel to follow.
    pub fn address(&self) -> u64 {
        self.start as u64
    }

    pub fn bytes(&self) -> usize {
        self.count * size_of::<T>()
    }

    pub fn part(&self, span: Span<usize>) -> Self {
        assert!(span.start <= span.end && span.end <= self.count, "the part is inside the array");
        Self { start: self.start.wrapping_add(span.start), count: span.len(), ..self.clone() }
    }

    /// A buffer over this memory. Release it before the memory is freed.
    pub fn as_buffer(&self) -> Result<Mem> {
        // SAFETY: the memory has that many bytes.
        unsafe { self.allocation.context.buffer_at(CL_MEM_USE_HOST_PTR, self.bytes(), self.raw()) }
    }

    /// # Safety
    /// The memory is mapped or fine-grained, and nothing else uses it while the slice lives.
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn on_host(&self) -> &mut [T] {
        // SAFETY: the allocation holds `count` elements from `start`, and the caller vouches for the rest.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.count) }
    }
}

impl<T: Pod> Arg for Svm<T> {
    fn size_and_value(&self) -> (usize, Option<&[u8]>) {
        (size_of::<*mut T>(), None)
    }

    fn svm_pointer(&self) -> Option<*mut c_void> {
        Some(self.raw())
    }
}

impl Kernel {
    /// `clSetKernelExecInfo` with a list, such as the SVM pointers that the kernel reaches through stored ones.
    pub fn set_exec_info<T: Pod>(&self, name: cl_kernel_exec_info, values: &[T]) -> Result<()> {
        let (size, (_, values)) = (size_of_val(values), list(values));
        // SAFETY: the list has `size` bytes.
        check("clSetKernelExecInfo", unsafe { clSetKernelExecInfo(self.0, name, size, values.cast()) })
    }

    pub fn set_device_pointer(&self, extensions: &Extensions, index: u32, address: u64) -> Result<()> {
        // SAFETY: the kernel is live, and the address is only a number.
        check("clSetKernelArgDevicePointerEXT", unsafe {
            extensions.clSetKernelArgDevicePointerEXT(self.0, index, address)
        })
    }
}

impl Mem {
    /// The address on the context's only device.
    pub fn device_address(&self) -> Result<u64> {
        self.info(CL_MEM_DEVICE_ADDRESS_EXT)
    }
}

/// The `clEnqueueSVM*` calls. Those with host memory block.
pub trait EnqueueSvm: Enqueue {
    fn svm_fill<T: Pod, P: Pod>(&self, to: &Svm<T>, pattern: &[P]) -> Result<Self::Done> {
        enqueue!(
            self,
            clEnqueueSVMMemFill,
            to.raw(),
            pattern.as_ptr().cast(),
            size_of_val(pattern),
            to.bytes()
        )
    }

    fn svm_copy<T: Pod>(&self, from: &Svm<T>, to: &Svm<T>) -> Result<Self::Done> {
        assert_eq!(from.count, to.count);
        enqueue!(self, clEnqueueSVMMemcpy, CL_FALSE, to.raw(), from.raw(), to.bytes())
    }

    fn svm_write<T: Pod>(&self, to: &Svm<T>, from: &[T]) -> Result<Self::Done> {
        assert_eq!(from.len(), to.count);
        enqueue!(self, clEnqueueSVMMemcpy, CL_TRUE, to.raw(), from.as_ptr().cast(), to.bytes())
    }

    fn svm_read<T: Pod>(&self, from: &Svm<T>, into: &mut [T]) -> Result<Self::Done> {
        assert_eq!(from.count, into.len());
        enqueue!(self, clEnqueueSVMMemcpy, CL_TRUE, into.as_mut_ptr().cast(), from.raw(), from.bytes())
    }

    fn svm_map<T: Pod>(&self, memory: &Svm<T>, blocking: bool, flags: cl_map_flags) -> Result<Self::Done> {
        enqueue!(self, clEnqueueSVMMap, blocking.into(), flags, memory.raw(), memory.bytes())
    }

    fn svm_unmap<T: Pod>(&self, memory: &Svm<T>) -> Result<Self::Done> {
        enqueue!(self, clEnqueueSVMUnmap, memory.raw())
    }

    fn svm_migrate<T: Pod>(&self, memory: &Svm<T>, flags: cl_mem_migration_flags) -> Result<Self::Done> {
        enqueue!(self, clEnqueueSVMMigrateMem, 1, &mut memory.raw().cast_const(), &memory.bytes(), flags)
    }

    /// Frees the allocation when the command runs.
    ///
    /// # Panics
    /// If another part of it is still held.
    fn svm_free<T: Pod>(&self, memory: Svm<T>) -> Result<Self::Done> {
        let mut allocation = Arc::into_inner(memory.allocation).expect("no other part is held");
        // Freeing a null pointer does nothing.
        let mut pointer = std::mem::take(&mut allocation.address) as *mut c_void;
        enqueue!(self, clEnqueueSVMFree, 1, &mut pointer, None, null_mut())
    }
}

impl<Q: Enqueue> EnqueueSvm for Q {}

impl Queue {
    /// Maps the memory, lets `visit` at it, and unmaps it.
    pub fn mapped<T: Pod, R>(
        &self,
        memory: &Svm<T>,
        flags: cl_map_flags,
        visit: impl FnOnce(&mut [T]) -> R,
    ) -> Result<R> {
        self.svm_map(memory, true, flags)?;
        // SAFETY: the map is complete, and the slice ends before the unmap.
        let result = visit(unsafe { memory.on_host() });
        self.svm_unmap(memory).map(|()| result)
    }

    /// A copy, taken through a map.
    pub fn svm_to_vec<T: Pod>(&self, memory: &Svm<T>) -> Result<Vec<T>> {
        self.mapped(memory, CL_MAP_READ, |values| values.to_vec())
    }
}
