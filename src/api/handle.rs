//! Objects as the application and the ICD loader see them.
//!
//! An object lives in an `Arc`. Each of the application's references is one strong count, and is also counted
//! apart, because commands and child objects own the object without the application seeing it.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use opencl_sys::cl_icd::cl_icd_dispatch;

use super::FromC;
use super::table::DISPATCH;
use crate::error::{Error, Result};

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
        Arc::new(Self {
            header: Header { dispatch: &DISPATCH, tag: T::TAG.into(), references: 0.into() },
            inner,
        })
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

/// What the application claims to be a `T`.
#[repr(transparent)]
pub struct Handle<T>(*mut c_void, PhantomData<T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> FromC<*mut c_void> for Handle<T> {
    unsafe fn from_c(raw: *mut c_void) -> Self {
        Self(raw, PhantomData)
    }
}

impl<T: Kind> Handle<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn find(&self) -> Option<&Object<T>> {
        let header = self.0.cast::<Header>();
        // Small numbers turn up where a program passes a scalar for a buffer.
        if (header as usize) < 4096 || !header.is_aligned() {
            return None;
        }
        // SAFETY: the application passes live OpenCL objects, which all start with a dispatch pointer. If that is
        // ours the whole header is there, and the tag tells the type.
        unsafe {
            let is_ours = header.cast::<*const cl_icd_dispatch>().read() == &DISPATCH;
            (is_ours && (*header).tag.load(Ordering::Relaxed) == T::TAG).then(|| &*self.0.cast())
        }
    }

    pub fn get(&self) -> Result<&Object<T>> {
        self.find().ok_or_else(|| {
            T::invalid(if self.is_null() { "is NULL" } else { "is released or of another type" })
        })
    }

    pub fn retain(self) -> Result<()> {
        self.get()?.retain();
        Ok(())
    }

    pub fn release(self) -> Result<()> {
        let references = &self.get()?.header.references;
        references
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| count.checked_sub(1))
            .map_err(|_| T::invalid("was released more often than it was retained"))?;
        // SAFETY: the reference just taken from the application was a strong count.
        unsafe { Arc::decrement_strong_count(self.0.cast::<Object<T>>()) };
        Ok(())
    }
}
