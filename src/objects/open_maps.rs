//! The maps of one allocation that have not been unmapped yet.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::geometry::Extent;

pub trait OpenMap {
    /// What an unmap names it by.
    fn start(&self) -> u64;
    fn writes(&self) -> bool;
    fn extent(&self) -> Extent;
}

pub struct OpenMaps<M>(Mutex<Table<M>>);

struct Table<M> {
    /// By start. Of several with one start, one that writes comes last, since it may be the one still in use.
    maps: BTreeMap<(u64, bool, Extent, u64), M>,
    added: u64,
}

impl<M> Default for OpenMaps<M> {
    fn default() -> Self {
        Self(Mutex::new(Table { maps: BTreeMap::new(), added: 0 }))
    }
}

impl<M: OpenMap> OpenMaps<M> {
    pub fn count(&self) -> u32 {
        self.0.lock().maps.len() as u32
    }

    pub fn add(&self, map: M) {
        let Table { maps, added } = &mut *self.0.lock();
        *added += 1;
        maps.insert((map.start(), map.writes(), map.extent(), *added), map);
    }

    pub fn take(&self, start: u64) -> Option<M> {
        let maps = &mut self.0.lock().maps;
        let (&first, _) = maps.range((start, false, [0; 3], 0)..).next().filter(|(key, _)| key.0 == start)?;
        maps.remove(&first)
    }
}
