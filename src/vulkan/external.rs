//! Memory that is shared with another API or process.
//!
//! An import gives Vulkan a duplicate of the caller's file descriptor, so a failure leaves the original as it was.

use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use ash::vk::{self, ExternalMemoryHandleTypeFlags as Handles};
use ash::{ext, khr};

use super::allocator::Allocation;
use super::block::{BUFFER_USES, Block};
use super::{Adapter, Buffer, Checked, Device, quirks};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryHandle {
    Opaque,
    DmaBuf,
}

impl MemoryHandle {
    pub(super) fn flag(self) -> Handles {
        match self {
            Self::Opaque => Handles::OPAQUE_FD,
            Self::DmaBuf => Handles::DMA_BUF_EXT,
        }
    }
}

impl Adapter {
    fn external_features(&self, handle: Handles) -> vk::ExternalMemoryFeatureFlags {
        let extensions = match handle {
            Handles::OPAQUE_FD => &[khr::external_memory_fd::NAME][..],
            Handles::DMA_BUF_EXT => &[khr::external_memory_fd::NAME, ext::external_memory_dma_buf::NAME],
            _ => &[ext::external_memory_host::NAME],
        };
        let mut answer = vk::ExternalBufferProperties::default();
        if extensions.iter().all(|name| self.offer.lists(name)) {
            let query =
                vk::PhysicalDeviceExternalBufferInfo::default().usage(BUFFER_USES).handle_type(handle);
            // SAFETY: the device belongs to the instance, and knows this type of handle.
            unsafe {
                self.instance.get_physical_device_external_buffer_properties(self.handle, &query, &mut answer)
            };
        }
        answer.external_memory_properties.external_memory_features
    }

    /// None if the host's memory cannot be imported.
    pub fn host_import_alignment(&self) -> Option<u64> {
        let features = self.external_features(Handles::HOST_ALLOCATION_EXT);
        let alignment = self.properties.host_imports.min_imported_host_pointer_alignment;
        features.contains(vk::ExternalMemoryFeatureFlags::IMPORTABLE).then_some(alignment)
    }

    pub fn imports(&self, handle: MemoryHandle) -> bool {
        self.external_features(handle.flag()).contains(vk::ExternalMemoryFeatureFlags::IMPORTABLE)
    }

    pub fn exports_memory(&self) -> bool {
        self.external_features(Handles::OPAQUE_FD).contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE)
    }
}

/// Lets `import` have a duplicate of `fd`, which Vulkan keeps if it succeeds.
pub(super) fn with_duplicate<T>(fd: BorrowedFd, import: impl FnOnce(i32) -> Result<T>) -> Result<T> {
    let invalid = |cause| error!(CL_INVALID_PROPERTY, "file descriptor {}: {cause}", fd.as_raw_fd());
    // A file that the driver opens meanwhile takes the lowest free number, and so is never mistaken for this one.
    const LOWEST_NUMBER: i32 = 200;
    // SAFETY: the descriptor is open, and its duplicate is ours.
    let duplicate = match unsafe { libc::fcntl(fd.as_raw_fd(), libc::F_DUPFD_CLOEXEC, LOWEST_NUMBER) } {
        ..0 => return Err(invalid(std::io::Error::last_os_error())),
        // SAFETY: as above.
        number => unsafe { File::from_raw_fd(number) },
    };
    let identity = |file: &File| file.metadata().map(|it| (it.dev(), it.ino())).ok();
    let before = identity(&duplicate);
    let imported = import(duplicate.as_raw_fd());
    // Some drivers close it after a failure too.
    if imported.is_ok() || identity(&duplicate) != before {
        let _ = duplicate.into_raw_fd();
    }
    imported
}

fn metadata(fd: BorrowedFd) -> std::io::Result<std::fs::Metadata> {
    File::from(fd.try_clone_to_owned()?).metadata()
}

