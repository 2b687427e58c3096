//! What is owed or piled of each target in one watcher's sight, beyond its plain events.

use crate::{
    collections::buffers::lengthen,
    world::{Address, Deferred},
};

#[derive(Default)]
pub(super) struct DeferredTable {
    /// A record may be empty.
    pub records: Vec<Deferred>,
    /// By address, a place in `records`. It counts only if the record there is of that address, so nothing
    /// has to be cleared.
    places: Vec<u32>,
}

impl DeferredTable {
    #[inline(always)]
    fn place(&self, target: Address) -> Option<usize> {
        let place = *self.places.get(target.index())? as usize;
        self.records.get(place).is_some_and(|record| record.target == target).then_some(place)
    }

    #[inline(always)]
    pub fn get(&self, target: Address) -> Option<&Deferred> {
        self.place(target).map(|place| &self.records[place])
    }

    /// Empties a target's record, if it has one.
    #[inline]
    pub fn cancel(&mut self, target: Address) {
        if let Some(place) = self.place(target) {
            self.records[place] = Deferred::of(target);
        }
    }

    /// Adds the record of a target that has none yet, and gives its place.
    #[inline(always)]
    pub fn push(&mut self, record: Deferred) -> usize {
        lengthen(&mut self.places, record.target.index() + 1, || 0);
        self.places[record.target.index()] = self.records.len() as u32;
        self.records.push(record);
        self.records.len() - 1
    }

    #[inline(always)]
    pub fn entry(&mut self, target: Address) -> &mut Deferred {
        let place = match self.place(target) {
            Some(place) => place,
            None => self.push(Deferred::of(target)),
        };
        &mut self.records[place]
    }
}
