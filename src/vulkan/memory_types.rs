//! Chooses a memory type for each use.

use ash::vk::{self, MemoryPropertyFlags as Flags};

const MAPPABLE: Flags = Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());
const ORDINARY: Flags =
    Flags::from_raw(MAPPABLE.as_raw() | Flags::DEVICE_LOCAL.as_raw() | Flags::HOST_CACHED.as_raw());

pub(super) struct MemoryTypes(pub vk::PhysicalDeviceMemoryProperties);

impl MemoryTypes {
    /// Vulkan lists the plainest type first among those that qualify.
    fn first(&self, allowed: u32, wanted: Flags) -> Option<u32> {
        let fits = |&index: &u32| {
            let flags = self.0.memory_types[index as usize].property_flags;
            allowed >> index & 1 == 1 && flags.contains(wanted) && ORDINARY.contains(flags)
        };
        (0..self.0.memory_type_count).find(fits)
    }

    pub fn device_local(&self, allowed: u32) -> Option<u32> {
        self.first(allowed, Flags::DEVICE_LOCAL).or_else(|| self.first(allowed, Flags::empty()))
    }

    /// Cached where possible, since the host reads it too.
    pub fn host(&self, allowed: u32) -> Option<u32> {
        self.first(allowed, MAPPABLE | Flags::HOST_CACHED).or_else(|| self.first(allowed, MAPPABLE))
    }

    /// Device memory that the host can map, if all of the device's heap is so (a resizable BAR).
    pub fn device_window(&self, allowed: u32) -> Option<u32> {
        let heap = |index: u32| self.0.memory_types[index as usize].heap_index;
        let window = self.first(allowed, MAPPABLE | Flags::DEVICE_LOCAL)?;
        (heap(window) == heap(self.device_local(allowed)?)).then_some(window)
    }

    /// Whether the best memory for the host is also the device's own.
    pub fn is_unified(&self) -> bool {
        let flags = |index: u32| self.0.memory_types[index as usize].property_flags;
        self.host(!0).is_some_and(|index| flags(index).contains(Flags::DEVICE_LOCAL))
    }

    pub fn device_heap_bytes(&self) -> u64 {
        let heap = |index: u32| self.0.memory_heaps[self.0.memory_types[index as usize].heap_index as usize];
        self.device_local(!0).map_or(0, |index| heap(index).size)
    }
}
