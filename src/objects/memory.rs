//! Buffers, sub-buffers and images: a window onto replicated bytes or texels.

use std::sync::{Arc, OnceLock};

use opencl_sys::{CL_MEM_OBJECT_BUFFER, CL_MEM_USE_HOST_PTR};

use super::addresses::{Addresses, Holder, Span};
use super::destructors::Destructors;
use super::gl_sharing::SharedObject;
use super::mapping::Mappings;
use super::{Capabilities, Context, Image, Object, Pointer, Shared};
use crate::error::Result;
use crate::geometry::{Extent, Pitched};
use crate::host_place::HostPlace;
use crate::schedule::{Command, Contents, Place, Replicas, Resource, Step};
use crate::vulkan::TexelOrigin;

pub struct Memory {
    pub flags: u64,
    pub properties: Vec<u64>,
    pub size: u64,
    /// Where it starts in its replicas: those of its first ancestor, or of an SVM allocation.
    pub start: u64,
    /// Only ever set on a first ancestor.
    pub backing: Backing,
    /// The indices of the devices that may acquire it, if it is external memory.
    pub importers: Vec<usize>,
    /// The OpenGL object that it stands for.
    pub gl: OnceLock<SharedObject>,
    pub image: Option<Box<Image>>,
    /// The application's own memory, under `CL_MEM_USE_HOST_PTR`.
    pub host: Option<HostPlace>,
    pub(super) replicas: Arc<Replicas>,
    pub mappings: Mappings,
    /// They may free what the fields above refer to, and must run before the parent's and the context's.
    pub destructors: Destructors,
    /// What this is a part or a view of.
    pub parent: Option<Shared<Memory>>,
    pub context: Shared<Context>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Backing {
    Plain,
    /// The context finds it by its device addresses.
    Addressed,
    Svm,
}

/// Where a new object's contents come from.
pub enum Origin {
    /// Memory of its own, which starts as a copy of the host's if that is given.
    Fresh(Option<HostPlace>),
    /// The same for a buffer whose device addresses the application may use.
    Addressed(Option<HostPlace>),
    /// Shared virtual memory, which the host has at this place.
    Svm(Pointer, HostPlace),
    /// Memory from elsewhere, from this byte on.
    Imported { replicas: Arc<Replicas>, start: u64, devices: Vec<usize> },
    /// Another object's, from this byte on.
    Within(Shared<Memory>, u64),
}

#[derive(Clone, Copy)]
pub enum Corner {
    Bytes(Pitched),
    Texels(TexelOrigin),
}

/// A box inside a memory object.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub memory: &'a Object<Memory>,
    pub corner: Corner,
    pub extent: Extent,
}

impl Memory {
    pub fn create(
        context: &Object<Context>,
        flags: u64,
        properties: &[u64],
        size: u64,
        image: Option<Image>,
        origin: Origin,
    ) -> Result<Shared<Self>> {
        let backing = match origin {
            Origin::Addressed(_) => Backing::Addressed,
            Origin::Svm(..) => Backing::Svm,
            Origin::Fresh(_) | Origin::Within(..) | Origin::Imported { .. } => Backing::Plain,
        };
        let mut importers = Vec::new();
        let (parent, start, replicas, host, initial) = match origin {
            Origin::Fresh(initial) | Origin::Addressed(initial) => {
                ensure!(
                    initial
                        .is_none_or(|host| context.addresses.find_on_device(host.layout().offset).is_none()),
                    CL_INVALID_HOST_PTR,
                    "host_ptr is a device allocation, which the host cannot read"
                );
                let contents = match (&image, backing) {
                    (Some(image), _) => Contents::Texels(image.spec),
                    (None, Backing::Addressed) => {
                        Contents::Bytes(Addresses::padded(size, context.max_buffer_bytes()))
                    }
                    (None, _) => Contents::Bytes(size),
                };
                let replicas = Replicas::new(context.engines.clone(), contents);
                // Programs expect to hear of exhausted memory now.
                replicas.on(0)?;
                (None, 0, replicas, initial.filter(|_| flags & CL_MEM_USE_HOST_PTR != 0), initial)
            }
            Origin::Svm(pointer, host) => {
                (None, pointer.offset, pointer.span.replicas.clone(), Some(host), None)
            }
            Origin::Imported { replicas, start, devices } => {
                importers = devices;
                (None, start, replicas, None, None)
            }
            Origin::Within(parent, offset) => {
                let (start, replicas) = (parent.start + offset, parent.replicas.clone());
                let host = parent.host.map(|host| host.at([offset, 0, 0]));
                (Some(parent), start, replicas, host, None)
            }
        };
        let (mappings, destructors) = Default::default();
        let (context, properties, image) = (context.share(), properties.to_vec(), image.map(Box::new));
        let memory = Object::new(Self {
            context,
            flags,
            properties,
            size,
            parent,
            start,
            backing,
            importers,
            gl: OnceLock::new(),
            image,
            host,
            replicas,
            mappings,
            destructors,
        });
        if backing == Backing::Addressed {
            let (replicas, holder) = (memory.replicas.clone(), Holder::Buffer(Arc::downgrade(&memory)));
            memory
                .context
                .addresses
                .add(Arc::new(Span { size, replicas, holder }), memory.context.devices.len())?;
        }
        if let Some(from) = initial {
            let whole = Part::whole(&memory);
            let mut write = Command::default();
            let to = whole.place(&mut write, 0, true)?;
            // The write needs only the bytes, so that a release straight after creation takes effect at once.
            write.disown();
            write.steps.push(Step::Upload { from, to, extent: whole.extent });
            memory.context.load(0, &mut write)?;
            // Once the object exists, running out of memory must not cost it its contents.
            memory.context.loaders[0].confirm(memory.replicas.on(0)?)?;
            // A kernel on another stream may find it through a stored pointer, which orders nothing.
            if backing == Backing::Addressed {
                memory.replicas.wait_until_unused();
            }
        }
        Ok(memory)
    }

