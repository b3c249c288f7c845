//! What external memory and semaphores have in common: lists within property lists, and file descriptors.

use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};

use opencl_sys::*;

use super::{In, Info};
use crate::error::Result;
use crate::objects::{Capabilities, Context, Device, MemoryHandle, Platform, SemaphoreHandle};

/// Each with its extension.
pub(super) const MEMORY_HANDLES: [(u32, MemoryHandle, &str); 2] = [
    (CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, MemoryHandle::Opaque, "cl_khr_external_memory_opaque_fd"),
    (CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, MemoryHandle::DmaBuf, "cl_khr_external_memory_dma_buf"),
];
pub(super) const SEMAPHORE_HANDLES: [(u32, SemaphoreHandle, &str); 2] = [
    (CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, SemaphoreHandle::Opaque, "cl_khr_external_semaphore_opaque_fd"),
    (CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, SemaphoreHandle::SyncFile, "cl_khr_external_semaphore_sync_fd"),
];

/// These have a list that ends with 0 for their value.
const LISTS: [u64; 3] = [
    CL_MEM_DEVICE_HANDLE_LIST_KHR,
    CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR as u64,
    CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR,
];
/// No list that is accepted comes near this.
const MOST_PROPERTIES: usize = 32;

/// A property list as it was given, and each name with its values.
#[derive(Default)]
pub(super) struct Properties {
    pub words: Vec<u64>,
    pub entries: Vec<(u64, Vec<u64>)>,
}

impl Properties {
    pub fn read(list: In<u64>) -> Result<Self> {
        let mut this = Self::default();
        let mut next = || {
            // SAFETY: a property list goes on until the 0 that stands for a name.
            let word = unsafe { list.slice(this.words.len() + 1) }?[this.words.len()];
            this.words.push(word);
            Some(word)
        };
        while let Some(name @ 1..) = next() {
            let is_new = this.entries.iter().all(|entry| entry.0 != name);
            ensure!(is_new, CL_INVALID_PROPERTY, "property {name:#x} is given twice");
            ensure!(
                this.entries.len() < MOST_PROPERTIES,
                CL_INVALID_PROPERTY,
                "there are over {MOST_PROPERTIES} properties"
            );
            let values = std::iter::from_fn(&mut next);
            let values = if LISTS.contains(&name) {
                values.take_while(|&value| value != 0).collect()
            } else {
                values.take(1).collect()
            };
            this.entries.push((name, values));
        }
        Ok(this)
    }

    /// Removes an entry, so that those which are left can be refused.
    pub fn take(&mut self, name: impl Into<u64>) -> Option<Vec<u64>> {
        let name = name.into();
        Some(self.entries.remove(self.entries.iter().position(|entry| entry.0 == name)?).1)
    }

    /// The one handle of these types that is given, if any, with its extension and its value.
    pub fn take_handle<T: Copy>(
        &mut self,
        types: &[(u32, T, &'static str)],
    ) -> Result<Option<(T, &'static str, i32)>> {
        let mut given = types
            .iter()
            .filter_map(|&(name, kind, extension)| Some((kind, extension, self.take(name)?[0] as i32)));
        let first = given.next();
        ensure!(given.next().is_none(), CL_INVALID_PROPERTY, "more than one external handle is given");
        Ok(first)
    }

    pub fn refuse_the_rest(&self) -> Result<()> {
        self.entries.first().map_or(Ok(()), |(name, _)| {
            Err(error!(CL_INVALID_PROPERTY, "property {name:#x} is not supported"))
        })
    }
}

/// The indices of the listed devices, or of all, each of which must have the extension.
pub(super) fn devices(context: &Context, listed: Option<Vec<u64>>, extension: &str) -> Result<Vec<usize>> {
    let index = |&handle: &u64| context.devices.iter().position(|device| device.handle() as u64 == handle);
    let indices = listed
        .map_or(Some((0..context.devices.len()).collect()), |listed| listed.iter().map(index).collect());
    let Some(indices): Option<Vec<usize>> = indices.filter(|indices: &Vec<usize>| !indices.is_empty()) else {
        bail!(CL_INVALID_DEVICE, "the list of devices is empty, or has one that is not the context's");
    };
    for device in indices.iter().map(|&index| context.devices[index]) {
        ensure!(
            device.capabilities.has(extension),
            CL_INVALID_DEVICE,
            "{} lacks {extension}",
            device.adapter.name
        );
    }
    Ok(indices)
}

/// The application's descriptor, for the call that is running.
pub(super) fn open_fd<'a>(fd: i32) -> Result<BorrowedFd<'a>> {
    // SAFETY: asking for a descriptor's flags changes nothing, and the application keeps it open during the call.
    unsafe {
        ensure!(
            libc::fcntl(fd, libc::F_GETFD) >= 0,
            CL_INVALID_PROPERTY,
            "{fd} is not an open file descriptor"
        );
        Ok(BorrowedFd::borrow_raw(fd))
    }
}

/// A successful import makes the descriptor ours, and Vulkan has a duplicate of it.
pub(super) fn close_imported(fd: BorrowedFd) {
    // SAFETY: the application has given the descriptor up.
    drop(unsafe { OwnedFd::from_raw_fd(fd.as_raw_fd()) });
}

fn handle_types<T>(types: &[(u32, T, &str)], has: impl Fn(&str) -> bool) -> Info {
    Info::list(&Vec::from_iter(types.iter().filter(|entry| has(entry.2)).map(|entry| entry.0)))
}

pub(super) fn device_info(device: &Device, name: u32) -> Option<Info> {
    let has = |extension: &str| device.capabilities.has(extension);
    Some(match name {
        CL_DEVICE_SEMAPHORE_TYPES_KHR => CL_SEMAPHORE_TYPE_BINARY_KHR.into(),
        CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR | CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
            handle_types(&SEMAPHORE_HANDLES, has)
        }
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => handle_types(&MEMORY_HANDLES, has),
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR => {
            handle_types(&MEMORY_HANDLES[1..], has)
        }
        _ => return None,
    })
}

pub(super) fn platform_info(name: u32) -> Option<Info> {
    Some(match name {
        CL_PLATFORM_SEMAPHORE_TYPES_KHR => CL_SEMAPHORE_TYPE_BINARY_KHR.into(),
        CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR | CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
            handle_types(&SEMAPHORE_HANDLES, all_have)
        }
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => handle_types(&MEMORY_HANDLES, all_have),
        _ => return None,
    })
}

fn all_have(extension: &str) -> bool {
    !Platform::devices().is_empty()
        && Platform::devices().iter().all(|device| device.capabilities.has(extension))
}

/// Programs look for those of sharing among the platform's extensions too.
pub(super) fn platform_extensions() -> Vec<&'static str> {
    let of_first = Platform::devices()
        .first()
        .into_iter()
        .flat_map(|device| &device.capabilities.target.language.extensions);
    let shared =
        of_first.map(String::as_str).filter(|name| name.starts_with("cl_khr_external_") && all_have(name));
    Capabilities::PLATFORM_EXTENSIONS.iter().copied().chain(shared).collect()
}
