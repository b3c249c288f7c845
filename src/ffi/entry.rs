//! The one way into the driver: no panic gets out, and each error is reported once.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::table::DISPATCH;
use crate::error::{Error, Result};
use crate::objects;
use crate::{float_mode, process};

/// A call's first argument, which may lead to a context that wants to hear of errors.
pub(super) trait Subject: Sized {
    fn handle(self) -> *mut c_void {
        std::ptr::null_mut()
    }
}

impl Subject for *mut c_void {
    fn handle(self) -> *mut c_void {
        self
    }
}

impl Subject for u32 {}
impl Subject for () {}
impl<T> Subject for *const T {}

/// Runs a call, and returns its value with its OpenCL code.
#[inline(always)]
pub(super) fn guard<T>(
    name: &str,
    subject: impl Subject,
    call: impl FnOnce() -> Result<T>,
) -> (Option<T>, i32) {
    let _host_mode = float_mode::enter_default();
    objects::dispatch_through(&DISPATCH);
    let outcome = if process::is_forked() {
        Err(error!(
            CL_OUT_OF_RESOURCES,
            "this process was forked after it began to use OpenCL, and Vulkan does not survive that"
        ))
    } else {
        catch_unwind(AssertUnwindSafe(call))
            .unwrap_or_else(|_| Err(error!(CL_OUT_OF_RESOURCES, "an internal fault in vulcl")))
    };
    match outcome {
        Ok(value) => (Some(value), opencl_sys::CL_SUCCESS),
        Err(error) => (None, report(name, subject.handle(), &error)),
    }
}

#[cold]
fn report(name: &str, subject: *mut c_void, error: &Error) -> i32 {
    // A forked child must not touch a lock that one of its parent's threads may have held.
    if process::is_forked() && name.starts_with("clRelease") {
        return opencl_sys::CL_SUCCESS;
    }
    let _ = catch_unwind(AssertUnwindSafe(|| {
        process::start_log();
        let sentence = format!("{name}: {error}");
        log::error!("{sentence}");
        // SAFETY: it is the first argument of the call that is running.
        unsafe { objects::with_context_of(subject, |context| context.notify(&sentence)) };
    }));
    error.code()
}

/// Defines an entry point twice: as a private function for the dispatch table, and as an exported one. The kind
/// says which closing parameters it has beside those listed, and what the function in `api/` returns.
macro_rules! entry {
    (@define $name:ident($($arg:ident: $type:ty),*) -> $result:ty $body:block) => {
        #[allow(non_snake_case, unused_unsafe, reason = "the names are OpenCL's, and some calls have no arguments")]
        unsafe extern "C" fn $name($($arg: $type),*) -> $result {
            // SAFETY: the arguments are the application's, for this call.
            unsafe { $body }
        }
        const _: () = {
            #[unsafe(export_name = stringify!($name))]
            unsafe extern "C" fn exported($($arg: $type),*) -> $result {
                // SAFETY: the same contract.
                unsafe { $name($($arg),*) }
            }
        };
    };
    (@guard $name:ident[$($first:ident $($rest:ident)*)?] $call:expr) => {
        entry::guard(stringify!($name), ($($first)?), || $call)
    };
    (@events $count:ident $waits:ident $event:ident) => {
        Synchronization { count: $count, waits: FromC::from_c($waits), event: FromC::from_c($event) }
    };
    (@object $code:ident $outcome:expr) => {{
        let (object, status) = $outcome;
        Out::<i32>::from_c($code).set(status);
        object.unwrap_or(std::ptr::null_mut())
    }};

    (status $name:ident($($arg:ident: $type:ty),*) $body:path) => {
        entry!(@define $name($($arg: $type),*) -> i32 { entry!(@guard $name[$($arg)*] $body($(FromC::from_c($arg)),*)).1 });
    };
    (pointer $name:ident($($arg:ident: $type:ty),*) $body:path) => {
        entry!(@define $name($($arg: $type),*) -> *mut c_void {
            entry!(@guard $name[$($arg)*] $body($(FromC::from_c($arg)),*)).0.unwrap_or(std::ptr::null_mut())
        });
    };
    (void $name:ident($($arg:ident: $type:ty),*) $body:path) => {
        entry!(@define $name($($arg: $type),*) -> () { entry!(@guard $name[$($arg)*] $body($(FromC::from_c($arg)),*)); });
    };
    (create $name:ident($($arg:ident: $type:ty),*) $body:path) => {
        entry!(@define $name($($arg: $type,)* code: *mut i32) -> *mut c_void {
            entry!(@object code entry!(@guard $name[$($arg)*] $body($(FromC::from_c($arg)),*)))
        });
    };
    // A failed link still returns its program, for the sake of the log.
    (link $name:ident($($arg:ident: $type:ty),*) $body:path) => {
        entry!(@define $name($($arg: $type,)* code: *mut i32) -> *mut c_void {
            let mut made = None;
            let status = entry!(@guard $name[$($arg)*] $body($(FromC::from_c($arg),)* &mut made)).1;
            entry!(@object code (made, status))
        });
    };
    (info $name:ident($($arg:ident: $type:ty),*) $body:path) => {
        entry!(@define $name($($arg: $type,)* room: usize, value: *mut c_void, size: *mut usize) -> i32 {
            entry!(@guard $name[$($arg)*] $body($(FromC::from_c($arg)),*)?.deliver(room, Out::from_c(value), Out::from_c(size))).1
        });
    };
    (enqueue $name:ident($($arg:ident: $type:ty),*) $body:path) => {
        entry!(@define $name($($arg: $type,)* count: u32, waits: *const cl_event, event: *mut cl_event) -> i32 {
            entry!(@guard $name[$($arg)*] $body($(FromC::from_c($arg),)* entry!(@events count waits event))).1
        });
    };
    (record $name:ident($($arg:ident: $type:ty),*) $body:path) => {
        entry!(@define $name(buffer: *mut c_void, queue: *mut c_void, properties: *const u64, $($arg: $type,)* count: u32, waits: *const u32, point: *mut u32, handle: *mut *mut c_void) -> i32 {
            let recording = Recording { buffer: FromC::from_c(buffer), queue: FromC::from_c(queue), properties: FromC::from_c(properties) };
            let points = SyncPoints { count, waits: FromC::from_c(waits), point: FromC::from_c(point), handle: FromC::from_c(handle) };
            entry!(@guard $name[buffer] $body(recording, $(FromC::from_c($arg),)* points)).1
        });
    };
    (map $name:ident($($arg:ident: $type:ty),*) $body:path) => {
        entry!(@define $name($($arg: $type,)* count: u32, waits: *const cl_event, event: *mut cl_event, code: *mut i32) -> *mut c_void {
            entry!(@object code entry!(@guard $name[$($arg)*] $body($(FromC::from_c($arg),)* entry!(@events count waits event))))
        });
    };
    // For a feature that is not advertised. Only the first argument is looked at.
    (refuse $name:ident($first:ident: $first_type:ty $(, $arg:ident: $type:ty)*) $body:path) => {
        entry!(@define $name($first: $first_type $(, $arg: $type)*) -> i32 {
            let _ = ($($arg,)*);
            entry!(@guard $name[$first] $body(FromC::from_c($first))).1
        });
    };
    (refuse_object $name:ident($first:ident: $first_type:ty $(, $arg:ident: $type:ty)*) $body:path) => {
        entry!(@define $name($first: $first_type, $($arg: $type,)* code: *mut i32) -> *mut c_void {
            let _ = ($($arg,)*);
            entry!(@object code (None, entry!(@guard $name[$first] $body(FromC::from_c($first))).1))
        });
    };
}