    pub fn object_type(&self) -> u32 {
        self.image.as_ref().map_or(CL_MEM_OBJECT_BUFFER, |image| image.object_type())
    }

    pub fn root(&self) -> &Self {
        self.parent.as_ref().map_or(self, |parent| parent.root())
    }

    /// Where it starts in its first ancestor.
    pub fn origin(&self) -> u64 {
        self.start - self.root().start
    }

    pub fn device_addresses(&self) -> Result<Vec<u64>> {
        let address = |device| Ok(self.replicas.buffer_on(device)?.address() + self.start);
        (0..self.context.devices.len()).map(address).collect()
    }

    /// A sub-buffer may suit some of its context's devices and not others.
    pub fn check_alignment(&self, device: &Capabilities) -> Result<()> {
        let (start, alignment) = (self.origin(), device.buffer_alignment);
        ensure!(
            start & (alignment - 1) == 0,
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the sub-buffer's origin {start} is not a multiple of {alignment}"
        );
        Ok(())
    }

    pub fn shares_contents_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.replicas, &other.replicas)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.backing == Backing::Addressed {
            let address_on = |device| Ok(self.replicas.buffer_on(device)?.address());
            self.context.addresses.remove(self.context.devices.len(), address_on);
        }
    }
}

impl<'a> Part<'a> {
    pub fn range(memory: &'a Object<Memory>, offset: u64, size: u64) -> Self {
        let extent = [size, 1, 1];
        Self { memory, corner: Corner::Bytes(Pitched::packed(offset, extent)), extent }
    }

    pub fn whole(memory: &'a Object<Memory>) -> Self {
        Self::level(memory, 0)
    }

    /// A buffer has one.
    pub fn level(memory: &'a Object<Memory>, level: u64) -> Self {
        let Some(image) = &memory.image else { return Self::range(memory, 0, memory.size) };
        Self {
            memory,
            corner: Corner::Texels([0, 0, 0, level]),
            extent: image.bytes_of(image.spec.size_at(level)),
        }
    }

    /// Where the part lies when the object is laid out in linear memory.
    pub fn layout(&self) -> Pitched {
        match (self.corner, &self.memory.image) {
            (Corner::Bytes(layout), _) => layout,
            // Only whether two parts overlap is ever asked of further levels.
            (Corner::Texels([x, y, z, level]), Some(image)) => {
                image.layout.at(image.bytes_of([x, y, z + level * image.spec.size[2]]))
            }
            (Corner::Texels(_), None) => unreachable!("only images are addressed in texels"),
        }
    }

    /// The same, counted from the first ancestor's start.
    pub fn root_layout(&self) -> Pitched {
        self.layout().at([self.memory.start, 0, 0])
    }

    /// Finds the part on a device, and has `command` own it and keep it coherent.
    pub fn place(&self, command: &mut Command, device: usize, writes: bool) -> Result<Place> {
        let layout = self.root_layout();
        command.own(self.memory.share());
        self.memory.replicas.claim(command, device, layout, self.extent, writes);
        Ok(match (self.memory.replicas.on(device)?, self.corner) {
            (Resource::Buffer(buffer), _) => Place::Buffer(buffer.clone(), layout),
            (Resource::Image(image), Corner::Texels(origin)) => Place::Image(image.clone(), origin),
            (Resource::Image(_), Corner::Bytes(_)) => unreachable!("images are addressed in texels"),
        })
    }
}
