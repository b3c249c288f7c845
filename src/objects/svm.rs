//! Shared virtual memory.
//!
//! A coarse-grained allocation is a device buffer, and host memory at the buffer's device address. Where those
//! are two memories, a map copies one way and an unmap the other. A fine-grained allocation is always one.
//! Intel's unified shared memory is the same: a device allocation is coarse-grained and never mapped, and the others
//! are fine-grained.

use std::sync::Arc;

use opencl_sys::*;

use super::addresses::{Addresses, Holder, Pointer, Span};
use super::open_maps::{OpenMap, OpenMaps};
use super::{Context, Device, Queue, transfer};
use crate::error::Result;
use crate::geometry::{Extent, Pitched};
use crate::host_place::HostPlace;
use crate::schedule::{Command, Place, Replicas, Step};
use crate::vulkan::{Buffer, Residence};

pub(super) struct Sharing {
    /// The host and every device see the same bytes.
    is_coherent: bool,
    maps: OpenMaps<SvmMap>,
    pub address: u64,
    pub unified: Option<Unified>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UnifiedKind {
    Host,
    Device,
    Shared,
}

/// An allocation of `cl_intel_unified_shared_memory`.
#[derive(Clone, Copy)]
pub struct Unified {
    pub kind: UnifiedKind,
    pub device: Option<usize>,
    pub flags: u64,
}

#[derive(Clone, Copy)]
pub struct SvmMap {
    offset: u64,
    writes: bool,
    size: u64,
}

impl OpenMap for SvmMap {
    fn start(&self) -> u64 {
        self.offset
    }

    fn writes(&self) -> bool {
        self.writes
    }

    fn extent(&self) -> Extent {
        [self.size, 1, 1]
    }
}

impl Device {
    /// Only trying shows whether the host can use the addresses that a Vulkan driver gives.
    pub fn svm_capabilities(&self) -> u64 {
        let probe = || {
            let device = self.engine()?.device.clone();
            let works = |residence| {
                Buffer::new(&device, residence, 1).inspect_err(|cause| log::info!("{cause}")).is_ok()
            };
            let coarse = if works(Residence::CoarseGrained) { CL_DEVICE_SVM_COARSE_GRAIN_BUFFER } else { 0 };
            let is_fine = coarse != 0 && works(Residence::FineGrained);
            Result::Ok(coarse | if is_fine { CL_DEVICE_SVM_FINE_GRAIN_BUFFER } else { 0 })
        };
        let has_addresses = self.capabilities.shares_pointers && size_of::<usize>() == 8;
        if has_addresses { self.svm.get_or_try_init(probe).map_or(0, |&found| found) } else { 0 }
    }
}

impl Context {
    /// What some device of the context has.
    pub fn svm_capabilities(&self) -> u64 {
        self.devices.iter().fold(0, |all, device| all | device.svm_capabilities())
    }

    pub fn allocate_svm(&self, size: u64, is_fine_grained: bool, unified: Option<Unified>) -> Result<u64> {
        let residence = if is_fine_grained { Residence::FineGrained } else { Residence::CoarseGrained };
        let (engines, devices) = (self.engines.clone(), self.devices.len());
        let owner = unified.and_then(|unified| unified.device);
        let replicas = match owner {
            Some(owner) => {
                let most = self.devices[owner].capabilities.max_buffer_bytes;
                Replicas::owned_by(engines, owner, residence, Addresses::padded(size, most))?
            }
            None => Replicas::shared(engines, residence, Addresses::padded(size, self.max_buffer_bytes()))?,
        };
        let address = replicas.buffer_on(owner.unwrap_or(0))?.address();
        let is_coherent = (owner.is_none() || devices == 1)
            && (0..devices).all(|device| replicas.buffer_on(device).is_ok_and(|buffer| buffer.is_coherent()));
        let holder = Holder::Svm(Sharing { is_coherent, maps: OpenMaps::default(), address, unified });
        self.addresses.add(Arc::new(Span { size, replicas, holder }), devices)?;
        Ok(address)
    }

    pub fn free_svm_when_unused(&self, span: &Span) {
        span.replicas.wait_until_unused();
        self.free_svm(span);
    }

