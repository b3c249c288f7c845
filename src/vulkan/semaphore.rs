//! Binary semaphores that are shared with another API or process.

use std::os::fd::BorrowedFd;
use std::sync::Arc;

use ash::vk::{self, ExternalSemaphoreFeatureFlags as Features};

use super::external::with_duplicate;
use super::{Adapter, Checked, Device};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SemaphoreHandle {
    Opaque,
    SyncFile,
}

impl SemaphoreHandle {
    fn flag(self) -> vk::ExternalSemaphoreHandleTypeFlags {
        match self {
            Self::Opaque => vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD,
            Self::SyncFile => vk::ExternalSemaphoreHandleTypeFlags::SYNC_FD,
        }
    }
}

impl Adapter {
    /// Whether it both imports and exports them.
    pub fn shares_semaphores(&self, handle: SemaphoreHandle) -> bool {
        let mut answer = vk::ExternalSemaphoreProperties::default();
        let query = vk::PhysicalDeviceExternalSemaphoreInfo::default().handle_type(handle.flag());
        // SAFETY: the device belongs to the instance.
        unsafe {
            self.instance.get_physical_device_external_semaphore_properties(self.handle, &query, &mut answer)
        };
        self.offer.lists(ash::khr::external_semaphore_fd::NAME)
            && answer.external_semaphore_features.contains(Features::IMPORTABLE | Features::EXPORTABLE)
    }
}

pub struct Semaphore {
    device: Arc<Device>,
    pub(super) handle: vk::Semaphore,
}

impl Semaphore {
    pub fn new(device: &Arc<Device>, exported_as: Option<SemaphoreHandle>) -> Result<Arc<Self>> {
        let types = exported_as.map(SemaphoreHandle::flag).unwrap_or_default();
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(types);
        // SAFETY: the caller has asked the adapter about this type of handle.
        let handle = unsafe {
            device.raw.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut export), None)
        };
        Ok(Arc::new(Self { device: device.clone(), handle: handle.checked("vkCreateSemaphore")? }))
    }

    /// No descriptor stands for a sync file that has been signalled.
    pub fn import(device: &Arc<Device>, kind: SemaphoreHandle, fd: Option<BorrowedFd>) -> Result<Arc<Self>> {
        let semaphore = Self::new(device, None)?;
        let import = |fd| {
            let mut import = vk::ImportSemaphoreFdInfoKHR::default()
                .semaphore(semaphore.handle)
                .handle_type(kind.flag())
                .fd(fd);
            if kind == SemaphoreHandle::SyncFile {
                import.flags = vk::SemaphoreImportFlags::TEMPORARY;
            }
            // SAFETY: the semaphore is new, and the driver checks the descriptor.
            unsafe { device.semaphore_fds.import_semaphore_fd(&import) }.map_err(|result| {
                error!(
                    CL_INVALID_PROPERTY,
                    "the file descriptor is no {kind:?} semaphore of this device: {result}"
                )
            })
        };
        fd.map_or_else(|| import(-1), |fd| with_duplicate(fd, import))?;
        Ok(semaphore)
    }

    /// The descriptor is the caller's. A sync file takes the signal that was submitted last, and is -1 if that has come.
    pub fn export(&self, kind: SemaphoreHandle) -> Result<i32> {
        let query = vk::SemaphoreGetFdInfoKHR::default().semaphore(self.handle).handle_type(kind.flag());
        // SAFETY: the semaphore was made for this type of handle.
        unsafe { self.device.semaphore_fds.get_semaphore_fd(&query) }.checked("vkGetSemaphoreFdKHR")
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: commands keep the semaphore alive until they complete.
        self.device.destroy(|raw| unsafe { raw.destroy_semaphore(self.handle, None) });
    }
}