impl Device {
    /// `image` is null for a buffer's memory.
    pub(super) fn import_memory(
        self: &Arc<Self>,
        (handle, fd): (MemoryHandle, BorrowedFd),
        needs: vk::MemoryRequirements,
        image: vk::Image,
    ) -> Result<vk::DeviceMemory> {
        let refusal = |cause: &dyn std::fmt::Display| {
            error!(
                CL_INVALID_PROPERTY,
                "file descriptor {} is not {handle:?} memory of this device with {} bytes: {cause}",
                fd.as_raw_fd(),
                needs.size
            )
        };
        let file = metadata(fd).map_err(|cause| refusal(&cause))?;
        // SwiftShader maps past a file's end.
        if file.is_file() && (1..needs.size).contains(&file.len()) {
            return Err(refusal(&format_args!("it has {}", file.len())));
        }
        // After another device's file, NVIDIA's driver allocates nothing any more.
        if handle == MemoryHandle::Opaque && self.adapter.exports_memory() {
            let (_, sample, _) = Buffer::exported(self, 1)?;
            if metadata(sample.as_fd()).is_ok_and(|own| own.rdev() != file.rdev()) {
                return Err(refusal(&"it is another kind of file"));
            }
        }
        let mut allowed = needs.memory_type_bits;
        if handle == MemoryHandle::DmaBuf {
            let mut properties = vk::MemoryFdPropertiesKHR::default();
            // SAFETY: the descriptor is open.
            unsafe {
                self.memory_fds.get_memory_fd_properties(handle.flag(), fd.as_raw_fd(), &mut properties)
            }
            .map_err(|result| refusal(&result))?;
            allowed &= properties.memory_type_bits;
        }
        let is_dedicated = image != vk::Image::null() && handle == MemoryHandle::DmaBuf;
        let is_addressed = image == vk::Image::null() && self.adapter.has_addresses();
        let import = |memory_type| {
            with_duplicate(fd, |fd| {
                let mut source = vk::ImportMemoryFdInfoKHR::default().handle_type(handle.flag()).fd(fd);
                let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().image(image);
                if is_dedicated {
                    source.p_next = (&raw mut dedicated).cast();
                }
                self.allocate_memory(memory_type, needs.size, is_addressed, Some(&mut source))
                    .map_err(|error| refusal(&error.cause()))
            })
        };
        // Opaque memory must be given the type that it was exported with, which nothing tells.
        let types = &self.adapter.memory;
        if handle == MemoryHandle::Opaque
            && quirks::gives_up_refused_memory_types(self.adapter.properties.driver.driver_id)
            // The probe is never bound, and NVIDIA does not list its type among those of the object.
            && let Some(probe) = types.mappable_device_local(u32::MAX)
        {
            // SAFETY: nothing else has the memory.
            let is_devices =
                import(Some(probe)).map(|memory| unsafe { self.raw.free_memory(memory, None) }).is_ok();
            return import(if is_devices { types.device_local(allowed) } else { types.host(allowed) });
        }
        loop {
            let memory_type = types.device_local(allowed);
            allowed &= !memory_type.map_or(0, |index| 1 << index);
            let imported = import(memory_type);
            if imported.is_ok() || types.device_local(allowed).is_none() {
                return imported;
            }
        }
    }
}

impl Buffer {
    pub fn import(device: &Arc<Device>, source: (MemoryHandle, BorrowedFd), size: u64) -> Result<Arc<Self>> {
        // Kernels without 8-bit storage reach whole words, and what is exported has whole pages.
        let block = Block { size: size.next_multiple_of(4), ..Block::default() };
        let mut allocation = Allocation::of_borrowed(device, block, 0);
        let needs = device.create_block_buffer(&mut allocation.block, source.0.flag())?;
        allocation.block.memory = device.import_memory(source, needs, vk::Image::null())?;
        device.bind_block(&mut allocation.block)?;
        Ok(Self::over(allocation, size))
    }

    /// The whole pages around the host's bytes, and where those start in the buffer.
    ///
    /// # Safety
    /// The pages stay mapped for as long as the buffer lives.
    pub unsafe fn import_host(device: &Arc<Device>, address: u64, size: u64) -> Result<(Arc<Self>, u64)> {
        let mut allocation = device.import_host_pages(address, size)?;
        let (offset, size) = (std::mem::take(&mut allocation.offset), allocation.block.size);
        Ok((Self::over(allocation, size), offset))
    }

    /// A buffer in the device's own memory, with an opaque descriptor of that memory and its size.
    pub fn exported(device: &Arc<Device>, size: u64) -> Result<(Arc<Self>, OwnedFd, u64)> {
        let block = Block { size: size.next_multiple_of(16), ..Block::default() };
        let mut allocation = Allocation::of_borrowed(device, block, 0);
        let needs = device.create_block_buffer(&mut allocation.block, Handles::OPAQUE_FD)?;
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(Handles::OPAQUE_FD);
        let memory_type = device.adapter.memory.device_local(needs.memory_type_bits);
        let memory = device.allocate_memory(
            memory_type,
            needs.size,
            device.adapter.has_addresses(),
            Some(&mut export),
        )?;
        allocation.block.memory = memory;
        device.bind_block(&mut allocation.block)?;
        let query = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(Handles::OPAQUE_FD);
        // SAFETY: the memory was made for this export, and the new descriptor is ours.
        let fd = unsafe {
            OwnedFd::from_raw_fd(device.memory_fds.get_memory_fd(&query).checked("vkGetMemoryFdKHR")?)
        };
        Ok((Self::over(allocation, size), fd, needs.size))
    }
}
