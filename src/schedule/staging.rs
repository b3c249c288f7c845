//! A batch's mapped scratch memory, for small transfers, fill patterns and argument blocks.

use std::sync::Arc;

use super::Place;
use crate::error::Result;
use crate::geometry::{Extent, Pitched, volume};
use crate::host_place::HostPlace;
use crate::vulkan::{Buffer, Device, Residence};

const CHUNK_BYTES: u64 = 256 << 10;
/// Enough for any descriptor or texel.
const ALIGNMENT: u64 = 256;

/// Each byte is handed out once between resets, so staging memory needs no hazard tracking.
pub(super) struct Staging {
    residence: Residence,
    chunks: Vec<Arc<Buffer>>,
    used_of_last: u64,
}

/// A packed box of mapped memory.
pub(super) struct Staged {
    pub buffer: Arc<Buffer>,
    pub layout: Pitched,
}

impl Staged {
    pub fn device(&self) -> Place {
        Place::Buffer(self.buffer.clone(), self.layout)
    }

    pub fn host(&self) -> HostPlace {
        self.device().mapped().expect("host memory is always mapped")
    }

    /// Copies out what the device has written.
    pub fn read(&self, to: HostPlace, extent: Extent) -> Result<()> {
        self.buffer.invalidate(self.layout.offset, volume(extent).next_multiple_of(ALIGNMENT))?;
        self.host().copy_to(to, extent);
        Ok(())
    }
}

impl Staging {
    pub fn new(residence: Residence) -> Self {
        Self { residence, chunks: Vec::new(), used_of_last: 0 }
    }

    pub fn take(&mut self, device: &Arc<Device>, extent: Extent) -> Result<Staged> {
        let size = volume(extent).next_multiple_of(ALIGNMENT);
        let buffer = match self.chunks.last() {
            Some(last) if self.used_of_last + size <= last.size => last.clone(),
            _ => {
                let chunk = Buffer::new(device, self.residence, size.max(CHUNK_BYTES))?;
                self.chunks.push(chunk.clone());
                self.used_of_last = 0;
                chunk
            }
        };
        self.used_of_last += size;
        Ok(Staged { buffer, layout: Pitched::packed(self.used_of_last - size, extent) })
    }

    pub fn reserve(&mut self, device: &Arc<Device>) -> Result<()> {
        if self.chunks.is_empty() {
            self.chunks.push(Buffer::new(device, self.residence, CHUNK_BYTES)?);
        }
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        self.chunks.iter().map(|chunk| chunk.size).sum()
    }

    pub fn reset(&mut self) {
        self.chunks.truncate(1);
        self.used_of_last = 0;
    }
}
