//! The maps of one allocation that have not been unmapped yet.

use parking_lot::Mutex;

use crate::geometry::Extent;

pub trait OpenMap {
    /// What an unmap names it by.
    fn start(&self) -> u64;
    fn writes(&self) -> bool;
    fn extent(&self) -> Extent;
}

pub struct OpenMaps<M>(Mutex<Vec<M>>);

impl<M> Default for OpenMaps<M> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<M: OpenMap> OpenMaps<M> {
    pub fn count(&self) -> u32 {
        self.0.lock().len() as u32
    }

    pub fn add(&self, map: M) {
        self.0.lock().push(map);
    }

    /// Of several with one start, one that writes is taken last, since it may be the one still in use.
    pub fn take(&self, start: u64) -> Option<M> {
        let mut open = self.0.lock();
        let here = open.iter().enumerate().filter(|(_, map)| map.start() == start);
        let (index, _) = here.min_by_key(|(_, map)| (map.writes(), map.extent()))?;
        Some(open.remove(index))
    }
}
