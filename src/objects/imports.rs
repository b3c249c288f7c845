//! Memory objects over memory that another API, process or the host owns.

use std::os::fd::BorrowedFd;
use std::sync::Arc;

use super::{Context, Image, Memory, MemoryHandle, Object, Origin};
use crate::error::Result;
use crate::schedule::{Command, Contents, Replicas, Resource, Step};
use crate::vulkan::{self, Buffer};

/// A file descriptor, and the indices of the devices that are to have it.
pub struct Import<'a> {
    pub handle: MemoryHandle,
    pub fd: BorrowedFd<'a>,
    pub devices: Vec<usize>,
}

impl Import<'_> {
    /// The descriptor stays the caller's.
    pub fn origin(&self, context: &Context, size: u64, image: Option<&Image>) -> Result<Origin> {
        let source = (self.handle, self.fd);
        let copy = |index: usize| {
            let device = &context.engines[index].device;
            self.devices.contains(&index).then(|| match image {
                Some(image) => {
                    vulkan::Image::import(device, image.spec, source, image.layout.row).map(Resource::Image)
                }
                None => Buffer::import(device, source, size).map(Resource::Buffer),
            })
        };
        let copies =
            (0..context.devices.len()).map(|index| copy(index).transpose()).collect::<Result<_>>()?;
        let contents = image.map_or(Contents::Bytes(size), |image| Contents::Texels(image.spec));
        let replicas = Replicas::imported(context.engines.clone(), contents, copies);
        Ok(Origin::Imported { replicas, start: 0, devices: self.devices.clone() })
    }
}

impl Origin {
    /// # Safety
    /// The bytes stay mapped for as long as the object lives.
    pub unsafe fn of_host_memory(context: &Context, address: u64, size: u64) -> Result<Self> {
        // SAFETY: the caller's promise.
        let import = |engine: &Arc<crate::schedule::Engine>| unsafe {
            Buffer::import_host(&engine.device, address, size)
        };
        for device in context.devices.iter().filter(|device| !device.capabilities.target.addresses) {
            let alignment = device.adapter.limits().min_storage_buffer_offset_alignment;
            ensure!(
                address.is_multiple_of(alignment),
                CL_INVALID_OPERATION,
                "{} takes only memory at a multiple of {alignment} bytes",
                device.adapter.name
            );
        }
        let imports = context.engines.iter().map(import).collect::<Result<Vec<_>>>()?;
        let start = imports[0].1;
        ensure!(
            imports.iter().all(|import| import.1 == start),
            CL_INVALID_OPERATION,
            "the context's devices have pages of different sizes, so the memory must be aligned to the largest"
        );
        let copies = imports.into_iter().map(|(buffer, _)| Some(Resource::Buffer(buffer))).collect();
        let replicas = Replicas::imported(context.engines.clone(), Contents::Bytes(start + size), copies);
        Ok(Self::Imported { replicas, start, devices: Vec::new() })
    }
}

impl Object<Memory> {
    /// Has `command` take the memory over from its other owner, or give it back.
    pub fn hand_over(&self, command: &mut Command, device: usize, acquires: bool) -> Result<()> {
        command.own(self.share());
        command.steps.push(Step::Handover { resource: self.replicas.on(device)?.clone(), acquires });
        Ok(())
    }
}
