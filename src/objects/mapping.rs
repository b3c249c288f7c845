//! Mapping is a read into host memory, and unmapping a write back. The host memory is the application's own
//! under `CL_MEM_USE_HOST_PTR`, the buffer itself where memory is unified, and otherwise pinned memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_ALLOC_HOST_PTR};
use parking_lot::RwLock;

use super::open_maps::{OpenMap, OpenMaps};
use super::{Context, Corner, Memory, Object, Part, Queue, transfer};
use crate::error::Result;
use crate::geometry::{Extent, Pitched};
use crate::host_place::{HostMemory, HostPlace};
use crate::schedule::{Command, Place, Resource};
use crate::vulkan::{Buffer, Residence};

/// The mapped Vulkan memory that the application has pointers into, by address. A transfer to or from it is a
/// plain copy on the device.
#[derive(Default)]
pub struct Pins(RwLock<BTreeMap<u64, Arc<Buffer>>>);

impl Pins {
    pub fn find(&self, host: HostPlace, extent: Extent) -> Option<Place> {
        let (layout, pins) = (host.layout(), self.0.read());
        let (&start, buffer) = pins.range(..=layout.offset).next_back()?;
        let layout = Pitched { offset: layout.offset - start, ..layout };
        (layout.span(extent).end <= buffer.size).then(|| Place::Buffer(buffer.clone(), layout))
    }
}

/// Host memory that maps point into.
enum Pin {
    Vulkan {
        pins: Arc<Pins>,
        buffer: Arc<Buffer>,
    },
    /// Where the memory that the device shares is slow to read, or too small.
    Heap(HostMemory),
}

impl Pin {
    fn new(context: &Context, buffer: Arc<Buffer>) -> Arc<Self> {
        // To another device it is ordinary host memory.
        if let (Some(address), [_]) = (buffer.mapped(), &context.devices[..]) {
            context.pins.0.write().insert(address as u64, buffer.clone());
        }
        Arc::new(Self::Vulkan { pins: context.pins.clone(), buffer })
    }

    fn allocate(context: &Context, size: u64) -> Result<Arc<Self>> {
        let device = &context.engines[0].device;
        if device.adapter.has_incoherent_cache() || size > device.adapter.max_allocation_bytes() {
            let memory = HostMemory::new(size)
                .ok_or_else(|| error!(CL_MAP_FAILURE, "the host has no {size} bytes to spare"))?;
            return Ok(Arc::new(Self::Heap(memory)));
        }
        let buffer = Buffer::new(device, Residence::Host, size);
        Ok(Self::new(context, buffer.map_err(|error| error!(CL_MAP_FAILURE, "{}", error.cause()))?))
    }

    fn at(&self, layout: Pitched) -> HostPlace {
        match self {
            Self::Vulkan { buffer, .. } => {
                Place::Buffer(buffer.clone(), layout).mapped().expect("pinned memory is mapped")
            }
            // SAFETY: each command that is given the place owns the pin.
            Self::Heap(memory) => unsafe { memory.place() }.within(layout),
        }
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        if let Self::Vulkan { pins, buffer } = self {
            pins.0.write().remove(&(buffer.mapped().unwrap_or_default() as u64));
        }
    }
}

#[derive(Default)]
pub struct Mappings {
    pub open: OpenMaps<Mapping>,
    /// A root buffer's host copy, where that stays in one place for the buffer's life.
    lasting: OnceCell<Arc<Pin>>,
}

#[derive(Clone)]
pub struct Mapping {
    pub host: HostPlace,
    corner: Corner,
    extent: Extent,
    writes: bool,
    pin: Option<Arc<Pin>>,
}

impl OpenMap for Mapping {
    fn start(&self) -> u64 {
        self.host.layout().offset
    }

    fn writes(&self) -> bool {
        self.writes
    }

    fn extent(&self) -> Extent {
        self.extent
    }
}

fn lasting_pin(root: &Memory) -> Result<Option<&Arc<Pin>>> {
    let Resource::Buffer(buffer) = root.replicas.on(0)? else { return Ok(None) };
    let (context, lasting) = (&root.context, &root.mappings.lasting);
    if buffer.mapped().is_some() && context.devices.len() == 1 {
        Ok(Some(lasting.get_or_init(|| Pin::new(context, buffer.clone()))))
    } else if root.flags & CL_MEM_ALLOC_HOST_PTR != 0 {
        lasting.get_or_try_init(|| Pin::allocate(context, root.size)).map(Some)
    } else {
        Ok(None)
    }
}

impl Part<'_> {
    pub fn map(self, queue: &Queue, flags: u64) -> Result<(Mapping, Command)> {
        let (host, pin) = if let Some(own) = self.memory.host {
            (own.within(self.layout()), None)
        } else if let Some(pin) = lasting_pin(self.memory.root())? {
            (pin.at(self.root_layout()), None)
        } else {
            let pin = Pin::allocate(&queue.context, self.extent.iter().product())?;
            (pin.at(Pitched::packed(0, self.extent)), Some(pin))
        };
        let mapping =
            Mapping { host, corner: self.corner, extent: self.extent, writes: flags != CL_MAP_READ, pin };
        let reads = flags & CL_MAP_WRITE_INVALIDATE_REGION == 0;
        let command = mapping.owned_by(if reads {
            transfer::read_to_host(queue, self, host)?
        } else {
            Command::default()
        });
        Ok((mapping, command))
    }
}

impl Mapping {
    pub fn unmap(&self, queue: &Queue, memory: &Object<Memory>) -> Result<Command> {
        let part = Part { memory, corner: self.corner, extent: self.extent };
        Ok(self.owned_by(if self.writes {
            transfer::write_from_host(queue, part, self.host)?
        } else {
            Command::default()
        }))
    }

    fn owned_by(&self, mut command: Command) -> Command {
        self.pin.iter().for_each(|pin| command.own(pin.clone()));
        command
    }
}