    /// Commands that were given the memory keep it until they end.
    pub fn free_svm(&self, span: &Span) {
        let Some(span) = self.addresses.remove(self.devices.len(), |device| span.address_on(device)) else {
            return;
        };
        // So do kernels that may have found it through a stored pointer.
        self.engines.iter().for_each(|engine| engine.keep_for_stored_pointers(span.clone()));
    }

    /// The device's own name for host memory that kernels share with no map.
    pub(super) fn find_coherent(&self, device: usize, host: HostPlace, extent: Extent) -> Option<Place> {
        let pointer = self.addresses.find_svm(host.layout().offset)?;
        let layout = Pitched { offset: pointer.offset, ..host.layout() };
        let is_inside = pointer.sharing().is_coherent && layout.span(extent).end <= pointer.span.size;
        Some(Place::Buffer(
            pointer.span.replicas.buffer_on(device).ok().filter(|_| is_inside)?.clone(),
            layout,
        ))
    }
}

impl Pointer {
    fn sharing(&self) -> &Sharing {
        match &self.span.holder {
            Holder::Svm(sharing) => sharing,
            Holder::Buffer(_) => unreachable!("the pointer came from find_svm"),
        }
    }

    fn host(&self, size: u64) -> Result<HostPlace> {
        let address = self.sharing().address + self.offset;
        // SAFETY: the host has memory at a shared buffer's address, and `place` has the command own the buffer.
        Ok(unsafe { HostPlace::of_bytes(address, size) })
    }

    /// The map is open once it is given to `note_map`.
    pub fn map(&self, queue: &Queue, flags: u64, size: u64) -> Result<(SvmMap, Command)> {
        let mut command = Command::default();
        if flags & CL_MAP_WRITE_INVALIDATE_REGION == 0 && !self.sharing().is_coherent {
            let from = self.place(&mut command, queue.device, size, false)?;
            command.steps.push(Step::Download { from, to: self.host(size)?, extent: [size, 1, 1] });
        }
        Ok((SvmMap { offset: self.offset, writes: flags != CL_MAP_READ, size }, command))
    }

    pub fn note_map(&self, map: SvmMap) {
        self.sharing().maps.add(map);
    }

    pub fn take_map(&self) -> Option<SvmMap> {
        self.sharing().maps.take(self.offset)
    }

    pub fn unmap(&self, queue: &Queue, SvmMap { writes, size, .. }: SvmMap) -> Result<Command> {
        let mut command = Command::default();
        if writes && !self.sharing().is_coherent {
            let to = self.place(&mut command, queue.device, size, true)?;
            command.steps.push(Step::Upload { from: self.host(size)?, to, extent: [size, 1, 1] });
        }
        Ok(command)
    }

    pub fn fill(&self, queue: &Queue, size: u64, pattern: Vec<u8>) -> Result<Command> {
        let mut command = Command::default();
        let to = self.place(&mut command, queue.device, size, true)?;
        command.steps.push(Step::Fill { to, extent: [size, 1, 1], pattern });
        Ok(command)
    }
}

/// One end of a copy.
pub enum Side {
    Shared(Pointer),
    Host(HostPlace),
}

pub fn copy(queue: &Queue, from: Side, to: Side, size: u64) -> Result<Command> {
    let (mut command, extent) = (Command::default(), [size, 1, 1]);
    let mut place = |pointer: Pointer, writes| pointer.place(&mut command, queue.device, size, writes);
    match (from, to) {
        (Side::Shared(from), Side::Shared(to)) => {
            let step = Step::Copy { from: place(from, false)?, to: place(to, true)?, extent };
            command.steps.push(step);
        }
        (Side::Shared(from), Side::Host(to)) => {
            let from = place(from, false)?;
            transfer::download(queue, &mut command, from, to, extent)?;
        }
        (Side::Host(from), Side::Shared(to)) => {
            let to = place(to, true)?;
            transfer::upload(queue, &mut command, from, to, extent)?;
        }
        (Side::Host(from), Side::Host(to)) => {
            command = Command::on_host(move || {
                from.copy_to(to, extent);
                Ok(())
            })
        }
    }
    Ok(command)
}
