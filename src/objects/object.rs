//! Objects as the application and the ICD loader see them.
//!
//! An object lives in an `Arc`. Each of the application's references is one strong count, and is also counted
//! apart, because commands and child objects own the object without the application seeing it.

use std::ffi::c_void;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::error::{Error, Result};

static DISPATCH: OnceLock<&'static cl_icd_dispatch> = OnceLock::new();

/// Gives the table through which the loader calls objects. It must come before the first object is made.
#[inline(always)]
pub fn dispatch_through(table: &'static cl_icd_dispatch) {
    DISPATCH.get_or_init(|| table);
}

pub trait Kind: Send + Sync + 'static {
    /// Tells this kind's handles from all others.
    const TAG: u32;

    fn invalid(cause: &str) -> Error;
}

pub type Shared<T> = Arc<Object<T>>;

#[repr(C)]
struct Header {
    /// The loader finds the driver through the first word of every handle.
    dispatch: &'static cl_icd_dispatch,
    tag: AtomicU32,
    references: AtomicU32,
}

#[repr(C)]
pub struct Object<T> {
    header: Header,
    inner: T,
}

impl<T: Kind> Object<T> {
    /// The only way to make one, so every object is in an `Arc`. The application has no reference yet.
    pub fn new(inner: T) -> Shared<T> {
        let dispatch = DISPATCH.get().expect("every call gives the table on its way in");
        Arc::new(Self { header: Header { dispatch, tag: T::TAG.into(), references: 0.into() }, inner })
    }

    /// The object behind a handle, if it is one of ours and of this kind.
    ///
    /// # Safety
    /// `handle` is NULL, a small number, or some driver's OpenCL object that lives for `'a`.
    pub unsafe fn from_handle<'a>(handle: *mut c_void) -> Option<&'a Self> {
        let header = handle.cast::<Header>();
        // Small numbers turn up where a program passes a scalar for a buffer.
        if (header as usize) < 4096 || !header.is_aligned() {
            return None;
        }
        let ours: *const cl_icd_dispatch = *DISPATCH.get()?;
        // SAFETY: all OpenCL objects start with a dispatch pointer. If that is ours the whole header is there, and
        // the tag tells the type.
        unsafe {
            let is_ours = header.cast::<*const cl_icd_dispatch>().read() == ours;
            (is_ours && (*header).tag.load(Ordering::Relaxed) == T::TAG).then(|| &*handle.cast())
        }
    }

    /// Takes a reference back from the application.
    ///
    /// # Safety
    /// `object` is alive, and is not used afterwards unless something else owns it.
    pub unsafe fn release(object: *const Self) -> Result<()> {
        // SAFETY: the caller's promise.
        let references = unsafe { &(*object).header.references };
        references
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| count.checked_sub(1))
            .map_err(|_| T::invalid("was released more often than it was retained"))?;
        // SAFETY: the reference just taken from the application was a strong count.
        unsafe { Arc::decrement_strong_count(object) };
        Ok(())
    }

    pub fn handle(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    pub fn share(&self) -> Shared<T> {
        // SAFETY: `self` is in an `Arc` that is alive, and the new count belongs to the result.
        unsafe {
            Arc::increment_strong_count(self);
            Arc::from_raw(self)
        }
    }

    /// Gives the application a reference.
    pub fn retain(&self) -> *mut c_void {
        self.header.references.fetch_add(1, Ordering::Relaxed);
        Arc::into_raw(self.share()).cast_mut().cast()
    }

    pub fn references(&self) -> u32 {
        self.header.references.load(Ordering::Relaxed)
    }

    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> Drop for Object<T> {
    /// A stale handle is then usually refused instead of followed.
    fn drop(&mut self) {
        // SAFETY: the tag is ours and aligned. A volatile write is not optimised away before the free.
        unsafe { self.header.tag.as_ptr().write_volatile(0) };
    }
}
