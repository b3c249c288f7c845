//! The memory of a context that kernels can be given by address: shared virtual memory, and buffers made with
//! `CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT`.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::RwLock;

use super::svm::{Sharing, Unified, UnifiedKind};
use super::{Memory, Object};
use crate::error::Result;
use crate::geometry::{Extent, Pitched};
use crate::schedule::{Access, Command, Place, Replicas};

/// Each span under each of its devices and its address there.
#[derive(Default)]
pub struct Addresses(RwLock<BTreeMap<(usize, u64), Arc<Span>>>);

pub struct Span {
    pub size: u64,
    pub(super) replicas: Arc<Replicas>,
    pub(super) holder: Holder,
}

pub(super) enum Holder {
    Svm(Sharing),
    Buffer(Weak<Object<Memory>>),
}

/// A byte of a span, or the one past its end.
#[derive(Clone)]
pub struct Pointer {
    pub span: Arc<Span>,
    pub offset: u64,
}

impl Addresses {
    /// What to allocate for a span. With a byte to spare, a pointer to its end is not another span's start.
    pub(super) fn padded(size: u64, most: u64) -> u64 {
        most.min(size + 1)
    }

    pub(super) fn add(&self, span: Arc<Span>, devices: usize) -> Result<()> {
        let entry = |device| Ok(((device, span.address_on(device)?), span.clone()));
        let entries = (0..devices).map(entry).collect::<Result<Vec<_>>>()?;
        self.0.write().extend(entries);
        Ok(())
    }

    /// Returns the span, if it was still there.
    pub(super) fn remove(
        &self,
        devices: usize,
        address_on: impl Fn(usize) -> Result<u64>,
    ) -> Option<Arc<Span>> {
        let mut spans = self.0.write();
        (0..devices).map_while(|device| spans.remove(&(device, address_on(device).ok()?))).last()
    }

    /// The addresses of the unified allocations in a device's own memory.
    pub(super) fn device_allocations(&self, device: usize) -> Vec<u64> {
        let spans = self.0.read();
        let owned = spans.range((device, 0)..=(device, u64::MAX)).filter(|(_, span)| {
            span.unified().is_some_and(|it| it.kind == UnifiedKind::Device && it.device == Some(device))
        });
        owned.map(|(&(_, address), _)| address).collect()
    }

    pub fn find(&self, device: usize, address: u64) -> Option<Pointer> {
        let spans = self.0.read();
        let (&(_, start), span) = spans.range((device, 0)..=(device, address)).next_back()?;
        (address - start <= span.size).then(|| Pointer { span: span.clone(), offset: address - start })
    }

    /// Only shared virtual memory has addresses that mean something to the host.
    pub fn find_svm(&self, address: u64) -> Option<Pointer> {
        self.find(0, address).filter(|pointer| matches!(pointer.span.holder, Holder::Svm(_)))
    }

    /// A unified allocation whose bytes the host does not see at this address.
    pub fn find_on_device(&self, address: u64) -> Option<Pointer> {
        let is_on_device = |unified: Unified| unified.kind == UnifiedKind::Device;
        self.find_svm(address)
            .filter(|pointer| pointer.room() > 0 && pointer.span.unified().is_some_and(is_on_device))
    }
}

impl Span {
    pub(super) fn address_on(&self, device: usize) -> Result<u64> {
        match &self.holder {
            Holder::Svm(sharing) => Ok(sharing.address),
            Holder::Buffer(_) => Ok(self.replicas.buffer_on(device)?.address()),
        }
    }

    pub fn unified(&self) -> Option<Unified> {
        if let Holder::Svm(sharing) = &self.holder { sharing.unified } else { None }
    }

    /// Whether it lies in host memory that only another device was given.
    pub fn is_hidden_from(&self, device: usize) -> bool {
        self.unified().is_some_and(|it| {
            it.kind == UnifiedKind::Shared && it.device.is_some_and(|owner| owner != device)
        })
    }
}

impl Pointer {
    /// The bytes from here to the span's end.
    pub fn room(&self) -> u64 {
        self.span.size - self.offset
    }

    /// Finds `size` bytes from here on a device, and has `command` own them and keep them coherent.
    pub fn place(&self, command: &mut Command, device: usize, size: u64, writes: bool) -> Result<Place> {
        let extent = [size, 1, 1];
        self.place_box(command, device, Pitched::packed(0, extent), extent, writes)
    }

    /// The same for a box with the pitches of `layout`.
    pub(super) fn place_box(
        &self,
        command: &mut Command,
        device: usize,
        layout: Pitched,
        extent: Extent,
        writes: bool,
    ) -> Result<Place> {
        ensure!(
            !self.span.is_hidden_from(device),
            CL_INVALID_VALUE,
            "the shared allocation is another device's"
        );
        let (replicas, layout) = (&self.span.replicas, Pitched { offset: self.offset, ..layout });
        ensure!(
            layout.span(extent).end <= self.span.size,
            CL_INVALID_VALUE,
            "the transfer goes past the end of its shared allocation"
        );
        if let Holder::Buffer(memory) = &self.span.holder {
            memory.upgrade().into_iter().for_each(|memory| command.own(memory));
        }
        // The host's side may be another device's memory.
        command.own(replicas.clone());
        replicas.claim(command, device, layout, extent, writes);
        Ok(Place::Buffer(replicas.buffer_on(device)?.clone(), layout))
    }

    pub fn start(&self) -> Self {
        Self { span: self.span.clone(), offset: 0 }
    }

    /// A kernel may go either way from a pointer, so it is taken to touch the whole span.
    pub(super) fn reach(&self, command: &mut Command, device: usize, writes: bool) -> Result<Access> {
        let size = self.span.size;
        Ok(self.start().place(command, device, size, writes)?.access([size, 1, 1], writes))
    }
}
