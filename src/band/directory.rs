//! The way from an entity's slot to its local, in memory that is in proportion to what the band holds.

use super::renumbering::Local;
use crate::{
    collections::{
        buffers::{self, Map},
        prefetch::prefetch,
    },
    table::Slot,
};

const UNKNOWN: Local = Local::MAX;

/// A table by slot is faster than a hash table, and takes no more than a few of those while the band
/// holds one in this many of the slots …
const SLOTS_PER_ENTITY: usize = 8;
/// … or there are only this many.
const FEW_SLOTS: usize = 8;

#[derive(Default)]
pub(super) struct Directory {
    by_slot: Vec<Local>,
    /// Those past its end.
    hashed: Map<Slot, Local>,
    len: usize,
    /// One more than the highest slot that it has had since it was last laid out.
    slots: usize,
}

impl Directory {
    /// `slots` are in the order of their locals.
    pub fn of(slots: impl ExactSizeIterator<Item = Slot> + Clone) -> Self {
        let end = slots.clone().max().map_or(0, |highest| highest as usize + 1);
        let by_slot = vec![UNKNOWN; if end <= room_for(slots.len()) { end } else { 0 }];
        let mut directory = Self { by_slot, ..Self::default() };
        (0..).zip(slots).for_each(|(local, slot)| directory.insert(slot, local));
        directory
    }

    /// Whether it had better be laid out anew.
    pub fn is_misshapen(&self) -> bool {
        let room = room_for(self.len);
        self.by_slot.len() > 2 * room || !self.hashed.is_empty() && 2 * self.slots <= room
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Option<Local> {
        match self.by_slot.get(slot as usize) {
            Some(&local) => (local != UNKNOWN).then_some(local),
            None => self.get_hashed(slot),
        }
    }

    #[inline(never)]
    fn get_hashed(&self, slot: Slot) -> Option<Local> {
        self.hashed.get(&slot).copied()
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: Slot) {
        prefetch(&self.by_slot, slot as usize);
    }

    /// Of one that it lacks.
    pub fn insert(&mut self, slot: Slot, local: Local) {
        let index = slot as usize;
        (self.len, self.slots) = (self.len + 1, self.slots.max(index + 1));
        if index < self.by_slot.len() || self.hashed.is_empty() && index < room_for(self.len) {
            *buffers::entry(&mut self.by_slot, index, UNKNOWN) = local;
        } else {
            self.hashed.insert(slot, local);
        }
    }

    /// Of one that it has.
    pub fn remove(&mut self, slot: Slot) {
        self.len -= 1;
        match self.by_slot.get_mut(slot as usize) {
            Some(local) => *local = UNKNOWN,
            None => _ = self.hashed.remove(&slot),
        }
    }
}

fn room_for(entities: usize) -> usize {
    SLOTS_PER_ENTITY * entities + FEW_SLOTS
}
