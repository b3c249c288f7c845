//! The application's pointers. Each may be NULL; if not, OpenCL's contract makes one element valid for the call.
//! Whatever reaches further takes a count on trust, and so is `unsafe`.

use std::ffi::{CStr, c_char, c_void};

use super::FromC;
use crate::error::Result;
use crate::geometry::{Extent, Pitched};
use crate::host_place::HostPlace;

#[repr(transparent)]
pub struct In<T>(*const T);

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

impl<T, Raw> FromC<*const Raw> for In<T> {
    unsafe fn from_c(raw: *const Raw) -> Self {
        Self(raw.cast())
    }
}

impl<T, Raw> FromC<*mut Raw> for In<T> {
    unsafe fn from_c(raw: *mut Raw) -> Self {
        Self(raw.cast())
    }
}

impl<T: Copy> In<T> {
    /// # Safety
    /// The call says that a `U` is there.
    pub unsafe fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn read(self) -> Option<T> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// # Safety
    /// `count` is the one that the application gave for this pointer.
    pub unsafe fn slice(&self, count: usize) -> Option<&[T]> {
        let is_possible = !self.is_null() && count <= isize::MAX as usize / size_of::<T>();
        // SAFETY: the caller's promise.
        is_possible.then(|| unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// A list that may be left out, as NULL with a count of zero.
    ///
    /// # Safety
    /// `count` is the one that the application gave for this pointer.
    pub unsafe fn optional_list(&self, count: u32, name: &str) -> Result<&[T]> {
        ensure!(
            self.is_null() == (count == 0),
            CL_INVALID_VALUE,
            "{name} must be NULL exactly when its count is 0"
        );
        // SAFETY: the caller's promise.
        Ok(unsafe { self.slice(count as usize) }.unwrap_or_default())
    }

    /// # Safety
    /// `count` is the one that the application gave for this pointer.
    pub unsafe fn list(&self, count: u32, name: &str) -> Result<&[T]> {
        // SAFETY: the caller's promise.
        unsafe { self.slice(count as usize) }
            .filter(|list| !list.is_empty())
            .ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is NULL or empty"))
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// A list of names and values with its closing zero; empty for NULL.
    pub fn properties(&self) -> &[T] {
        if self.is_null() {
            return &[];
        }
        // SAFETY: see the module's comment; the list goes on until a zero name.
        let names = (0..).step_by(2).take_while(|&index| unsafe { self.0.add(index).read() } != T::default());
        // SAFETY: as far as the zero that was just found.
        unsafe { self.slice(2 * names.count() + 1) }.unwrap_or_default()
    }
}

impl In<u8> {
    /// The bytes before the closing NUL.
    pub fn text(&self) -> Option<&[u8]> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0.cast::<c_char>()) }.to_bytes())
    }

    pub fn address(self) -> u64 {
        self.0 as u64
    }
}

#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

impl<T, Raw> FromC<*mut Raw> for Out<T> {
    unsafe fn from_c(raw: *mut Raw) -> Self {
        Self(raw.cast())
    }
}

impl<T: Copy> Out<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn set(self, value: T) {
        // SAFETY: see the module's comment.
        unsafe { self.fill(&[value]) };
    }

    /// # Safety
    /// The application promised room for so many values.
    pub unsafe fn fill(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: the caller's promise. Copying bytes asks no alignment of the application.
            unsafe { std::ptr::copy(values.as_ptr().cast::<u8>(), self.0.cast(), size_of_val(values)) };
        }
    }

    /// Answers a query for a list: as many values as there is room for, and how many there are.
    ///
    /// # Safety
    /// `room` is the one that the application gave for this pointer.
    pub unsafe fn answer(self, room: u32, count: Out<u32>, values: &[T]) {
        // SAFETY: the caller's promise.
        unsafe { self.fill(&values[..values.len().min(room as usize)]) };
        count.set(values.len() as u32);
    }

    /// # Safety
    /// As for [`In::cast`].
    pub unsafe fn as_input<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

/// The application's memory for a transfer, which it keeps valid until the command completes.
#[derive(Clone, Copy)]
pub struct Host(u64);

impl FromC<*const c_void> for Host {
    unsafe fn from_c(raw: *const c_void) -> Self {
        Self(raw as u64)
    }
}

impl FromC<*mut c_void> for Host {
    unsafe fn from_c(raw: *mut c_void) -> Self {
        Self(raw as u64)
    }
}

impl Host {
    pub fn address(self) -> u64 {
        self.0
    }

    /// `layout` counts from the pointer.
    ///
    /// # Safety
    /// The box is the one that the call describes.
    pub unsafe fn place(self, layout: Pitched, extent: Extent) -> Result<HostPlace> {
        ensure!(self.0 != 0, CL_INVALID_VALUE, "ptr is NULL");
        let offset = self
            .0
            .checked_add(layout.offset)
            .ok_or_else(|| error!(CL_INVALID_VALUE, "the host offset overflows"))?;
        // SAFETY: the caller's promise.
        Ok(unsafe { HostPlace::new(Pitched { offset, ..layout }, extent) })
    }
}

/// A pointer that only goes back to the application.
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl FromC<*mut c_void> for UserData {
    unsafe fn from_c(raw: *mut c_void) -> Self {
        Self(raw as usize)
    }
}

/// One of the application's functions, which any thread may call for as long as its object lives.
#[derive(Clone, Copy)]
pub struct Callback<F>(F);

impl<F> FromC<Option<F>> for Option<Callback<F>> {
    unsafe fn from_c(raw: Option<F>) -> Self {
        raw.map(Callback)
    }
}

impl UserData {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl Callback<unsafe extern "C" fn(*mut c_void, *mut c_void)> {
    pub fn call(self, object: *mut c_void, data: UserData) {
        // SAFETY: see the type's comment.
        unsafe { (self.0)(object, data.0 as *mut c_void) };
    }
}

impl Callback<unsafe extern "C" fn(*mut c_void, i32, *mut c_void)> {
    pub fn call(self, event: *mut c_void, status: i32, data: UserData) {
        // SAFETY: see the type's comment.
        unsafe { (self.0)(event, status, data.0 as *mut c_void) };
    }
}

impl Callback<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)> {
    pub fn call(self, message: &CStr, data: UserData) {
        // SAFETY: see the type's comment.
        unsafe { (self.0)(message.as_ptr(), std::ptr::null(), 0, data.0 as *mut c_void) };
    }
}

impl Callback<unsafe extern "C" fn(*mut c_void, u32, *mut *mut c_void, *mut c_void)> {
    pub fn call(self, queue: *mut c_void, pointers: &mut [usize], data: UserData) {
        // SAFETY: see the type's comment.
        unsafe {
            (self.0)(queue, pointers.len() as u32, pointers.as_mut_ptr().cast(), data.0 as *mut c_void)
        };
    }
}
