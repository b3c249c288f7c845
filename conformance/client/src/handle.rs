//! What all handles share: reference counts, info queries and callbacks.

use std::ptr::{null, null_mut};

use bytemuck::Pod;

use crate::sys::*;
use crate::{Result, check};

/// The `clGet*Info` call of an object.
pub trait Info {
    fn info_bytes(&self, name: cl_uint) -> Result<Vec<u8>>;

    /// # Panics
    /// If the driver's answer is not the size of `T`.
    fn info<T: Pod>(&self, name: cl_uint) -> Result<T> {
        Ok(bytemuck::pod_read_unaligned(&self.info_bytes(name)?))
    }

    fn info_vec<T: Pod>(&self, name: cl_uint) -> Result<Vec<T>> {
        Ok(bytemuck::pod_collect_to_vec(&self.info_bytes(name)?))
    }

    fn info_string(&self, name: cl_uint) -> Result<String> {
        let bytes = self.info_bytes(name)?;
        Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').into())
    }
}

/// Asks for an answer's size and then for the answer. `ask` takes the last three arguments of an info call.
pub fn query_bytes(
    call: &'static str,
    ask: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<u8>> {
    let mut size = 0;
    check(call, ask(0, null_mut(), &mut size))?;
    let mut bytes = vec![0; size];
    if size > 0 {
        check(call, ask(size, bytes.as_mut_ptr().cast(), null_mut()))?;
    }
    Ok(bytes)
}

/// An info call that takes more than the object, such as a device or an index.
pub(crate) struct Query<F>(pub &'static str, pub F);

impl<F: Fn(cl_uint, usize, *mut c_void, *mut usize) -> cl_int> Info for Query<F> {
    fn info_bytes(&self, name: cl_uint) -> Result<Vec<u8>> {
        query_bytes(self.0, |size, value, size_ret| self.1(name, size, value, size_ret))
    }
}

/// `query!(function, leading arguments)` is an [`Info`]. The arguments must be live handles or plain values.
macro_rules! query {
    ($function:ident, $($argument:expr),+) => {
        $crate::handle::Query(stringify!($function), move |name, size, value, size_ret| {
            // SAFETY: the handles are live, and `query_bytes` passes a buffer of `size` bytes or none.
            unsafe { $function($($argument),+, name, size, value, size_ret) }
        })
    };
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $info:ident) => {
        $(#[$doc])*
        #[derive(Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub(crate) *mut c_void);

        // SAFETY: OpenCL objects belong to no thread.
        unsafe impl Send for $name {}

        impl $name {
            pub fn raw(&self) -> *mut c_void {
                self.0
            }

            /// # Safety
            /// `raw` is a live object of this kind, and the caller gives up one reference to it.
            pub unsafe fn from_raw(raw: *mut c_void) -> Self {
                Self(raw)
            }
        }

        impl $crate::Info for $name {
            fn info_bytes(&self, name: cl_uint) -> $crate::Result<Vec<u8>> {
                $crate::handle::query!($info, self.0).info_bytes(name)
            }
        }
    };
    ($(#[$doc:meta])* $name:ident, $info:ident, $release:ident) => {
        $crate::handle::handle!($(#[$doc])* $name, $info);

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this value owns one reference.
                let code = unsafe { $release(self.0) };
                assert!(code == CL_SUCCESS || std::thread::panicking(), "{} returned {code}", stringify!($release));
            }
        }
    };
    ($(#[$doc:meta])* $name:ident, $info:ident, $release:ident, $retain:ident) => {
        $crate::handle::handle!($(#[$doc])* $name, $info, $release);

        // SAFETY: OpenCL's calls on every object but a kernel are thread-safe.
        unsafe impl Sync for $name {}

        impl Clone for $name {
            fn clone(&self) -> Self {
                // SAFETY: the handle is live.
                assert_eq!(unsafe { $retain(self.0) }, CL_SUCCESS, stringify!($retain));
                Self(self.0)
            }
        }
    };
}

pub(crate) use {handle, query};

/// A list as OpenCL takes it: an empty one must be null.
pub(crate) fn list<T>(items: &[T]) -> (cl_uint, *const T) {
    (items.len() as cl_uint, if items.is_empty() { null() } else { items.as_ptr() })
}

/// Hands `action` to a `clSet*DestructorCallback` call, which `register` makes.
pub(crate) fn on_destruction<F: FnOnce() + Send + 'static>(
    call: &'static str,
    action: F,
    register: impl FnOnce(extern "C" fn(*mut c_void, *mut c_void), *mut c_void) -> cl_int,
) -> Result<()> {
    extern "C" fn run<F: FnOnce()>(_object: *mut c_void, action: *mut c_void) {
        // SAFETY: `action` is the box made below, and a destructor callback runs once.
        let action = unsafe { Box::from_raw(action.cast::<F>()) };
        action();
    }
    check(call, register(run::<F>, Box::into_raw(Box::new(action)).cast()))
}
