//! The answer to a `clGet*Info` query, and the one place that writes such answers out.

use std::ffi::c_void;

use opencl_sys::CL_NAME_VERSION_MAX_NAME_SIZE;
use smallvec::SmallVec;

use super::Out;
use crate::error::Result;

pub enum Info {
    Bytes(SmallVec<[u8; 32]>),
    /// `CL_PROGRAM_BINARIES`: the application passes an array of pointers, and each is given its bytes.
    Scattered(Vec<Vec<u8>>),
    /// As many of the sizes as the application has room for, which tells its number of dimensions.
    LocalSize([usize; 3]),
}

impl Info {
    pub fn list<T: bytemuck::NoUninit>(values: &[T]) -> Self {
        Self::Bytes(SmallVec::from_slice(bytemuck::cast_slice(values)))
    }

    /// A `size_t`.
    pub fn size(value: impl Into<u64>) -> Self {
        Self::sizes(&[value.into()])
    }

    pub fn sizes(values: &[u64]) -> Self {
        Self::list(
            &values
                .iter()
                .map(|&value| usize::try_from(value).unwrap_or(usize::MAX))
                .collect::<SmallVec<[_; 3]>>(),
        )
    }

    pub fn text(bytes: &[u8]) -> Self {
        Self::Bytes(SmallVec::from_vec([bytes, &[0]].concat()))
    }

    pub fn handles(handles: impl Iterator<Item = *mut c_void>) -> Self {
        Self::list(&handles.map(|handle| handle as usize).collect::<Vec<_>>())
    }

    /// An array of `cl_name_version`.
    pub fn named_versions<'a>(entries: impl IntoIterator<Item = (&'a str, u32)>) -> Self {
        let entry = |(name, version): (&str, u32)| {
            let name = name.bytes().take(CL_NAME_VERSION_MAX_NAME_SIZE - 1).chain(std::iter::repeat(0));
            version
                .to_ne_bytes()
                .into_iter()
                .chain(name.take(CL_NAME_VERSION_MAX_NAME_SIZE))
                .collect::<Vec<_>>()
        };
        Self::Bytes(entries.into_iter().flat_map(entry).collect())
    }

    /// # Safety
    /// `value` is NULL or has `room` bytes. For binaries it holds pointers that are NULL or have room for theirs.
    pub unsafe fn deliver(self, room: usize, value: Out<u8>, size: Out<usize>) -> Result<()> {
        let needed = match &self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Scattered(parts) => parts.len() * size_of::<usize>(),
            Self::LocalSize(_) if value.is_null() && room == 0 => 3 * size_of::<usize>(),
            Self::LocalSize(_) => (room / size_of::<usize>()).clamp(1, 3) * size_of::<usize>(),
        };
        ensure!(
            value.is_null() || room >= needed,
            CL_INVALID_VALUE,
            "param_value_size is {room}, but the value takes {needed} bytes"
        );
        // SAFETY: the answer fits the room that the caller promised.
        unsafe {
            match self {
                Self::Bytes(bytes) => value.fill(&bytes),
                Self::LocalSize(sizes) => value.fill(&bytemuck::bytes_of(&sizes)[..needed]),
                Self::Scattered(parts) => {
                    let targets = value.as_input::<Out<u8>>();
                    let targets = targets.slice(parts.len()).unwrap_or_default();
                    targets.iter().zip(&parts).for_each(|(target, part)| target.fill(part));
                }
            }
        }
        size.set(needed);
        Ok(())
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl From<$type> for Info {
            fn from(value: $type) -> Self {
                Self::list(&[value])
            }
        }
    )*};
}

numbers!(i32, u32, u64, usize);

impl From<bool> for Info {
    fn from(value: bool) -> Self {
        u32::from(value).into()
    }
}

impl From<*mut c_void> for Info {
    fn from(handle: *mut c_void) -> Self {
        (handle as usize).into()
    }
}

impl From<&str> for Info {
    fn from(text: &str) -> Self {
        Self::text(text.as_bytes())
    }
}

impl From<String> for Info {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}
