//! Handles as they come from the application.

use std::ffi::c_void;
use std::marker::PhantomData;

use super::FromC;
use crate::error::Result;
use crate::objects::{Kind, Object};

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
    pub const NULL: Self = Self(std::ptr::null_mut(), PhantomData);

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn find(&self) -> Option<&Object<T>> {
        // SAFETY: by `from_c`, the handle is what the application passed in the call that is running.
        unsafe { Object::from_handle(self.0) }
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
        // SAFETY: the object was just found alive, and the handle is used up.
        unsafe { Object::release(self.get()?) }
    }
}
