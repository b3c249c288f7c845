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

    pub fn mappable_device_local(&self, allowed: u32) -> Option<u32> {
        self.first(allowed, MAPPABLE | Flags::DEVICE_LOCAL)
    }

    /// Device memory that the host can map, if all of the device's heap is so (a resizable BAR).
    pub fn device_window(&self, allowed: u32) -> Option<u32> {
        let heap = |index: u32| self.0.memory_types[index as usize].heap_index;
        let window = self.mappable_device_local(allowed)?;
        (heap(window) == heap(self.device_local(allowed)?)).then_some(window)
    }

    /// Memory that is quick for the host to read but must be invalidated first, if `host` is slow to read.
    pub fn incoherent_cache(&self, allowed: u32) -> Option<u32> {
        let coherent = self.first(allowed, MAPPABLE | Flags::HOST_CACHED);
        let is_masked = settings::get().masks(settings::Feature::CoherentCache);
        self.first(allowed, Flags::HOST_VISIBLE | Flags::HOST_CACHED)
            .filter(|_| coherent.is_none() || is_masked)
    }

    pub fn heap_bytes(&self, memory_type: Option<u32>) -> u64 {
        let heap = |index: u32| self.0.memory_heaps[self.0.memory_types[index as usize].heap_index as usize];
        memory_type.map_or(0, |index| heap(index).size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCAL: Flags = Flags::DEVICE_LOCAL;
    const CACHED: Flags = Flags::HOST_CACHED;

    fn of(types: &[(Flags, u32)], heaps: [u64; 2]) -> MemoryTypes {
        let mut properties = vk::PhysicalDeviceMemoryProperties {
            memory_type_count: types.len() as u32,
            ..Default::default()
        };
        for (to, &(property_flags, heap_index)) in properties.memory_types.iter_mut().zip(types) {
            *to = vk::MemoryType { property_flags, heap_index };
        }
        properties.memory_heaps.iter_mut().zip(heaps).for_each(|(to, size)| to.size = size);
        MemoryTypes(properties)
    }

    #[test]
    fn an_apu_maps_its_cached_memory() {
        let radv = of(&[(LOCAL, 1), (MAPPABLE, 0), (LOCAL | MAPPABLE, 1), (MAPPABLE | CACHED, 0)], [3, 6]);
        assert_eq!((radv.host(!0), radv.incoherent_cache(!0)), (Some(3), None));
        assert_eq!((radv.heap_bytes(radv.host(!0)), radv.heap_bytes(radv.device_local(!0))), (3, 6));
    }

    #[test]
    fn a_cache_that_is_not_coherent_serves_only_where_there_is_no_other() {
        let (plain, incoherent) = ((LOCAL | MAPPABLE, 0), (LOCAL | Flags::HOST_VISIBLE | CACHED, 0));
        let phone = of(&[plain, incoherent], [4, 0]);
        assert_eq!((phone.host(!0), phone.incoherent_cache(!0)), (Some(0), Some(1)));
        let laptop = of(&[plain, (LOCAL | MAPPABLE | CACHED, 0), incoherent], [4, 0]);
        assert_eq!((laptop.host(!0), laptop.incoherent_cache(!0)), (Some(1), None));
        assert_eq!(of(&[plain], [4, 0]).incoherent_cache(!0), None);
    }
}
